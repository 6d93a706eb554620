/* The program's mapping of its pool. Where the system allows, only the start of each area is mapped, and it grows in
 * place with use: mlockall takes in every mapped page, used or not, and fails if they pass its limit. */
#include "client/session/state.h"

typedef enum { AREA_WRITERS, AREA_ARENA, AREA_LARGE_CHUNKS, AREA_SMALL_CHUNKS } pool_area;

/* Enough for a program with a few threads and a recorder that keeps up. */
static const uint32_t first_bytes[POOL_AREAS] = {64 << 10, 256 << 10, 1 << 20, 256 << 10};

static uint32_t area_start(const pool *p, unsigned area)
{
    const pool_layout *l = &p->layout;
    return (uint32_t[]){l->writers, l->arena, l->large_chunks, l->small_chunks, l->size}[area];
}

/* The granule in which the next area starts is mapped with that area. */
static uint32_t area_limit(const pool *p, unsigned area)
{
    uint32_t end = area_start(p, area + 1);
    return area + 1 == POOL_AREAS ? end : end / OS_GRANULE_BYTES * OS_GRANULE_BYTES;
}

static uint32_t end_of_mapping(const pool *p, unsigned area, uint64_t size)
{
    uint64_t end = (area_start(p, area) + size + OS_GRANULE_BYTES - 1) / OS_GRANULE_BYTES * OS_GRANULE_BYTES;
    return (uint32_t)min_u64(end, area_limit(p, area));
}

bool ztk_pool_map(client_state *state, uint32_t arena_bytes, int *fd)
{
    pool *p = &state->pool;
    bool can_grow = false;
    p->header = ztk_os_map_pool(p->layout.size, fd, &can_grow);
    if (!p->header)
        return false;
    if (!fd && !ztk_forks_share_pool(state)) {
        ztk_os_unmap(p->header, p->layout.size);
        return false;
    }
    ztk_os_exclude_from_dumps(p->header, p->layout.size);
    p->growing = 0;
    for (unsigned area = 0; area < POOL_AREAS; area++) {
        uint32_t limit = area_limit(p, area);
        uint32_t end = can_grow
                           ? end_of_mapping(p, area, max_u64(first_bytes[area], area == AREA_ARENA ? arena_bytes : 0))
                           : limit;
        p->mapped[area] = end;
        if (end < limit)
            ztk_os_unmap(pool_at(p, end), limit - end);
    }
    return true;
}

/* Area by area, since the gaps are not ours. */
void ztk_pool_unmap(const pool *p)
{
    uint32_t start = 0;
    for (unsigned area = 0; area < POOL_AREAS; area++) {
        if (p->mapped[area] < area_limit(p, area) || area + 1 == POOL_AREAS) {
            ztk_os_unmap(pool_at(p, start), p->mapped[area] - start);
            start = area_limit(p, area);
        }
    }
}

bool ztk_pool_replace_pages(const pool *p, void *pages)
{
    ztk_os_exclude_from_dumps(pages, p->layout.size);
    bool moved = true;
    for (unsigned area = 0; area < POOL_AREAS; area++) {
        uint32_t start = area > 0 ? area_limit(p, area - 1) : 0;
        moved = moved && (p->mapped[area] == start ||
                          ztk_os_move_pages((char *)pages + start, p->mapped[area] - start, pool_at(p, start)));
        uint32_t rest = moved ? p->mapped[area] : start;
        if (rest < area_limit(p, area))
            ztk_os_unmap((char *)pages + rest, area_limit(p, area) - rest);
    }
    return moved;
}

uint32_t ztk_pool_arena_mapped(const pool *p)
{
    uint32_t end = p->mapped[AREA_ARENA];
    return end == area_limit(p, AREA_ARENA) ? p->shape.arena_bytes : end - p->layout.arena;
}

/* Acquire: pairs with ztk_os_grow_pool, whose pages are there before it says so. */
static bool is_mapped(const pool *p, pool_area area, uint64_t size)
{
    return atomic_load_explicit(AS_ATOMIC(uint32_t, p->mapped[area]), memory_order_acquire) >=
           end_of_mapping(p, area, size);
}

static bool reach(pool_area area, uint64_t size)
{
    pool *p = &client()->pool;
    if (!is_mapped(p, area, size))
        ztk_os_grow_pool(p->header, &p->mapped[area], end_of_mapping(p, area, size + size / 2), &p->growing);
    return is_mapped(p, area, size);
}

bool ztk_pool_reach_arena(uint64_t units)
{
    uint64_t size = units * ARENA_UNIT_BYTES;
    return size <= client()->pool.shape.arena_bytes && reach(AREA_ARENA, size);
}

bool ztk_pool_reach_item(uint32_t bitmap, uint32_t index)
{
    const pool_layout *l = &client()->pool.layout;
    uint64_t count = (uint64_t)index + 1;
    if (bitmap == l->writer_bits)
        return reach(AREA_WRITERS, count * sizeof(pool_writer));
    return bitmap == l->small_bits ? reach(AREA_SMALL_CHUNKS, count * SMALL_CHUNK_BYTES)
                                   : reach(AREA_LARGE_CHUNKS, count * LARGE_CHUNK_BYTES);
}
