#include "query/reports/memory.h"

#include "query/replay/memory_replay.h"
#include "query/scan/rows.h"

typedef struct {
    const catalog *catalog;
    const stats_request *request;
    memory_result *result;
    intern_table rows, live, stacked;
} memory_work;

/* Carries the row's level on to the step in which that time lies, and returns that step. */
static uint32_t advance(const memory_result *result, memory_row *row, uint64_t time_ns)
{
    uint32_t step = (uint32_t)min_u64((time_ns - min_u64(time_ns, result->from_ns)) / result->step_ns, USAGE_STEPS - 1);
    if (row->steps_filled == 0) {
        row->peak_bytes = row->live_bytes;
        row->peak_ns = result->from_ns;
    }
    for (; row->steps_filled <= step; row->steps_filled++)
        row->usage[row->steps_filled] = row->live_bytes;
    return step;
}

static void note_live(memory_work *work, const memory_block *block)
{
    memory_result *result = work->result;
    uint32_t place = ROW_PLACE(&work->live, block->site, block->zone, block->stack);
    if (place >= result->live.count)
        *vec_add(&result->live) = (live_row){block->site, block->zone, 0, 0, block->since_ns, block->stack};
    live_row *row = &result->live.items[place];
    row->blocks++;
    row->bytes += block->size;
    row->oldest_ns = min_u64(row->oldest_ns, block->since_ns);
}

static void change_row(const memory_result *result, memory_row *row, memory_change change, uint64_t size,
                       uint64_t time_ns, bool in_range)
{
    uint32_t step = in_range ? advance(result, row, time_ns) : 0;
    bool grows = change == MEMORY_ALLOCATED || change == MEMORY_REALLOCATED;
    if (change != MEMORY_UNMATCHED) {
        row->live_bytes += grows ? size : 0 - size;
        row->live_blocks += grows ? 1 : UINT64_MAX;
    }
    if (!in_range)
        return;
    row->allocations += grows;
    row->allocated_bytes += grows ? size : 0;
    row->reallocations += change == MEMORY_REALLOCATED;
    row->frees += change == MEMORY_FREED;
    row->unmatched_frees += change == MEMORY_UNMATCHED;
    row->usage[step] = max_u64(row->usage[step], row->live_bytes);
    if (row->live_bytes > row->peak_bytes) {
        row->peak_bytes = row->live_bytes;
        row->peak_ns = time_ns;
    }
}

static void take_change(void *context, memory_change change, const memory_block *block, uint64_t time_ns)
{
    memory_work *work = context;
    const stats_request *request = work->request;
    memory_result *result = work->result;
    if (!selects_track(&request->range, block->track) ||
        (request->name.size > 0 &&
         !text_contains_any_case(catalog_site(work->catalog, block->site)->name, request->name)))
        return;
    if (change == MEMORY_STILL_LIVE) {
        note_live(work, block);
        return;
    }
    const uint64_t groups[] = {[BY_THREAD] = block->track, [BY_PARENT] = block->zone, [BY_STACK] = block->stack};
    uint32_t place = ROW_PLACE(&work->rows, block->pool, groups[request->by]);
    if (place >= result->rows.count)
        *vec_add(&result->rows) = (memory_row){.site = block->site, .group = groups[request->by]};
    change_row(result, &result->rows.items[place], change, block->size, time_ns, time_ns >= request->range.from_ns);
    if (block->stack == 0 || request->by == BY_STACK)
        return;
    place = ROW_PLACE(&work->stacked, block->pool, block->stack);
    if (place >= result->stacked.count)
        *vec_add(&result->stacked) = (memory_row){.site = block->site, .group = block->stack};
    change_row(result, &result->stacked.items[place], change, block->size, time_ns, time_ns >= request->range.from_ns);
}

static int by_peak(const void *left, const void *right)
{
    const memory_row *a = left;
    const memory_row *b = right;
    return a->peak_bytes != b->peak_bytes ? COMPARE(b->peak_bytes, a->peak_bytes) : COMPARE(a->site, b->site);
}

static int by_allocated(const void *left, const void *right)
{
    const memory_row *a = left;
    const memory_row *b = right;
    return a->allocated_bytes != b->allocated_bytes ? COMPARE(b->allocated_bytes, a->allocated_bytes)
                                                    : COMPARE(a->group, b->group);
}

static int by_bytes(const void *left, const void *right)
{
    const live_row *a = left;
    const live_row *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->oldest_ns, b->oldest_ns);
}

void memory_query(trace *t, const stats_request *request, memory_result *result)
{
    uint64_t from_ns = max_u64(request->range.from_ns, t->from_ns);
    uint64_t to_ns = max_u64(min_u64(request->range.to_ns, t->end_ns), from_ns);
    *result = (memory_result){.from_ns = from_ns, .step_ns = (to_ns - from_ns) / USAGE_STEPS + 1, .stacks.trace = t};
    memory_work work = {.catalog = &t->catalog, .request = request, .result = result};
    replay_memory_with_stacks(&result->stacks, request->range.to_ns, take_change, &work);
    vec_each (memory_row, row, &result->rows)
        advance(result, row, UINT64_MAX);
    vec_each (memory_row, row, &result->stacked)
        advance(result, row, UINT64_MAX);
    vec_sort(&result->stacked, by_allocated);
    vec_sort(&result->rows, by_peak);
    vec_sort(&result->live, by_bytes);
    ztk_intern_free(&work.rows);
    ztk_intern_free(&work.live);
    ztk_intern_free(&work.stacked);
}

void memory_result_free(memory_result *result)
{
    vec_free(&result->rows);
    vec_free(&result->live);
    vec_free(&result->stacked);
    stack_table_free(&result->stacks);
}
