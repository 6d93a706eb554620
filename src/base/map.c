#include "base/map.h"

#include "base/vec.h"

static size_t home_of(const map *m, uint64_t key)
{
    key = (key ^ key >> 32) * 0x9E3779B97F4A7C15U;
    return (size_t)(key ^ key >> 32) & (m->capacity - 1);
}

/* The key's entry, or the empty one where it would go. */
static map_entry *probe(const map *m, uint64_t key)
{
    size_t i = home_of(m, key);
    while (m->entries[i].value.number != 0 && m->entries[i].key != key)
        i = (i + 1) & (m->capacity - 1);
    return &m->entries[i];
}

uint64_t map_get(const map *m, uint64_t key)
{
    return m->count ? probe(m, key)->value.number : 0;
}

void *map_find(const map *m, uint64_t key)
{
    return (map_value){.number = map_get(m, key)}.pointer;
}

static void grow(map *m)
{
    map old = *m;
    m->capacity = old.capacity ? old.capacity * 2 : 16;
    m->entries = ztk_heap_zeroed(m->capacity * sizeof *m->entries);
    map_each (entry, &old)
        *probe(m, entry->key) = *entry;
    free(old.entries);
}

static map_entry *entry_to_fill(map *m, uint64_t key)
{
    if (m->count >= m->capacity / 2)
        grow(m);
    map_entry *entry = probe(m, key);
    m->count += entry->value.number == 0;
    entry->key = key;
    return entry;
}

void map_set(map *m, uint64_t key, uint64_t number)
{
    entry_to_fill(m, key)->value.number = number;
}

uint64_t map_add(map *m, uint64_t key, uint64_t more)
{
    map_entry *entry = entry_to_fill(m, key);
    entry->value.number += more;
    return entry->value.number - more;
}

void map_put(map *m, uint64_t key, void *pointer)
{
    map_value value = {0};
    value.pointer = pointer;
    map_set(m, key, value.number);
}

void map_remove(map *m, uint64_t key)
{
    if (map_get(m, key) == 0)
        return;
    /* Each entry that was placed past the hole moves into it, so that no search stops short. */
    size_t mask = m->capacity - 1;
    size_t hole = (size_t)(probe(m, key) - m->entries);
    for (size_t i = (hole + 1) & mask; m->entries[i].value.number != 0; i = (i + 1) & mask) {
        if (((i - home_of(m, m->entries[i].key)) & mask) >= ((i - hole) & mask)) {
            m->entries[hole] = m->entries[i];
            hole = i;
        }
    }
    m->entries[hole].value.number = 0;
    m->count--;
}

map_entry *map_next(const map *m, map_entry *last)
{
    for (size_t i = last ? (size_t)(last - m->entries) + 1 : 0; i < m->capacity; i++) {
        if (m->entries[i].value.number != 0)
            return &m->entries[i];
    }
    return NULL;
}

void map_free(map *m)
{
    free(m->entries);
    *m = (map){0};
}
