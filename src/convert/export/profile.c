#include "convert/export/profile.h"

#include "base/units.h"
#include "query/reports/samples.h"
#include "query/scan/arguments.h"
#include "query/scan/nesting.h"
#include "query/scan/paths.h"

/* At this many stacks, those so far are handed on and forgotten. */
enum { NODE_LIMIT = 1 << 19 };

typedef struct {
    const char *name;
    profile_subject subject;
    memory_measure measure;
} named_subject;

static const char value_prefix[] = "value:";
static const named_subject subjects[] = {
    {"zones", .subject = PROFILE_ZONES},
    {"gpu", .subject = PROFILE_GPU},
    {"samples", .subject = PROFILE_SAMPLES},
    {"memory", PROFILE_MEMORY, MEASURE_PEAK},
    {"heap", PROFILE_MEMORY, MEASURE_PEAK},
    {"peak", PROFILE_MEMORY, MEASURE_PEAK},
    {"leaks", PROFILE_MEMORY, MEASURE_LIVE},
    {"allocated", PROFILE_MEMORY, MEASURE_ALLOCATED},
    {"short-lived", PROFILE_MEMORY, MEASURE_SHORT_LIVED},
    {value_prefix, .subject = PROFILE_VALUES},
};

/* The last, if it is none of the others. */
static const named_subject *subject_named(const char *name)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(subjects) && strcmp(subjects[i].name, name) != 0)
        i++;
    return &subjects[i];
}

bool check_profile_settings(const export_settings *settings, error *e)
{
    const char *of = export_setting_value(settings, "of");
    const char *by = export_setting_value(settings, "by");
    if (of && subject_named(of)->subject == PROFILE_VALUES && strncmp(of, value_prefix, sizeof value_prefix - 1) != 0)
        return fail(e, "--of \"%s\" is not one of: zones, gpu, samples, value:KEY, peak, leaks, allocated, short-lived",
                    of);
    if (of && by && subject_named(of)->subject == PROFILE_MEMORY)
        return fail(e, "--by does not go with --of %s; --thread chooses one thread's blocks", of);
    return !by || strcmp(by, "thread") == 0 || fail(e, "--by \"%s\" is not one of: thread", by);
}

profile_subject subject_of(const export_job *job)
{
    const char *of = export_setting_value(&job->settings, "of");
    if (of)
        return subject_named(of)->subject;
    if (job->trace->kinds & KIND_BIT(EVENT_BEGIN))
        return PROFILE_ZONES;
    if (has_samples(job->trace))
        return PROFILE_SAMPLES;
    return has_stacked_memory(job->trace) && !export_setting_value(&job->settings, "by") ? PROFILE_MEMORY
                                                                                         : PROFILE_ZONES;
}

memory_measure profile_measure(const export_job *job)
{
    const char *of = export_setting_value(&job->settings, "of");
    return of ? subject_named(of)->measure : MEASURE_PEAK;
}

text profile_value_key(const export_job *job)
{
    return text_of(export_setting_value(&job->settings, "of") + sizeof value_prefix - 1);
}

const char *why_profile_is_empty(const export_job *job)
{
    const trace *t = job->trace;
    profile_subject subject = subject_of(job);
    if (subject == PROFILE_SAMPLES)
        return has_samples(t) ? NULL : "this trace was not sampled; zonetick record --sample does that";
    if (subject == PROFILE_MEMORY)
        return t->kinds & MEMORY_KINDS ? NULL : "this trace has no allocations; zonetick record --heap records them";
    if (subject == PROFILE_GPU)
        return t->kinds & KIND_BIT(EVENT_GPU_ORIGIN) ? NULL : "this trace has no GPU zones";
    return t->kinds & (KIND_BIT(EVENT_END) | KIND_BIT(EVENT_END_UNFINISHED)) ? NULL : "this trace has no zones";
}

uint32_t frame_number(intern_table *frames, profile_frame frame)
{
    bytes key = {0};
    ztk_bytes_sized(&key, frame.name);
    ztk_bytes_sized(&key, frame.file);
    ztk_bytes_varint(&key, frame.line);
    uint32_t number = ztk_intern(frames, bytes_text(&key));
    ztk_bytes_free(&key);
    return number;
}

