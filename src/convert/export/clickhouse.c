#include "convert/export/clickhouse.h"

#include "base/units.h"
#include "convert/export/entries.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "query/scan/range.h"
#include "trace/labels.h"

#include <inttypes.h>
#include <math.h>

enum { FLUSH_BYTES = 256 << 10 };

const char *const clickhouse_options[] = {"run", "host", "label", NULL};

static const char heading[] =
    "trace\tstarted\trun\thost\tlabels.key\tlabels.value\tkind\tstate\tname\tfunction\tfile\tline\tprocess\t"
    "process_id\tthread\tthread_id\tdepth\tparent\ttime_ns\tduration_ns\tself_ns\ttie\ttext\targuments.key\t"
    "arguments.value\tvalue\tid\tamount\n";

/* By the bit of a ztk_event_kind. */
static const char *const kind_names[] = {"zone",   "frame", "span",    "gpu",        "message", "plot",
                                         "memory", "lock",  "counter", "tracepoint", "loss"};

typedef struct {
    uint64_t end_ns;
    uint32_t count;
} tied_events;

typedef struct {
    const export_job *job;
    const char *host;     /* NULL for each process's own */
    bytes before, labels; /* the columns on either side of the host's, which every row has */
    map ties;             /* for each track, and for its spans, the last end */
    bytes out;
    int error;
} loading;

/* ---- Columns, each with a tab after it ---- */

/* The same escapes serve a column and a quoted string in an array. ClickHouse keeps any other byte as it is. */
static void put_escaped(bytes *out, text t)
{
    static const char special[] = "\t\n\r\\'";
    size_t start = 0;
    for (size_t i = 0; i < t.size; i++) {
        const char *found = t.data[i] <= '\'' || t.data[i] == '\\' ? strchr(special, t.data[i]) : NULL;
        if (!found)
            continue;
        bytes_add(out, (text){t.data + start, i - start});
        bytes_add(out, (text){(char[]){'\\', "tnr\\'0"[found - special]}, 2});
        start = i + 1;
    }
    bytes_add(out, (text){t.data + start, t.size - start});
}

static void put_text(bytes *out, text t)
{
    put_escaped(out, t);
    bytes_add(out, text_of("\t"));
}

static void put_string(bytes *out, const char *string)
{
    put_text(out, text_of(string));
}

static void put_number(bytes *out, uint64_t number)
{
    char digits[24];
    char *at = digits + sizeof digits;
    *--at = '\t';
    do
        *--at = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    ztk_bytes_append(out, at, (size_t)(digits + sizeof digits - at));
}

static void put_real(bytes *out, double real)
{
    if (real == 0 || !isfinite(real))
        put_string(out, real == 0 ? "0" : isnan(real) ? "nan" : real > 0 ? "inf" : "-inf");
    else
        put_string(out, format_real(real).chars);
}

/* A Nested column is two arrays. */
static void put_pairs(bytes *out, const ztk_event_argument *pairs, size_t count)
{
    for (int values = 0; values < 2; values++) {
        bytes_add(out, text_of("["));
        for (size_t i = 0; i < count; i++) {
            bytes_add(out, text_of(i ? ",'" : "'"));
            put_escaped(out, text_of(values ? pairs[i].value : pairs[i].key));
            bytes_add(out, text_of("'"));
        }
        bytes_add(out, text_of("]\t"));
    }
}

/* ---- Rows ---- */

static void flush(loading *l)
{
    if (l->error == 0)
        l->error = ztk_os_write_all(l->job->fd, l->out.data, l->out.size);
    l->out.size = 0;
}

static void put_row(loading *l, const char *kind, const ztk_event *e, uint32_t tie)
{
    static const char *const states[] = {
        [ZTK_STATE_FINISHED] = "finished", [ZTK_STATE_UNFINISHED] = "unfinished", [ZTK_STATE_FLAWED] = "flawed"};
    bytes *out = &l->out;
    bytes_add(out, bytes_text(&l->before));
    put_string(out, l->host ? l->host : e->host);
    bytes_add(out, bytes_text(&l->labels));
    const char *const strings[] = {kind, states[e->state], e->name, e->function, e->file};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        put_string(out, strings[i]);
    put_number(out, e->line);
    put_string(out, e->process);
    put_number(out, e->process_id);
    put_string(out, e->thread);
    put_number(out, e->thread_id);
    put_number(out, e->depth);
    put_string(out, e->parent);
    bytes_add(out, text_of(e->time_ns < 0 ? "-" : ""));
    put_number(out, e->time_ns < 0 ? 0 - (uint64_t)e->time_ns : (uint64_t)e->time_ns);
    put_number(out, e->duration_ns);
    put_number(out, e->self_ns);
    put_number(out, tie);
    put_text(out, (text){e->text, e->text_size});
    put_pairs(out, e->arguments, e->argument_count);
    put_real(out, e->value);
    put_number(out, e->id);
    put_number(out, e->amount);
    out->data[out->size - 1] = '\n';
}

