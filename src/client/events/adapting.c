#include "client/events/adapting.h"

#include "client/events/emit.h"

/* The record names the zone by its site, which the handle holds, unless the zone is ended or its begin was dropped. */
static void restyle(ztk_zone zone, word_kind kind, uint32_t color, stored_text name)
{
    ztk_site site = {.id = (uint32_t)zone};
    if (site.id != 0 && tag_kind(site.id) == EVENT_END)
        ztk_emit_slow(kind, &site, color, 0, name);
}

void ztk_zone_rename(ztk_zone zone, const char *name, size_t size)
{
    if (size > 0)
        restyle(zone, WORD_RENAME, 0, text_to_store(name, size));
}

void ztk_zone_recolor(ztk_zone zone, uint32_t color)
{
    restyle(zone, WORD_RECOLOR, color, NO_TEXT);
}

const char *ztk_variable(const char *name)
{
    return ztk_os_variable(name);
}

uint64_t ztk_monotonic_ns(void)
{
    return ztk_os_monotonic_ns();
}
