/* Merges the tracks by time. Blocks are read in order of their first event, and nothing is handed on until every block
 * that could hold something earlier has been read. */
#include "query/scan/events.h"

/* The selected events of one block. */
typedef struct {
    VEC(event) events;
    bytes payloads;
    uint32_t next;
    uint64_t offset;
} run;

typedef struct {
    VEC(extent) blocks;
    VEC(run *) heap;
    walker walker;
    map skipped;
} merge;

static bool list_block(void *context, const extent *block)
{
    *vec_add(&((merge *)context)->blocks) = *block;
    return false;
}

static int by_first_event(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->first_ns != b->first_ns ? COMPARE(a->first_ns, b->first_ns) : COMPARE(a->offset, b->offset);
}

static uint64_t next_time(const run *r)
{
    return r->events.items[r->next].time_ns;
}

/* Ties go by place in the file, which keeps each track in its own order. */
static bool comes_first(const run *a, const run *b)
{
    return next_time(a) != next_time(b) ? next_time(a) < next_time(b) : a->offset < b->offset;
}

static void free_run(run *r)
{
    vec_free(&r->events);
    ztk_bytes_free(&r->payloads);
    free(r);
}

static void push(merge *m, run *r)
{
    uint32_t at = m->heap.count;
    *vec_add(&m->heap) = r;
    for (; at > 0 && comes_first(r, m->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        m->heap.items[at] = m->heap.items[(at - 1) / 2];
    m->heap.items[at] = r;
}

static void replace_first(merge *m, run *r)
{
    run **heap = m->heap.items;
    uint32_t at = 0;
    for (uint32_t child = 1; child < m->heap.count; at = child, child = 2 * child + 1) {
        child += child + 1 < m->heap.count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], r))
            break;
        heap[at] = heap[child];
    }
    heap[at] = r;
}

static void load(merge *m, const batch *b, const selection *wanted, uint64_t offset)
{
    run *r = NEW(run);
    r->offset = offset;
    walker_start(&m->walker, b);
    for (event e; walker_next(&m->walker, &e);) {
        if (wanted->kinds & KIND_BIT(e.kind) && selects_time(wanted, e.time_ns)) {
            pass_skipped_zones(&m->skipped, &m->walker, &e);
            *vec_add(&r->events) = e;
            bytes_add(&r->payloads, e.payload);
        }
    }
    const char *payload = bytes_text(&r->payloads).data;
    vec_each (event, e, &r->events) {
        e->payload.data = payload;
        payload += e->payload.size;
    }
    if (r->events.count > 0)
        push(m, r);
    else
        free_run(r);
}

static void hand_on_before(merge *m, uint64_t time_ns, event_handler *handle, void *context)
{
    while (m->heap.count > 0 && next_time(m->heap.items[0]) < time_ns) {
        run *first = m->heap.items[0];
        handle(context, &first->events.items[first->next++], text_of(""));
        if (first->next < first->events.count) {
            replace_first(m, first);
        } else {
            replace_first(m, m->heap.items[--m->heap.count]);
            free_run(first);
        }
    }
}

void each_event_in_order(trace *t, const selection *wanted, event_handler *handle, void *context)
{
    merge m = {0};
    find_skipped_zones(t, wanted, &m.skipped);
    trace_visit(t, wanted, &(visitor){.enter_block = list_block, .context = &m});
    vec_sort(&m.blocks, by_first_event);
    vec_each (const extent, block, &m.blocks) {
        hand_on_before(&m, block->first_ns, handle, context);
        const batch *b = trace_read_batch(t, block);
        if (b)
            load(&m, b, wanted, block->offset);
    }
    hand_on_before(&m, UINT64_MAX, handle, context);
    vec_free(&m.blocks);
    vec_free(&m.heap);
    map_free(&m.skipped);
    walker_free(&m.walker);
}
