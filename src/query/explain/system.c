/* What the system saw of the calls: when their threads ran, and which functions filled the unexplained time. */
#include "query/explain/work.h"
#include "query/replay/schedule.h"
#include "query/reports/samples.h"

typedef struct {
    explain_work *work;
    stretch_list frames;
    sample_profile profile;
    map places; /* one more than each stack's among the profile's rows */
} asking;

static void add_wall_time(wall_time *wall, thread_state state, uint64_t ns)
{
    if (state == THREAD_RUNNING)
        wall->running_ns += ns;
    else if (state == THREAD_PREEMPTED)
        wall->preempted_ns += ns;
    else if (state == THREAD_BLOCKED)
        wall->blocked_ns += ns;
}

static void take_slice(void *context, const thread_slice *slice)
{
    const asking *a = context;
    explanation *out = a->work->out;
    add_wall_time(&out->wall, slice->state,
                  out->kind == TIMED_FRAME ? time_in_stretches(&a->frames, slice->track, slice->from_ns, slice->to_ns)
                                           : slice->to_ns - slice->from_ns);
    add_wall_time(&out->slow_wall, slice->state,
                  time_in_stretches(&a->work->sums.slow_calls, slice->track, slice->from_ns, slice->to_ns));
}

static void leave_rest_unknown(wall_time *wall, uint64_t total_ns)
{
    wall->unknown_ns = total_ns - min_u64(total_ns, wall->running_ns + wall->preempted_ns + wall->blocked_ns);
}

static void take_sample(void *context, const sample *s)
{
    asking *a = context;
    if (a->work->out->kind == TIMED_FRAME &&
        time_in_stretches(&a->work->sums.gaps, s->track, s->time_ns, s->time_ns + 1) == 0)
        return;
    uint64_t place = map_get(&a->places, s->stack);
    if (place == 0 || place > a->profile.rows.count) {
        *vec_add(&a->profile.rows) = (sampled_stack){.stack = s->stack};
        map_set(&a->places, s->stack, place = a->profile.rows.count);
    }
    a->profile.rows.items[place - 1].samples++;
    a->profile.rows.items[place - 1].cpu_ns += s->period_ns;
    a->profile.samples++;
}

static void list_functions(asking *a, code_scope scope)
{
    explanation *out = a->work->out;
    scope.self_only = true;
    each_sample(&a->profile.stacks, &scope, take_sample, a);
    out->samples = a->profile.samples;
    out->lost_samples = lost_by_system(a->work->trace, &scope.range, LOSS_SAMPLES);
    sampled_list code = {0};
    sampled_code_of(&a->profile, SAMPLES_BY_FUNCTION, &code);
    vec_each (const sampled_code, each, &code) {
        if (each->self_samples > 0)
            *vec_add(&out->functions) = (unexplained_function){arena_copy(&out->texts, each->frame.function),
                                                               arena_copy(&out->texts, each->frame.file),
                                                               each->frame.line, each->self_samples, each->self_ns};
    }
    vec_free(&code);
}

void explain_ask_system(explain_work *work)
{
    explanation *out = work->out;
    const account_totals *totals = &out->account.totals;
    if (out->kind == TIMED_GPU || totals->whole.calls == 0)
        return;
    asking a = {.work = work, .profile.stacks.trace = work->trace};
    code_scope scope = {.range = {work->first_ns, work->last_ns, 0, work->request->range.tracks, false},
                        .sites = &work->sites};
    map threads = {0};
    vec_each (const frame_series, series, &work->series) {
        map_set(&threads, series->thread, 1);
        vec_each (const stretch, frame, &series->frames)
            *vec_add(&a.frames) = *frame;
        scope.range.tracks = &threads;
        scope.sites = NULL;
    }
    stretches_sort(&a.frames);
    if ((out->scheduled = has_schedule(work->trace))) {
        each_slice(work->trace, &scope, take_slice, &a);
        leave_rest_unknown(&out->wall, totals->whole.total_ns);
        leave_rest_unknown(&out->slow_wall, totals->slow_total_ns);
    }
    if ((out->sampled = has_samples(work->trace)))
        list_functions(&a, scope);
    sample_profile_free(&a.profile);
    map_free(&a.places);
    map_free(&threads);
    vec_free(&a.frames);
}
