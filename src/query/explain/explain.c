#include "query/explain/work.h"
#include "query/replay/lock_names.h"

/* The client times so many empty zones when a recording starts. No machine does one in less, or needs more. */
enum { CONTROL_ZONES = 200, LEAST_ZONE_NS = 1, MOST_ZONE_NS = 50000 };

/* Chooses the kind, and gives how many of that name finished in the whole trace. */
static bool find_name(explain_work *work, uint64_t *finished, error *e)
{
    const explain_request *request = work->request;
    const catalog *c = &work->trace->catalog;
    tally all = {0};
    each_row(work->trace, &EVERYTHING, &(row_sink){move_sums, &all, .sums_only = true});
    sort_tally(&all);
    timed_kind *kind = &work->out->kind;
    for (*kind = 0; *kind < TIMED_KINDS; ++*kind) {
        named_sums sums;
        named_sums_of(c, &all, request->name, *kind, &sums);
        histogram_free(&sums.finished.histogram);
        *finished = sums.finished.count;
        if (*finished + sums.unfinished + sums.flagged > 0 && (request->kind == TIMED_KINDS || request->kind == *kind))
            break;
    }
    if (*kind == TIMED_KINDS) {
        static const char *const what[] = {"zone", "frames", "GPU zone", "zone or frames"};
        bytes near = {0};
        suggest_names(&near, c, &all, request->name);
        fail(e, "\"%.*s\" never ran: the trace has no %s of that name%s", (int)min_u64(request->name.size, 200),
             request->name.data, what[request->kind], bytes_c_string(&near));
        ztk_bytes_free(&near);
    }
    tally_free(&all);
    vec_each (const meta_record, record, &c->sites.records) {
        if (timed_kind_of(&record->site) == *kind && site_is_named(&record->site, request->name))
            map_set(&work->sites, record->id, 1);
    }
    return *kind != TIMED_KINDS;
}

/* Returns the cost of a zone in picoseconds, or 0. A GPU has a clock of its own, of which neither is known. */
static uint64_t describe_clock(const catalog *c, explanation *out)
{
    uint64_t cost_ps = 0;
    bool measured = false;
    account *a = &out->account;
    vec_each (const meta_record, record, &c->processes.records) {
        if (out->kind == TIMED_GPU)
            break;
        a->resolution_ns = max_u64(a->resolution_ns, (record->process.resolution_ps + 999) / 1000);
        cost_ps = max_u64(cost_ps, record->process.zone_cost_ps);
        measured |= record->process.resolution_ps + record->process.zone_cost_ps > 0;
    }
    if (measured)
        a->control = (account_control){"200 empty zones", cost_ps * CONTROL_ZONES / 1000,
                                       (uint64_t)CONTROL_ZONES * LEAST_ZONE_NS, (uint64_t)CONTROL_ZONES * MOST_ZONE_NS};
    return cost_ps;
}

static int longest_first(const void *left, const void *right)
{
    const path_sums *a = *(const path_sums *const *)left;
    const path_sums *b = *(const path_sums *const *)right;
    return a->sums.total_ns != b->sums.total_ns ? COMPARE(b->sums.total_ns, a->sums.total_ns)
                                                : COMPARE(a->site, b->site);
}

static void list_phases(const explain_work *work)
{
    explanation *out = work->out;
    VEC(const path_sums *) phases = {0};
    vec_each (const path_sums, node, &work->sums.nodes) {
        if (is_phase(node) && node->sums.calls + node->sums.total_ns + node->flawed > 0)
            *vec_add(&phases) = node;
    }
    vec_sort(&phases, longest_first);
    out->account.phases = ztk_heap_zeroed((phases.count + 1) * sizeof *out->account.phases);
    vec_each (const path_sums *, each, &phases) {
        const path_sums *node = *each;
        text name = node->kind == STEP_OTHERS ? text_of("(all others)")
                                              : qualified_name(catalog_site(&work->trace->catalog, node->site));
        account_phase *phase = &out->account.phases[out->account.phase_count++];
        *phase = (account_phase){name.data, name.size, name.size, node->sums, node->flawed};
        *vec_add(&out->sites) = node->site;
    }
    vec_free(&phases);
}

/* All of each zone and event inside a call costs it time, and about half of the call's own. */
static void estimate_cost(const explain_work *work, uint64_t zone_cost_ps)
{
    explanation *out = work->out;
    const account_sums *whole = &out->account.totals.whole;
    double cost_ns = ((double)out->zones_inside + (double)work->sums.event_tenths / 10 + (double)whole->calls / 2) *
                     (double)zone_cost_ps / 1000;
    out->cost_known = zone_cost_ps > 0 && whole->calls > 0;
    cost_ns += (double)work->sums.stall_ns;
    out->profiler_cost_ns = cost_ns < (double)whole->total_ns ? (uint64_t)(cost_ns + 0.5) : whole->total_ns;
}

bool explain_query(trace *t, const explain_request *request, explanation *out, error *e)
{
    *out = (explanation){0};
    explain_work work = {.trace = t, .request = request, .out = out};
    uint64_t finished = 0;
    bool found = find_name(&work, &finished, e);
    if (found) {
        uint64_t zone_cost_ps = describe_clock(&t->catalog, out);
        find_lock_names(t);
        explain_find_calls(&work, finished);
        explain_collect_fibers(&work);
        explain_add_up(&work);
        list_phases(&work);
        estimate_cost(&work, zone_cost_ps);
        explain_follow_excess(&work);
        explain_find_holders(&work);
        explain_ask_system(&work);
        if (work.sums.calls.count > 0)
            waits_query(t, &(stats_request){.range = EVERYTHING}, &work.sums.calls, &out->waits);
        out->thread = work.series.count == 1 ? work.series.items[0].thread : 0;
        out->caveats = caveats_of_range(t, &request->range);
    }
    vec_each (frame_series, series, &work.series)
        vec_free(&series->frames);
    vec_free(&work.series);
    vec_free(&work.fiber_events);
    call_sums_free(&work.sums);
    map_free(&work.sites);
    return found;
}

void explanation_free(explanation *x)
{
    free(x->account.phases);
    vec_free(&x->sites);
    vec_free(&x->steps);
    vec_free(&x->holders);
    vec_free(&x->worst);
    vec_free(&x->functions);
    waits_result_free(&x->waits);
    arena_free(&x->texts);
}
