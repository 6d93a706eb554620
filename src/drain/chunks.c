/* Following a writer through its chunks, and giving them back. */
#include "drain/drain.h"

#include "format/problems.h"
#include "platform/os.h"

enum { WARM_AHEAD_CHUNKS = 16 };

static bool in_chunks(const pool *p, uint64_t offset)
{
    return offset >= p->layout.large_chunks && offset < p->layout.size && offset % sizeof(uint64_t) == 0;
}

void ztk_queue_waiters(source *s)
{
    s->waiter_count -= s->next_waiter;
    if (s->waiter_count > 0)
        memmove(s->waiters, s->waiters + s->next_waiter, s->waiter_count * sizeof *s->waiters);
    s->next_waiter = 0;
    for (uint32_t i = 0; i < s->reader_count; i++) {
        if (s->readers[i].among_waiters || PEEK(pool_writer_at(&s->pool, i)->request) != CHUNK_WANTED ||
            !ARRAY_RESERVE(s->waiters, s->waiter_capacity, s->waiter_count + 1))
            continue;
        s->readers[i].among_waiters = true;
        s->waiters[s->waiter_count++] = i;
    }
}

static bool hand_to_waiter(source *s, uint32_t chunk)
{
    while (s->next_waiter < s->waiter_count) {
        uint32_t index = s->waiters[s->next_waiter++];
        s->readers[index].among_waiters = false;
        /* Release: the drain has read the chunk before its next owner writes to it. */
        if (atomic_compare_exchange_strong(&pool_writer_at(&s->pool, index)->request, &(uint32_t){CHUNK_WANTED}, chunk))
            return true;
    }
    return false;
}

static void give_back(source *s, uint32_t chunk)
{
    if (!hand_to_waiter(s, chunk))
        pool_free_chunk(&s->pool, chunk);
    POKE(s->pool.header->chunks_freed, PEEK(s->pool.header->chunks_freed) + 1);
}

/* A link must lead to a chunk that is taken. Since the drain frees each one that it leaves, but for one to each waiter,
 * it cannot be led in circles. */
static bool can_follow(const pool *p, uint32_t link)
{
    if (!in_chunks(p, link) || pool_chunk_of(p, link) != link)
        return false;
    uint32_t bitmap;
    uint32_t index = pool_chunk_index(p, link, &bitmap);
    return (PEEK(((_Atomic uint32_t *)pool_at(p, bitmap))[index / 32]) >> index % 32 & 1) != 0;
}

/* Reads up to the cursor or through one link. Returns the bytes read, or 0 if the pool makes no sense there. */
static uint32_t read_in_chunk(source *s, thread_reader *r, uint32_t cursor)
{
    const pool *p = &s->pool;
    uint32_t chunk = pool_chunk_of(p, r->position);
    bool last = pool_chunk_of(p, cursor) == chunk;
    const uint64_t *start = pool_at(p, r->position);
    const uint64_t *end = pool_at(p, last ? cursor : chunk + pool_chunk_size(p, chunk));
    const uint64_t *stop = start < end ? ztk_read_records(s, r, start, end) : NULL;
    if (stop && r->stopped) {
        r->position += (uint32_t)(stop++ - start) * (uint32_t)sizeof *stop;
    } else if (!stop || (stop == end) != last) {
        return 0;
    } else if (last) {
        r->position = cursor;
    } else {
        uint32_t link = (uint32_t)(read_word(stop++) >> 32);
        give_back(s, chunk);
        if (!can_follow(p, link))
            return 0;
        r->position = link;
    }
    return (uint32_t)(stop - start) * (uint32_t)sizeof *stop;
}

/* Gives up what lies before the cursor, and carries on from the writer's next chunk. */
static void skip_overwritten(source *s, thread_reader *r, uint32_t cursor, uint32_t position)
{
    if (r->bad_cursor != cursor) {
        ztk_reader_need_track(s, r);
        ztk_fiber_suspend(s, r, builder_of(r)->last_ns);
        while (r->builder.depth > 0)
            ztk_builder_close(&r->builder, EVENT_END_LOST, r->builder.last_ns);
        ztk_mark_problem(&r->builder, PROBLEM_POOL_OVERWRITTEN, SITE_UNKNOWN, r->builder.last_ns);
    }
    r->bad_cursor = cursor;
    r->position = position;
    r->in_session = false;
    s->joined_late = true;
}

bool ztk_writer_has_more(const source *s, uint32_t index)
{
    uint32_t cursor = atomic_load(&pool_writer_at(&s->pool, index)->cursor);
    return cursor != 0 && pool_writer_offset(&s->pool, index) + cursor != s->readers[index].position;
}

uint64_t ztk_follow_writer(source *s, uint32_t index, uint64_t budget)
{
    const pool *p = &s->pool;
    pool_writer *w = pool_writer_at(p, index);
    thread_reader *r = &s->readers[index];
    uint32_t base = pool_writer_offset(p, index);
    r->thread_id = PEEK(w->thread_id);
    /* Acquire: pairs with record_commit. */
    uint32_t cursor = atomic_load_explicit(&w->cursor, memory_order_acquire);
    if (cursor == 0 || (uint64_t)base + cursor == r->position)
        return 0;
    if (!in_chunks(p, (uint64_t)base + cursor)) {
        skip_overwritten(s, r, cursor, r->position);
        return 0;
    }
    if (r->position == 0)
        r->position = base + PEEK(w->drained);

    uint64_t read = 0;
    while (r->position != base + cursor && read < budget && !r->stopped) {
        uint32_t step = in_chunks(p, r->position) ? read_in_chunk(s, r, base + cursor) : 0;
        if (step == 0)
            skip_overwritten(s, r, cursor, base + cursor);
        read += step;
    }
    POKE(w->drained, r->position - base);
    return read;
}

void ztk_free_last_chunks(source *s, uint32_t index)
{
    uint32_t held[] = {s->readers[index].position, atomic_exchange(&pool_writer_at(&s->pool, index)->request, 0)};
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        if (in_chunks(&s->pool, held[i]))
            give_back(s, pool_chunk_of(&s->pool, held[i]));
    }
}

/* Pays for the pages that the program will need next, so that its threads do not. */
void ztk_warm_chunks_ahead(source *s)
{
    const pool *p = &s->pool;
    uint32_t used = PEEK(p->header->large_used);
    uint32_t wanted = (uint32_t)min_u64((uint64_t)used + WARM_AHEAD_CHUNKS, p->shape.large_chunks);
    uint32_t first = (uint32_t)max_u64(used, s->warm_chunks);
    if (used == 0 || first >= wanted)
        return;
    ztk_os_prefault(pool_at(p, p->layout.large_chunks + first * LARGE_CHUNK_BYTES),
                    (size_t)(wanted - first) * LARGE_CHUNK_BYTES);
    s->warm_chunks = wanted;
}

bool ztk_source_is_pressed(const source *s)
{
    const pool *p = &s->pool;
    _Atomic uint32_t *words = pool_at(p, p->layout.large_bits);
    uint32_t taken = 0;
    for (uint32_t i = 0; i * 32 < p->shape.large_chunks; i++) {
        for (uint32_t bits = PEEK(words[i]); bits != 0; bits &= bits - 1)
            taken++;
    }
    return taken > p->shape.large_chunks / 4 || s->next_waiter < s->waiter_count;
}
