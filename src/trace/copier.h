/* Copies a trace's events into a new one, under the new one's ids and times. It carries over events of kinds that it
 * does not know. `trim` and `merge` are built on it. */
#ifndef ZTK_TRACE_COPIER_H
#define ZTK_TRACE_COPIER_H

#include "trace/trace.h"
#include "trace/walker.h"
#include "trace/writer.h"

/* The new trace. Starts zeroed, but for the stream's sink. */
typedef struct {
    stream stream;
    map addresses; /* whose symbols it has */
    intern_table names;
} copy_target;

/* Ends the trace, and frees the target. Returns the errno value of a failed write, or 0. */
int copy_target_end(copy_target *target, recording_record recording, bool damaged, trace_writer *out);

typedef struct {
    trace *trace;
    copy_target *out;
    uint64_t shift_ns; /* wraps round for a shift back */
    uint64_t from_ns, to_ns;
    const map *tracks; /* NULL for all */
    bool leaves_open;  /* the zones that are open at to_ns; otherwise they are unfinished */
    /* Adds the waits, holds and spans that reach into the range, and leaves out the texts and values that may have been
     * written after it. */
    bool stands_alone;

    /* Takes each batch, which still has its old track. It may change it. */
    void (*send)(void *context, batch *b);
    /* May be NULL. Gives the text that a link is to have. */
    text (*relabel)(void *context, uint32_t old_site, text label);
    void *context;
} copy_job;

/* Such a site belongs to no time, so every part of a trace has it, whether or not an event there does. */
static inline bool site_is_declaration(const site_record *site)
{
    return site->kind == SITE_COUNTER || site->kind == SITE_TRACEPOINT || site->kind == SITE_GPU_NOTE ||
           site_tells_of_absence(site) || site->inlined.size > 0;
}

/* Of a range, only the names that its events have are carried over. */
void copy_events(const copy_job *job);

static inline bool copies_whole_trace(const copy_job *job)
{
    return !job->tracks && job->from_ns <= job->trace->from_ns && job->to_ns > job->trace->end_ns;
}

#endif
