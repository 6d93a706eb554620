/* Finds the values of given ranks exactly, in a few passes over the values and in little memory.
 *
 * A histogram has told which bucket holds each. A pass either collects the few values that are left, or counts them in
 * narrower bins and keeps the one that holds the rank. Values are keys that sort as unsigned integers. */
#ifndef ZTK_QUERY_SCAN_RANKS_H
#define ZTK_QUERY_SCAN_RANKS_H

#include "query/scan/range.h"
#include "query/scan/site_groups.h"

typedef struct {
    uint64_t bucket;    /* as series_bucket gives it */
    uint64_t low, high; /* the value lies between them, both included; when they are equal, it is found */
    uint64_t rank;      /* among the bucket's values between them, from 1 */
    uint64_t count;     /* of those values */
    uint64_t *bins;     /* or the values themselves, if they are few */
    uint64_t seen, seen_low, seen_high;
    uint32_t next; /* one more than the place of another search in the same bucket, or 0 */
} rank_search;

/* Starts zeroed. */
typedef struct {
    VEC(rank_search) searches;
    map open;        /* for each bucket, one more than the place of its first search that goes on */
    uint8_t *filter; /* by a hash of the bucket: 0 if it has none, which spares most values the map */
    unsigned filter_shift;
    uint32_t most_bins;
} rank_finder;

/* The values that one worker has found to be of interest. Starts zeroed. */
typedef VEC(map_entry) rank_hits;

/* A series is the values of one group, such as a track, and one site. */
static inline uint64_t series_bucket(uint32_t group, uint32_t site, uint32_t bucket)
{
    return ((uint64_t)group * SITE_LIMIT + site) * BUCKET_LIMIT + bucket;
}

/* Adds a search for that rank, counted from 1, among the row's values, which are the series'. Returns its place. */
uint32_t rank_finder_add(rank_finder *f, uint32_t group, uint32_t site, const tally_row *row, uint64_t rank);

/* Ends a pass, if there was one. False once all values are found; else offer them all, and take the hits. */
bool rank_finder_next_pass(rank_finder *f);
void rank_finder_take(rank_finder *f, rank_hits *hits);

static inline size_t rank_filter_place(const rank_finder *f, uint64_t bucket)
{
    return (size_t)(bucket * 0x9E3779B97F4A7C15U >> f->filter_shift);
}

static inline void rank_finder_offer(const rank_finder *f, rank_hits *hits, uint64_t bucket, uint64_t key)
{
    uint64_t first = f->filter[rank_filter_place(f, bucket)] ? map_get(&f->open, bucket) : 0;
    if (first != 0)
        *vec_add(hits) = (map_entry){key, {first}};
}

/* Makes all the passes, where a series is the durations of a group of sites, on one track or with a group of 0. */
void find_duration_ranks(rank_finder *f, trace *t, const selection *range, const site_groups *sites, bool by_track);

static inline uint64_t rank_found(const rank_finder *f, uint32_t place)
{
    return f->searches.items[place].low;
}

void rank_finder_free(rank_finder *f);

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
