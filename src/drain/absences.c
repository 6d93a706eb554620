/* From a pool's notes of zones that are left out to sites of the trace. */
#include "drain/drain.h"

#include <inttypes.h>
#include <stdio.h>

static void describe_absence(source *s, const pool_absence *note)
{
    char digits[24];
    site_record site = {.kind = SITE_SKIPPED, .name = text_of("")};
    if (note->cause == ABSENT_BY_PATTERNS ? !ztk_read_site(s, note->site, &site)
                                          : (site.base = ztk_source_site(s, note->site)) == SITE_UNKNOWN)
        return;
    site.kind = note->cause == ABSENT_CULLED ? SITE_CULLED : SITE_SKIPPED;
    if (note->cause == ABSENT_CULLED) {
        snprintf(digits, sizeof digits, "%" PRIu64, note->time_ns % (TIME_LIMIT_NS / 4));
        site.name = text_of(digits);
    }
    ztk_stream_site(&s->drain->stream, &site);
}

void ztk_absences_flush(source *s)
{
    /* Acquire: a note is whole before it is in the list. */
    uint32_t last = atomic_load_explicit(&s->pool.header->last_absence, memory_order_acquire);
    uint32_t units = s->pool.shape.arena_bytes / ARENA_UNIT_BYTES;
    for (uint32_t place = last, steps = 0;
         place != s->last_absence && place >= POOL_FIRST_SITE && place < units && steps < units; steps++) {
        pool_absence note =
            *(const volatile pool_absence *)pool_at(&s->pool, s->pool.layout.arena + place * ARENA_UNIT_BYTES);
        describe_absence(s, &note);
        place = note.earlier;
    }
    s->last_absence = last;
}
