#include "trace/histogram.h"

#include <math.h>

uint64_t duration_bucket_middle(uint32_t bucket)
{
    unsigned shift = bucket < 2U << BUCKET_BITS ? 0 : (bucket >> BUCKET_BITS) - 1;
    return ((uint64_t)(bucket - (shift << BUCKET_BITS)) << shift) + (UINT64_C(1) << shift >> 1);
}

double real_bucket_middle(uint32_t bucket)
{
    if (bucket == REAL_ZERO_BUCKET)
        return 0;
    int rank = abs((int)bucket - REAL_ZERO_BUCKET) - 1;
    int steps = 1 << BUCKET_BITS;
    double middle = ldexp(1 + (rank % steps + 0.5) / steps, rank / steps - REAL_EXPONENTS / 2);
    return bucket < REAL_ZERO_BUCKET ? -middle : middle;
}

void histogram_widen(histogram *h, uint32_t bucket)
{
    /* With some to spare, so that values which creep outwards do not move it each time. */
    uint32_t spare = h->size / 4;
    uint32_t first = h->size == 0 || bucket < h->first ? bucket - (uint32_t)min_u64(bucket, spare) : h->first;
    uint32_t end = bucket >= h->first + h->size ? bucket + 1 + spare : h->first + h->size;
    uint64_t *counts = ztk_heap_zeroed((end - first) * sizeof *counts);
    if (h->size > 0)
        memcpy(counts + (h->first - first), h->counts, h->size * sizeof *counts);
    free(h->counts);
    *h = (histogram){counts, first, end - first};
}

void histogram_merge(histogram *into, const histogram *from)
{
    for (uint32_t i = 0; i < from->size; i++) {
        if (from->counts[i] != 0)
            histogram_add(into, from->first + i, from->counts[i]);
    }
}

uint32_t histogram_find(const histogram *h, uint64_t rank, uint64_t *below)
{
    uint32_t i = 0;
    for (*below = 0; i + 1 < h->size && *below + h->counts[i] < rank; i++)
        *below += h->counts[i];
    return h->first + i;
}

void histogram_encode(bytes *out, const histogram *h)
{
    uint32_t next = 0;
    for (uint32_t i = 0; i < h->size; i++) {
        if (h->counts[i] == 0)
            continue;
        ztk_bytes_varint(out, h->counts[i]);
        ztk_bytes_varint(out, h->first + i - next);
        next = h->first + i + 1;
    }
    ztk_bytes_varint(out, 0);
}

uint64_t histogram_decode(scanner *in, histogram *into, uint32_t bucket_limit)
{
    uint64_t sum = 0;
    uint64_t bucket = 0;
    for (uint64_t count; (count = scan_varint(in)) != 0; bucket++) {
        bucket += min_u64(scan_varint(in), bucket_limit);
        if (bucket >= bucket_limit) {
            in->failed = true;
            break;
        }
        histogram_add(into, (uint32_t)bucket, count);
        sum += count;
    }
    return sum;
}

void histogram_free(histogram *h)
{
    free(h->counts);
    *h = (histogram){0};
}
