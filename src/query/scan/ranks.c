#include "query/scan/ranks.h"

enum { BINS = 512 };

void rank_search_start(rank_search *s, const histogram *h, uint64_t rank, uint64_t low, uint64_t high)
{
    uint64_t below;
    *s = (rank_search){.bucket = histogram_find(h, rank, &below), .low = low, .high = high};
    s->rank = rank - below;
    s->count = histogram_count(h, s->bucket);
}

static uint64_t bin_width(const rank_search *s)
{
    return (s->high - s->low) / BINS + 1;
}

void rank_search_add(rank_search *s, uint32_t bucket, uint64_t key)
{
    if (bucket != s->bucket || key < s->low || key > s->high || s->low == s->high)
        return;
    if (!s->bins)
        s->bins = ztk_heap_zeroed((size_t)min_u64(s->count, BINS) * sizeof *s->bins);
    if (s->count > BINS)
        s->bins[(key - s->low) / bin_width(s)]++;
    else if (s->seen < s->count)
        s->bins[s->seen] = key;
    s->seen_low = s->seen ? min_u64(s->seen_low, key) : key;
    s->seen_high = s->seen ? max_u64(s->seen_high, key) : key;
    s->seen++;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void keep_bin_of_rank(rank_search *s)
{
    uint64_t width = bin_width(s);
    uint64_t bin = 0;
    for (; s->rank > s->bins[bin]; bin++)
        s->rank -= s->bins[bin];
    uint64_t start = s->low + bin * width;
    s->count = s->bins[bin];
    s->high = min_u64(start + min_u64(width - 1, s->high - start), s->seen_high);
    s->low = max_u64(start, s->seen_low);
}

bool rank_search_narrow(rank_search *s)
{
    if (s->seen != s->count) {
        /* Found already, or the file changed or failed since the last pass. */
        s->high = s->low;
    } else if (s->count > BINS) {
        keep_bin_of_rank(s);
    } else if (s->bins) {
        qsort(s->bins, (size_t)s->count, sizeof *s->bins, ascending);
        s->low = s->high = s->bins[s->rank - 1];
    }
    free(s->bins);
    s->bins = NULL;
    s->seen = 0;
    return s->low == s->high;
}
