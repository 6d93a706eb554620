/* The processes, threads, counters and sites of an import, and what its metadata says of them. */
#include "convert/import/importer.h"
#include "convert/import/json_numbers.h"
#include "platform/clock.h"

enum {
    THREAD_LIMIT = 100000, /* also of processes, and of counters' series */
    NAME_LIMIT = 1 << 19,
    NAMES_LIMIT_BYTES = 32 << 20, /* of sites; and again of all the rest */
    INFO_LIMIT_BYTES = 32 << 10,
    INFO_LINE_BYTES = 1000,
};

static text keep(importer *im, text t)
{
    if (im->text_bytes > NAMES_LIMIT_BYTES) {
        count_change(im, REPAIR_TEXT_CUT);
        return text_of("[cut]");
    }
    im->text_bytes += t.size;
    return arena_copy(&im->texts, t);
}

/* Numbers an id within its owner. One that is new has the table's count. */
static uint32_t number_of(importer *im, intern_table *table, uint64_t owner, text id)
{
    im->scratch.size = 0;
    ztk_bytes_varint(&im->scratch, owner);
    bytes_add(&im->scratch, id);
    uint32_t number = ztk_intern_find(table, bytes_text(&im->scratch));
    if (number != 0 || table->count == THREAD_LIMIT || im->text_bytes > NAMES_LIMIT_BYTES)
        return number;
    im->text_bytes += id.size;
    return ztk_intern(table, bytes_text(&im->scratch));
}

static text id_in(const chrome_event *e, chrome_field field)
{
    return e->fields[field].data ? without_zero_fraction(e->fields[field]) : text_of("0");
}

uint32_t process_of(importer *im, const chrome_event *e)
{
    uint32_t number = number_of(im, &im->process_ids, 0, id_in(e, FIELD_PID));
    if (number > im->processes.count)
        *vec_add(&im->processes) = (imported_process){.id = keep(im, id_in(e, FIELD_PID))};
    return number;
}

uint32_t thread_of(importer *im, const chrome_event *e)
{
    uint32_t process = process_of(im, e);
    uint32_t number = process ? number_of(im, &im->thread_ids, process, id_in(e, FIELD_TID)) : 0;
    if (number > im->threads.count)
        *vec_add(&im->threads) = (imported_thread){.process = process, .id = keep(im, id_in(e, FIELD_TID))};
    return number;
}

uint32_t site_of(importer *im, const site_record *site)
{
    stream *s = &im->stream;
    bool has_room = s->sites.count < NAME_LIMIT && s->sites.keys.size < NAMES_LIMIT_BYTES;
    uint32_t id = has_room ? ztk_stream_site(s, site) : ztk_stream_find_site(s, site);
    if (id == SITE_UNKNOWN)
        count_change(im, REPAIR_TOO_MANY_NAMES);
    return id;
}

/* ---- Counters ---- */

uint32_t series_of(importer *im, uint32_t process, text counter, text key, bool is_ours)
{
    uint32_t owner = number_of(im, &im->counter_ids, 0, counter);
    if (owner > im->counters.count)
        *vec_add(&im->counters) = (imported_counter){.name = keep(im, counter), .is_ours = is_ours};
    uint32_t number = owner ? number_of(im, &im->series_ids, (uint64_t)process << 32 | owner, key) : 0;
    if (number > im->series.count) {
        *vec_add(&im->series) = (imported_series){.counter = owner, .process = process, .key = keep(im, key)};
        imported_counter *c = &im->counters.items[owner - 1];
        c->first_series = c->first_series ? c->first_series : number;
        const imported_series *first = &im->series.items[c->first_series - 1];
        c->many_keys |= !text_equal(first->key, key);
        c->many_processes |= first->process != process;
    }
    return number;
}

