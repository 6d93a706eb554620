/* pprof's gzipped protocol buffer. Its lists may be interleaved, so each string and function is written at first use.
 */
#include "base/units.h"
#include "convert/export/output.h"
#include "convert/export/profile.h"
#include "convert/export/protobuf.h"
#include "platform/clock.h"
#include "query/scan/range.h"

/* The numbers of the fields, by message, from profile.proto. */
enum {
    PPROF_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_START = 9,
    PPROF_DURATION = 10,
    PPROF_COMMENT = 13,
    PPROF_DEFAULT_TYPE = 14
};
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { ANY_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { THE_MAPPING = 1 };

/* The first two are those of Go's heap profile. */
static const struct {
    memory_measure measure;
    const char *blocks, *bytes;
} memory_types[] = {{MEASURE_ALLOCATED, "alloc_objects", "alloc_space"},
                    {MEASURE_LIVE, "inuse_objects", "inuse_space"},
                    {MEASURE_PEAK, "peak_objects", "peak_space"},
                    {MEASURE_SHORT_LIVED, "short_lived_objects", "short_lived_space"}};

typedef struct {
    profile_walk walk;
    export_output out;
    intern_table strings;
    map functions;
    uint32_t locations; /* each frame is one, and this many have been written */
} exporter;

/* Not to be called while a message is open. The empty string is the first. */
static uint64_t string_of(exporter *x, text string)
{
    uint32_t known = x->strings.count;
    uint32_t number = string.size ? ztk_intern(&x->strings, string) : 0;
    if (number > known)
        proto_string(&x->out.held, PPROF_STRING, string);
    return number;
}

/* A type and its unit, a label's key and its string, or a function and a line. */
static void put_pair(bytes *out, unsigned field, uint64_t first, uint64_t second)
{
    size_t opened = proto_open(out, field);
    proto_number(out, 1, first);
    proto_number(out, 2, second);
    proto_close(out, opened);
}

static void put_type(exporter *x, const char *name, const char *unit)
{
    uint64_t name_string = string_of(x, text_of(name));
    put_pair(&x->out.held, PPROF_TYPE, name_string, string_of(x, text_of(unit)));
}

/* With no system name, pprof leaves a function's name as it is. */
static uint64_t function_of(exporter *x, profile_frame frame)
{
    bytes *out = &x->out.held;
    uint64_t name = string_of(x, frame.name);
    uint64_t file = string_of(x, frame.file);
    uint64_t id = map_get(&x->functions, name << 32 | file);
    if (id != 0)
        return id;
    map_set(&x->functions, name << 32 | file, id = x->functions.count + 1);
    size_t opened = proto_open(out, PPROF_FUNCTION);
    proto_number(out, ANY_ID, id);
    proto_number(out, FUNCTION_NAME, name);
    proto_number(out, FUNCTION_FILE, file);
    proto_close(out, opened);
    return id;
}

static void put_new_locations(exporter *x)
{
    bytes *out = &x->out.held;
    while (x->locations < x->walk.frames.count) {
        profile_frame frame = frame_at(&x->walk.frames, ++x->locations);
        uint64_t function = function_of(x, frame);
        size_t opened = proto_open(out, PPROF_LOCATION);
        proto_number(out, ANY_ID, x->locations);
        proto_number(out, LOCATION_MAPPING, THE_MAPPING);
        put_pair(out, LOCATION_LINE, function, frame.line);
        proto_close(out, opened);
        export_output_pass_on(&x->out);
    }
}

static void put_stack(void *context, const profile_stack *stack)
{
    exporter *x = context;
    bytes *out = &x->out.held;
    const catalog *c = &x->walk.job->trace->catalog;
    const track_record *track = catalog_track(c, stack->track);
    text labels[] = {text_of("thread"), track->name, text_of("process"), catalog_process(c, track->process)->name};
    if (stack->memory) {
        labels[0] = text_of("pool");
        labels[1] = catalog_site(c, stack->memory->site)->name;
        labels[2] = text_of("zone");
        labels[3] = stack->memory->zone ? qualified_name(catalog_site(c, stack->memory->zone)) : text_of("");
    }
    uint64_t strings[COUNT_OF(labels)];
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        strings[i] = string_of(x, labels[i]);
    put_new_locations(x);

    size_t sample = proto_open(out, PPROF_SAMPLE);
    size_t opened = proto_open(out, SAMPLE_LOCATIONS);
    for (uint32_t i = stack->depth; i-- > 0;)
        ztk_bytes_varint(out, stack->frames[i]);
    proto_close(out, opened);
    for (size_t i = 0; i < (stack->memory ? COUNT_OF(memory_types) : 1); i++) {
        memory_amount amount = stack->memory ? amount_of(stack->memory, memory_types[i].measure)
                                             : (memory_amount){stack->count, stack->self_ns};
        proto_number(out, SAMPLE_VALUES, amount.blocks);
        proto_number(out, SAMPLE_VALUES, amount.bytes);
    }
    for (size_t i = 0; i < COUNT_OF(labels); i += 2) {
        if (strings[i + 1] != 0)
            put_pair(out, SAMPLE_LABEL, strings[i], strings[i + 1]);
    }
    proto_close(out, sample);
    export_output_pass_on(&x->out);
}

/* It says that it has its names, so that pprof looks for no binary. */
static void put_mapping(exporter *x, text program)
{
    bytes *out = &x->out.held;
    uint64_t file = string_of(x, program);
    size_t opened = proto_open(out, PPROF_MAPPING);
    proto_number(out, ANY_ID, THE_MAPPING);
    proto_number(out, MAPPING_FILE, file);
    for (unsigned has = MAPPING_HAS_FUNCTIONS; has <= MAPPING_HAS_INLINES; has++)
        proto_number(out, has, true);
    proto_close(out, opened);
}

static void put_facts(exporter *x, trace *t, const selection *range)
{
    bytes *out = &x->out.held;
    uint64_t from_ns = max_u64(range->from_ns, t->from_ns);
    if (catalog_process(&t->catalog, 1)->clock != CLOCK_KIND_FOREIGN)
        proto_number(out, PPROF_START, t->catalog.recording.start_wall_ns + from_ns - t->start_ns);
    proto_number(out, PPROF_DURATION, max_u64(min_u64(range->to_ns, t->end_ns), from_ns) - from_ns);
    caveats missing = caveats_of_range(t, range);
    bytes comment = {0};
    bytes_printf(&comment, "zonetick: %s lost event%s, %s unfinished zone%s%s", format_count(missing.lost_events).chars,
                 plural(missing.lost_events), format_count(missing.unfinished_zones).chars,
                 plural(missing.unfinished_zones), trace_complete(t) ? "" : "; the trace is incomplete");
    proto_number(out, PPROF_COMMENT, string_of(x, bytes_text(&comment)));
    ztk_bytes_free(&comment);
}

static void put_types(exporter *x, const export_job *job)
{
    profile_subject subject = subject_of(job);
    for (size_t i = 0; subject == PROFILE_MEMORY && i < COUNT_OF(memory_types); i++) {
        put_type(x, memory_types[i].blocks, "count");
        put_type(x, memory_types[i].bytes, "bytes");
        if (memory_types[i].measure == profile_measure(job))
            proto_number(&x->out.held, PPROF_DEFAULT_TYPE, string_of(x, text_of(memory_types[i].bytes)));
    }
    if (subject == PROFILE_MEMORY)
        return;
    put_type(x, subject == PROFILE_SAMPLES ? "samples" : "calls", "count");
    if (subject == PROFILE_VALUES)
        put_type(x, profile_value_key(job).data, "count");
    else
        put_type(x, subject == PROFILE_SAMPLES ? "cpu" : "wall", "nanoseconds");
}

int export_pprof(const export_job *job)
{
    exporter x = {.walk = {job, true, false, put_stack, .context = &x}};
    export_output_open(&x.out, job, true);
    proto_string(&x.out.held, PPROF_STRING, text_of(""));
    put_types(&x, job);
    put_mapping(&x, catalog_process(&job->trace->catalog, 1)->name);
    each_stack(&x.walk);
    put_facts(&x, job->trace, job->range);
    ztk_intern_free(&x.walk.frames);
    ztk_intern_free(&x.strings);
    map_free(&x.functions);
    return export_output_close(&x.out);
}
