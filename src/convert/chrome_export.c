#include "convert/chrome.h"
#include "convert/formats.h"

#include "base/escape.h"
#include "base/units.h"
#include "platform/os.h"
#include "query/events.h"
#include "query/range.h"

#include <inttypes.h>
#include <math.h>

/* Above every id that a system gives out, for processes and threads whose own id is taken or missing. */
enum { FIRST_MADE_UP_ID = 1 << 30, WRITE_AT_BYTES = 64 << 10 };

static void put(exporter *x, const char *chars)
{
    bytes_add(&x->out, text_of(chars));
}

static void write_out(exporter *x)
{
    if (!x->error)
        x->error = ztk_os_write_all(x->fd, x->out.data, x->out.size);
    x->out.size = 0;
}

static void put_microseconds(exporter *x, const char *key, int64_t ns)
{
    uint64_t magnitude = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    bytes_printf(&x->out, ",\"%s\":%s%" PRIu64 ".%03" PRIu64, key, ns < 0 ? "-" : "", magnitude / 1000,
                 magnitude % 1000);
}

static void begin_event(exporter *x, char phase, uint64_t pid, uint64_t tid)
{
    if (x->out.size >= WRITE_AT_BYTES)
        write_out(x);
    bytes_printf(&x->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64, x->events++ ? "," : "", phase, pid,
                 tid);
}

void chrome_begin_event(exporter *x, char phase, uint32_t track, uint64_t time_ns, const char *category, text name)
{
    begin_event(x, phase, map_get(&x->pids, catalog_track(&x->trace->catalog, track)->process),
                map_get(&x->tids, track));
    put_microseconds(x, "ts", relative_time(x->trace, time_ns));
    bytes_printf(&x->out, ",\"cat\":\"%s\",\"name\":", category);
    escape_json(&x->out, name);
}

static void put_name(exporter *x, const char *what, uint64_t pid, uint64_t tid, text name)
{
    begin_event(x, 'M', pid, tid);
    bytes_printf(&x->out, ",\"name\":\"%s\",\"args\":{\"name\":", what);
    escape_json(&x->out, name);
    put(x, "}}");
}

static uint64_t unique_id(map *taken, uint64_t scope, uint64_t wanted, uint32_t own_id)
{
    uint64_t id = wanted > 0 && wanted < FIRST_MADE_UP_ID && !map_get(taken, scope << 32 | wanted)
                      ? wanted
                      : FIRST_MADE_UP_ID + (uint64_t)own_id;
    map_set(taken, scope << 32 | id, 1);
    return id;
}

static void put_names(exporter *x)
{
    const catalog *c = &x->trace->catalog;
    map taken = {0};
    vec_each (const meta_record, record, &c->processes.records) {
        uint64_t pid = unique_id(&taken, 0, record->process.pid, record->id);
        map_set(&x->pids, record->id, pid);
        put_name(x, "process_name", pid, 0, record->process.name);
    }
    vec_each (const meta_record, record, &c->tracks.records) {
        uint64_t pid = map_get(&x->pids, record->track.process);
        uint64_t tid = unique_id(&taken, pid + 1, record->track.system_id, record->id);
        map_set(&x->tids, record->id, tid);
        if (runs_code(&record->track))
            put_name(x, "thread_name", pid, tid, record->track.name);
    }
    map_free(&taken);
}

static void put_value(exporter *x, const event *note)
{
    bool is_number = note->kind != EVENT_VALUE_REAL || isfinite(real_of_bits(event_word(note, 0)));
    put(x, is_number ? "" : "\"");
    spell_value(&x->out, note);
    put(x, is_number ? "" : "\"");
}

/* Of several values with one key, the last counts. A key that we use ourselves gets a prefix. */
static void put_value_unless_repeated(exporter *x, const event *note, scanner later_notes)
{
    const catalog *c = &x->trace->catalog;
    text key = catalog_site(c, note->site)->name;
    for (event later; next_note(&later_notes, &later);) {
        if (is_value(&later) && text_equal(catalog_site(c, later.site)->name, key))
            return;
    }
    put(x, ",");
    if (text_equal(key, text_of("text")) || text_equal(key, text_of("source")))
        bytes_printf(&x->out, "\"value.%s\"", key.data);
    else
        escape_json(&x->out, key);
    put(x, ":");
    put_value(x, note);
}

static void put_source(exporter *x, uint32_t id)
{
    const char *known = map_find(&x->sources, id);
    if (!known) {
        const site_record *site = catalog_site(&x->trace->catalog, id);
        bytes json = {0};
        x->scratch.size = 0;
        bytes_printf(&x->scratch, "%s %s:%" PRIu64, site->function.data, site->file.data, site->line);
        escape_json(&json, bytes_text(&x->scratch));
        known = arena_copy(&x->texts, bytes_text(&json)).data;
        map_put(&x->sources, id, (void *)known);
        ztk_bytes_free(&json);
    }
    put(x, ",\"args\":{\"source\":");
    put(x, known);
}

