#include "symbols/spans.h"

/* How many small spans may lie inside a large one, before the address, for that still to be found. */
enum { NESTED_REACH = 16 };

static int by_start(const void *left, const void *right)
{
    const code_span *a = left;
    const code_span *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->owner, a->owner);
}

void code_spans_sort(code_spans *spans)
{
    vec_sort(spans, by_start);
}

static uint32_t place_after(const code_spans *spans, uint64_t address)
{
    uint32_t after = 0;
    for (uint32_t end = spans->count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (spans->items[middle].start <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after;
}

uint64_t code_span_after(const code_spans *spans, uint64_t address)
{
    uint32_t after = place_after(spans, address);
    return after < spans->count ? spans->items[after].start : UINT64_MAX;
}

const code_span *code_span_at(const code_spans *spans, uint64_t address)
{
    uint32_t after = place_after(spans, address);
    for (uint32_t i = after; i > 0 && after - i < NESTED_REACH; i--) {
        if (address < spans->items[i - 1].end)
            return &spans->items[i - 1];
    }
    return NULL;
}
