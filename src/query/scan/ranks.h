/* Finds the value of a given rank exactly, in a few passes over the values and in little memory.
 *
 * A histogram has told which bucket holds it. Each pass either collects the few values that are left, or counts them in
 * narrower bins and keeps the one that holds the rank. Values are keys that sort as unsigned integers. */
#ifndef ZTK_QUERY_SCAN_RANKS_H
#define ZTK_QUERY_SCAN_RANKS_H

#include "trace/index/histogram.h"

typedef struct {
    uint32_t bucket;
    uint64_t low, high; /* the value lies between them, both included; when they are equal, it is found */
    uint64_t rank;      /* among the bucket's values between them, from 1 */
    uint64_t count;     /* of those values */
    uint64_t *bins;     /* or the values themselves, if they are few */
    uint64_t seen, seen_low, seen_high;
} rank_search;

void rank_search_start(rank_search *s, const histogram *h, uint64_t rank, uint64_t low, uint64_t high);
void rank_search_add(rank_search *s, uint32_t bucket, uint64_t key);

/* Ends a pass. Returns whether the value is found. */
bool rank_search_narrow(rank_search *s);

static inline uint64_t key_of_real(double value)
{
    uint64_t bits = bits_of_real(value);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline double real_of_key(uint64_t key)
{
    return real_of_bits(key >> 63 ? key & ~(UINT64_C(1) << 63) : ~key);
}

#endif