static void put_zone_arguments(exporter *x, const event *zone, text notes)
{
    put_source(x, zone->site);
    x->scratch.size = 0;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        if (is_value(&note))
            put_value_unless_repeated(x, &note, in);
        if (note.kind != EVENT_TEXT)
            continue;
        bytes_add(&x->scratch, text_of(x->scratch.size ? "\n" : ""));
        bytes_add(&x->scratch, note.payload);
    }
    if (x->scratch.size > 0) {
        put(x, ",\"text\":");
        escape_json(&x->out, bytes_text(&x->scratch));
    }
    put(x, "}}");
}

void chrome_put_pair(exporter *x, uint32_t track, uint64_t begin_ns, uint64_t end_ns, const char *category, text name,
                     const char *arguments)
{
    chrome_begin_event(x, 'b', track, begin_ns, category, name);
    bytes_printf(&x->out, ",\"id\":%" PRIu64 ",\"args\":%s}", ++x->pairs, arguments ? arguments : "{}");
    if (end_ns != 0) {
        chrome_begin_event(x, 'e', track, end_ns, category, name);
        bytes_printf(&x->out, ",\"id\":%" PRIu64 "}", x->pairs);
    }
}

static void put_instant(exporter *x, const event *e, const char *category, text name)
{
    chrome_begin_event(x, 'i', e->track, e->time_ns, category, name);
    put(x, ",\"s\":\"t\"");
}

/* Zones with no sound duration are not drawn as if they had one: an unfinished one only begins, and others are marks.
 */
static void put_zone(exporter *x, const event *e, text notes)
{
    const site_record *site = catalog_site(&x->trace->catalog, e->site);
    if (site->kind == SITE_FRAME || site->kind == SITE_SUSPENSION) {
        if (e->kind == EVENT_END || e->kind == EVENT_END_SUSPENSION)
            chrome_put_pair(x, e->track, e->begin_ns, e->time_ns, site->kind == SITE_FRAME ? "frame" : "fiber",
                            site->name, NULL);
        return;
    }
    if (e->kind == EVENT_END || e->kind == EVENT_END_UNFINISHED)
        chrome_begin_event(x, e->kind == EVENT_END ? 'X' : 'B', e->track, e->begin_ns, "zone", site->name);
    else
        put_instant(x, e, e->kind == EVENT_END_LOST ? "lost" : "flagged", site->name);
    if (e->kind == EVENT_END)
        put_microseconds(x, "dur", (int64_t)(e->time_ns - e->begin_ns));
    put_zone_arguments(x, e, notes);
}

static void put_event(void *context, const event *e, text notes)
{
    exporter *x = context;
    double value = real_of_bits(event_word(e, 0));
    if (kind_closes(e->kind) || e->kind == EVENT_SKIPPED_ZONE) {
        put_zone(x, e, notes);
    } else if (MESSAGE_KINDS & KIND_BIT(e->kind)) {
        put_instant(x, e, "message", message_text(x->trace, e));
        bytes_printf(&x->out, ",\"args\":{\"severity\":\"%s\"}}",
                     severity_name(catalog_site(&x->trace->catalog, e->site)));
    } else if (e->kind == EVENT_PLOT) {
        /* A counter takes only finite numbers. */
        text name = catalog_site(&x->trace->catalog, e->site)->name;
        if (isfinite(value))
            chrome_begin_event(x, 'C', e->track, e->time_ns, "plot", name);
        else
            put_instant(x, e, "plot", name);
        put(x, ",\"args\":{\"value\":");
        put_value(x, &(event){.kind = EVENT_VALUE_REAL, .payload = e->payload});
        put(x, "}}");
    } else if (e->kind == EVENT_LOST || e->kind == EVENT_STALL) {
        bool lost = e->kind == EVENT_LOST;
        put_instant(x, e, "zonetick", text_of(lost ? "lost events" : "waited for the recorder"));
        bytes_printf(&x->out, ",\"args\":{\"%s\":%" PRIu64 "}}", lost ? "count" : "duration_ns", event_word(e, 0));
    }
}

int export_chrome(trace *t, const selection *range, int fd)
{
    exporter x = {.trace = t, .range = range, .fd = fd};
    put(&x, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    put_names(&x);
    selection wanted = *range;
    wanted.overlapping = true;
    each_event(t, &wanted, true, put_event, &x);
    chrome_put_across_threads(&x);
    caveats missing = caveats_of_range(t, range);
    bytes_printf(&x.out,
                 "\n],\"otherData\":{\"complete\":%s,\"lost_events\":%" PRIu64 ",\"unfinished_zones\":%" PRIu64 "}}\n",
                 trace_complete(t) ? "true" : "false", missing.lost_events, missing.unfinished_zones);
    write_out(&x);

    ztk_bytes_free(&x.out);
    ztk_bytes_free(&x.scratch);
    map_free(&x.pids);
    map_free(&x.tids);
    map_free(&x.sources);
    arena_free(&x.texts);
    return x.error;
}
