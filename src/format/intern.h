/* Numbers distinct byte strings 1, 2, 3 and so on, in the order they are first seen. */
#ifndef ZTK_FORMAT_INTERN_H
#define ZTK_FORMAT_INTERN_H

#include "format/bytes.h"

typedef struct {
    uint32_t hash, id;
} intern_slot;

typedef struct {
    bytes keys;
    size_t *ends; /* key `id` lies between ends[id - 1] and ends[id] */
    uint32_t count, ends_capacity;
    intern_slot *slots;
    uint32_t slot_count;
} intern_table;

/* 0 if the key is not there. */
uint32_t ztk_intern_find(const intern_table *table, text key);

/* Finds or adds the key. A new one gets the id table->count. 0 if memory ran out. */
uint32_t ztk_intern(intern_table *table, text key);

/* Valid until the next key is added. */
text ztk_intern_key(const intern_table *table, uint32_t id);
void ztk_intern_free(intern_table *table);

#endif
