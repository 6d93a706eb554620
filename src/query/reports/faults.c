#include "query/reports/faults.h"

#include "base/units.h"
#include "format/problems.h"
#include "trace/rewrite.h"
#include "trace/unrecorded.h"

static bool has_problem(const catalog *c, const tally *all, const char *kind)
{
    vec_each (tally_row *, row, &all->rows) {
        if (tag_kind((*row)->tag) == EVENT_PROBLEM &&
            text_equal(catalog_site(c, tag_site((*row)->tag))->name, text_of(kind)))
            return true;
    }
    return false;
}

static error *add_fault(fault_list *list, const char *kind)
{
    trace_fault *fault = vec_add(list);
    fault->kind = kind;
    return &fault->cause;
}

void list_faults(trace *t, const char *name, const tally *all, fault_list *out)
{
    uint64_t damaged = t->file.damage.count;
    uint64_t lost = caveats_in(t, &EVERYTHING, all).lost_events;
    if (damaged > 0)
        fail(add_fault(out, "damaged_trace"), "%s has %s damaged block%s", name, spell_count(damaged).chars,
             plural(damaged));
    if (!t->clean_end)
        fail(add_fault(out, "incomplete_trace"), "%s is incomplete: it was cut short, or is still being written", name);
    else if (damaged == 0 && made_from_incomplete(t))
        fail(add_fault(out, "incomplete_trace"), "%s is incomplete: it was made from a trace that was cut short", name);
    error lacking;
    if (lacks_processes(&t->catalog, name, &lacking))
        *add_fault(out, "incomplete_trace") = lacking;
    if (lost > 0)
        fail(add_fault(out, "lost_events"), "%s has %s lost event%s; `zonetick info` tells why", name,
             spell_count(lost).chars, plural(lost));
    if (has_problem(&t->catalog, all, PROBLEM_POOL_OVERWRITTEN))
        fail(add_fault(out, "lost_events"), "%s has lost events: the program wrote over the profiler's memory", name);
    if (has_problem(&t->catalog, all, PROBLEM_CLOCK_STEPPED_BACK))
        fail(add_fault(out, "unsound_clock"), "the clock stepped back in %s, so some of its durations are too short",
             name);
}
