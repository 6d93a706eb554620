/* Counts in buckets that are at most 1/32 as wide as their values, so that a bucket's middle is within 1.6% of anything
 * in it. Histograms add up exactly. One starts zeroed, and holds only the range of buckets that it has seen. */
#ifndef ZTK_TRACE_HISTOGRAM_H
#define ZTK_TRACE_HISTOGRAM_H

#include "base/vec.h"

enum {
    BUCKET_BITS = 5,
    DURATION_BUCKETS = (64 - BUCKET_BITS + 1) << BUCKET_BITS,
    REAL_EXPONENTS = 128, /* from 2^-64 to 2^64; what is smaller counts as 0, and what is larger as the largest */
    REAL_ZERO_BUCKET = REAL_EXPONENTS << BUCKET_BITS,
    BUCKET_LIMIT = 2 * REAL_ZERO_BUCKET + 1,
};

typedef struct {
    uint64_t *counts;
    uint32_t first, size;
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

void histogram_widen(histogram *h, uint32_t bucket);

static inline void histogram_add(histogram *h, uint32_t bucket, uint64_t count)
{
    if (UNLIKELY(bucket - h->first >= h->size))
        histogram_widen(h, bucket);
    h->counts[bucket - h->first] += count;
}

void histogram_merge(histogram *into, const histogram *from);

/* The bucket that holds the value of that rank, counted from 1; and how many values lie in the buckets below it. */
uint32_t histogram_find(const histogram *h, uint64_t rank, uint64_t *below);

void histogram_encode(bytes *out, const histogram *h);

/* Returns the sum of the counts. Fails the scanner on a bucket at or past the limit. */
uint64_t histogram_decode(scanner *in, histogram *into, uint32_t bucket_limit);
void histogram_free(histogram *h);

#endif
