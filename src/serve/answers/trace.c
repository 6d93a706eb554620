/* Answers about the trace as a whole. */
#include "query/reports/info.h"
#include "query/scan/absences.h"
#include "query/scan/outline.h"
#include "query/scan/scope.h"
#include "query/timeline/timeline.h"
#include "report/registry.h"
#include "serve/request.h"

#include <math.h>

enum { MOST_PARTS = 2048 };

static cell measured_ns(uint64_t ps)
{
    return ps ? FINE_DURATION_CELL((double)ps / 1000) : NO_CELL;
}

static cell color_of(const site_record *site)
{
    enum { SUSPENDED_GREY = 0x9AA1AD };
    if (site->kind == SITE_SUSPENSION)
        return ID_CELL(SUSPENDED_GREY);
    return site->color & SITE_HAS_COLOR ? ID_CELL(site->color & 0xFFFFFF) : NO_CELL;
}

/* A signal ends all of a process's threads. These are the ones that it found inside a zone, or failing that all, each
 * with the last moment that was recorded of any. */
static void reply_deaths(page_request *r)
{
    const catalog *c = &r->trace->catalog;
    map threads = {0};
    vec_each (const meta_record, record, &c->tracks.records) {
        if (runs_code(&record->track) && catalog_process(c, record->track.process)->ending == ENDING_SIGNALLED)
            map_set(&threads, record->id, 1);
    }
    span_list spans = {0};
    if (threads.count > 0)
        timeline_outermost_spans(r->trace, &(selection){0, UINT64_MAX, KINDS_ALL_EVENTS, &threads, false},
                                 TIME_LIMIT_NS, &spans);
    map last_ns = {0};
    map inside_zones = {0};
    vec_each (const zone_span, span, &spans) {
        uint64_t process = catalog_track(c, span->track)->process;
        map_set(&last_ns, process, max_u64(map_get(&last_ns, process), max_u64(span->end_ns, 1)));
        if (span->flaws & 1U << EVENT_END_UNFINISHED) {
            map_set(&inside_zones, process, 1);
            map_set(&threads, span->track, 2);
        }
    }
    json_begin_array(&r->json, "deaths");
    map_each (thread, &threads) {
        uint64_t process = catalog_track(c, (uint32_t)thread->key)->process;
        uint64_t time_ns = c->processes.records.count > 1 ? map_get(&last_ns, process) : 0;
        if (thread->value.number == 2 || !map_get(&inside_zones, process))
            json_object(&r->json, NULL, JSON("track", thread->key),
                        JSON("time", page_time(r, time_ns ? time_ns : r->trace->end_ns)));
    }
    json_end(&r->json);
    map_free(&threads);
    map_free(&last_ns);
    map_free(&inside_zones);
    vec_free(&spans);
}

static void reply_catalog(page_request *r, const outline *o, uint64_t sites_known)
{
    const catalog *c = &r->trace->catalog;
    json_writer *j = &r->json;
    json_begin_array(j, "processes");
    vec_each (const meta_record, record, &c->processes.records) {
        const process_record *p = &record->process;
        json_object(j, NULL, JSON("id", record->id), JSON("pid", p->pid), JSON("name", p->name),
                    JSON("ending", p->ending), JSON("status", p->status),
                    JSON("signal", p->ending == ENDING_SIGNALLED ? format_signal(p->status).chars : ""),
                    JSON("resolution", measured_ns(p->resolution_ps)), JSON("zoneCost", measured_ns(p->zone_cost_ps)));
    }
    json_end(j);
    map own_tracks = {0};
    own_tracks_of_system(r->trace, &own_tracks);
    json_begin_array(j, "tracks");
    vec_each (const meta_record, record, &c->tracks.records) {
        const track_record *track = &record->track;
        json_object(j, NULL, JSON("id", record->id), JSON("process", track->process), JSON("kind", track->kind),
                    JSON("systemId", track->system_id), JSON("name", track->name),
                    JSON("depth", map_get(&o->depths, record->id)), JSON("own", map_get(&own_tracks, record->id)));
    }
    json_end(j);
    map_free(&own_tracks);
    json_begin_array(j, "sites");
    for (uint64_t i = sites_known; i < c->sites.records.count; i++) {
        const site_record *site = &c->sites.records.items[i].site;
        json_object(j, NULL, JSON("id", c->sites.records.items[i].id), JSON("kind", site->kind),
                    JSON("name", qualified_name(site)), JSON("function", qualified_function(site)),
                    JSON("file", site->file), JSON("line", site->line), JSON("color", color_of(site)),
                    JSON("style", site_style(site)));
    }
    json_end(j);
}