/* A range has all of the events that end in one nanosecond or none, so each gets the same number in every export. */
static uint32_t tie_of(loading *l, const ztk_event *e)
{
    uint64_t key = (uint64_t)e->track << 1 | (e->kind == ZTK_EVENT_SPAN);
    uint64_t end_ns = (uint64_t)e->time_ns + e->duration_ns;
    tied_events *last = map_find(&l->ties, key);
    if (!last)
        map_put(&l->ties, key, last = NEW(tied_events));
    if (last->end_ns != end_ns)
        *last = (tied_events){end_ns, 0};
    return last->count++;
}

static int put_event(void *context, const ztk_event *e)
{
    loading *l = context;
    put_row(l, kind_names[__builtin_ctz(e->kind)], e, tie_of(l, e));
    if (l->out.size >= FLUSH_BYTES)
        flush(l);
    return l->error;
}

static const process_record *first_process(const trace *t)
{
    const record_list *all = &t->catalog.processes;
    return catalog_process(&t->catalog, all->records.count > 0 ? all->records.items[0].id : 0);
}

/* Last, when it is known whether all that was read was sound. */
static void put_trace(loading *l)
{
    trace *t = l->job->trace;
    const process_record *first = first_process(t);
    ztk_event row = {.name = "",
                     .function = "",
                     .file = "",
                     .thread = "",
                     .parent = "",
                     .host = first->host.data,
                     .process = first->name.data,
                     .text = first->info.data,
                     .text_size = first->info.size,
                     .value = (double)(t->end_ns - t->from_ns),
                     .amount = caveats_of_range(t, &EVERYTHING).lost_events};
    row.state = trace_complete(t) ? ZTK_STATE_FINISHED : ZTK_STATE_FLAWED;
    put_row(l, "trace", &row, 0);
}

/* ---- What every row has ---- */

/* For an imported trace of format 1, whose start may be that of any other. */
static uint64_t hash_content(trace *t)
{
    tally all = {0};
    tally_range(t, &EVERYTHING, false, &all);
    uint64_t sum = t->end_ns;
    vec_each (tally_row *, each, &all.rows) {
        const tally_row *row = *each;
        if (tag_kind(row->tag) == EVENT_END)
            sum += HASH_OF(ztk_hash(catalog_site(&t->catalog, tag_site(row->tag))->name), row->count, row->whole.total,
                           (uint64_t)row->whole.squares);
    }
    vec_each (const meta_record, process, &t->catalog.processes.records)
        sum += ztk_hash(process->process.name) * (process->process.pid + 1);
    tally_free(&all);
    return sum;
}

/* Both clocks at the recording's start, which copies, trims and snapshots of it share. */
static uint64_t identity_of(trace *t)
{
    bool recorded = first_process(t)->host.size > 0;
    if (t->catalog.recording.origin != 0)
        return t->catalog.recording.origin;
    return HASH_OF(t->start_ns, recorded ? t->catalog.recording.start_wall_ns : hash_content(t));
}

static void format_labels(const export_job *job, bytes *out)
{
    bytes all = {0};
    error unused;
    labels_of_export(&job->settings, job->trace->catalog.recording.labels, &all, &unused);
    arena keys = {0};
    VEC(ztk_event_argument) labels = {0};
    scanner in = scanner_of(bytes_text(&all));
    for (trace_label label; next_label(&in, &label);)
        *vec_add(&labels) = (ztk_event_argument){arena_copy(&keys, label.key).data, label.value.data};
    put_pairs(out, labels.items, labels.count);
    vec_free(&labels);
    arena_free(&keys);
    ztk_bytes_free(&all);
}

int export_clickhouse(const export_job *job)
{
    loading l = {.job = job, .host = export_setting_value(&job->settings, "host")};
    const char *run = export_setting_value(&job->settings, "run");
    uint64_t identity = identity_of(job->trace);
    /* ClickHouse takes exactly ten digits for seconds since 1970. */
    bytes_printf(&l.before, "%016" PRIx64 "\t%010" PRIu64 "\t", identity,
                 min_u64(job->trace->catalog.recording.start_wall_ns / NS_PER_S, UINT32_MAX));
    if (run)
        put_string(&l.before, run);
    else
        bytes_printf(&l.before, "%016" PRIx64 "\t", identity);
    format_labels(job, &l.labels);

    bytes_add(&l.out, text_of(heading));
    each_entry(job->trace, job->range, (1U << COUNT_OF(kind_names)) - 1, text_of(""), put_event, &l);
    put_trace(&l);
    flush(&l);

    map_each (entry, &l.ties)
        free(entry->value.pointer);
    map_free(&l.ties);
    ztk_bytes_free(&l.before);
    ztk_bytes_free(&l.labels);
    ztk_bytes_free(&l.out);
    return l.error;
}