/* A plot goes by its name alone, so that has as much of its series and process as tells it from the others. */
uint32_t site_of_series(importer *im, uint32_t series)
{
    imported_series *s = &im->series.items[series - 1];
    if (s->site != SITE_UNKNOWN)
        return s->site;
    const imported_counter *c = &im->counters.items[s->counter - 1];
    bytes name = {0};
    bytes_add(&name, c->name);
    if (c->many_keys)
        bytes_printf(&name, ": %s", s->key.data);
    if (c->many_processes && !c->is_ours)
        bytes_printf(&name, " (process %s)", im->processes.items[s->process - 1].id.data);
    uint64_t style = c->is_ours ? 0 : PLOT_STEPPED;
    s->site =
        ztk_stream_site(&im->stream, &(site_record){.color = style << SITE_STYLE_SHIFT, .name = bytes_text(&name)});
    ztk_bytes_free(&name);
    return s->site;
}

/* ---- Metadata ---- */

static void add_info(importer *im, bytes *info, text prefix, const chrome_argument *a)
{
    if (info->size > INFO_LIMIT_BYTES || im->text_bytes > NAMES_LIMIT_BYTES) {
        count_change(im, REPAIR_TEXT_CUT);
        return;
    }
    size_t start = info->size;
    bytes_add(info, prefix);
    bytes_add(info, text_of(prefix.size ? "." : ""));
    bytes_add(info, a->key);
    bytes_add(info, text_of(": "));
    bytes_add(info, a->value);
    if (info->size - start > INFO_LINE_BYTES) {
        for (info->size = start + INFO_LINE_BYTES; info->size > start && (info->data[info->size] & 0xC0) == 0x80;)
            info->size--;
        bytes_add(info, text_of("[cut]"));
    }
    for (size_t i = start; i < info->size; i++)
        info->data[i] = (char)(info->data[i] == '\n' ? ' ' : info->data[i]);
    bytes_add(info, text_of("\n"));
    im->text_bytes += info->size - start;
}

static void rename_to(importer *im, text *name, text given)
{
    if (!text_equal(*name, given))
        *name = keep(im, given);
}

static bool says(const chrome_event *e, const chrome_argument *a, const char *name, const char *key)
{
    return text_equal(e->fields[FIELD_NAME], text_of(name)) && text_equal(a->key, text_of(key));
}

void take_metadata(importer *im, const chrome_event *e)
{
    uint32_t number = thread_of(im, e);
    if (number == 0) {
        count_change(im, SKIP_LIMIT);
        return;
    }
    imported_thread *thread = thread_at(im, number);
    imported_process *process = &im->processes.items[thread->process - 1];
    scanner in = scanner_of(e->arguments);
    for (chrome_argument a; next_argument(&in, &a);) {
        if (says(e, &a, "process_name", "name"))
            rename_to(im, &process->name, a.value);
        else if (says(e, &a, "process_labels", "labels"))
            rename_to(im, &process->labels, a.value);
        else if (says(e, &a, "process_sort_index", "sort_index"))
            parse_real(a.value, &process->sort_index);
        else if (says(e, &a, "thread_name", "name"))
            rename_to(im, &thread->name, a.value);
        else if (says(e, &a, "thread_sort_index", "sort_index"))
            parse_real(a.value, &thread->sort_index);
        else
            add_info(im, &process->info, e->fields[FIELD_NAME], &a);
    }
}

void take_file_metadata(importer *im, text arguments)
{
    scanner in = scanner_of(arguments);
    for (chrome_argument a; next_argument(&in, &a);) {
        uint64_t number;
        bool is_time = parse_whole(a.value, &number) && number < TIME_LIMIT_NS;
        bool is_ours = text_equal(a.key, text_of("otherData.zonetick_start_ns"));
        /* Those of Clang, of PyTorch, and our own. */
        if (is_time && text_equal(a.key, text_of("beginningOfTime")) && number < TIME_LIMIT_NS / NS_PER_US)
            im->wall_ns = number * NS_PER_US;
        else if (is_time && (is_ours || text_equal(a.key, text_of("baseTimeNanoseconds"))))
            im->wall_ns = number;
        else if (text_equal(a.key, text_of("otherData.complete")))
            im->was_incomplete = text_equal(a.value, text_of("false"));
        else if (!im->is_ours && !text_equal(a.key, text_of("displayTimeUnit")))
            add_info(im, &im->info, text_of(""), &a);
        im->is_ours |= is_ours;
    }
}