static void reply_culled(page_request *r)
{
    absence_list absences = list_absences(&r->trace->catalog, UINT64_MAX);
    json_begin_array(&r->json, "culled");
    vec_each (const absence, each, &absences) {
        if (each->culled)
            json_object(&r->json, NULL, JSON("site", each->site),
                        JSON("from", page_time(r, max_u64(each->from_ns, r->trace->start_ns))));
    }
    json_end(&r->json);
    vec_free(&absences);
}

/* The page has panels and rows only for what a trace holds. */
static void reply_contents(page_request *r)
{
    json_writer *j = &r->json;
    kind_set kinds = r->trace->kinds;
    json_open(j, "has", JSON("comparison", (bool)r->comparison), JSON("stacks", (bool)(kinds & KIND_BIT(EVENT_STACK))),
              JSON("crash", (bool)(kinds & KIND_BIT(EVENT_CRASH))));
    for (size_t i = 0; i < report_kind_count; i++)
        json_put(j, report_kinds[i]->name, FLAG_CELL((kinds & report_kinds[i]->needs) != 0));
    json_end(j);
    json_begin_array(j, "reports");
    for (const report_kind *const *kind = report_kinds; kind < report_kinds + report_kind_count; kind++)
        json_object(j, NULL, JSON("name", (*kind)->name), JSON("title", (*kind)->title),
                    JSON("threads", (bool)!(*kind)->has_no_threads));
    json_end(j);
}

void answer_trace(page_request *r)
{
    uint64_t sites_known = request_number(r, "sites", SITE_LIMIT);
    if (r->status)
        return;
    trace *t = r->trace;
    outline o;
    outline_query(t, &o);
    bool live = r->edition.live && (!t->clean_end || r->edition.rolling);
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("name", r->trace_name), JSON("identity", exact_digits(r->edition.identity).chars),
              JSON("version", edition_name(&r->edition).chars), JSON("live", live), JSON("ended", t->clean_end),
              JSON("from", page_time(r, t->from_ns)), JSON("to", page_time(r, t->end_ns)),
              JSON("note", t->catalog.recording.note), JSON("bytes", t->file.size), JSON("zones", o.zones),
              JSON("frames", o.frames), JSON("messages", o.messages), JSON("problems", o.problems),
              JSON("base", r->of_base), JSON("recording", recording_of(t).chars));
    reply_omissions(r, &EVERYTHING, &o.caveats);
    reply_contents(r);
    reply_deaths(r);
    reply_culled(r);
    reply_catalog(r, &o, sites_known);
    json_begin_array(j, "plots");
    vec_each (const plot_outline, plot, &o.plots) {
        json_object(j, NULL, JSON("site", plot->site), JSON("styled", plot->styled), JSON("count", plot->count),
                    JSON("min", plot->finite ? plot->min : (double)NAN),
                    JSON("max", plot->finite ? plot->max : (double)NAN));
    }
    json_end(j);
    json_end(j);
    outline_free(&o);
}

void answer_activity(page_request *r)
{
    double busy[MOST_PARTS];
    uint32_t count = (uint32_t)max_u64(request_number(r, "parts", MOST_PARTS), 1);
    if (r->status)
        return;
    activity_query(r->trace, busy, count);
    json_open(&r->json, NULL, JSON("from", page_time(r, r->trace->from_ns)),
              JSON("to", page_time(r, r->trace->end_ns)));
    json_begin_array(&r->json, "busy");
    for (uint32_t i = 0; i < count; i++)
        json_put(&r->json, NULL, REAL_CELL(round(busy[i] * 1000) / 1000));
    json_end(&r->json);
    json_end(&r->json);
}

void answer_check(page_request *r)
{
    trace_info info;
    info_query(r->trace, &info);
    json_begin_array(&r->json, NULL);
    vec_each (const problem, p, &info.problems) {
        site_record culprit = p->culprit ? *p->culprit : (site_record){0};
        json_object(&r->json, NULL, JSON("kind", p->kind), JSON("hint", p->hint), JSON("count", p->count),
                    JSON("name", culprit.name), JSON("file", culprit.file), JSON("line", culprit.line));
    }
    json_end(&r->json);
    info_free(&info);
}
