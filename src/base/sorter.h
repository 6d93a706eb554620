/* Sorts any number of records in bounded memory, by way of a scratch file. Equal keys keep their order. */
#ifndef ZTK_BASE_SORTER_H
#define ZTK_BASE_SORTER_H

#include "base/vec.h"

typedef struct sorter sorter;

typedef struct {
    uint64_t first, second;
    uint32_t third;
} sort_key;

sorter *sorter_new(size_t memory_bytes);
void sorter_add(sorter *s, sort_key key, text record);

/* Nothing may be added after the first call. The record lasts until the next. False at the end, or after a failure. */
bool sorter_next(sorter *s, sort_key *key, text *record);

uint64_t sorter_count(const sorter *s);

/* The errno value of the scratch file's first failure, or 0. */
int sorter_error(const sorter *s);
void sorter_free(sorter *s);

#endif
