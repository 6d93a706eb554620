/* Answers about one zone. */
#include "query/zone.h"
#include "serve/request.h"

enum { LINES_BEFORE = 4, LINES_AFTER = 30, LONGEST_LINE_BYTES = 400 };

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
    vec_each (const zone_note, note, &zone->notes) {
        reply(r, "{'kind':%s,'site':%i,'time':%t,'text':%s},", text_of(note_kind(note)),
              note->site, note->time_ns, note->words);
    }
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

/* The request is the first that the zone links to. */
static void reply_ties(page_request *r, const zone_details *zone)
{
    const zone_note *link = NULL;
    vec_each (const zone_note, note, &zone->notes)
        link = !link && note->kind == EVENT_LINK ? note : link;
    reply(r, "{'request':");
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
