/* A hash map from 64-bit keys to values that are not 0. Starts zeroed. */
#ifndef ZTK_BASE_MAP_H
#define ZTK_BASE_MAP_H

#include "format/bytes.h"

/* One key for several numbers. */
#define HASH_OF(...) \
    ztk_hash((text){(const char *)(const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})})

typedef union {
    uint64_t number;
    void *pointer;
} map_value;

typedef struct {
    uint64_t key;
    map_value value;
} map_entry;

typedef struct {
    map_entry *entries;
    size_t count, capacity;
} map;

/* 0, or NULL, if the key is not there. */
uint64_t map_get(const map *m, uint64_t key);
void *map_find(const map *m, uint64_t key);

void map_set(map *m, uint64_t key, uint64_t number);

/* Adds to the key's number, and returns what that was. */
uint64_t map_add(map *m, uint64_t key, uint64_t more);
void map_put(map *m, uint64_t key, void *pointer);
void map_remove(map *m, uint64_t key);

/* The entry after `last`, or the first for NULL, in no order. NULL at the end. */
map_entry *map_next(const map *m, map_entry *last);
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define map_each(entry, m) for (map_entry *entry = map_next(m, NULL); entry; (entry) = map_next(m, entry))

void map_free(map *m);

#endif
