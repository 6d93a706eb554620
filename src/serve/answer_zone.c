/* Answers about one zone. */
#include "query/reports/gpu.h"
#include "query/timeline/zone.h"
#include "serve/request.h"

enum { LINES_BEFORE = 4, LINES_AFTER = 30, LONGEST_LINE_BYTES = 400, SUBMISSIONS_LISTED = 32 };

void reply_zone(page_request *r, const zone_span *zone)
{
    reply(r, "{'site':%i,'track':%i,'depth':%i,'begin':%t,'end':%t},", zone->longest_site, zone->track, zone->depth,
          zone->begin_ns, zone->end_ns);
}

static const char *note_kind(const zone_note *note)
{
    if (note->kind == EVENT_TEXT || note->kind == EVENT_LINK)
        return note->kind == EVENT_TEXT ? "text" : "link";
    return note->kind == EVENT_MESSAGE ? "message" : "value";
}

static void reply_details(page_request *r, const zone_details *zone)
{
    reply(r, "{'ending':%i,'self':%u,'partial':%b,'notesLeftOut':%u,'stack':[", (uint32_t)zone->ending, zone->self_ns,
          zone->partial, zone->notes_left_out);
    vec_each (const zone_span, span, &zone->stack)
        reply_zone(r, span);
    reply(r, "],'children':[");
    vec_each (const zone_child, child, &zone->children) {
        reply(r, "{'site':%i,'count':%u,'total':%u,'longest':%u,'longestBegin':%t},", child->site, child->count,
              child->total_ns, child->longest_ns, child->longest_begin_ns);
    }
    reply(r, "],'notes':[");
    tracepoint_book book = {0};
    vec_each (const zone_note, note, &zone->notes) {
        event fired = {.kind = note->kind, .site = note->site, .payload = note->words};
        reply(r, "{'site':%i,'time':%t,", note->site, note->time_ns);
        if (is_tracepoint(&fired)) {
            reply(r, "'kind':'tracepoint','fields':");
            reply_fields(r, &book, &fired);
            reply(r, "},");
        } else {
            reply(r, "'kind':%s,'text':%s},", text_of(note_kind(note)), note->words);
        }
    }
    tracepoint_book_free(&book);
    reply(r, "]}");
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
        reply(r, "null");
    zone_details_free(&zone);
}

void answer_zone(page_request *r)
{
    answer_about_zone(r, reply_details);
}

static void reply_place(page_request *r, const char *name, const zone_place *place)
{
    zone_span zone;
    reply(r, "%s:", text_of(name));
    if (place->track != 0 && zone_at(r->trace, place->track, place->depth, place->begin_ns, &zone))
        reply_zone(r, &zone);
    else
        reply(r, "null,");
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
    reply(r, "'submissionCount':%u,'submissions':[", count);
    vec_each (const gpu_link, link, &links) {
        reply(r, "{'site':%i,'thread':%i,'time':%t,'delay':%r,", link->site, link->cpu_track, link->submit_ns,
              link->gpu.track ? (double)link->delay_ns : (double)NAN);
        reply_place(r, "cpu", &link->cpu);
        reply_place(r, "gpu", &link->gpu);
        reply(r, "},");
    }
    reply(r, "],");
    vec_free(&links);
}

/* The request is the first that the zone links to. */
static void reply_ties(page_request *r, const zone_details *zone)
{
    const zone_note *link = NULL;
    vec_each (const zone_note, note, &zone->notes)
        link = !link && note->kind == EVENT_LINK ? note : link;
    reply(r, "{");
    reply_submissions(r, &zone->stack.items[zone->stack.count - 1]);
    reply(r, "'request':");
    if (link)
        reply_chain(r, link->words, link->time_ns);
    else
        reply(r, "null");
    reply(r, "}");
}

void answer_ties(page_request *r)
{
    answer_about_zone(r, reply_ties);
}

/* It takes a site, and never a path, so that only what the trace names can be asked for. */
void answer_source(page_request *r)
{
    const site_record *site = catalog_site(&r->trace->catalog, (uint32_t)request_number(r, "site", SITE_LIMIT - 1));
    bytes file = {0};
    if (r->status || !source_read(r->roots, site->file, &file)) {
        reply(r, "null");
        ztk_bytes_free(&file);
        return;
    }
    uint64_t first = max_u64(site->line, LINES_BEFORE + 1) - LINES_BEFORE;
    reply(r, "{'first':%u,'lines':[", first);
    text rest = bytes_text(&file);
    for (uint64_t line = 1; rest.size > 0 && line <= first + LINES_BEFORE + LINES_AFTER; line++) {
        const char *end = memchr(rest.data, '\n', rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        if (line >= first)
            reply(r, "%s,", (text){rest.data, (size_t)min_u64(size, LONGEST_LINE_BYTES)});
        size += end != NULL;
        rest = (text){rest.data + size, rest.size - size};
    }
    reply(r, "]}");
    ztk_bytes_free(&file);
}
