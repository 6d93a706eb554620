#include "trace/index/histogram.h"

#include <assert.h>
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

static void *widened(void *counts, size_t count_size, const histogram *h, uint32_t first, uint32_t end)
{
    char *wider = ztk_heap_zeroed((end - first) * count_size);
    if (counts)
        memcpy(wider + (h->first - first) * count_size, counts, h->size * count_size);
    free(counts);
    return wider;
}

/* Makes its range hold the buckets from `first` up to `end`. */
static void cover(histogram *h, uint32_t first, uint32_t end)
{
    if (h->size > 0) {
        if (first >= h->first && end <= histogram_end(h))
            return;
        /* With some to spare, so that values which creep outwards do not move it each time. */
        uint32_t spare = h->size / 8U;
        first = first < h->first ? first - (uint32_t)min_u64(first, spare) : h->first;
        end = end > histogram_end(h) ? end + spare : histogram_end(h);
    }
    first -= first % PAGE_BUCKETS;
    end += (0 - end) % PAGE_BUCKETS;
    h->low = widened(h->low, sizeof *h->low, h, first, end);
    if (h->high)
        h->high = widened(h->high, sizeof *h->high, h, first, end);
    h->first = (uint16_t)first;
    h->size = (uint16_t)(end - first);
}

void histogram_add(histogram *h, uint32_t bucket, uint64_t count)
{
    cover(h, bucket, bucket + 1);
    uint32_t place = bucket - h->first;
    count += h->low[place];
    h->low[place] = (uint16_t)count;
    if (count <= UINT16_MAX)
        return;
    if (!h->high)
        h->high = ztk_heap_zeroed(h->size * sizeof *h->high);
    h->high[place] += count >> 16;
}

static inline void add_page(histogram *h, uint32_t first, const uint16_t counts[PAGE_BUCKETS])
{
    assert(first >= h->first && first + PAGE_BUCKETS <= histogram_end(h));
    uint16_t *low = &h->low[first - h->first];
    uint16_t sums[PAGE_BUCKETS];
    uint16_t carries = 0;
    for (size_t i = 0; i < PAGE_BUCKETS; i++) {
        sums[i] = (uint16_t)(low[i] + counts[i]);
        carries |= sums[i] < counts[i] ? UINT16_MAX : 0;
    }
    if (LIKELY(carries == 0))
        memcpy(low, sums, sizeof sums);
    for (uint32_t i = 0; carries != 0 && i < PAGE_BUCKETS; i++)
        histogram_add(h, first + i, counts[i]);
}

void histogram_merge(histogram *into, const histogram *from)
{
    if (from->size > 0)
        cover(into, from->first, histogram_end(from));
    for (uint32_t i = 0; i < from->size; i += PAGE_BUCKETS)
        add_page(into, from->first + i, from->low + i);
    for (uint32_t i = 0; from->high && i < from->size; i++) {
        if (from->high[i] != 0)
            histogram_add(into, from->first + i, from->high[i] << 16);
    }
}

uint32_t histogram_find(const histogram *h, uint64_t rank, uint64_t *below)
{
    uint32_t bucket = h->first;
    for (*below = 0; bucket + 1 < histogram_end(h) && *below + histogram_count(h, bucket) < rank; bucket++)
        *below += histogram_count(h, bucket);
    return bucket;
}

/* ---- As stored: runs of pages, and then counts that are to be added to theirs ---- */

static bool page_is_empty(const uint16_t *counts)
{
    static const uint16_t zeros[PAGE_BUCKETS];
    return memcmp(counts, zeros, sizeof zeros) == 0;
}

/* Returns whether any count needs its second byte. */
static bool split_page(const uint16_t *restrict counts, char *restrict low, char *restrict high)
{
    uint16_t all = 0;
    for (size_t i = 0; i < PAGE_BUCKETS; i++) {
        low[i] = (char)counts[i];
        high[i] = (char)(counts[i] >> 8);
        all |= counts[i];
    }
    return all > UINT8_MAX;
}

void histogram_encode(bytes *out, bytes planes[2], const histogram *h)
{
    bytes_reserve(&planes[0], h->size);
    bytes_reserve(&planes[1], h->size);
    uint32_t next = 0;
    for (uint32_t first = 0, size; first < h->size; first += size + PAGE_BUCKETS) {
        bool wide = false;
        for (size = 0; first + size < h->size && !page_is_empty(h->low + first + size); size += PAGE_BUCKETS)
            wide |= split_page(h->low + first + size, planes[0].data + planes[0].size + size,
                               planes[1].data + planes[1].size + size);
        if (size == 0)
            continue;
        planes[0].size += size;
        planes[1].size += wide ? size : 0;
        ztk_bytes_varint(out, size / PAGE_BUCKETS * 2 + wide);
        ztk_bytes_varint(out, (h->first + first - next) / PAGE_BUCKETS);
        next = h->first + first + size;
    }
    ztk_bytes_varint(out, 0);
    next = 0;
    for (uint32_t i = 0; h->high && i < h->size; i++) {
        if (h->high[i] == 0)
            continue;
        ztk_bytes_varint(out, h->high[i] << 16);
        ztk_bytes_varint(out, h->first + i - next);
        next = h->first + i + 1;
    }
    ztk_bytes_varint(out, 0);
}

static uint64_t decode_pages(scanner *in, scanner planes[2], histogram *into, uint32_t bucket_limit)
{
    uint64_t sum = 0;
    uint32_t bucket = 0;
    for (uint32_t run, size; (run = (uint32_t)ztk_scan_at_most(in, bucket_limit)) > 1; bucket += size) {
        static const uint8_t zeros[BUCKET_LIMIT + PAGE_BUCKETS];
        size = run / 2 * PAGE_BUCKETS;
        bucket += PAGE_BUCKETS * (uint32_t)ztk_scan_at_most(in, bucket_limit);
        const uint8_t *low = (const uint8_t *)ztk_scan_bytes(&planes[0], size).data;
        const uint8_t *high = run % 2 ? (const uint8_t *)ztk_scan_bytes(&planes[1], size).data : zeros;
        in->failed |= planes[0].failed || planes[1].failed || bucket + size - PAGE_BUCKETS >= bucket_limit;
        if (in->failed)
            break;
        cover(into, bucket, bucket + size);
        uint32_t run_sum = 0;
        for (size_t page = 0; page < size; page += PAGE_BUCKETS) {
            uint16_t counts[PAGE_BUCKETS];
            for (size_t i = 0; i < PAGE_BUCKETS; i++) {
                counts[i] = (uint16_t)(low[page + i] | high[page + i] << 8);
                run_sum += counts[i];
            }
            add_page(into, bucket + (uint32_t)page, counts);
        }
        sum += run_sum;
    }
    return sum;
}

uint64_t histogram_decode(scanner *in, scanner planes[2], histogram *into, uint32_t bucket_limit)
{
    uint64_t sum = planes ? decode_pages(in, planes, into, bucket_limit) : 0;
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

void histogram_clear(histogram *h)
{
    if (h->size > 0)
        memset(h->low, 0, h->size * sizeof *h->low);
    free(h->high);
    h->high = NULL;
}

void histogram_free(histogram *h)
{
    free(h->low);
    free(h->high);
    *h = (histogram){0};
}
