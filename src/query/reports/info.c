#include "query/reports/info.h"

#include "format/problems.h"
#include "query/replay/async.h"
#include "query/replay/lock_replay.h"
#include "query/replay/memory_replay.h"
#include "query/scan/scope.h"

#define PROBLEM_CUT_SHORT "cut_short"
#define PROBLEM_UNRECORDED_PROCESS "unrecorded_process"
#define PROBLEM_DAMAGED_BLOCK "damaged_block"

const char *const loss_cause_names[LOSS_CAUSES_IN_TRACES] = {
    [LOSS_POOL_FULL] = "pool_full", [LOSS_INTERRUPTED] = "interrupted",      [LOSS_NO_WRITER] = "no_writer",
    [LOSS_TOO_DEEP] = "too_deep",   [LOSS_GPU_QUERIES] = "gpu_queries_full", [LOSS_SAMPLES] = "samples",
    [LOSS_SWITCHES] = "switches",
};

static const struct {
    const char *kind, *hint;
} hints[] = {
    {PROBLEM_MISSING_END, "the zone was never ended: look for a longjmp, a Lua error, or a way out that skips its end"},
    {PROBLEM_CROSSED_BY_ZONE,
     "the function returned while a zone that it began was open, so its own time is not known"},
    {PROBLEM_UNMARKED_FIBER, "the program switched stacks during the call; mark each switch with ZTK_FIBER_ENTER"},
    {PROBLEM_ENDED_TWICE, "ZTK_END ran twice for one ZTK_BEGIN"},
    {PROBLEM_END_WITHOUT_BEGIN, "the zone ended after its parent or on another thread, or a script had none open"},
    {PROBLEM_OUTSIDE_ZONE, "text or a value was given while no zone was open; ZTK_MESSAGE and ZTK_PLOT need none"},
    {PROBLEM_TEXT_CUT, "text over 4,000 bytes was cut, and ends in [cut]"},
    {PROBLEM_NULL_TEXT, "a null pointer was given as text, and shows as (null)"},
    {PROBLEM_INVALID_UTF8, "the text is not UTF-8; its bytes are kept, and escaped or replaced in reports"},
    {PROBLEM_TOO_MANY_NAMES, "too many distinct names; give the varying part with ZTK_TEXT or ZTK_VALUE instead"},
    {PROBLEM_TOO_MANY_SITES, "the program has more places than fit its 16 MiB of names; later ones share a name"},
    {PROBLEM_CLOCK_STEPPED_BACK,
     "the clock went back, and zones open then are too short; try ZONETICK_CLOCK=monotonic"},
    {PROBLEM_POOL_OVERWRITTEN, "the program wrote over the profiler's memory; events were lost, and not counted"},
    {PROBLEM_GPU_UNRELIABLE, "the GPU's counter was disturbed or not calibrated, or wrapped before it was collected"},
    {PROBLEM_FREE_WITHOUT_ALLOC, "the address was not live: freed twice, or allocated unmarked or in another pool"},
    {PROBLEM_ALLOCATED_TWICE,
     "the address was live already: a free went unmarked, or was marked after the memory was released"},
    {PROBLEM_SPAN_END_WITHOUT_BEGIN, "no span of that name and id was open"},
    {PROBLEM_SPAN_BEGUN_TWICE, "the span was begun again with the same id before it ended, and is left out"},
    {PROBLEM_DEADLOCK, "the trace ends with this lock in a cycle of waits; `zonetick stats --of locks` names it"},
    {PROBLEM_CUT_SHORT, "the trace has no end: its writer was killed or is still running, or the disk filled"},
    {PROBLEM_UNRECORDED_PROCESS, "a process should have been recorded and was not; the list of processes says why"},
    {PROBLEM_DAMAGED_BLOCK, "a block failed its checksum, and whatever it held is missing"},
};

static void add_problem(trace_info *info, text kind, const site_record *culprit, uint64_t count)
{
    const char *hint = "a later version of zonetick can explain this";
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (text_equal(kind, text_of(hints[i].kind)))
            hint = hints[i].hint;
    }
    if (count > 0)
        *vec_add(&info->problems) = (problem){kind, hint, culprit, count};
}

