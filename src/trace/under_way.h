/* What is under way at some moment, other than zones: waits for locks, holds of them, and spans. */
#ifndef ZTK_TRACE_UNDER_WAY_H
#define ZTK_TRACE_UNDER_WAY_H

#include "trace/trace.h"

/* The event that began one. */
typedef struct {
    uint32_t track, tag;
    uint64_t time_ns;
    uint64_t number; /* the lock's address, or the span's id */
} beginning;

typedef VEC(beginning) beginning_list;

/* Lists those that began before that time and had not ended by then, by track and time. */
void find_under_way(trace *t, uint64_t time_ns, beginning_list *out);

#endif