profile_frame frame_at(const intern_table *frames, uint32_t number)
{
    scanner in = scanner_of(ztk_intern_key(frames, number));
    profile_frame frame = {.name = ztk_scan_sized(&in)};
    frame.file = ztk_scan_sized(&in);
    frame.line = scan_varint(&in);
    return frame;
}

/* ---- A tree of the stacks, by frame. None is folded, since a full tree can be handed on. ---- */

typedef struct {
    uint32_t frame, node;
    uint64_t child_ns;
} open_frame;

typedef struct {
    profile_walk *walk;
    path_tree paths;
    map frame_of_site;
    VEC(open_frame) open;
    VEC(uint32_t) path;
    text value_key; /* its data is NULL where time is weighed */
    argument_list arguments;
    uint64_t values, bent_values;
} tree;

static void hand_on(tree *t, uint32_t track)
{
    vec_each (const path_node, leaf, &t->paths.nodes) {
        if (leaf->count == 0)
            continue;
        uint32_t depth = 0;
        for (const path_node *up = leaf; up != t->paths.nodes.items; up = &t->paths.nodes.items[up->parent])
            depth++;
        vec_reserve(&t->path, depth);
        uint32_t at = depth;
        for (const path_node *up = leaf; at > 0; up = &t->paths.nodes.items[up->parent])
            t->path.items[--at] = up->site;
        t->walk->take(t->walk->context, &(profile_stack){t->walk->by_track ? track : 0, t->path.items, depth,
                                                         leaf->count, leaf->self_ns, NULL});
    }
    path_tree_free(&t->paths);
    t->paths = path_tree_new();
    uint32_t parent = 0;
    vec_each (open_frame, each, &t->open)
        parent = each->node = path_tree_child(&t->paths, parent, each->frame);
}

static uint32_t number_for(const tree *t, profile_frame frame)
{
    return frame_number(&t->walk->frames, t->walk->names_only ? (profile_frame){.name = frame.name} : frame);
}

/* ---- Zones ---- */

/* As in statistics, a zone counts in the range in which it finishes. */
static void add_value(tree *t, const nested_zone *zone, path_node *node)
{
    arguments_of_notes(&t->arguments, &t->walk->job->trace->catalog, zone->notes);
    vec_each (const argument, each, &t->arguments.list) {
        if (each->type > ARGUMENT_REAL || !text_equal(each->key, t->value_key) || zone->ending != EVENT_END ||
            zone->end_ns >= t->walk->job->range->to_ns)
            continue;
        long double number = argument_number(each);
        uint64_t weight = number > 0 && number < 0x1p63L ? (uint64_t)roundl(number) : 0;
        t->values++;
        t->bent_values += (long double)weight != number;
        node->count++;
        node->self_ns += weight;
    }
}

static void open_zone_frame(void *context, const nested_zone *zone)
{
    tree *t = context;
    uint32_t frame = (uint32_t)map_get(&t->frame_of_site, zone->site);
    if (frame == 0) {
        const site_record *site = catalog_site(&t->walk->job->trace->catalog, zone->site);
        map_set(&t->frame_of_site, zone->site,
                frame = number_for(t, (profile_frame){qualified_name(site), site->file, site->line}));
    }
    if (t->paths.nodes.count >= NODE_LIMIT)
        hand_on(t, zone->track);
    uint32_t place = path_tree_child(&t->paths, t->open.count ? t->open.items[t->open.count - 1].node : 0, frame);
    *vec_add(&t->open) = (open_frame){frame, place, 0};
    if (t->value_key.data)
        add_value(t, zone, &t->paths.nodes.items[place]);
}

/* The time that a fiber was suspended for is nobody's. */
static void close_zone_frame(void *context, const nested_zone *zone)
{
    tree *t = context;
    open_frame closed = t->open.items[--t->open.count];
    uint64_t duration_ns = zone->end_ns - zone->begin_ns;
    if (t->open.count > 0)
        t->open.items[t->open.count - 1].child_ns += duration_ns;
    if (t->value_key.data || site_is_pause(catalog_site(&t->walk->job->trace->catalog, zone->site), PAUSE_SUSPENSION))
        return;
    t->paths.nodes.items[closed.node].count++;
    t->paths.nodes.items[closed.node].self_ns += duration_ns - min_u64(duration_ns, closed.child_ns);
}

