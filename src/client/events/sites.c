/* The arena of sites. Those with equal content share an entry, so that loading a plug-in again takes no more room. */
#include "client/events/writer.h"
#include "format/signature.h"

typedef struct {
    pool_site entry;
    text part[4];
} site_content;

enum { QUALIFIED_LIMIT_BYTES = 512 };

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

static uint32_t append_entry(const pool *p, const site_content *content)
{
    size_t size = sizeof(pool_site);
    for (size_t i = 0; i < COUNT_OF(content->part); i++)
        size += content->part[i].size;
    uint32_t units = (uint32_t)((size + ARENA_UNIT_BYTES - 1) / ARENA_UNIT_BYTES);
    uint32_t id = PEEK(p->header->arena_used);
    do {
        if (!ztk_pool_reach_arena((uint64_t)id + units))
            return POOL_SITE_OVERFLOW;
    } while (!atomic_compare_exchange_weak(&p->header->arena_used, &id, id + units));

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
    uint64_t hash = ztk_hash(content->part[0]) ^ (ztk_hash(content->part[2]) + content->entry.line);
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
    __atomic_store_n(&site->id, id, __ATOMIC_RELEASE);
    return id;
}
