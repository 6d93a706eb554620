#include "query/scan/compact_histogram.h"

enum { LIST_LIMIT = 128 };

static uint32_t listed_count(const compact_histogram *h)
{
    return h->size == 0 ? h->first : 0;
}

void compact_histogram_expand(compact_histogram *h)
{
    if (listed_count(h) == 0)
        return;
    histogram plain = {0};
    /* The list is in runs that rise, so its two ends give most of the range at once. */
    for (uint32_t i = 0; i < h->first; i++)
        histogram_add(&plain, h->low[i == 0 ? h->first - 1U : i - 1], 1);
    histogram_free(h);
    *h = plain;
}

void compact_histogram_add(compact_histogram *into, const compact_histogram *from)
{
    uint64_t count = into->size > 0 ? LIST_LIMIT + 1 : into->first + listed_count(from);
    for (uint32_t i = 0; i < from->size && count <= LIST_LIMIT; i++)
        count += histogram_count(from, from->first + i);
    if (count > LIST_LIMIT) {
        compact_histogram_expand(into);
        for (uint32_t i = 0; i < listed_count(from); i++)
            histogram_add(into, from->low[i], 1);
        histogram_merge(into, from);
    } else if (count > into->first) {
        into->low = ztk_heap_resize(into->low, into->first * sizeof *into->low, count * sizeof *into->low);
        for (uint32_t i = 0; i < listed_count(from); i++)
            into->low[into->first++] = from->low[i];
        for (uint32_t bucket = from->first; from->size > 0 && into->first < count; bucket++) {
            for (uint64_t left = histogram_count(from, bucket); left > 0; left--)
                into->low[into->first++] = (uint16_t)bucket;
        }
    }
}
