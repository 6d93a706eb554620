/* speedscope's own JSON: a profile for each track, of zones as they open and close, or of samples. */
#include "base/escape.h"
#include "convert/export/output.h"
#include "convert/export/profile.h"
#include "query/scan/nesting.h"
#include "query/scan/range.h"

#include <inttypes.h>

typedef struct {
    profile_walk walk;
    export_output out;
    map frame_of_site;
    uint64_t profiles;
    bool in_profile;
    uint64_t last_ns;

    /* Of a profile of samples. */
    uint32_t track;
    VEC(uint64_t) weights;
} exporter;

static void begin_profile(exporter *x, uint32_t id, const char *type, const char *list)
{
    const catalog *c = &x->walk.job->trace->catalog;
    const track_record *track = catalog_track(c, id);
    bytes name = {0};
    bool of_memory = subject_of(x->walk.job) == PROFILE_MEMORY;
    bytes_add(&name, of_memory ? text_of("memory") : track->name);
    if (c->processes.records.count > 1 && !of_memory)
        bytes_printf(&name, " (%s)", catalog_process(c, track->process)->name.data);
    bytes_printf(&x->out.held, "%s\n{\"type\":\"%s\",\"unit\":\"%s\",\"name\":", x->profiles++ ? "," : "", type,
                 of_memory                                   ? "bytes"
                 : subject_of(x->walk.job) == PROFILE_VALUES ? "none"
                                                             : "nanoseconds");
    escape_json(&x->out.held, bytes_text(&name));
    bytes_printf(&x->out.held, ",\"%s\":[\n", list);
    ztk_bytes_free(&name);
    x->in_profile = true;
}

/* ---- Zones ---- */

static uint64_t shown_time(const exporter *x, uint64_t time_ns)
{
    return time_ns - min_u64(time_ns, x->walk.job->trace->start_ns);
}

static void put_event(exporter *x, const nested_zone *zone, const char *start, uint64_t time_ns)
{
    uint64_t frame = map_get(&x->frame_of_site, zone->site);
    if (frame == 0) {
        const site_record *site = catalog_site(&x->walk.job->trace->catalog, zone->site);
        frame = frame_number(&x->walk.frames, (profile_frame){qualified_name(site), site->file, site->line});
        map_set(&x->frame_of_site, zone->site, frame);
    }
    export_output_pass_on(&x->out);
    if (x->in_profile)
        put_chars(&x->out, ",\n");
    else
        begin_profile(x, zone->track, "evented", "events");
    /* It refuses a whole file for one step back, which damage could cause. */
    x->last_ns = max_u64(x->last_ns, time_ns);
    put_chars(&x->out, start);
    put_decimal(&x->out, frame - 1);
    put_chars(&x->out, ",\"at\":");
    put_decimal(&x->out, shown_time(x, x->last_ns));
    put_chars(&x->out, "}");
}

static void put_open(void *x, const nested_zone *zone)
{
    put_event(x, zone, "{\"type\":\"O\",\"frame\":", zone->begin_ns);
}

static void put_close(void *x, const nested_zone *zone)
{
    put_event(x, zone, "{\"type\":\"C\",\"frame\":", zone->end_ns);
}

static void end_events(void *context, uint32_t track)
{
    (void)track;
    exporter *x = context;
    const export_job *job = x->walk.job;
    bytes_printf(&x->out.held, "\n],\"startValue\":%" PRIu64 ",\"endValue\":%" PRIu64 "}",
                 shown_time(x, job->range->from_ns),
                 shown_time(x, max_u64(min_u64(job->range->to_ns, job->trace->end_ns), x->last_ns)));
    x->in_profile = false;
    x->last_ns = 0;
}

/* ---- Samples ---- */

static void end_samples(exporter *x)
{
    uint64_t total_ns = 0;
    for (uint32_t i = 0; i < x->weights.count; i++) {
        put_chars(&x->out, i ? "," : "\n],\"weights\":[");
        put_decimal(&x->out, x->weights.items[i]);
        total_ns += x->weights.items[i];
    }
    if (x->weights.count > 0)
        bytes_printf(&x->out.held, "],\"startValue\":0,\"endValue\":%" PRIu64 "}", total_ns);
    x->weights.count = 0;
}

static void put_stack(void *context, const profile_stack *stack)
{
    exporter *x = context;
    if (stack->memory && stack->self_ns == 0)
        return;
    if (stack->track != x->track)
        end_samples(x);
    x->track = stack->track;
    if (x->weights.count == 0)
        begin_profile(x, stack->track, "sampled", "samples");
    put_chars(&x->out, x->weights.count ? ",\n[" : "[");
    for (uint32_t i = 0; i < stack->depth; i++) {
        put_chars(&x->out, i ? "," : "");
        put_decimal(&x->out, stack->frames[i] - 1);
    }
    put_chars(&x->out, "]");
    *vec_add(&x->weights) = stack->self_ns;
    export_output_pass_on(&x->out);
}

static void put_frames(exporter *x)
{
    for (uint32_t number = 1; number <= x->walk.frames.count; number++) {
        profile_frame frame = frame_at(&x->walk.frames, number);
        put_chars(&x->out, number > 1 ? ",\n{\"name\":" : "\n{\"name\":");
        escape_json(&x->out.held, frame.name);
        if (frame.file.size > 0) {
            put_chars(&x->out, ",\"file\":");
            escape_json(&x->out.held, frame.file);
            bytes_printf(&x->out.held, ",\"line\":%" PRIu64, frame.line);
        }
        put_chars(&x->out, "}");
        export_output_pass_on(&x->out);
    }
}

int export_speedscope(const export_job *job)
{
    exporter x = {.walk = {job, true, false, put_stack, .context = &x}};
    export_output_open(&x.out, job, false);
    const char *slash = strrchr(job->trace_path, '/');
    put_chars(
        &x.out,
        "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"zonetick\",\"name\":");
    escape_json(&x.out.held, text_of(slash ? slash + 1 : job->trace_path));
    put_chars(&x.out, ",\"profiles\":[");
    profile_subject subject = subject_of(job);
    if (subject >= PROFILE_SAMPLES) {
        each_stack(&x.walk);
        end_samples(&x);
    } else {
        each_zone_nested(
            job->trace, job->range,
            &(nesting_listener){put_open, put_close, end_events, &x, .without_threads = subject == PROFILE_GPU,
                                .without_gpu = subject != PROFILE_GPU && job->settings.count > 0, .clipped = true});
    }
    /* It needs a profile to show. */
    if (x.profiles == 0)
        put_chars(&x.out, "{\"type\":\"evented\",\"unit\":\"nanoseconds\",\"name\":\"(nothing)\",\"events\":[],"
                          "\"startValue\":0,\"endValue\":0}");
    put_chars(&x.out, "\n],\"shared\":{\"frames\":[");
    put_frames(&x);
    put_chars(&x.out, "\n]}}\n");
    ztk_intern_free(&x.walk.frames);
    map_free(&x.frame_of_site);
    vec_free(&x.weights);
    return export_output_close(&x.out);
}