static void add_to_totals(const catalog *c, const tally_row *row, trace_info *info)
{
    event_kind kind = tag_kind(row->tag);
    const site_record *site = catalog_site(c, tag_site(row->tag));
    if (kind == EVENT_END && site->kind == SITE_GPU)
        info->gpu_zones += row->count;
    else if (kind == EVENT_END)
        *(site->kind == SITE_FRAME ? &info->frames : &info->zones) += row->count;
    else if (MESSAGE_KINDS & KIND_BIT(kind))
        info->messages += row->count;
    else if (kind == EVENT_PLOT)
        info->plot_points += row->count;
    else if (kind == EVENT_LOCK_OBTAIN || kind == EVENT_LOCK_OBTAIN_SHARED)
        info->lock_acquisitions += row->count;
    else if (kind == EVENT_ALLOC)
        info->allocations += row->count;
    else if (kind == EVENT_SAMPLE)
        info->samples += row->count;
    else if (kind == EVENT_STALL)
        info->stalls += row->count;
    else if (kind == EVENT_LOST && tag_site(row->tag) < LOSS_CAUSES_IN_TRACES)
        info->lost_by_cause[tag_site(row->tag)] += row->whole.total;
    else if (kind == EVENT_LOST && tag_site(row->tag) == LOSS_IMPORTED)
        info->lost_in_import += row->whole.total;
    else if (kind == EVENT_PROBLEM)
        add_problem(info, site->name, site->base ? catalog_site(c, (uint32_t)site->base) : NULL, row->count);
}

typedef struct {
    const catalog *catalog;
    trace_info *info;
    tally troubles;
} counting;

static void count_row(void *context, tally_row *row)
{
    counting *c = context;
    if ((CAVEAT_KINDS | KIND_BIT(EVENT_PROBLEM)) & KIND_BIT(tag_kind(row->tag)))
        move_row(&c->troubles, row);
    else
        add_to_totals(c->catalog, row, c->info);
}

static void count_processes_and_threads(const catalog *c, trace_info *info)
{
    vec_each (const meta_record, record, &c->processes.records) {
        /* What it went on to run has a record of its own. */
        info->processes += record->process.ending != ENDING_EXEC;
        info->resolution_ps = max_u64(info->resolution_ps, record->process.resolution_ps);
        info->zone_cost_ps = max_u64(info->zone_cost_ps, record->process.zone_cost_ps);
    }
    vec_each (const meta_record, record, &c->tracks.records) {
        info->threads += counts_as_thread(info, record);
        info->fibers += record->track.kind == TRACK_FIBER;
    }
}

static void count_span(void *info, const event *span, text unused)
{
    (void)unused;
    ((trace_info *)info)->spans += span->kind == EVENT_END;
}

static void ignore_change(void *context, memory_change change, const memory_block *block, uint64_t time_ns)
{
    (void)context, (void)change, (void)block, (void)time_ns;
}

static void note_deadlock(void *found, uint32_t cycle, const lock *l, const lock_party *waiter,
                          const lock_party *holder)
{
    (void)cycle, (void)waiter, (void)holder;
    add_finding(found, PROBLEM_DEADLOCK, l->site);
}

static void put_threads_together(trace *t, trace_info *info)
{
    finding_list found = {0};
    if (t->kinds & SPAN_KINDS)
        each_span(t, &EVERYTHING, &found, count_span, info);
    replay_memory(t, UINT64_MAX, &found, ignore_change, NULL);
    replay_locks(t, UINT64_MAX, &(lock_listener){.deadlocked = note_deadlock, .context = &found});
    vec_each (const finding, each, &found.found)
        add_problem(info, text_of(each->kind), catalog_site(&t->catalog, each->site), each->count);
    vec_free(&found.found);
    map_free(&found.places);
}

static int commonest_first(const void *left, const void *right)
{
    const problem *a = left;
    const problem *b = right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    int order = COMPARE(a->culprit ? a->culprit->line : 0, b->culprit ? b->culprit->line : 0);
    return order ? order : text_compare(a->kind, b->kind);
}

void info_query(trace *t, trace_info *info)
{
    *info = (trace_info){0};
    counting c = {.catalog = &t->catalog, .info = info};
    each_verified_row(t, &EVERYTHING, &(row_sink){count_row, &c, .sums_only = true});
    sort_tally(&c.troubles);
    vec_each (tally_row *, row, &c.troubles.rows)
        add_to_totals(&t->catalog, *row, info);
    info->caveats = caveats_in(t, &EVERYTHING, &c.troubles);
    own_tracks_of_system(t, &info->own_tracks);
    count_processes_and_threads(&t->catalog, info);
    put_threads_together(t, info);
    vec_sort(&info->problems, commonest_first);

    info->complete = trace_complete(t);
    add_problem(info, text_of(PROBLEM_CUT_SHORT), NULL, !t->clean_end);
    add_problem(info, text_of(PROBLEM_UNRECORDED_PROCESS), NULL, t->catalog.unrecorded);
    add_problem(info, text_of(PROBLEM_DAMAGED_BLOCK), NULL, t->file.damage.count);
    tally_free(&c.troubles);
}

void info_free(trace_info *info)
{
    vec_free(&info->problems);
    map_free(&info->own_tracks);
}
