#include "query/reports/omissions.h"

#include "base/units.h"
#include "format/problems.h"
#include "query/scan/absences.h"
#include "trace/rewrite.h"

/* In a sentence, # stands for the count and @ for the time. What is in brackets is written only for a plural. */
static const struct {
    const char *name, *sentence;
} kinds[OMISSION_KINDS] = {
    [OMISSION_LOST_EVENTS] = {"lost_events", "# lost event[s]"},
    [OMISSION_UNFINISHED_ZONES] = {"unfinished_zones", "# unfinished zone[s]"},
    [OMISSION_FLAGGED_ZONES] = {"flagged_zones", "# zone[s] flagged for a mistake in the instrumentation"},
    [OMISSION_STALLS] = {"stalls", "Threads waited @ for the recorder in # stall[s], which is left out of self times, "
                                   "and of the ranking by total or mean"},
    [OMISSION_OVERLAPPING_ZONES] = {"overlapping_zones",
                                    "Some zones overlap others of their thread without nesting, so self times overlap"},
    [OMISSION_EARLIER_HISTORY] = {"earlier_history", "The trace is part of a recording, and lacks the first @ of this"},
    [OMISSION_LATER_HISTORY] = {"later_history", "The trace is part of a recording, and lacks its end"},
    [OMISSION_KILLED_PROCESSES] = {"killed_processes", "# process[es] died of a signal, and may have left work undone"},
    [OMISSION_RUNNING_PROCESSES] = {"running_processes", "# process[es] went on after the recording ended"},
    [OMISSION_LATE_PROCESSES] = {"late_processes", "# process[es] may have done work before the recording began"},
    [OMISSION_CULLED_ZONES] = {"culled_zones", "# zone[s] culled as very short and frequent: later calls are not "
                                               "counted, and their time counts as their callers'"},
    [OMISSION_SKIPPED_ZONES] = {"skipped_zones",
                                "# zone[s] skipped when recording, with the time counted in the callers"},
    [OMISSION_DAMAGED_BLOCKS] = {"damaged_blocks", "The trace is incomplete: it has # damaged block[s]"},
    [OMISSION_CUT_SHORT] = {"cut_short", "The trace is incomplete: it was cut short, or is still being written"},
    [OMISSION_MADE_FROM_INCOMPLETE] = {"made_from_incomplete", "The trace was made from one that was incomplete"},
    [OMISSION_UNRECORDED_PROCESSES] = {"unrecorded_processes", "The trace is incomplete: # process[es] not recorded"},
    [OMISSION_POOL_OVERWRITTEN] = {"pool_overwritten",
                                   "The program wrote over the profiler's memory, so events were lost and not counted"},
    [OMISSION_CLOCK_STEPPED_BACK] = {"clock_stepped_back", "The clock stepped back, so some durations are too short"},
    [OMISSION_UNFINISHED_REQUESTS] = {"unfinished_requests",
                                      "# request[s] with an unfinished phase left out of the statistics"},
    [OMISSION_UNFINISHED_SPANS] = {"unfinished_spans", "# span[s] with no end left out of the statistics"},
    [OMISSION_SHORT_COUNTS] = {"short_counts", "Counts may be short, since the trace is partial or has lost events"},
    [OMISSION_UNNAMED_ADDRESSES] = {"unnamed_addresses", "# address[es] with no name"},
    [OMISSION_SHORTENED_STACKS] = {"shortened_stacks",
                                   "There are too many different stacks, so some show only their innermost function"},
    [OMISSION_CUT_STACKS] = {"cut_stacks", "# stack[s] cut short, so the totals of outer functions are too low"},
    [OMISSION_FOLDED_PATHS] = {"folded_paths",
                               "Call paths are too many or too deep, so some count as their parents' own time"},
    [OMISSION_ESTIMATED_PERCENTILES] = {"estimated_percentiles", "Percentiles are within 2%"},
    [OMISSION_OTHER_TIMES] = {"other_times", "Only the chosen range counts"},
    [OMISSION_OTHER_THREADS] = {"other_threads", "Only the chosen threads count"},
    [OMISSION_OTHER_NAMES] = {"other_names", "Only the chosen names count"},
    [OMISSION_ROWS_NOT_SHOWN] = {"rows_not_shown", "# row[s] not shown"},
};

_Static_assert(OMISSION_KINDS <= 64, "a set has a bit for each");

const char *omission_name(omission_kind kind)
{
    return kinds[kind].name;
}

omission_kind omission_named(const char *name)
{
    omission_kind kind = 0;
    while (kind < OMISSION_KINDS && strcmp(name, kinds[kind].name) != 0)
        kind++;
    return kind;
}

void describe_omission(bytes *out, const omissions *o, omission_kind kind)
{
    for (const char *at = kinds[kind].sentence; *at; at++) {
        if (*at == '#')
            bytes_add(out, text_of(format_count(o->count[kind]).chars));
        else if (*at == '@')
            bytes_add(out, text_of(format_duration((double)o->ns[kind]).chars));
        else if (*at == '[' && o->count[kind] == 1)
            at = strchr(at, ']');
        else if (*at != '[' && *at != ']')
            ztk_bytes_append(out, at, 1);
    }
}

static omission_kind kind_of_problem(const site_record *site)
{
    if (site->kind == SITE_PROBLEM && text_equal(site->name, text_of(PROBLEM_POOL_OVERWRITTEN)))
        return OMISSION_POOL_OVERWRITTEN;
    if (site->kind == SITE_PROBLEM && text_equal(site->name, text_of(PROBLEM_CLOCK_STEPPED_BACK)))
        return OMISSION_CLOCK_STEPPED_BACK;
    return OMISSION_KINDS;
}

