/* New traces from old: cut to a time range, or joined on wall time. Both compress and index whatever they are given,
 * and carry over events of kinds that they do not know. They return the errno value of a failed write, or 0. */
#ifndef ZTK_TRACE_REWRITE_H
#define ZTK_TRACE_REWRITE_H

#include "trace/trace.h"
#include "trace/writer.h"

/* Keeps the time axis. Zones that are open at `from_ns` keep their true begins; those open at `to_ns` are unfinished.
 */
int trace_trim(trace *t, uint64_t from_ns, uint64_t to_ns, trace_writer *out);

/* Whether it was trimmed or merged from a trace that was cut short or damaged. */
bool made_from_incomplete(const trace *t);

typedef struct {
    trace *trace;
    int64_t offset_ns; /* added to its wall time */
} merge_input;

/* Whether the trace's times, moved to wall time, stay between 1970 and the format's limit. */
bool trace_can_merge(const merge_input *input);
int trace_merge(const merge_input *inputs, size_t count, trace_writer *out);

#endif