/* ---- Records for those that have events ---- */

/* An id that is not a number has to be told by the name. */
static uint64_t format_name(bytes *out, const char *what, text id, text name)
{
    uint64_t number = 0;
    double real;
    out->size = 0;
    if (!parse_whole(id, &number))
        number = 0;
    if (name.size == 0 && (id.size == 0 || parse_real(id, &real)))
        bytes_printf(out, "%s%s", what, id.size ? " " : "");
    bytes_add(out, name.size ? name : id);
    return number;
}

static void describe_process(importer *im, imported_process *p)
{
    p->number = ztk_stream_new_process(&im->stream);
    uint64_t pid = format_name(&im->scratch, "process", p->id, p->name);
    if (p->labels.size > 0)
        bytes_printf(&im->scratch, " (%s)", p->labels.data);
    if (p->number == 1)
        bytes_add(&p->info, bytes_text(&im->info));
    process_record described = {.pid = pid,
                                .start_ns = im->first_ns,
                                .clock = CLOCK_KIND_FOREIGN,
                                .name = bytes_text(&im->scratch),
                                .info = bytes_text(&p->info)};
    ztk_stream_describe(&im->stream, &(meta_record){META_PROCESS, p->number, .process = described});
}

typedef struct {
    imported_process *process;
    const imported_thread *thread;
} placed_thread;

static int as_chrome_shows_them(const void *left, const void *right)
{
    const placed_thread *a = left;
    const placed_thread *b = right;
    const int orders[] = {COMPARE(a->process->sort_index, b->process->sort_index), COMPARE(a->process, b->process),
                          COMPARE(a->thread->sort_index, b->thread->sort_index)};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return COMPARE(a->thread, b->thread);
}

/* What is said of a process with no events is said of the file. Chrome tells of the machine as pid 0. */
static void adopt_lone_info(importer *im)
{
    bool *has_events = ztk_heap_zeroed(im->processes.count + 1);
    vec_each (const imported_thread, thread, &im->threads)
        has_events[thread->process - 1] |= thread->lanes.count > 0;
    for (uint32_t i = 0; i < im->processes.count; i++) {
        text info = bytes_text(&im->processes.items[i].info);
        if (has_events[i] || info.size == 0)
            continue;
        if (im->info.size + info.size > INFO_LIMIT_BYTES)
            count_change(im, REPAIR_TEXT_CUT);
        else
            bytes_add(&im->info, info);
    }
    free(has_events);
}

void describe_tracks(importer *im)
{
    VEC(placed_thread) placed = {0};
    vec_each (const imported_thread, thread, &im->threads) {
        if (thread->lanes.count > 0)
            *vec_add(&placed) = (placed_thread){&im->processes.items[thread->process - 1], thread};
    }
    vec_sort(&placed, as_chrome_shows_them);
    adopt_lone_info(im);
    vec_each (const placed_thread, each, &placed) {
        if (each->process->number == 0)
            describe_process(im, each->process);
        uint64_t tid = format_name(&im->scratch, "thread", each->thread->id, each->thread->name);
        for (uint32_t i = 0; i < each->thread->lanes.count; i++) {
            track_record track = {each->process->number, i ? TRACK_LANE : TRACK_THREAD, tid, bytes_text(&im->scratch)};
            ztk_stream_describe(
                &im->stream,
                &(meta_record){META_TRACK, each->thread->lanes.items[i]->builder.batch.track, .track = track});
        }
    }
    vec_free(&placed);
}

void free_names(importer *im)
{
    intern_table *tables[] = {&im->process_ids, &im->thread_ids, &im->counter_ids, &im->series_ids};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        ztk_intern_free(tables[i]);
    vec_each (imported_process, process, &im->processes)
        ztk_bytes_free(&process->info);
    vec_free(&im->processes);
    vec_free(&im->threads);
    vec_free(&im->counters);
    vec_free(&im->series);
    arena_free(&im->texts);
    ztk_bytes_free(&im->info);
}
