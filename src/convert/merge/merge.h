/* Joins traces into one, on the wall clock. docs/commands.md says how. */
#ifndef ZTK_CONVERT_MERGE_MERGE_H
#define ZTK_CONVERT_MERGE_MERGE_H

#include "trace/trace.h"
#include "trace/writer.h"

typedef struct {
    trace *trace;
    const char *name; /* for messages */
    bool has_offset;
    int64_t offset_ns;

    /* Set by place_inputs. */
    uint64_t shift_ns; /* from its own times to the wall clock; wraps round for a shift back */
    size_t source;     /* the first input that is a part of the same recording, which may be itself */
} merge_input;

/* False if some cannot be lined up with the rest. */
bool place_inputs(merge_input *inputs, size_t count, error *e);

/* Of inputs that have been placed. Returns the errno value of a failed write, perhaps in_scratch_file; or 0. */
int trace_merge(const merge_input *inputs, size_t count, trace_writer *out);

#endif
