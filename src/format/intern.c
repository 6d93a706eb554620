#include "format/intern.h"

#include "platform/heap.h"

text ztk_intern_key(const intern_table *table, uint32_t id)
{
    return (text){bytes_text(&table->keys).data + table->ends[id - 1], table->ends[id] - table->ends[id - 1]};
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
    if (!ARRAY_RESERVE(table->ends, table->ends_capacity, table->count + 2) || !bytes_reserve(&table->keys, key.size))
        return 0;
    ztk_bytes_append(&table->keys, key.data, key.size);
    table->ends[++table->count] = table->keys.size;
    *slot = (intern_slot){hash, table->count};
    return table->count;
}

void ztk_intern_free(intern_table *table)
{
    ztk_bytes_free(&table->keys);
    ztk_heap_free(table->ends, table->ends_capacity * sizeof *table->ends);
    ztk_heap_free(table->slots, table->slot_count * sizeof *table->slots);
    *table = (intern_table){0};
}
