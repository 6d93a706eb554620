#include "query/scan/blocks.h"

static bool add_block(void *context, const extent *block)
{
    *vec_add((block_list *)context) = *block;
    return false;
}

static int earliest_first(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->first_ns != b->first_ns ? COMPARE(a->first_ns, b->first_ns) : COMPARE(a->offset, b->offset);
}

static int latest_first(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->last_ns != b->last_ns ? COMPARE(b->last_ns, a->last_ns) : COMPARE(b->offset, a->offset);
}

void list_blocks(trace *t, const selection *wanted, bool backwards, block_list *out)
{
    out->count = 0;
    trace_visit(t, wanted, &(visitor){.enter_block = add_block, .context = out});
    vec_sort(out, backwards ? latest_first : earliest_first);
}