/* Few traces name such a problem, so only those pay for a look at their events. */
static void count_problems(trace *t, omissions *o)
{
    bool named = false;
    vec_each (const meta_record, record, &t->catalog.sites.records)
        named |= kind_of_problem(&record->site) != OMISSION_KINDS;
    if (!named)
        return;
    selection problems = EVERYTHING;
    problems.kinds = KIND_BIT(EVENT_PROBLEM);
    tally counted = {0};
    tally_range(t, &problems, false, &counted);
    vec_each (tally_row *, row, &counted.rows) {
        omission_kind kind = kind_of_problem(catalog_site(&t->catalog, tag_site((*row)->tag)));
        if (tag_kind((*row)->tag) == EVENT_PROBLEM && kind != OMISSION_KINDS)
            o->count[kind] += (*row)->count;
    }
    tally_free(&counted);
}

static void count_processes(const trace *t, const selection *range, omissions *o)
{
    const catalog *c = &t->catalog;
    map selected = {0};
    map pids = {0};
    vec_each (const meta_record, record, &c->tracks.records) {
        if (!selects_track(range, record->id))
            continue;
        map_set(&selected, record->track.process, 1);
        o->count[OMISSION_OVERLAPPING_ZONES] |= record->track.kind == TRACK_LANE;
    }
    vec_each (const meta_record, record, &c->processes.records)
        map_set(&pids, record->process.pid, 1);
    vec_each (const meta_record, record, &c->processes.records) {
        const process_record *p = &record->process;
        if (p->unrecorded || (range->tracks && !map_get(&selected, record->id)))
            continue;
        o->count[OMISSION_KILLED_PROCESSES] += p->ending == ENDING_SIGNALLED;
        o->count[OMISSION_RUNNING_PROCESSES] += p->ending == ENDING_RUNNING && range->to_ns > t->end_ns;
        /* What a fork did before is its parent's work; and a part of a recording tells how much it lacks. */
        o->count[OMISSION_LATE_PROCESSES] +=
            p->joined_late && !map_get(&pids, p->parent_pid) && t->from_ns == t->start_ns;
    }
    map_free(&selected);
    map_free(&pids);
}

omissions omissions_of(trace *t, const selection *range, const caveats *known)
{
    caveats found = known ? *known : caveats_of_range(t, range);
    uint64_t from_ns = max_u64(range->from_ns, t->start_ns);
    uint64_t earlier_ns = max_u64(min_u64(range->to_ns, t->from_ns), from_ns) - from_ns;
    omissions o = {
        .count = {[OMISSION_LOST_EVENTS] = found.lost_events,
                  [OMISSION_UNFINISHED_ZONES] = found.unfinished_zones,
                  [OMISSION_FLAGGED_ZONES] = found.flagged_zones,
                  [OMISSION_STALLS] = found.stalls,
                  [OMISSION_EARLIER_HISTORY] = earlier_ns > 0,
                  [OMISSION_LATER_HISTORY] = t->catalog.recording.ends_early && range->to_ns > t->end_ns,
                  [OMISSION_CUT_SHORT] = !t->clean_end,
                  [OMISSION_MADE_FROM_INCOMPLETE] = made_from_incomplete(t),
                  [OMISSION_UNRECORDED_PROCESSES] = t->catalog.unrecorded,
                  [OMISSION_OTHER_TIMES] = range->from_ns > t->from_ns || range->to_ns <= t->end_ns,
                  [OMISSION_OTHER_THREADS] = range->tracks != NULL},
        .ns = {[OMISSION_STALLS] = found.stall_ns, [OMISSION_EARLIER_HISTORY] = earlier_ns},
    };
    count_processes(t, range, &o);
    count_problems(t, &o);
    absence_list absences = list_absences(&t->catalog, range->to_ns);
    vec_each (const absence, each, &absences)
        o.count[each->culled ? OMISSION_CULLED_ZONES : OMISSION_SKIPPED_ZONES]++;
    vec_free(&absences);
    o.count[OMISSION_DAMAGED_BLOCKS] = t->file.damage.count;
    return o;
}

void omit_from_earlier(omissions *o, trace *t, const selection *range)
{
    omissions so_far = omissions_of(t, &(selection){0, range->to_ns, range->kinds, range->tracks, false}, NULL);
    o->count[OMISSION_LOST_EVENTS] = max_u64(o->count[OMISSION_LOST_EVENTS], so_far.count[OMISSION_LOST_EVENTS]);
    o->count[OMISSION_EARLIER_HISTORY] = so_far.count[OMISSION_EARLIER_HISTORY];
    o->ns[OMISSION_EARLIER_HISTORY] = so_far.ns[OMISSION_EARLIER_HISTORY];
}

void omissions_merge(omissions *into, const omissions *other)
{
    for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
        into->count[kind] = max_u64(into->count[kind], other->count[kind]);
        into->ns[kind] = max_u64(into->ns[kind], other->ns[kind]);
    }
}

omission_set omissions_beyond(const omissions *o, omission_set accepted)
{
    omission_set found = 0;
    for (size_t kind = 0; kind < OMISSION_KINDS; kind++)
        found |= o->count[kind] > 0 ? OMISSION_BIT(kind) : 0;
    return found & ~accepted;
}
