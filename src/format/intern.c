#include "format/intern.h"

#include "platform/heap.h"

text ztk_intern_key(const intern_table *table, uint32_t id)
{
    intern_place place = table->places[id];
    return (text){bytes_text(&table->keys).data + (place.size ? place.start : 0), place.size};
}

/* The key's slot, or the empty one where it would go. */
static intern_slot *probe(const intern_table *table, text key, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        intern_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (slot->id == 0 || (slot->hash == hash && text_equal(ztk_intern_key(table, slot->id), key)))
            return slot;
    }
}

static bool double_slots(intern_table *table)
{
    uint32_t count = table->slot_count ? table->slot_count * 2 : 16;
    intern_slot *slots = ztk_heap_zeroed(count * sizeof *slots);
    if (!slots)
        return false;
    for (uint32_t i = 0; i < table->slot_count; i++) {
        if (table->slots[i].id == 0)
            continue;
        uint32_t at = table->slots[i].hash;
        while (slots[at & (count - 1)].id != 0)
            at++;
        slots[at & (count - 1)] = table->slots[i];
    }
    ztk_heap_free(table->slots, table->slot_count * sizeof *slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

uint32_t ztk_intern_find(const intern_table *table, text key)
{
    return table->count ? probe(table, key, (uint32_t)ztk_hash(key))->id : 0;
}

uint32_t ztk_intern(intern_table *table, text key)
{
    if (table->count >= table->slot_count / 2 && !double_slots(table))
        return 0;
    uint32_t hash = (uint32_t)ztk_hash(key);
    intern_slot *slot = probe(table, key, hash);
    if (slot->id != 0)
        return slot->id;
    if (!ARRAY_RESERVE(table->places, table->place_capacity, table->count + 2) ||
        !bytes_reserve(&table->keys, key.size))
        return 0;
    uint32_t id = table->first_forgotten;
    if (id != 0)
        table->first_forgotten = (uint32_t)table->places[id].start;
    else
        id = ++table->count;
    table->places[id] = (intern_place){table->keys.size, key.size};
    ztk_bytes_append(&table->keys, key.data, key.size);
    *slot = (intern_slot){hash, id};
    return id;
}

void ztk_intern_forget(intern_table *table, uint32_t id)
{
    table->places[id] = (intern_place){table->first_forgotten, 0};
    table->first_forgotten = id;
}

void ztk_intern_compact(intern_table *table)
{
    bytes old = table->keys;
    table->keys = (bytes){0};
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    for (uint32_t id = 1; id <= table->count; id++) {
        intern_place *place = &table->places[id];
        if (place->size == 0)
            continue;
        text key = {old.data + place->start, place->size};
        uint32_t hash = (uint32_t)ztk_hash(key);
        *probe(table, key, hash) = (intern_slot){hash, id};
        place->start = table->keys.size;
        ztk_bytes_append(&table->keys, key.data, key.size);
    }
    ztk_bytes_free(&old);
}

void ztk_intern_free(intern_table *table)
{
    ztk_bytes_free(&table->keys);
    ztk_heap_free(table->places, table->place_capacity * sizeof *table->places);
    ztk_heap_free(table->slots, table->slot_count * sizeof *table->slots);
    *table = (intern_table){0};
}