static void end_track(void *context, uint32_t track)
{
    tree *t = context;
    if (t->walk->by_track)
        hand_on(t, track);
}

/* ---- Samples ---- */

static int by_track_and_stack(const void *left, const void *right)
{
    const sampled_stack *a = left;
    const sampled_stack *b = right;
    return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->stack, b->stack);
}

static void add_samples(tree *t)
{
    const export_job *job = t->walk->job;
    sample_profile profile;
    frame_list frames = {0};
    samples_query(job->trace, &(code_scope){.range = *job->range}, &profile);
    vec_sort(&profile.rows, by_track_and_stack);
    vec_each (const sampled_stack, row, &profile.rows) {
        stack_frames(&profile.stacks, row->stack, &frames);
        uint32_t place =
            frames.count ? 0
                         : path_tree_child(&t->paths, 0, number_for(t, (profile_frame){.name = text_of("(unknown)")}));
        for (uint32_t i = frames.count; i-- > 0;) {
            const stack_frame *frame = &frames.items[i];
            place = path_tree_child(&t->paths, place,
                                    number_for(t, (profile_frame){frame->function, frame->file, frame->line}));
        }
        t->paths.nodes.items[place].count += row->samples;
        t->paths.nodes.items[place].self_ns += row->cpu_ns;
        bool ends_track = row + 1 == profile.rows.items + profile.rows.count || row[1].track != row->track;
        if (t->paths.nodes.count >= NODE_LIMIT || (ends_track && t->walk->by_track))
            hand_on(t, row->track);
    }
    vec_free(&frames);
    sample_profile_free(&profile);
}

/* ---- Memory ---- */

static void hand_on_memory(tree *t)
{
    const export_job *job = t->walk->job;
    memory_result result;
    frame_list frames = {0};
    memory_query(job->trace, &(stats_request){.of = OF_MEMORY, .range = *job->range, .by = BY_STACK}, &result);
    vec_each (const memory_row, row, &result.placed) {
        stack_frames(&result.stacks, (uint32_t)row->group, &frames);
        t->path.count = 0;
        if (frames.count == 0)
            *vec_add(&t->path) = number_for(t, (profile_frame){.name = text_of("(no stack)")});
        for (uint32_t i = frames.count; i-- > 0;) {
            const stack_frame *frame = &frames.items[i];
            *vec_add(&t->path) = number_for(t, (profile_frame){frame->function, frame->file, frame->line});
        }
        memory_amount amount = amount_of(row, profile_measure(job));
        t->walk->take(t->walk->context,
                      &(profile_stack){0, t->path.items, t->path.count, amount.blocks, amount.bytes, row});
    }
    vec_free(&frames);
    memory_result_free(&result);
}

void each_stack(profile_walk *w)
{
    tree t = {w, .paths = path_tree_new()};
    profile_subject subject = subject_of(w->job);
    if (subject == PROFILE_VALUES)
        t.value_key = profile_value_key(w->job);
    if (subject == PROFILE_SAMPLES)
        add_samples(&t);
    else if (subject == PROFILE_MEMORY)
        hand_on_memory(&t);
    else
        each_zone_nested(w->job->trace, w->job->range,
                         &(nesting_listener){open_zone_frame, close_zone_frame, end_track, &t,
                                             .with_notes = subject == PROFILE_VALUES,
                                             .without_threads = subject == PROFILE_GPU,
                                             .without_gpu = subject != PROFILE_GPU, .clipped = true});
    hand_on(&t, 0);
    if (w->job->left_out && t.bent_values > 0)
        bytes_printf(w->job->left_out,
                     "the fraction or the sign of %s value%s, since weights are whole and not negative",
                     format_count(t.bent_values).chars, plural(t.bent_values));
    else if (w->job->left_out && t.value_key.data && t.values == 0)
        bytes_printf(w->job->left_out, "all zones, since none has a value \"%s\"", t.value_key.data);
    argument_list_free(&t.arguments);
    path_tree_free(&t.paths);
    map_free(&t.frame_of_site);
    vec_free(&t.open);
    vec_free(&t.path);
}
