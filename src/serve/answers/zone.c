/* Answers about one zone. */
#include "query/timeline/zone.h"
#include "query/replay/wait_replay.h"
#include "query/reports/gpu.h"
#include "query/timeline/chain.h"
#include "serve/request.h"

enum { SUBMISSIONS_LISTED = 32, WAKE_REACH_NS = 100000000 };

static void reply_zone(page_request *r, const char *key, const zone_span *zone)
{
    json_object(&r->json, key, JSON("site", zone->longest_site), JSON("track", zone->track),
                JSON("depth", (uint32_t)zone->depth), JSON("begin", page_time(r, zone->begin_ns)),
                JSON("end", page_time(r, zone->end_ns)));
}

static const char *note_kind(const zone_note *note)
{
    if (note->kind == EVENT_TEXT || note->kind == EVENT_LINK)
        return note->kind == EVENT_TEXT ? "text" : "link";
    return note->kind == EVENT_MESSAGE ? "message" : "value";
}

void reply_note(page_request *r, tracepoint_book *book, const zone_note *note)
{
    event fired = {.kind = note->kind, .site = note->site, .payload = note->words};
    json_open(&r->json, NULL, JSON("site", note->site), JSON("time", page_time(r, note->time_ns)),
              JSON("kind", is_tracepoint(&fired) ? "tracepoint" : note_kind(note)));
    if (is_tracepoint(&fired))
        reply_fields(r, book, &fired);
    else
        json_members(&r->json, JSON("text", note->words));
    json_end(&r->json);
}

static void reply_details(page_request *r, const zone_details *zone)
{
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("ending", (uint32_t)zone->ending), JSON("self", zone->self_ns),
              JSON("partial", zone->partial), JSON("notesLeftOut", zone->notes_left_out));
    json_begin_array(j, "stack");
    vec_each (const zone_span, span, &zone->stack)
        reply_zone(r, NULL, span);
    json_end(j);
    json_begin_array(j, "children");
    vec_each (const zone_child, child, &zone->children) {
        json_object(j, NULL, JSON("site", child->site), JSON("count", child->count), JSON("total", child->total_ns),
                    JSON("longest", child->longest_ns), JSON("longestBegin", page_time(r, child->longest_begin_ns)));
    }
    json_end(j);
    json_begin_array(j, "notes");
    tracepoint_book book = {0};
    vec_each (const zone_note, note, &zone->notes)
        reply_note(r, &book, note);
    tracepoint_book_free(&book);
    json_end(j);
    json_end(j);
}

static void answer_about_zone(page_request *r, void (*tell)(page_request *r, const zone_details *zone))
{
    uint32_t track = (uint32_t)request_number(r, "track", TRACK_LIMIT - 1);
    uint32_t depth = (uint32_t)request_number(r, "depth", DEPTH_LIMIT - 1);
    uint64_t begin_ns = request_time(r, "begin");
    if (r->status)
        return;
    zone_details zone;
    if (zone_query(r->trace, track, depth, begin_ns, &zone))
        tell(r, &zone);
    else
        json_put(&r->json, NULL, NO_CELL);
    zone_details_free(&zone);
}

void answer_zone(page_request *r)
{
    answer_about_zone(r, reply_details);
}

static void reply_place(page_request *r, const char *name, const zone_place *place)
{
    zone_span zone;
    if (place->track != 0 && zone_at(r->trace, place->track, place->depth, place->begin_ns, &zone))
        reply_zone(r, name, &zone);
    else
        json_put(&r->json, name, NO_CELL);
}

/* A GPU zone's own submission, or those made inside any other. */
static void reply_submissions(page_request *r, const zone_span *zone)
{
    gpu_link_list links = {0};
    gpu_link own;
    uint64_t count = 0;
    if (catalog_track(&r->trace->catalog, zone->track)->kind != TRACK_GPU)
        count = gpu_links_from(r->trace, zone->track, zone->depth, zone->begin_ns, zone->end_ns, SUBMISSIONS_LISTED,
                               &links);
    else if ((count = gpu_link_of(r->trace, zone->track, zone->depth, zone->begin_ns, &own)))
        *vec_add(&links) = own;
    json_members(&r->json, JSON("submissionCount", count));
    json_begin_array(&r->json, "submissions");
    vec_each (const gpu_link, link, &links) {
        json_open(&r->json, NULL, JSON("site", link->site), JSON("thread", link->cpu_track),
                  JSON("time", page_time(r, link->submit_ns)),
                  JSON("delay", link->gpu.track ? INTEGER_CELL(link->delay_ns) : NO_CELL));
        reply_place(r, "cpu", &link->cpu);
        reply_place(r, "gpu", &link->gpu);
        json_end(&r->json);
    }
    json_end(&r->json);
    vec_free(&links);
}

static void reply_request(page_request *r, text id, uint64_t near_ns)
{
    request_chain chain;
    chain_query(r->trace, id, near_ns, &chain);
    json_open(&r->json, "request", JSON("id", id), JSON("partial", chain.partial));
    json_begin_array(&r->json, "zones");
    vec_each (const zone_span, zone, &chain.zones)
        reply_zone(r, NULL, zone);
    json_end(&r->json);
    json_end(&r->json);
    vec_free(&chain.zones);
}

typedef struct {
    const zone_span *zone;
    thread_wait found;
} wait_search;

static void try_wait(void *context, const thread_wait *wait)
{
    wait_search *search = context;
    if (wait->track == search->zone->track && wait->begin_ns == search->zone->begin_ns && wait->site != SITE_UNKNOWN)
        search->found = *wait;
}

/* A little of what came before it tells which wakes went to other waits. */
static void reply_wake(page_request *r, const zone_span *zone)
{
    wait_search search = {zone, {0}};
    if (catalog_site(&r->trace->catalog, zone->longest_site)->kind == SITE_WAIT)
        replay_waits(r->trace, zone->begin_ns - min_u64(zone->begin_ns, WAKE_REACH_NS), zone->end_ns + 1,
                     &(wait_listener){.waited = try_wait, .context = &search});
    const wake *waker = &search.found.waker;
    if (search.found.track == 0)
        json_put(&r->json, "wake", NO_CELL);
    else
        json_object(&r->json, "wake", JSON("outcome", text_of(wait_outcome_name(search.found.outcome))),
                    JSON("track", waker->track), JSON("zone", waker->zone),
                    JSON("time", page_time(r, waker->track ? waker->time_ns : zone->end_ns)));
}

/* The request is the first that the zone links to. */
static void reply_ties(page_request *r, const zone_details *zone)
{
    const zone_note *link = NULL;
    vec_each (const zone_note, note, &zone->notes)
        link = !link && note->kind == EVENT_LINK ? note : link;
    json_begin_object(&r->json, NULL);
    reply_submissions(r, &zone->stack.items[zone->stack.count - 1]);
    reply_wake(r, &zone->stack.items[zone->stack.count - 1]);
    if (link)
        reply_request(r, link->words, link->time_ns);
    else
        json_put(&r->json, "request", NO_CELL);
    json_end(&r->json);
}

void answer_ties(page_request *r)
{
    answer_about_zone(r, reply_ties);
}
