/* From a pool's tracepoints to the trace's. */
#include "drain/drain.h"

#include "format/problems.h"
#include "format/tracepoint.h"

/* The pieces lead backwards. A schema that the arena had no room for, or that is not sound, is left empty. */
static void join_pieces(const source *s, uint64_t key, bytes *schema)
{
    site_record piece;
    for (size_t count = 0; key != 0; key = piece.line, count++) {
        if (count == SCHEMA_LIMIT_PIECES || key == POOL_SITE_OVERFLOW || !ztk_read_site(s, (uint32_t)key, &piece) ||
            piece.name.size > SCHEMA_PIECE_BYTES || !bytes_reserve(schema, piece.name.size + 1)) {
            schema->size = 0;
            return;
        }
        memmove(schema->data + piece.name.size, schema->data, schema->size);
        memcpy(schema->data, piece.name.data, piece.name.size);
        schema->size += piece.name.size;
    }
}

static uint32_t tracepoint_site(source *s, uint32_t key)
{
    site_record site;
    if (known_site(s->sites, key) != SITE_UNKNOWN || key == POOL_SITE_OVERFLOW || !ztk_read_site(s, key, &site))
        return ztk_source_site(s, key);
    bytes schema = {0};
    join_pieces(s, site.color, &schema);
    stream *out = &s->drain->stream;
    uint32_t base = ztk_stream_site(out, &(site_record){SITE_SCHEMA, 0, site.line, 0, bytes_text(&schema),
                                                        site.function, site.file, site.qualified, site.inlined});
    ztk_bytes_free(&schema);
    return ztk_source_keep_site(s, key, &(site_record){.kind = SITE_TRACEPOINT, .base = base, .name = site.name});
}

bool ztk_take_tracepoint(source *s, thread_reader *r, uint32_t head, uint64_t time_ns, text payload, uint32_t flags)
{
    track_builder *b = builder_of(r);
    uint32_t site = tracepoint_site(s, tag_site(head));
    if (site == SITE_UNKNOWN)
        return false;
    if (flags & TEXT_WAS_CUT)
        ztk_mark_problem(b, PROBLEM_TEXT_CUT, site, time_ns);
    bool of_zone = (head & 0xFF) != WORD_TRACEPOINT && b->depth > 0;
    ztk_builder_mark(b, tag_of(of_zone ? EVENT_ZONE_TRACEPOINT : EVENT_TRACEPOINT, site), time_ns, payload);
    return true;
}
