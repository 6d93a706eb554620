/* Taking a chunk from the pool, and what to do when there is none. */
#include "client/events/writer.h"

#define SHORTEST_NAP_NS (100 * UINT64_C(1000))
#define LONGEST_WAIT_NS MILLISECONDS(5000) /* in which the drain does not get on */

uint32_t ztk_pool_take_bit(const pool *p, uint32_t bitmap, uint32_t limit)
{
    _Atomic uint32_t *words = pool_at(p, bitmap);
    for (uint32_t i = 0; i * 32 < limit; i++) {
        for (uint32_t taken = PEEK(words[i]); taken != UINT32_MAX;) {
            uint32_t bit = lowest_bit(~taken);
            if (i * 32 + bit >= limit || !ztk_pool_reach_item(bitmap, i * 32 + bit))
                return UINT32_MAX;
            /* Acquire: pairs with pool_clear_bit. */
            taken = atomic_fetch_or_explicit(&words[i], 1U << bit, memory_order_acquire);
            if (!(taken & 1U << bit))
                return i * 32 + bit;
        }
    }
    return UINT32_MAX;
}

void ztk_raise_to(_Atomic uint32_t *high_water, uint32_t value)
{
    uint32_t seen = PEEK(*high_water);
    while (seen < value && !atomic_compare_exchange_weak(high_water, &seen, value)) {
    }
}

static uint32_t take_large(const pool *p)
{
    uint32_t index = ztk_pool_take_bit(p, p->layout.large_bits, p->shape.large_chunks);
    if (index == UINT32_MAX)
        return 0;
    uint32_t chunk = p->layout.large_chunks + index * LARGE_CHUNK_BYTES;
    if (index >= PEEK(p->header->large_used)) {
        ztk_raise_to(&p->header->large_used, index + 1);
        ztk_os_prefault(pool_at(p, chunk), LARGE_CHUNK_BYTES);
    }
    return chunk;
}

static uint32_t take_small(const pool *p)
{
    uint32_t writers = (uint32_t)min_u64(PEEK(p->header->writers_used), p->shape.writers);
    uint32_t index = ztk_pool_take_bit(p, p->layout.small_bits, writers + p->shape.spare_chunks);
    return index == UINT32_MAX ? 0 : p->layout.small_chunks + index * SMALL_CHUNK_BYTES;
}

static uint32_t take_any(const pool *p, bool busy)
{
    uint32_t chunk = busy ? take_large(p) : take_small(p);
    if (chunk == 0)
        chunk = busy ? take_small(p) : take_large(p);
    return chunk;
}

static bool still_recording(const client_state *state)
{
    if (PEEK(state->pool.header->closed))
        ztk_copy_publish(0);
    return PEEK(ztk_gate.session) != 0;
}

static void close_if_recorder_gone(client_state *state)
{
    static const char message[] = "zonetick: the recorder has gone; the program runs on without recording\n";
    if (pool_recorder_died(state->pool.header) && atomic_exchange(&state->pool.header->closed, 1) == 0 &&
        !state->settings.invited)
        ztk_os_print_error(message, sizeof message - 1);
}

/* Ends the writer's request, and returns the chunk that the drain has handed it, or 0. */
static uint32_t end_request(const pool *p, pool_writer *w)
{
    /* Acquire: pairs with hand_to_waiter in the drain. */
    uint32_t chunk = atomic_exchange_explicit(&w->request, 0, memory_order_acquire);
    if (chunk <= CHUNK_WANTED)
        return 0;
    /* If the drain is in another process, a race detector has to see the last owner's letting go. */
    uint32_t bitmap;
    uint32_t index = pool_chunk_index(p, chunk, &bitmap);
    (void)atomic_load_explicit((_Atomic uint32_t *)pool_at(p, bitmap) + index / 32, memory_order_acquire);
    return chunk;
}

static uint32_t wait_for_chunk(client_state *state, pool_writer *w, bool busy)
{
    const pool *p = &state->pool;
    uint64_t start_ns = ztk_os_monotonic_ns();
    uint64_t now_ns = start_ns;
    uint64_t progress_ns = start_ns;
    uint32_t progress = PEEK(p->header->progress);
    uint32_t found = 0;
    /* There may be one from a wait that a signal handler jumped out of. */
    atomic_compare_exchange_strong(&w->request, &(uint32_t){0}, CHUNK_WANTED);
    while (found == 0 && PEEK(w->request) == CHUNK_WANTED && now_ns - progress_ns < LONGEST_WAIT_NS &&
           PEEK(state->may_wait) && still_recording(state)) {
        if (atomic_exchange(&p->header->waiting, 1) == 0)
            ztk_os_wake(&p->header->waiting);
        /* The longer it takes, the less often to look: there may be a thousand threads doing the same. */
        ztk_os_nap(min_u64(SHORTEST_NAP_NS + (now_ns - start_ns) / 4, MILLISECONDS(10)));
        found = PEEK(w->request) == CHUNK_WANTED ? take_any(p, busy) : 0;
        now_ns = max_u64(ztk_os_monotonic_ns(), now_ns);
        if (PEEK(p->header->progress) != progress)
            progress_ns = now_ns;
        progress = PEEK(p->header->progress);
        close_if_recorder_gone(state);
    }
    uint32_t handed = end_request(p, w);
    if (found != 0 && handed != 0)
        pool_free_chunk(p, found);
    w->stall_unwritten = found != 0 || handed != 0;
    if (!w->stall_unwritten)
        POKE(w->gap_waited_ms, (uint16_t)min_u64(PEEK(w->gap_waited_ms) + (now_ns - start_ns) / NS_PER_MS, UINT16_MAX));
    return handed != 0 ? handed : found;
}

uint32_t ztk_chunk_take(client_state *state, pool_writer *w, bool busy)
{
    const pool *p = &state->pool;
    /* Only a pass of the drain frees chunks, so until the next there is no use in looking, or in waiting again. */
    uint32_t heartbeat = atomic_load_explicit(&p->header->heartbeat, memory_order_acquire);
    if (!still_recording(state))
        return 0;
    if (PEEK(state->gave_up_at) == heartbeat + 1)
        return PEEK(w->gap_ticks) == 0 ? take_any(p, busy) : 0;

    uint32_t chunk = take_any(p, busy);
    if (chunk == 0 && PEEK(state->may_wait))
        chunk = wait_for_chunk(state, w, busy);
    if (chunk == 0) {
        POKE(state->gave_up_at, heartbeat + 1);
        POKE(p->header->waiting, 1);
    }
    return chunk;
}
