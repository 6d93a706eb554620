#include "trace/index/recursion.h"

/* An entry of the stack is a site, and above bit 32 the place of its begin in the batch; or this. */
#define BEGAN_EARLIER UINT64_C(0xFFFFFFFF)

/* The recorder does this for every event, so no branch tells a begin from an end. Returns the place of the next end of
 * a recursive zone, which is then just above the top of the stack; or else the batch's count. */
static size_t find_next(const batch *b, size_t i, uint16_t *open, uint64_t **stack_top)
{
    uint64_t *top = *stack_top;
    const uint32_t *tags = b->tags;
    for (size_t count = b->count; i < count; i++) {
        uint32_t tag = tags[i];
        if (UNLIKELY(tag & 0xF8))
            continue;
        uint64_t begins = tag_kind(tag) == EVENT_BEGIN;
        uint32_t ends = (uint32_t)begins - 1;
        uint16_t *counted = &open[tag_site(tag) | ((uint32_t)*top & ends)];
        uint16_t left = (uint16_t)(*counted + (ends | 1));
        *counted = left;
        top[1] = (uint64_t)i << 32 | tag_site(tag);
        top += (int32_t)(ends | 1);
        if (UNLIKELY(left & ends))
            break;
    }
    *stack_top = top;
    return i;
}

void tally_add_recursion(tally *t, recursion_finder *f, const batch *b, uint32_t group, uint64_t from_ns,
                         uint64_t to_ns)
{
    if (!f->stack) {
        f->open = ztk_heap_zeroed(SITE_LIMIT * sizeof *f->open); /* of which only what is used takes memory */
        f->stack = ztk_heap_zeroed((DEPTH_LIMIT + 2) * sizeof *f->stack);
    }
    uint64_t *top = f->stack;
    for (size_t i = 0; i < b->opening_depth; i++) {
        f->open[b->opening[i].site]++;
        *++top = BEGAN_EARLIER << 32 | b->opening[i].site;
    }
    for (size_t i = 0; (i = find_next(b, i, f->open, &top)) < b->count; i++) {
        uint64_t begin = top[1] >> 32;
        uint64_t begin_ns = begin == BEGAN_EARLIER ? b->opening[top - f->stack].begin_ns : b->times_ns[begin];
        if (b->tags[i] == EVENT_END && b->times_ns[i] >= from_ns && b->times_ns[i] < to_ns)
            tally_row_for(t, group, tag_of(EVENT_END, (uint32_t)top[1]))->recursive_ns += b->times_ns[i] - begin_ns;
    }
    for (; top > f->stack; top--)
        f->open[(uint32_t)*top] = 0;
}

void recursion_finder_free(recursion_finder *f)
{
    free(f->open);
    free(f->stack);
    *f = (recursion_finder){0};
}
