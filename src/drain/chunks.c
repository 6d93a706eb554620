/* Following a writer through its chunks, and giving them back. */
#include "drain/drain.h"

#include "format/problems.h"
#include "platform/clock.h"
#include "platform/os.h"

enum { WARM_AHEAD_CHUNKS = 16 };

static bool in_chunks(const pool *p, uint64_t offset)
{
    return offset >= p->layout.large_chunks && offset < p->layout.size && offset % sizeof(uint64_t) == 0;
}

static void queue_waiters(source *s)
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

bool ztk_meet_writers(source *s)
{
    pool_header *header = s->pool.header;
    bool waiting = PEEK(header->waiting) && atomic_exchange(&header->waiting, 0);
    uint32_t used = (uint32_t)min_u64(atomic_load(&header->writers_used), s->pool.shape.writers);
    if (ARRAY_RESERVE(s->readers, s->reader_capacity, used))
        s->reader_count = (uint32_t)max_u64(s->reader_count, used);
    else
        s->drain->stream.failed = true;
    if (waiting)
        queue_waiters(s);
    return waiting;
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

/* A thread waits only for as long as the drain gets on. */
static void show_progress(const source *s)
{
    POKE(s->pool.header->progress, PEEK(s->pool.header->progress) + 1);
}

static void give_back(source *s, uint32_t chunk)
{
    if (!s->keeps_chunks && !hand_to_waiter(s, chunk))
        pool_free_chunk(&s->pool, chunk);
    show_progress(s);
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

/* Gives up the open zones, and carries on from the writer's next chunk. */
static void note_overwritten(source *s, thread_reader *r, bool is_new)
{
    if (is_new) {
        ztk_reader_need_track(s, r);
        ztk_fiber_suspend(s, r, builder_of(r)->last_ns);
        while (r->builder.depth > 0)
            ztk_builder_close(&r->builder, EVENT_END_LOST, r->builder.last_ns);
        ztk_mark_problem(&r->builder, PROBLEM_POOL_OVERWRITTEN, SITE_UNKNOWN, r->builder.last_ns);
    }
    r->in_session = false;
    s->joined_late = true;
}

static void skip_overwritten(source *s, thread_reader *r, uint32_t cursor, uint32_t position)
{
    note_overwritten(s, r, r->bad_cursor != cursor);
    r->bad_cursor = cursor;
    r->position = position;
}

static uint64_t read_copies(source *s, thread_reader *r, uint64_t budget)
{
    uint64_t read = 0;
    for (copied_piece *piece; (piece = r->first_copy) && read < budget && !r->stopped;) {
        if (s->read_until_ns != 0 && piece->round_ns > s->read_until_ns)
            break;
        const uint64_t *stop = ztk_read_records(s, r, piece->at, piece->end);
        if (!stop)
            note_overwritten(s, r, true);
        stop = stop && r->stopped ? stop : piece->end;
        read += (uint64_t)(stop - piece->at + r->stopped) * sizeof *stop;
        piece->at = stop;
        r->first_copy = stop == piece->end ? piece->next_of_thread : piece;
        show_progress(s);
    }
    return read;
}

/* It stops at anything odd, which a pass will then find in the pool. */
static bool copy_writer_out(source *s, uint32_t index, uint64_t round_ns, piece_copier *copy, void *context)
{
    const pool *p = &s->pool;
    pool_writer *w = pool_writer_at(p, index);
    thread_reader *r = &s->readers[index];
    uint32_t base = pool_writer_offset(p, index);
    /* Acquire: pairs with record_commit. */
    uint64_t cursor = base + (uint64_t)atomic_load_explicit(&w->cursor, memory_order_acquire);
    if (cursor != base && r->position == 0)
        r->position = base + PEEK(w->drained);
    while (cursor != base && r->position != cursor) {
        if (!in_chunks(p, cursor) || !in_chunks(p, r->position))
            return false;
        uint32_t chunk = pool_chunk_of(p, r->position);
        bool last = pool_chunk_of(p, (uint32_t)cursor) == chunk;
        uint32_t end = last ? (uint32_t)cursor : chunk + pool_chunk_size(p, chunk);
        uint32_t next = last ? end : (uint32_t)(read_word((const uint64_t *)pool_at(p, end) - 1) >> 32);
        copied_piece *piece = r->position < end && (last || (next != chunk && can_follow(p, next)))
                                  ? copy(context, pool_at(p, r->position), end - r->position)
                                  : NULL;
        if (!piece)
            return false;
        piece->round_ns = round_ns;
        *(r->first_copy ? &r->last_copy->next_of_thread : &r->first_copy) = piece;
        r->last_copy = piece;
        r->position = next;
        POKE(w->drained, next - base);
        if (!last)
            give_back(s, chunk);
    }
    return true;
}

bool ztk_source_copy_out(source *s, piece_copier *copy, void *context)
{
    uint64_t round_ns = ztk_os_monotonic_ns();
    ztk_meet_writers(s);
    /* The writer of a thread that has ended is not free until its copies have been read. */
    bool copied = s->reader_count <= s->pool.shape.writers / 2;
    for (uint32_t i = 0; i < s->reader_count && copied; i++)
        copied = copy_writer_out(s, i, round_ns, copy, context);
    return copied;
}

uint64_t ztk_follow_writer(source *s, uint32_t index, uint64_t budget)
{
    const pool *p = &s->pool;
    pool_writer *w = pool_writer_at(p, index);
    thread_reader *r = &s->readers[index];
    uint32_t base = pool_writer_offset(p, index);
    r->thread_id = PEEK(w->thread_id);
    uint64_t read = read_copies(s, r, budget);
    /* Acquire: pairs with record_commit. */
    uint32_t cursor = atomic_load_explicit(&w->cursor, memory_order_acquire);
    if (r->first_copy || s->read_until_ns != 0 || cursor == 0 || (uint64_t)base + cursor == r->position)
        return read;
    if (!in_chunks(p, (uint64_t)base + cursor)) {
        skip_overwritten(s, r, cursor, r->position);
        return read;
    }
    if (r->position == 0)
        r->position = base + PEEK(w->drained);

    while (r->position != base + cursor && read < budget && !r->stopped) {
        uint32_t step = in_chunks(p, r->position) ? read_in_chunk(s, r, base + cursor) : 0;
        if (step == 0)
            skip_overwritten(s, r, cursor, base + cursor);
        read += step;
    }
    if (!s->keeps_chunks)
        POKE(w->drained, r->position - base);
    return read;
}

void ztk_source_free_kept_chunks(source *s)
{
    const pool *p = &s->pool;
    s->keeps_chunks = false;
    for (uint32_t i = 0; i < s->reader_count; i++) {
        uint32_t position = s->readers[i].position;
        if (!in_chunks(p, position))
            continue;
        uint32_t base = pool_writer_offset(p, i);
        uint32_t chunk = base + atomic_exchange(&pool_writer_at(p, i)->drained, position - base);
        while (chunk != pool_chunk_of(p, position) && can_follow(p, chunk)) {
            uint64_t link = read_word((const uint64_t *)pool_at(p, chunk + pool_chunk_size(p, chunk)) - 1);
            give_back(s, chunk);
            chunk = (uint32_t)(link >> 32);
        }
    }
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

uint32_t ztk_source_fullness(const source *s)
{
    const pool *p = &s->pool;
    _Atomic uint32_t *words = pool_at(p, p->layout.large_bits);
    uint32_t taken = 0;
    for (uint32_t i = 0; i * 32 < p->shape.large_chunks; i++) {
        for (uint32_t bits = PEEK(words[i]); bits != 0; bits &= bits - 1)
            taken++;
    }
    bool waited_for = s->next_waiter < s->waiter_count || PEEK(p->header->waiting);
    /* No amount of draining frees the chunk that a thread is still writing to. */
    uint32_t kept = 0;
    for (uint32_t i = 0; i < s->reader_count && kept < taken; i++)
        kept += s->readers[i].position != 0 && s->readers[i].position < p->layout.small_chunks;
    return waited_for ? 100 : (uint32_t)(100 * (uint64_t)(taken - kept) / max_u64(p->shape.large_chunks - kept, 1));
}
