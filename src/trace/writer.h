/* Writes a trace: compresses its blocks, and appends the indexes as it goes. Its memory is constant, but for the
 * checkpoints of a heap. */
#ifndef ZTK_TRACE_WRITER_H
#define ZTK_TRACE_WRITER_H

#include "base/team.h"
#include "format/stream.h"
#include "trace/index/node.h"

typedef struct trace_writer trace_writer;

typedef struct {
    uint64_t events, zones, frames, unfinished, lost, problems, stall_ns, bytes;
} trace_totals;

/* The descriptor stays the caller's. */
trace_writer *trace_writer_open(int fd, index_shape shape);

void trace_write_metadata(trace_writer *w, text records);
void trace_write_batch(trace_writer *w, const batch *b);

/* The same, for a batch that is at hand as a block too. */
void trace_write_packed(trace_writer *w, const batch *b, text block);
stream_sink trace_writer_sink(trace_writer *w);

/* What is worth waking a worker for. */
enum { ROUND_EVENTS = 2 * BATCH_LIMIT_EVENTS };

/* With a team, batches wait until there are enough for all of it, and count in the totals only then. A caller that
 * uses the team too calls this often, so that they are done in between. With NULL, each is done as it comes. */
void trace_writer_share(trace_writer *w, team *helpers);

/* Hands all so far to the system. Returns the errno value of the first write that failed; nothing follows that one. */
int trace_writer_flush(trace_writer *w);

typedef enum {
    TRACE_WHOLE,
    TRACE_WHOLE_WITH_OPEN_ZONES, /* readers are to close them as unfinished */
    TRACE_FROM_DAMAGED,          /* the same, and they are to report the damage of the trace that it was made from */
    TRACE_CUT_SHORT,
} trace_ending;

/* Completes the index and flushes. */
int trace_writer_end(trace_writer *w, trace_ending ending);
trace_totals trace_writer_totals(const trace_writer *w);
void trace_writer_free(trace_writer *w);

#endif
