/* The arena of sites, and of the notes on them. Sites with equal content share an entry, so that loading a plug-in
 * again takes no more room. */
#include "client/events/choosing.h"
#include "format/functions.h"
#include "format/signature.h"
#include "platform/stacks.h"

typedef struct {
    pool_site entry;
    text part[4];
} site_content;

enum { QUALIFIED_LIMIT_BYTES = 512, SITE_MODULE_PATH_BYTES = 1024 };

static text limited(const char *c_string)
{
    /* One byte past the limit tells the drain that there was more. */
    return (text){c_string ? c_string : "", c_string ? strnlen(c_string, TEXT_LIMIT + 1) : 0};
}

static pool_site *entry_at(const pool *p, uint32_t id)
{
    return pool_at(p, p->layout.arena + id * ARENA_UNIT_BYTES);
}

static bool entry_holds(const pool_site *entry, const site_content *content)
{
    const pool_site *wanted = &content->entry;
    if (entry->line != wanted->line || entry->color != wanted->color || entry->name_size != wanted->name_size ||
        entry->function_size != wanted->function_size || entry->file_size != wanted->file_size ||
        entry->qualified_size != wanted->qualified_size)
        return false;
    const char *at = (const char *)(entry + 1);
    for (size_t i = 0; i < COUNT_OF(content->part); at += content->part[i++].size) {
        if (memcmp(at, content->part[i].data, content->part[i].size) != 0)
            return false;
    }
    return true;
}

/* The place of that much room, or POOL_SITE_OVERFLOW. */
static uint32_t take_from_arena(const pool *p, size_t size)
{
    uint32_t units = (uint32_t)((size + ARENA_UNIT_BYTES - 1) / ARENA_UNIT_BYTES);
    uint32_t id = PEEK(p->header->arena_used);
    do {
        if (!ztk_pool_reach_arena((uint64_t)id + units))
            return POOL_SITE_OVERFLOW;
    } while (!atomic_compare_exchange_weak(&p->header->arena_used, &id, id + units));
    return id;
}

static uint32_t append_entry(const pool *p, const site_content *content)
{
    size_t size = sizeof(pool_site);
    for (size_t i = 0; i < COUNT_OF(content->part); i++)
        size += content->part[i].size;
    uint32_t id = take_from_arena(p, size);
    if (id == POOL_SITE_OVERFLOW)
        return id;
    memcpy(entry_at(p, id), &content->entry, sizeof content->entry);
    char *at = (char *)(entry_at(p, id) + 1);
    for (size_t i = 0; i < COUNT_OF(content->part); at += content->part[i++].size)
        memcpy(at, content->part[i].data, content->part[i].size);
    return id;
}

/* Two threads may add equal entries at once. That wastes one, and the drain makes one site of them. */
static uint32_t find_or_append(client_state *state, const site_content *content)
{
    const pool *p = &state->pool;
    uint64_t hash =
        ztk_hash(content->part[0]) ^ (ztk_hash(content->part[2]) + content->entry.line + (content->entry.line >> 4));
    _Atomic uint32_t *bucket = &state->site_buckets[hash % SITE_BUCKETS];
    uint32_t head = atomic_load_explicit(bucket, memory_order_acquire);
    for (uint32_t id = head; id != 0; id = PEEK(entry_at(p, id)->next)) {
        if (entry_holds(entry_at(p, id), content))
            return id;
    }
    uint32_t id = append_entry(p, content);
    if (id != POOL_SITE_OVERFLOW) {
        do
            POKE(entry_at(p, id)->next, head);
        while (!atomic_compare_exchange_weak(bucket, &head, id));
    }
    return id;
}

_Atomic bool ztk_has_patterns;

void ztk_note_absence(client_state *state, uint32_t id, absence_cause cause)
{
    const pool *p = &state->pool;
    uint32_t place = take_from_arena(p, sizeof(pool_absence));
    if (place == POOL_SITE_OVERFLOW) {
        /* No gate may pass on a trace that lacks zones and cannot say so. */
        atomic_fetch_add(&p->header->lost_without_writer, 1);
        return;
    }
    pool_absence *note = pool_at(p, p->layout.arena + place * ARENA_UNIT_BYTES);
    *note = (pool_absence){PEEK(p->header->last_absence), tag_site(id), cause, ztk_os_monotonic_ns()};
    while (!atomic_compare_exchange_weak(&p->header->last_absence, &note->earlier, place)) {
    }
}

void ztk_note_patterns(client_state *state, const char *option, const char *patterns)
{
    site_content content = {.part = {limited(patterns), limited(option), limited(NULL), limited(NULL)}};
    content.entry.name_size = (uint16_t)content.part[0].size;
    content.entry.function_size = (uint16_t)content.part[1].size;
    if (*patterns)
        ztk_note_absence(state, tag_of(0, find_or_append(state, &content)), ABSENT_BY_PATTERNS);
}

/* A macro's site lies among its module's data, and one that was made at run time in no module. */
OUT_OF_LINE bool ztk_patterns_skip(const settings *s, const ztk_site *site, text name)
{
    char path[SITE_MODULE_PATH_BYTES] = "";
    os_module module = {0};
    ztk_os_module_at((uintptr_t)site, &module);
    if (module.base != 0)
        ztk_os_module_path(&module, path, sizeof path);
    return patterns_leave_out(s->only, s->skip, &(zone_names){name, text_of(site->file), text_of(path)});
}

/* SITE_LEFT_OUT, or 0. */
static uint32_t choose_site(client_state *state, const ztk_site *site, text name)
{
    const settings *s = &state->settings;
    if (!*s->only && !*s->skip)
        return 0;
    if (!atomic_exchange(&ztk_has_patterns, true)) {
        ztk_note_patterns(state, "--only", s->only);
        ztk_note_patterns(state, "--skip", s->skip);
    }
    return !color_is_of_function(site->color) && ztk_patterns_skip(s, site, name) ? SITE_LEFT_OUT : 0;
}

uint32_t ztk_site_register(client_state *state, ztk_site *site)
{
    uint32_t id = site_bits(site);
    if (id != 0)
        return id;
    char space[QUALIFIED_LIMIT_BYTES];
    site_content content = {
        .entry = {.line = site->line, .color = site->color},
        .part = {limited(site->name ? site->name : site->function), limited(site->function), limited(site->file),
                 ztk_qualified_function(site->signature, limited(site->function), space, sizeof space)}};
    content.entry.name_size = (uint16_t)content.part[0].size;
    content.entry.function_size = (uint16_t)content.part[1].size;
    content.entry.file_size = (uint16_t)content.part[2].size;
    content.entry.qualified_size = (uint16_t)content.part[3].size;
    id = tag_of(0, find_or_append(state, &content));
    text name = content.part[content.part[3].size > 0 && text_equal(content.part[0], content.part[1]) ? 3 : 0];
    /* Another thread may have been first, and have culled it since. */
    atomic_compare_exchange_strong(AS_ATOMIC(uint32_t, site->id), &(uint32_t){0}, id | choose_site(state, site, name));
    return id;
}
