/* Answers about the trace as a whole. */
#include "query/replay/async.h"
#include "query/replay/lock_replay.h"
#include "query/replay/memory_replay.h"
#include "query/reports/info.h"
#include "query/reports/requests.h"
#include "query/scan/outline.h"
#include "query/scan/scope.h"
#include "serve/request.h"

enum { MOST_PARTS = 2048 };

static double measured_ns(uint64_t ps)
{
    return ps ? (double)ps / 1000 : (double)NAN;
}

static double color_of(const site_record *site)
{
    enum { SUSPENDED_GREY = 0x9AA1AD };
    if (site->kind == SITE_SUSPENSION)
        return SUSPENDED_GREY;
    return site->color & SITE_HAS_COLOR ? (double)(site->color & 0xFFFFFF) : (double)NAN;
}

static void reply_catalog(page_request *r, const outline *o, uint64_t sites_known)
{
    const catalog *c = &r->trace->catalog;
    map own_tracks = {0};
    own_tracks_of_system(r->trace, &own_tracks);
    reply(r, "'processes':[");
    vec_each (const meta_record, record, &c->processes.records) {
        const process_record *p = &record->process;
        reply(r, "{'id':%i,'pid':%u,'name':%s,'ending':%u,'status':%u,'resolution':%r,'zoneCost':%r},", record->id,
              p->pid, p->name, p->ending, p->status, measured_ns(p->resolution_ps), measured_ns(p->zone_cost_ps));
    }
    reply(r, "],'tracks':[");
    vec_each (const meta_record, record, &c->tracks.records) {
        const track_record *track = &record->track;
        reply(r, "{'id':%i,'process':%u,'kind':%u,'systemId':%u,'name':%s,'depth':%u,'own':%u},", record->id,
              track->process, track->kind, track->system_id, track->name, map_get(&o->depths, record->id),
              map_get(&own_tracks, record->id));
    }
    map_free(&own_tracks);
    reply(r, "],'sites':[");
    for (uint64_t i = sites_known; i < c->sites.records.count; i++) {
        const site_record *site = &c->sites.records.items[i].site;
        reply(r, "{'id':%i,'kind':%u,'name':%s,'function':%s,'file':%s,'line':%u,'color':%r,'style':%i},",
              c->sites.records.items[i].id, site->kind, site->name, site->function, site->file, site->line,
              color_of(site), site_style(site));
    }
    reply(r, "],");
}

/* What the page has panels and rows for only where a trace holds it. */
static void reply_contents(page_request *r)
{
    static const struct {
        const char *name;
        kind_set kinds;
    } contents[] = {
        {"locks", LOCK_KINDS},
        {"memory", MEMORY_KINDS},
        {"spans", SPAN_KINDS},
        {"requests", LINK_KINDS},
        {"counters", KIND_BIT(EVENT_COUNT)},
        {"tracepoints", TRACEPOINT_KINDS},
        {"gpu", KIND_BIT(EVENT_GPU_ORIGIN) | KIND_BIT(EVENT_GPU_SUBMIT)},
        {"samples", KIND_BIT(EVENT_SAMPLE)},
        {"schedule", KIND_BIT(EVENT_SWITCH)},
        {"stacks", KIND_BIT(EVENT_STACK)},
        {"crash", KIND_BIT(EVENT_CRASH)},
    };
    reply(r, "'base':%b,'has':{'comparison':%b,", r->of_base, r->comparison != NULL);
    for (size_t i = 0; i < COUNT_OF(contents); i++)
        reply(r, "%s:%b,", text_of(contents[i].name), (r->trace->kinds & contents[i].kinds) != 0);
    reply(r, "},");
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
    reply(r, "{'name':%s,'identity':'%u','version':'%u-%i','live':%b,'ended':%b,'from':%t,'to':%t,'note':%s,",
          text_of(r->trace_name), r->edition.identity, r->edition.version, (uint32_t)r->edition.live, live,
          t->clean_end, t->from_ns, t->end_ns,
          text_of(t->catalog.recording.note.size ? t->catalog.recording.note.data : ""));
    reply(r, "'bytes':%u,'zones':%u,'frames':%u,'messages':%u,'problems':%u,'lost':%u,'unfinished':%u,'stalled':%u,",
          t->file.size, o.zones, o.frames, o.messages, o.problems, o.caveats.lost_events, o.caveats.unfinished_zones,
          o.caveats.stall_ns);
    reply(r, "'damaged':%b,", t->file.damage.count > 0);
    reply_contents(r);
    reply_catalog(r, &o, sites_known);
    reply(r, "'plots':[");
    vec_each (const plot_outline, plot, &o.plots) {
        reply(r, "{'site':%i,'styled':%i,'count':%u,'min':%r,'max':%r},", plot->site, plot->styled, plot->count,
              plot->finite ? plot->min : (double)NAN, plot->finite ? plot->max : (double)NAN);
    }
    reply(r, "]}");
    outline_free(&o);
}

void answer_activity(page_request *r)
{
    double busy[MOST_PARTS];
    uint32_t count = (uint32_t)max_u64(request_number(r, "parts", MOST_PARTS), 1);
    if (r->status)
        return;
    activity_query(r->trace, busy, count);
    reply(r, "{'from':%t,'to':%t,'busy':[", r->trace->from_ns, r->trace->end_ns);
    for (uint32_t i = 0; i < count; i++)
        reply(r, "%r,", round(busy[i] * 1000) / 1000);
    reply(r, "]}");
}

void answer_check(page_request *r)
{
    trace_info info;
    info_query(r->trace, &info);
    reply(r, "[");
    vec_each (const problem, p, &info.problems) {
        site_record culprit = p->culprit ? *p->culprit : (site_record){.name = text_of(""), .file = text_of("")};
        reply(r, "{'kind':%s,'hint':%s,'count':%u,'name':%s,'file':%s,'line':%u},", p->kind, text_of(p->hint), p->count,
              culprit.name, culprit.file, culprit.line);
    }
    reply(r, "]");
    info_free(&info);
}
