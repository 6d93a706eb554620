#include "format/stream.h"

enum { METADATA_FULL_BYTES = 256 << 10 };

static uint32_t next_id(stream *s, uint32_t *count, uint32_t limit)
{
    if (*count + 1 < limit)
        return ++*count;
    s->failed = true;
    return 0;
}

uint32_t ztk_stream_new_process(stream *s)
{
    return next_id(s, &s->process_count, PROCESS_LIMIT);
}

uint32_t ztk_stream_new_track(stream *s)
{
    return next_id(s, &s->track_count, TRACK_LIMIT);
}

static text fields_of(stream *s, const meta_record *record)
{
    s->fields.size = 0;
    ztk_meta_fields(&s->fields, record);
    s->failed |= s->fields.failed;
    return bytes_text(&s->fields);
}

static void add_record(stream *s, meta_kind kind, uint32_t id, text fields)
{
    ztk_meta_append(&s->pending, kind, id, fields);
    s->failed |= s->pending.failed;
    if (s->pending.size >= METADATA_FULL_BYTES)
        ztk_stream_flush_metadata(s);
}

uint32_t ztk_stream_find_site(stream *s, const site_record *site)
{
    return ztk_intern_find(&s->sites, fields_of(s, &(meta_record){.kind = META_SITE, .site = *site}));
}

uint32_t ztk_stream_site(stream *s, const site_record *site)
{
    uint32_t id = ztk_stream_find_site(s, site);
    if (id != SITE_UNKNOWN || (s->sites.count + 1 >= SITE_LIMIT && !s->sites.first_forgotten))
        return id;
    id = ztk_intern(&s->sites, bytes_text(&s->fields));
    if (id == 0)
        s->failed = true;
    else
        add_record(s, META_SITE, id, bytes_text(&s->fields));
    return id;
}

void ztk_stream_describe(stream *s, const meta_record *record)
{
    add_record(s, record->kind, record->id, fields_of(s, record));
}

void ztk_stream_flush_metadata(stream *s)
{
    if (s->pending.size > 0 && !s->failed)
        s->sink.metadata(s->sink.context, bytes_text(&s->pending));
    s->pending.size = 0;
}

void ztk_stream_repeat_sites(stream *s)
{
    ztk_stream_flush_metadata(s);
    while (s->sites_repeated < s->sites.count && s->sites.keys.size < METADATA_FULL_BYTES) {
        text fields = ztk_intern_key(&s->sites, ++s->sites_repeated);
        if (fields.size > 0)
            add_record(s, META_SITE, s->sites_repeated, fields);
    }
}

void ztk_stream_events(stream *s, const batch *b)
{
    ztk_stream_flush_metadata(s);
    if (b->count > 0 && !s->failed)
        s->sink.events(s->sink.context, b);
}

void ztk_stream_free(stream *s)
{
    ztk_bytes_free(&s->pending);
    ztk_bytes_free(&s->fields);
    ztk_intern_free(&s->sites);
}
