#include "query/reports/samples.h"

#include "base/paths.h"
#include "query/replay/schedule.h"
#include "query/scan/rows.h"

enum { NODE_LIMIT = 50000 };

typedef struct {
    stack_table *stacks;
    system_cursor *cursor;
    map own_tracks;
    sample_handler *handle;
    void *context;
    /* A stretch that is known to hold none of the track's samples. Most short zones fall in it. */
    uint32_t quiet_track;
    uint64_t quiet_from_ns, quiet_to_ns;
} sample_scan;

static void take_window(void *context, uint32_t track, uint64_t from_ns, uint64_t to_ns)
{
    sample_scan *scan = context;
    if (track == scan->quiet_track && from_ns >= scan->quiet_from_ns && to_ns <= scan->quiet_to_ns)
        return;
    uint32_t own = (uint32_t)map_get(&scan->own_tracks, track);
    const system_event *e = system_cursor_seek(scan->cursor, track, from_ns);
    for (; e && e->time_ns < to_ns; e = system_cursor_next(scan->cursor)) {
        stacked_payload parts = split_stacked(EVENT_SAMPLE, e->payload);
        if (e->time_ns >= from_ns)
            scan->handle(scan->context, &(sample){e->time_ns, parts.first, own ? own : track, (uint32_t)parts.second,
                                                  stack_number(scan->stacks, parts.stack)});
    }
    scan->quiet_track = track;
    scan->quiet_from_ns = to_ns;
    scan->quiet_to_ns = e ? e->time_ns : UINT64_MAX;
}

void each_sample(stack_table *stacks, const code_scope *scope, sample_handler *handle, void *context)
{
    trace *t = stacks->trace;
    if (!has_samples(t))
        return;
    sample_scan scan = {.stacks = stacks, .handle = handle, .context = context};
    scan.cursor = system_cursor_open(t, EVENT_SAMPLE, scope->range.from_ns, scope->range.to_ns);
    own_tracks_of_system(t, &scan.own_tracks);
    each_window(t, scope, take_window, &scan);
    system_cursor_close(scan.cursor);
    map_free(&scan.own_tracks);
}

typedef struct {
    sample_profile *profile;
    map places;
} profiling;

static void count_sample(void *context, const sample *s)
{
    profiling *work = context;
    sample_profile *p = work->profile;
    uint64_t key = (uint64_t)s->track << 32 | s->stack;
    uint64_t place = map_get(&work->places, key);
    if (place == 0) {
        *vec_add(&p->rows) = (sampled_stack){s->stack, s->track, 0, 0};
        map_set(&work->places, key, place = p->rows.count);
    }
    p->rows.items[place - 1].samples++;
    p->rows.items[place - 1].cpu_ns += s->period_ns;
    p->samples++;
    p->cpu_ns += s->period_ns;
}

void samples_query(trace *t, const code_scope *scope, sample_profile *out)
{
    *out = (sample_profile){.stacks.trace = t};
    profiling work = {out, {0}};
    each_sample(&out->stacks, scope, count_sample, &work);
    map_free(&work.places);
    vec_each (const sampled_stack, row, &out->rows)
        out->cut += stack_is_cut(&out->stacks, row->stack) ? row->samples : 0;
    out->lost = lost_by_system(t, &scope->range, LOSS_SAMPLES);
}

unsampled_threads find_unsampled_threads(const sample_profile *p, const code_scope *scope)
{
    map sampled = {0};
    vec_each (const sampled_stack, row, &p->rows)
        map_set(&sampled, row->track, 1);
    schedule_result schedule;
    schedule_query(p->stacks.trace, scope, &schedule);
    unsampled_threads found = {.all_running_ns = schedule.all.running_ns};
    vec_each (const time_split, thread, &schedule.threads) {
        if (thread->running_ns == 0 || map_get(&sampled, thread->track))
            continue;
        found.threads++;
        found.running_ns += thread->running_ns;
    }
    schedule_result_free(&schedule);
    map_free(&sampled);
    return found;
}

static int most_samples_first(const void *left, const void *right)
{
    const sampled_stack *a = left;
    const sampled_stack *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->stack, b->stack);
}

void fold_threads(sample_profile *p)
{
    map places = {0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->rows.count; i++) {
        sampled_stack row = p->rows.items[i];
        row.stack = stack_by_source(&p->stacks, row.stack);
        uint64_t place = map_get(&places, row.stack);
        if (place == 0) {
            p->rows.items[kept++] = (sampled_stack){.stack = row.stack};
            map_set(&places, row.stack, place = kept);
        }
        p->rows.items[place - 1].samples += row.samples;
        p->rows.items[place - 1].cpu_ns += row.cpu_ns;
    }
    p->rows.count = kept;
    vec_sort(&p->rows, most_samples_first);
    map_free(&places);
}

