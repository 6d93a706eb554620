/* Numbers distinct byte strings 1, 2, 3 and so on, in the order they are first seen. */
#ifndef ZTK_FORMAT_INTERN_H
#define ZTK_FORMAT_INTERN_H

#include "format/bytes.h"

typedef struct {
    uint32_t hash, id;
} intern_slot;

/* Where a key lies in `keys`. For a forgotten one, the start is the next such id. */
typedef struct {
    size_t start, size;
} intern_place;

typedef struct {
    bytes keys;
    intern_place *places; /* by id */
    uint32_t count, place_capacity;
    uint32_t first_forgotten;
    intern_slot *slots;
    uint32_t slot_count;
} intern_table;

/* 0 if the key is not there. */
uint32_t ztk_intern_find(const intern_table *table, text key);

/* Finds or adds the key. A new one gets a forgotten id, or else table->count. 0 if memory ran out. */
uint32_t ztk_intern(intern_table *table, text key);

/* Valid until the next key is added. */
text ztk_intern_key(const intern_table *table, uint32_t id);

/* The id's key reads as empty until a new one takes it. After forgetting some, compact the table before any other use.
 * Both are for the tools, where memory does not run out, and for keys that are not empty. */
void ztk_intern_forget(intern_table *table, uint32_t id);
void ztk_intern_compact(intern_table *table);
void ztk_intern_free(intern_table *table);

#endif
