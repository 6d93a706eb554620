/* From a pool's sites and texts to the trace's. */
#include "drain/drain.h"

#include "format/functions.h"
#include "platform/heap.h"

#include <inttypes.h>
#include <stdio.h>

#define CUT_MARK "[cut]"

text ztk_marked_text(text t, uint32_t flags, char space[TEXT_LIMIT + 16])
{
    if (flags & TEXT_WAS_NULL)
        return text_of("(null)");
    if (!(flags & TEXT_WAS_CUT) && t.size <= TEXT_LIMIT)
        return t;
    size_t size = (size_t)min_u64(t.size, TEXT_LIMIT);
    memcpy(space, t.data, size);
    /* Leave no part of a character behind. */
    size_t last = size;
    while (last > 0 && size - last < 3 && (space[last - 1] & 0xC0) == 0x80)
        last--;
    if (last > 0 && ztk_utf8_length((text){space + last - 1, size - last + 1}) == 0)
        size = last - 1;
    memcpy(space + size, CUT_MARK, sizeof CUT_MARK - 1);
    return (text){space, size + sizeof CUT_MARK - 1};
}

bool ztk_read_site(const source *s, uint32_t key, site_record *site)
{
    *site = (site_record){.name = text_of("(too many sites)")};
    if (key == POOL_SITE_OVERFLOW)
        return true;
    uint64_t offset = (uint64_t)key * ARENA_UNIT_BYTES;
    if (key < POOL_FIRST_SITE || offset + sizeof(pool_site) > s->pool.shape.arena_bytes)
        return false;
    const volatile pool_site *entry = pool_at(&s->pool, s->pool.layout.arena + (uint32_t)offset);
    site->line = entry->line;
    site->color = entry->color;
    site->name = (text){pool_at(&s->pool, s->pool.layout.arena + (uint32_t)(offset + sizeof *entry)), entry->name_size};
    size_t function_size = entry->function_size;
    size_t file_size = entry->file_size;
    size_t qualified_size = entry->qualified_size;
    if (offset + sizeof *entry + site->name.size + function_size + file_size + qualified_size >
            s->pool.shape.arena_bytes ||
        max_u64(max_u64(site->name.size, qualified_size), max_u64(function_size, file_size)) > TEXT_LIMIT + 1)
        return false;
    site->function = (text){site->name.data + site->name.size, function_size};
    site->file = (text){site->function.data + function_size, file_size};
    site->qualified = (text){site->file.data + file_size, qualified_size};
    return true;
}

bool ztk_source_site_name(const source *s, uint32_t key, text *name)
{
    site_record site;
    bool sound = ztk_read_site(s, key, &site);
    *name = site.name;
    return sound;
}

/* Each table is four times the last, so the largest arena takes seven. */
static bool grow_sites(source *s)
{
    uint32_t count = s->sites.count ? 4 * s->sites.count : POOL_LIMIT_ARENA_BYTES / ARENA_UNIT_BYTES >> 2 * 6;
    site_table grown = {ztk_heap_zeroed(count * sizeof *grown.items), count};
    if (!grown.items)
        return false;
    for (uint32_t key = 0; key < s->sites.count; key++)
        POKE(grown.items[key], PEEK(s->sites.items[key]));
    memmove(s->outgrown_sites + 1, s->outgrown_sites, sizeof s->outgrown_sites - sizeof s->sites);
    s->outgrown_sites[0] = s->sites;
    s->sites = grown;
    return true;
}

void ztk_source_forget_sites(source *s)
{
    ztk_heap_free((void *)s->sites.items, s->sites.count * sizeof *s->sites.items);
    for (site_table *old = s->outgrown_sites; old->items; old++)
        ztk_heap_free((void *)old->items, old->count * sizeof *old->items);
    s->sites = s->outgrown_sites[0] = (site_table){0};
}

uint32_t ztk_source_keep_site(source *s, uint32_t key, const site_record *site)
{
    while (key >= s->sites.count) {
        if (!grow_sites(s)) {
            s->drain->stream.failed = true;
            return SITE_UNKNOWN;
        }
    }
    POKE(s->sites.items[key], ztk_stream_site(&s->drain->stream, site));
    return known_site(s->sites, key);
}

bool ztk_site_is_function(const source *s, uint32_t key)
{
    site_record site;
    return ztk_read_site(s, key, &site) && color_is_of_function(site.color);
}

/* It is named by its module and address, which serves where no better name is found. */
static void place_function(const source *s, site_record *site, char name[TEXT_LIMIT])
{
    site_record module;
    if (!ztk_read_site(s, (uint32_t)site->color - FUNCTION_STYLE, &module))
        return;
    int size = (int)min_u64(module.name.size, TEXT_LIMIT / 2);
    snprintf(name, TEXT_LIMIT, "%.*s+0x%" PRIx64, size, module.name.data, site->line);
    *site = (site_record){.line = site->line, FUNCTION_STYLE, text_of(name), module.function, module.file};
}

uint32_t ztk_source_site(source *s, uint32_t key)
{
    site_record site;
    if (known_site(s->sites, key) != SITE_UNKNOWN || !ztk_read_site(s, key, &site))
        return known_site(s->sites, key);
    char space[TEXT_LIMIT + 16];
    site.name = ztk_marked_text(site.name, 0, space);
    if (color_is_of_function(site.color))
        place_function(s, &site, space);
    return ztk_source_keep_site(s, key, &site);
}

static bool look_up_name(drain *d, uint32_t base, text name, uint32_t *site)
{
    site_record named = {.base = base, .name = name};
    *site = ztk_stream_find_site(&d->stream, &named);
    if (*site != SITE_UNKNOWN)
        return true;
    bool room = d->name_bytes_a_batch > 0 ||
                (d->run_time_names < RUN_TIME_NAME_LIMIT && d->run_time_name_bytes < RUN_TIME_NAME_LIMIT_BYTES);
    if (d->name_bytes_a_batch > 0) {
        d->new_name_bytes += sizeof named + name.size;
    } else if (room) {
        d->run_time_names++;
        d->run_time_name_bytes += name.size;
    } else {
        named.name = text_of("(too many names)");
    }
    *site = ztk_stream_site(&d->stream, &named);
    return room;
}

void ztk_flush_for_names(drain *d, track_builder *b)
{
    if (d->new_name_bytes <= d->name_bytes_a_batch)
        return;
    d->new_name_bytes = 0;
    ztk_builder_flush(b);
}

bool ztk_source_named_site(source *s, uint32_t base, text name, uint32_t *site)
{
    drain *d = s->drain;
    if (!d->recent_names)
        d->recent_names = ztk_heap_zeroed(RECENT_NAMES * sizeof *d->recent_names);
    if (!d->recent_names || name.size == 0 || name.size > sizeof d->recent_names->name)
        return look_up_name(d, base, name, site);
    recent_name *recent = &d->recent_names[(ztk_hash(name) + base) % RECENT_NAMES];
    if (recent->base == base && text_equal((text){recent->name, recent->size}, name)) {
        *site = recent->site;
        return true;
    }
    if (!look_up_name(d, base, name, site))
        return false;
    *recent = (recent_name){.base = base, .site = *site, .size = (uint8_t)name.size};
    memcpy(recent->name, name.data, name.size);
    return true;
}
