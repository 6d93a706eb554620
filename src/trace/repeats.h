/* A block's call stacks repeat in no order that a compressor foresees. So each distinct payload is stored once, and a
 * further column says which one each event has. docs/contributing/format.md specifies it. */
#ifndef ZTK_TRACE_REPEATS_H
#define ZTK_TRACE_REPEATS_H

#include "base/vec.h"
#include "format/codec/columns.h"

enum { COLUMN_REPEATS = 10 };

/* Starts zeroed. The columns point into it until its next use. */
typedef struct {
    bytes payloads, numbers;
    VEC(text) distinct;
    VEC(uint32_t) slots;
} repeat_space;

/* Leaves the body as it is if few of its payloads repeat. */
void split_repeats(repeat_space *space, columns *body);

/* False if the columns do not agree. */
bool join_repeats(repeat_space *space, columns *body);
void repeat_space_free(repeat_space *space);

#endif
