#include "drain/restyle.h"

#include "format/problems.h"

/* How far down the stack to look for the zone. */
enum { REACH = 256 };

/* The record's texts point into `space`, and so outlive the adding of sites. */
static bool recall_site(const stream *out, uint32_t id, bytes *space, site_record *site)
{
    meta_record record;
    ztk_meta_append(space, META_SITE, id, ztk_intern_key(&out->sites, id));
    scanner in = scanner_of(bytes_text(space));
    if (space->failed || !ztk_meta_next(&in, &record))
        return false;
    *site = record.site;
    return true;
}

/* Colours count against the limit of run-time names, since a program may compute a new one for every zone. */
static bool recolored_site(drain *d, uint32_t color, uint32_t *site)
{
    bytes space = {0};
    site_record record;
    uint32_t id = SITE_UNKNOWN;
    if (recall_site(&d->stream, *site, &space, &record)) {
        record.color = color;
        id = ztk_stream_find_site(&d->stream, &record);
        if (id == SITE_UNKNOWN && d->run_time_names < RUN_TIME_NAME_LIMIT &&
            d->run_time_name_bytes < RUN_TIME_NAME_LIMIT_BYTES) {
            d->run_time_names++;
            d->run_time_name_bytes += space.size;
            id = ztk_stream_site(&d->stream, &record);
        }
    }
    ztk_bytes_free(&space);
    *site = id == SITE_UNKNOWN ? *site : id;
    return id != SITE_UNKNOWN;
}

/* `base` is the site without its run-time name. False if there are too many names. */
static bool restyled_site(source *s, text name, uint32_t color, uint32_t *site, uint32_t *base)
{
    bytes space = {0};
    site_record now;
    bool room = true;
    if (recall_site(&s->drain->stream, *site, &space, &now)) {
        *site = now.base ? (uint32_t)now.base : *site;
        if (!name.data)
            room = recolored_site(s->drain, color, site);
        *base = *site;
        if (name.data || now.base)
            room &= ztk_source_named_site(s, *site, name.data ? name : now.name, site);
    }
    ztk_bytes_free(&space);
    return room;
}

/* A call stack comes just before its zone, and finds that by their site. */
static void retag_begin(batch *b, const building_zone *zone, uint32_t base)
{
    b->tags[zone->index] = tag_of(EVENT_BEGIN, zone->site);
    if (zone->index > 0 && tag_kind(b->tags[zone->index - 1]) == EVENT_STACK)
        b->tags[zone->index - 1] = tag_of(EVENT_STACK, base);
}

void ztk_restyle_zone(source *s, track_builder *b, uint32_t key, text name, uint32_t color, uint64_t time_ns)
{
    uint32_t depth = b->depth;
    while (depth > 0 && (b->stack[depth].key & ~KEY_WAS_PAUSED) != tag_of(0, key))
        depth = b->depth - depth < REACH ? depth - 1 : 0;
    if (depth == 0 || b->stack[depth].site == SITE_UNKNOWN || s->drain->stream.failed)
        return;
    building_zone *zone = &b->stack[depth];
    uint32_t base = zone->site;
    bool room = restyled_site(s, name, color, &zone->site, &base);
    if (zone->index == NOT_IN_BATCH)
        b->batch.opening[depth - 1].site = zone->site;
    else
        retag_begin(&b->batch, zone, base);
    if (!room)
        ztk_mark_problem(b, PROBLEM_TOO_MANY_NAMES, ztk_source_site(s, key), time_ns);
}
