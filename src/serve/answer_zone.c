/* Answers about one zone. */
#include "query/zone.h"
#include "serve/request.h"

enum { LINES_BEFORE = 4, LINES_AFTER = 30, LONGEST_LINE_BYTES = 400 };

static void reply_details(page_request *r, const zone_details *zone)
{
    reply(r, "{'ending':%i,'self':%u,'partial':%b,'notesLeftOut':%u,'stack':[", (uint32_t)zone->ending, zone->self_ns,
          zone->partial, zone->notes_left_out);
    vec_each (const zone_span, span, &zone->stack) {
        reply(r, "{'site':%i,'depth':%i,'begin':%t,'end':%t},", span->longest_site, span->depth, span->begin_ns,
              span->end_ns);
    }
    reply(r, "],'children':[");
    vec_each (const zone_child, child, &zone->children) {
        reply(r, "{'site':%i,'count':%u,'total':%u,'longest':%u,'longestBegin':%t},", child->site, child->count,
              child->total_ns, child->longest_ns, child->longest_begin_ns);
    }
    reply(r, "],'notes':[");
    vec_each (const zone_note, note, &zone->notes) {
        const char *kind = note->kind == EVENT_MESSAGE ? "message" : "value";
        reply(r, "{'kind':%s,'site':%i,'time':%t,'text':%s},", text_of(note->kind == EVENT_TEXT ? "text" : kind),
              note->site, note->time_ns, note->words);
    }
    reply(r, "]}");
}

void answer_zone(page_request *r)
{
    uint32_t track = (uint32_t)request_number(r, "track", TRACK_LIMIT - 1);
    uint32_t depth = (uint32_t)request_number(r, "depth", DEPTH_LIMIT - 1);
    uint64_t begin_ns = request_time(r, "begin");
    if (r->status)
        return;
    zone_details zone;
    if (zone_query(r->trace, track, depth, begin_ns, &zone))
        reply_details(r, &zone);
    else
        reply(r, "null");
    zone_details_free(&zone);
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