void sample_profile_free(sample_profile *p)
{
    stack_table_free(&p->stacks);
    vec_free(&p->rows);
}

/* ---- Functions and lines ---- */

static int costliest_first(const void *left, const void *right)
{
    const sampled_code *a = left;
    const sampled_code *b = right;
    if (a->self_samples != b->self_samples)
        return COMPARE(b->self_samples, a->self_samples);
    if (a->total_samples != b->total_samples)
        return COMPARE(b->total_samples, a->total_samples);
    int order = text_compare(a->frame.function, b->frame.function);
    if (order == 0)
        order = COMPARE(a->frame.line, b->frame.line);
    return order ? order : COMPARE(a->track, b->track);
}

static uint32_t place_of_code(intern_table *places, const catalog *c, sample_grouping by, const stack_frame *frame,
                              uint32_t track)
{
    switch (by) {
    case SAMPLES_BY_LINE:
        return ROW_PLACE(places, frame->function_id, frame->line, ztk_hash(frame->file));
    case SAMPLES_BY_FILE:
        return ROW_PLACE(places, ztk_hash(frame->file));
    case SAMPLES_BY_FOLDER:
        return ROW_PLACE(places, ztk_hash(folder_of_path(frame->file)));
    case SAMPLES_BY_MODULE:
        return ROW_PLACE(places, ztk_hash(catalog_site(c, frame->module)->name));
    default:
        return ROW_PLACE(places, frame->function_id, track);
    }
}

static void count_code(sample_profile *p, sample_grouping by, sampled_list *out)
{
    const catalog *c = &p->stacks.trace->catalog;
    map processes = {0};
    if (by == SAMPLES_BY_PROCESS)
        first_tracks_of_processes(c, &processes);
    intern_table places = {0};
    VEC(const sampled_stack *) counted_for = {0}; /* so that recursion counts once */
    frame_list frames = {0};
    vec_each (const sampled_stack, row, &p->rows) {
        stack_frames(&p->stacks, row->stack, &frames);
        uint32_t track =
            by == SAMPLES_BY_THREAD ? row->track : (uint32_t)map_get(&processes, catalog_track(c, row->track)->process);
        vec_each (const stack_frame, frame, &frames) {
            uint32_t place = place_of_code(&places, c, by, frame, track);
            if (place >= out->count) {
                *vec_add(out) = (sampled_code){.frame = *frame, .track = track};
                *vec_add(&counted_for) = NULL;
            }
            sampled_code *code = &out->items[place];
            if (counted_for.items[place] == row)
                continue;
            counted_for.items[place] = row;
            code->total_samples += row->samples;
            code->total_ns += row->cpu_ns;
            code->self_samples += frame == frames.items ? row->samples : 0;
            code->self_ns += frame == frames.items ? row->cpu_ns : 0;
        }
    }
    vec_sort(out, costliest_first);
    ztk_intern_free(&places);
    map_free(&processes);
    vec_free(&counted_for);
    vec_free(&frames);
}

void sampled_code_of(sample_profile *p, sample_grouping by, sampled_list *out)
{
    out->count = 0;
    count_code(p, by, out);
    if (by == SAMPLES_BY_LINE || by >= SAMPLES_BY_FILE)
        return;
    sampled_list lines = {0};
    map hottest = {0};
    count_code(p, SAMPLES_BY_LINE, &lines);
    for (uint32_t i = lines.count; i-- > 0;)
        map_put(&hottest, lines.items[i].frame.function_id, &lines.items[i].frame);
    vec_each (sampled_code, code, out)
        code->frame = *(const stack_frame *)map_find(&hottest, code->frame.function_id);
    map_free(&hottest);
    vec_free(&lines);
}

/* ---- The tree ---- */

typedef struct {
    sample_profile *profile;
    bool bottom_up;
} sample_paths;

static void add_sampled_paths(void *context, path_tree *tree)
{
    const sample_paths *source = context;
    frame_list frames = {0};
    vec_each (const sampled_stack, row, &source->profile->rows) {
        stack_frames(&source->profile->stacks, row->stack, &frames);
        tree_path at = {0};
        path_add(tree, at, row->samples, row->cpu_ns);
        for (uint32_t i = 0; i < frames.count && !path_tree_is_full(tree); i++) {
            at = path_step(tree, at, frames.items[source->bottom_up ? i : frames.count - 1 - i].function_id);
            path_add(tree, at, row->samples, row->cpu_ns);
        }
    }
    vec_free(&frames);
}

void sample_tree_of(sample_profile *p, bool bottom_up, path_tree *out)
{
    path_tree_build(out, NODE_LIMIT, add_sampled_paths, &(sample_paths){p, bottom_up});
    path_tree_finish(out);
}
