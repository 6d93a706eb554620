/* A GPU context's tracks. */
#include "drain/gpu.h"

#include "format/problems.h"
#include "platform/heap.h"

void ztk_gpu_describe_lanes(source *s, const gpu_context *c)
{
    track_record track = {s->process, TRACK_GPU, c->number, {c->name, c->name_size}};
    for (const gpu_lane *lane = c->lanes; lane; lane = lane->next)
        ztk_stream_describe(&s->drain->stream, &(meta_record){META_TRACK, lane->builder.batch.track, .track = track});
}

/* The lane at that link, which is made if it is past the last. */
static gpu_lane *lane_at(source *s, const gpu_context *c, gpu_lane **link)
{
    stream *out = &s->drain->stream;
    if (!*link && (*link = ztk_heap_zeroed(sizeof **link))) {
        ztk_builder_init(&(*link)->builder, out, ztk_stream_new_track(out));
        (*link)->last = INT64_MIN;
        ztk_gpu_describe_lanes(s, c);
    }
    out->failed |= !*link;
    return *link;
}

static uint64_t step_to(const gpu_context *c, gpu_lane *lane, int64_t count)
{
    lane->last = count > lane->last ? count : lane->last;
    return max_u64(lane->builder.last_ns,
                   lane->builder.depth == 0 ? ztk_gpu_clock_ns(&c->clock, count)
                                            : ztk_gpu_clock_add(&c->clock, lane->root_ns, count - lane->open[0].begin));
}

static const gpu_zone *innermost(const gpu_lane *lane)
{
    return lane->builder.depth > 0 ? &lane->open[lane->builder.depth - 1] : NULL;
}

static void close_innermost(const gpu_context *c, gpu_lane *lane)
{
    const gpu_zone *zone = innermost(lane);
    ztk_builder_close(&lane->builder, zone->ending, step_to(c, lane, zone->end));
}

void ztk_gpu_close_until(const gpu_context *c, int64_t count)
{
    for (gpu_lane *lane = c->lanes; lane; lane = lane->next) {
        while (innermost(lane) && innermost(lane)->end < count)
            close_innermost(c, lane);
    }
}

/* Whether the program began one while the other was open. */
static bool issued_inside(const gpu_zone *zone, const gpu_zone *outer)
{
    return outer && zone->serial - outer->serial - 1 < outer->inside;
}

static bool fits(const gpu_context *c, gpu_lane *lane, const gpu_zone *zone)
{
    /* A coarse counter gives ties, which only the order of the program's calls can settle. */
    while (innermost(lane) && innermost(lane)->end == zone->begin &&
           (c->flat || zone->end > zone->begin || !issued_inside(zone, innermost(lane))))
        close_innermost(c, lane);
    const gpu_zone *outer = innermost(lane);
    return zone->begin >= lane->last &&
           (!outer || (!c->flat && zone->end <= outer->end && lane->builder.depth < GPU_DEPTH_LIMIT));
}

static gpu_lane *lane_for(source *s, gpu_context *c, const gpu_zone *zone)
{
    gpu_lane *first = NULL;
    gpu_lane **link = &c->lanes;
    uint32_t count = 0;
    for (; *link; link = &(*link)->next, count++) {
        if (!fits(c, *link, zone))
            continue;
        if (issued_inside(zone, innermost(*link)))
            return *link;
        first = first ? first : *link;
    }
    return first || count == GPU_LANE_LIMIT ? first : lane_at(s, c, link);
}

void ztk_gpu_place(source *s, gpu_context *c, const gpu_zone *zone)
{
    ztk_gpu_close_until(c, zone->begin);
    /* One that has no times of its own only has to be somewhere near. */
    bool timeless = zone->ending != EVENT_END && zone->begin == zone->end;
    gpu_lane *lane = timeless ? lane_at(s, c, &c->lanes) : lane_for(s, c, zone);
    if (!lane) {
        c->lost[LOSS_TOO_DEEP] += 2;
        return;
    }
    track_builder *b = &lane->builder;
    uint32_t depth = b->depth;
    uint64_t begin_ns = step_to(c, lane, zone->begin);
    ztk_builder_open(b, zone->site, NO_KEY, begin_ns);
    if (b->depth == depth)
        return;
    uint64_t origin[2] = {gpu_tie(c->id, zone->serial), begin_ns - zone->submit_ns};
    ztk_builder_mark(b, tag_of(EVENT_GPU_ORIGIN, zone->site), begin_ns, (text){(const char *)origin, sizeof origin});
    if (zone->ending == EVENT_END_UNRELIABLE)
        ztk_mark_problem(b, PROBLEM_GPU_UNRELIABLE, zone->site, begin_ns);
    if (timeless) {
        ztk_builder_close(b, zone->ending, begin_ns);
        return;
    }
    lane->open[depth] = *zone;
    lane->root_ns = depth == 0 ? begin_ns : lane->root_ns;
}

void ztk_gpu_flush_lanes(source *s, gpu_context *c, bool last)
{
    /* At the lane's own time, since zones from before the present are still to come. */
    for (loss_cause cause = 0; (int)cause < LOSS_CAUSE_COUNT; cause++) {
        if (c->lost[cause] > 0 && lane_at(s, c, &c->lanes)) {
            track_builder *b = &c->lanes->builder;
            uint64_t time_ns = b->last_ns ? b->last_ns : s->start_ns;
            ztk_mark_loss(b, cause, c->lost[cause], time_ns, time_ns);
        }
        c->lost[cause] = 0;
    }
    for (gpu_lane *lane = c->lanes, *next; lane; lane = next) {
        next = lane->next;
        ztk_builder_flush(&lane->builder);
        if (last) {
            ztk_builder_free(&lane->builder);
            ztk_heap_free(lane, sizeof *lane);
        }
    }
}
