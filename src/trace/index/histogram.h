/* Counts in buckets that are at most 1/32 as wide as their values, so that a bucket's middle is within 1.6% of anything
 * in it. Histograms add up exactly. One starts zeroed, and holds only the range of buckets that it has seen. */
#ifndef ZTK_TRACE_INDEX_HISTOGRAM_H
#define ZTK_TRACE_INDEX_HISTOGRAM_H

#include "base/vec.h"

enum {
    BUCKET_BITS = 5,
    DURATION_BUCKETS = (64 - BUCKET_BITS + 1) << BUCKET_BITS,
    REAL_EXPONENTS = 128, /* from 2^-64 to 2^64; what is smaller counts as 0, and what is larger as the largest */
    REAL_ZERO_BUCKET = REAL_EXPONENTS << BUCKET_BITS,
    BUCKET_LIMIT = 2 * REAL_ZERO_BUCKET + 1,
    PAGE_BUCKETS = 16, /* a histogram's range is whole pages */
};

/* A count is in two parts, since thousands of histograms must fit the cache, and few counts need the second. */
typedef struct {
    uint16_t *low;
    uint16_t first, size;
    uint64_t *high; /* of the bits from 16 up; may be NULL */
} histogram;

static inline uint32_t duration_bucket(uint64_t ns)
{
    unsigned shift = (unsigned)(63 - BUCKET_BITS - __builtin_clzll(ns | 1 << BUCKET_BITS));
    return (shift << BUCKET_BITS) + (uint32_t)(ns >> shift);
}

/* The value must be finite. */
static inline uint32_t real_bucket(double value)
{
    uint64_t bits = bits_of_real(value);
    int64_t rank = (int64_t)(bits << 1 >> (53 - BUCKET_BITS)) - ((1023 - REAL_EXPONENTS / 2) << BUCKET_BITS) + 1;
    uint32_t steps = rank < 0 ? 0 : (uint32_t)min_u64((uint64_t)rank, REAL_ZERO_BUCKET);
    return bits >> 63 ? REAL_ZERO_BUCKET - steps : REAL_ZERO_BUCKET + steps;
}

uint64_t duration_bucket_middle(uint32_t bucket);
double real_bucket_middle(uint32_t bucket);

void histogram_add(histogram *h, uint32_t bucket, uint64_t count);

static inline void histogram_add_one(histogram *h, uint32_t bucket)
{
    uint32_t place = bucket - h->first;
    if (LIKELY(place < h->size) && LIKELY(h->low[place] != UINT16_MAX))
        h->low[place]++;
    else
        histogram_add(h, bucket, 1);
}

static inline uint64_t histogram_count(const histogram *h, uint32_t bucket)
{
    uint32_t place = bucket - h->first;
    return place < h->size ? h->low[place] + (h->high ? h->high[place] << 16 : 0) : 0;
}

static inline uint32_t histogram_end(const histogram *h)
{
    return (uint32_t)h->first + h->size;
}

static inline size_t histogram_memory(const histogram *h)
{
    return h->size * (sizeof *h->low + (h->high ? sizeof *h->high : 0));
}

void histogram_merge(histogram *into, const histogram *from);

/* The bucket that holds the value of that rank, counted from 1; and how many values lie in the buckets below it. */
uint32_t histogram_find(const histogram *h, uint64_t rank, uint64_t *below);

/* The counts of the pages that are not empty go to the two planes, a byte to each as needed, and all else to `out`. */
void histogram_encode(bytes *out, bytes planes[2], const histogram *h);

/* Adds what was encoded; without planes, as format version 1 has it. Returns the sum of the counts. Fails `in` on a
 * bucket at or past the limit. */
uint64_t histogram_decode(scanner *in, scanner planes[2], histogram *into, uint32_t bucket_limit);

/* Empties it, but keeps its range. */
void histogram_clear(histogram *h);
void histogram_free(histogram *h);

#endif
