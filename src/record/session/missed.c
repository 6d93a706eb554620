#include "record/session/missed.h"

#include "platform/clock.h"
#include "trace/unrecorded.h"

void missed_mark(missed_processes *m, pid_t pid, pid_t parent, bool alive, const char *name, unrecorded_cause cause)
{
    process_record process = {.pid = (uint64_t)pid,
                              .parent_pid = (uint64_t)parent,
                              .start_ns = ztk_os_monotonic_ns(),
                              .clock = CLOCK_KIND_FOREIGN,
                              .ending = alive ? ENDING_RUNNING : ENDING_GONE,
                              .unrecorded = cause,
                              .name = text_of(name),
                              .host = text_of(m->drain->host)};
    stream *out = &m->drain->stream;
    ztk_stream_describe(out, &(meta_record){META_PROCESS, ztk_stream_new_process(out), .process = process});
    if (m->count++ < 10)
        m->tell->notice("%s (pid %d) was not recorded: %s", name, (int)pid, unrecorded_reason(cause));
}

bool missed_check_forks(missed_processes *m, recorded_process *p)
{
    if (p->recording)
        recorded_process_read_forks(p);
    bool offers = p->forks.offering != p->forks_seen.offering;
    /* One mark for all that are new, since a program that writes over its pool can give any number. */
    const fork_notes *notes = &p->forks;
    if (notes->missed != p->forks_seen.missed &&
        (*notes->missed_name ? notes->missed_cause != 0 : notes->missed_cause - 1 < UNRECORDED_UNREACHABLE))
        missed_mark(m, (pid_t)notes->missed_pid, p->pid, false,
                    *notes->missed_name ? notes->missed_name : p->source.facts.name, notes->missed_cause);
    p->forks_seen = p->forks;
    return offers;
}
