#include "query/reports/memory.h"

#include "query/replay/memory_replay.h"
#include "query/scan/rows.h"

typedef struct {
    uint64_t used_bytes, peak_bytes;
    uint64_t peaks; /* how many times it has been higher than ever in the range; 0 before the range */
} pool_level;

/* One more than the places of the rows that a block counts in; 0 for none. */
typedef struct {
    bool known;
    uint32_t main, stacked, placed;
} block_rows;

typedef struct {
    const catalog *catalog;
    const stats_request *request;
    memory_result *result;
    intern_table rows, live, stacked, placed;
    VEC(block_rows) rows_of_origin;
    VEC(pool_level) pools;
    map first_tracks;
    uint32_t step;
} memory_work;

/* Carries the row's level on to that step. */
static void advance(const memory_result *result, memory_row *row, uint32_t step)
{
    if (row->steps_filled == 0) {
        row->peak_bytes = row->used_bytes;
        row->peak_ns = result->from_ns;
    }
    for (; row->steps_filled <= step; row->steps_filled++)
        row->usage[row->steps_filled] = row->used_bytes;
}

/* A row that has not changed since its pool's peak still has what it had then. So a new peak need not touch any. */
static void note_pools_peak(memory_row *row, const pool_level *pool)
{
    if (row->peaks_seen == pool->peaks)
        return;
    row->peaks_seen = pool->peaks;
    row->blocks_at_peak = row->used_blocks;
    row->bytes_at_peak = row->used_bytes;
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

static bool grows(memory_change change)
{
    return change == MEMORY_ALLOCATED || change == MEMORY_REALLOCATED;
}

static void change_row(const memory_work *work, memory_row *row, memory_change change, uint64_t size, uint64_t time_ns)
{
    bool in_range = time_ns >= work->request->range.from_ns;
    if (in_range)
        advance(work->result, row, work->step);
    note_pools_peak(row, &work->pools.items[row->pool]);
    uint64_t more_bytes = grows(change) ? size : 0 - size;
    uint64_t more_blocks = grows(change) ? 1 : UINT64_MAX;
    if (change != MEMORY_UNMATCHED) {
        row->used_bytes += more_bytes;
        row->used_blocks += more_blocks;
        row->live_bytes += change == MEMORY_LEAKED ? 0 : more_bytes;
        row->live_blocks += change == MEMORY_LEAKED ? 0 : more_blocks;
    }
    if (!in_range)
        return;
    row->allocations += grows(change);
    row->allocated_bytes += grows(change) ? size : 0;
    row->reallocations += change == MEMORY_REALLOCATED;
    row->frees += change == MEMORY_FREED || change == MEMORY_FREED_AT_ONCE;
    row->short_lived += change == MEMORY_FREED_AT_ONCE;
    row->short_lived_bytes += change == MEMORY_FREED_AT_ONCE ? size : 0;
    row->unmatched_frees += change == MEMORY_UNMATCHED;
    row->usage[work->step] = max_u64(row->usage[work->step], row->used_bytes);
    if (row->used_bytes > row->peak_bytes) {
        row->peak_bytes = row->used_bytes;
        row->peak_ns = time_ns;
    }
}

static uint32_t row_for(memory_rows *rows, intern_table *places, const memory_block *block, uint64_t group,
                        uint32_t zone)
{
    uint32_t place = ROW_PLACE(places, block->pool, group, zone);
    if (place >= rows->count)
        *vec_add(rows) = (memory_row){.site = block->site, .group = group, .pool = block->pool, .zone = zone};
    return place + 1;
}

static block_rows find_rows(memory_work *work, const memory_block *block)
{
    const stats_request *request = work->request;
    memory_result *result = work->result;
    block_rows found = {.known = true};
    if (!selects_track(&request->range, block->track) ||
        (request->name.size > 0 &&
         !text_contains_any_case(catalog_site(work->catalog, block->site)->name, request->name)))
        return found;
    while (work->pools.count <= block->pool)
        *vec_add(&work->pools) = (pool_level){0};
    uint64_t first_track = map_get(&work->first_tracks, catalog_track(work->catalog, block->track)->process);
    const uint64_t groups[] = {
        [BY_THREAD] = block->track, [BY_PROCESS] = first_track, [BY_PARENT] = block->zone, [BY_STACK] = block->stack};
    found.main = row_for(&result->rows, &work->rows, block, groups[request->by], 0);
    if (block->stack != 0 && request->by != BY_STACK)
        found.stacked = row_for(&result->stacked, &work->stacked, block, block->stack, 0);
    if (block->origin != 0)
        found.placed = row_for(&result->placed, &work->placed, block, block->stack, block->zone);
    return found;
}

static block_rows rows_of(memory_work *work, const memory_block *block)
{
    while (work->rows_of_origin.count <= block->origin)
        *vec_add(&work->rows_of_origin) = (block_rows){0};
    block_rows *rows = &work->rows_of_origin.items[block->origin];
    if (!rows->known || block->origin == 0)
        *rows = find_rows(work, block);
    return *rows;
}

static void begin_range(pool_level *pool)
{
    if (pool->peaks == 0)
        *pool = (pool_level){pool->used_bytes, pool->used_bytes, 1};
}

static void take_change(void *context, memory_change change, const memory_block *block, uint64_t time_ns)
{
    memory_work *work = context;
    memory_result *result = work->result;
    block_rows rows = rows_of(work, block);
    if (rows.main == 0)
        return;
    if (change == MEMORY_STILL_LIVE || change == MEMORY_LEAKED)
        note_live(work, block);
    if (change == MEMORY_STILL_LIVE)
        return;
    while (work->step < USAGE_STEPS - 1 && time_ns >= result->from_ns + (work->step + 1) * result->step_ns)
        work->step++;
    pool_level *pool = &work->pools.items[block->pool];
    if (time_ns >= work->request->range.from_ns)
        begin_range(pool);
    change_row(work, &result->rows.items[rows.main - 1], change, block->size, time_ns);
    if (rows.stacked != 0)
        change_row(work, &result->stacked.items[rows.stacked - 1], change, block->size, time_ns);
    if (rows.placed != 0)
        change_row(work, &result->placed.items[rows.placed - 1], change, block->size, time_ns);
    pool->used_bytes += grows(change) ? block->size : 0 - block->size;
    if (pool->peaks > 0 && pool->used_bytes > pool->peak_bytes)
        *pool = (pool_level){pool->used_bytes, pool->used_bytes, pool->peaks + 1};
}

/* Leaves out those that have nothing in the range. */
static void finish_rows(const memory_work *work, memory_rows *rows, int (*compare)(const void *, const void *))
{
    uint32_t kept = 0;
    vec_each (memory_row, row, rows) {
        advance(work->result, row, USAGE_STEPS - 1);
        note_pools_peak(row, &work->pools.items[row->pool]);
        if (row->allocations | row->frees | row->unmatched_frees | row->live_blocks | row->peak_bytes)
            rows->items[kept++] = *row;
    }
    rows->count = kept;
    vec_sort(rows, compare);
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

static int by_part_of_peak(const void *left, const void *right)
{
    const memory_row *a = left;
    const memory_row *b = right;
    return a->bytes_at_peak != b->bytes_at_peak ? COMPARE(b->bytes_at_peak, a->bytes_at_peak)
                                                : by_allocated(left, right);
}

void memory_query(trace *t, const stats_request *request, memory_result *result)
{
    uint64_t from_ns = max_u64(request->range.from_ns, t->from_ns);
    uint64_t to_ns = max_u64(min_u64(request->range.to_ns, t->end_ns), from_ns);
    *result = (memory_result){.from_ns = from_ns, .step_ns = (to_ns - from_ns) / USAGE_STEPS + 1, .stacks.trace = t};
    memory_work work = {.catalog = &t->catalog, .request = request, .result = result};
    first_tracks_of_processes(&t->catalog, &work.first_tracks);
    result->checkpoint_ns = replay_memory_range(&result->stacks, &request->range, take_change, &work);
    vec_each (pool_level, pool, &work.pools)
        begin_range(pool);
    finish_rows(&work, &result->rows, by_peak);
    finish_rows(&work, &result->stacked, by_allocated);
    finish_rows(&work, &result->placed, by_part_of_peak);
    vec_sort(&result->live, by_bytes);
    ztk_intern_free(&work.rows);
    ztk_intern_free(&work.live);
    ztk_intern_free(&work.stacked);
    ztk_intern_free(&work.placed);
    vec_free(&work.rows_of_origin);
    vec_free(&work.pools);
    map_free(&work.first_tracks);
}

void memory_result_free(memory_result *result)
{
    vec_free(&result->rows);
    vec_free(&result->live);
    vec_free(&result->stacked);
    vec_free(&result->placed);
    stack_table_free(&result->stacks);
}
