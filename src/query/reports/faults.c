#include "query/reports/faults.h"

#include "base/units.h"
#include "trace/unrecorded.h"

#include <inttypes.h>

/* Gates go on in spite of these, and state them. A zone that has no sound duration, or was culled or skipped, is judged
 * by the rule that names it. */
#define ACCEPTED \
    (OMISSION_BIT(OMISSION_UNFINISHED_ZONES) | OMISSION_BIT(OMISSION_FLAGGED_ZONES) | OMISSION_BIT(OMISSION_STALLS) | \
     OMISSION_BIT(OMISSION_OVERLAPPING_ZONES) | OMISSION_BIT(OMISSION_EARLIER_HISTORY) | \
     OMISSION_BIT(OMISSION_LATER_HISTORY) | OMISSION_BIT(OMISSION_RUNNING_PROCESSES) | \
     OMISSION_BIT(OMISSION_LATE_PROCESSES) | OMISSION_BIT(OMISSION_OTHER_TIMES) | \
     OMISSION_BIT(OMISSION_OTHER_THREADS) | OMISSION_BIT(OMISSION_CULLED_ZONES) | \
     OMISSION_BIT(OMISSION_SKIPPED_ZONES))

/* A server is stopped, and a pipe closed, as a matter of course. Any other signal is a crash. These are Linux's
 * numbers, as a trace's are. */
static const process_record *first_crash(const catalog *c)
{
    enum { HANG_UP = 1, INTERRUPT = 2, BROKEN_PIPE = 13, TERMINATE = 15 };
    vec_each (const meta_record, record, &c->processes.records) {
        uint64_t signal = record->process.status;
        if (record->process.ending == ENDING_SIGNALLED && signal != HANG_UP && signal != INTERRUPT &&
            signal != BROKEN_PIPE && signal != TERMINATE)
            return &record->process;
    }
    return NULL;
}

/* Returns the word for the failure. */
static const char *describe_fault(const trace *t, const char *name, const omissions *o, omission_kind kind, error *e)
{
    spelling count = format_count(o->count[kind]);
    bytes sentence = {0};
    switch (kind) {
    case OMISSION_DAMAGED_BLOCKS:
        fail(e, "%s has %s damaged block%s", name, count.chars, plural(o->count[kind]));
        return "damaged_trace";
    case OMISSION_LOST_EVENTS:
        fail(e, "%s has %s lost event%s; `zonetick info` tells why", name, count.chars, plural(o->count[kind]));
        return "lost_events";
    case OMISSION_POOL_OVERWRITTEN:
        fail(e, "%s has lost events: the program wrote over the profiler's memory", name);
        return "lost_events";
    case OMISSION_CLOCK_STEPPED_BACK:
        fail(e, "the clock stepped back in %s, so some of its durations are too short", name);
        return "unsound_clock";
    case OMISSION_KILLED_PROCESSES:
        fail(e, "in %s, %s (process %" PRIu64 ") was killed by %s, so its work is missing", name,
             first_crash(&t->catalog)->name.data, first_crash(&t->catalog)->pid,
             format_signal(first_crash(&t->catalog)->status).chars);
        return "crashed";
    case OMISSION_CUT_SHORT:
        fail(e, "%s is incomplete: it was cut short, or is still being written", name);
        break;
    case OMISSION_MADE_FROM_INCOMPLETE:
        fail(e, "%s is incomplete: it was made from a trace that was cut short", name);
        break;
    case OMISSION_UNRECORDED_PROCESSES:
        lacks_processes(&t->catalog, name, e);
        break;
    default:
        describe_omission(&sentence, o, kind);
        fail(e, "%s is incomplete. %s", name, bytes_c_string(&sentence));
        ztk_bytes_free(&sentence);
    }
    return "incomplete_trace";
}

omissions list_faults(trace *t, const selection *range, const char *name, const tally *all, fault_list *out)
{
    caveats counted = caveats_in(t, range, all);
    omissions found = omissions_of(t, range, &counted);
    omission_set faults = omissions_beyond(&found, ACCEPTED);
    faults &= first_crash(&t->catalog) ? faults : ~OMISSION_BIT(OMISSION_KILLED_PROCESSES);
    /* It would only repeat them. */
    if (found.count[OMISSION_DAMAGED_BLOCKS] || found.count[OMISSION_CUT_SHORT])
        faults &= ~OMISSION_BIT(OMISSION_MADE_FROM_INCOMPLETE);
    /* What is wrong with the file comes first, since it may be the cause of the rest. */
    for (size_t i = 0; i < OMISSION_KINDS; i++) {
        omission_kind kind = (omission_kind)((OMISSION_DAMAGED_BLOCKS + i) % OMISSION_KINDS);
        if (faults & OMISSION_BIT(kind)) {
            trace_fault *fault = vec_add(out);
            fault->omission = kind;
            fault->kind = describe_fault(t, name, &found, kind, &fault->cause);
        }
    }
    return found;
}

bool is_part_of_a_run(const omissions *o)
{
    return o->count[OMISSION_EARLIER_HISTORY] || o->count[OMISSION_LATER_HISTORY] ||
           o->count[OMISSION_LATE_PROCESSES] || o->count[OMISSION_RUNNING_PROCESSES];
}
