/* Following a pool's writers through their chunks. */
#include "client/drain.h"

#include "format/problems.h"
#include "platform/clock.h"
#include "platform/heap.h"
#include "platform/os.h"

enum {
    TURN_BYTES = 1 << 20,  /* of one writer, before the next has its turn */
    PASS_BYTES = 4 << 20,  /* of all writers */
    BUSY_BYTES = 64 << 10, /* in one pass, for the program to count as busy */
    WARM_AHEAD_CHUNKS = 16,
};

void ztk_drain_open(drain *d, stream_sink sink, uint64_t start_ns, bool counter_is_used)
{
    memset(d, 0, sizeof *d);
    d->stream.sink = sink;
    if (counter_is_used)
        ztk_timebase_sample(&d->timebase);
    ztk_os_host_name(d->host, sizeof d->host);
    d->recording.start_ns = start_ns;
    d->recording.start_wall_ns = ztk_os_wall_ns() - (ztk_os_monotonic_ns() - start_ns);
    ztk_stream_describe(&d->stream, &(meta_record){META_RECORDING, 0, .recording = d->recording});
}

void ztk_drain_end(drain *d)
{
    d->recording.end_ns = ztk_os_monotonic_ns();
    ztk_stream_repeat_sites(&d->stream);
    ztk_stream_describe(&d->stream, &(meta_record){META_RECORDING, 0, .recording = d->recording});
    ztk_stream_flush_metadata(&d->stream);
}

void ztk_drain_free(drain *d)
{
    ztk_stream_free(&d->stream);
    ztk_heap_free(d->recent_names, d->recent_names ? RECENT_NAMES * sizeof *d->recent_names : 0);
    d->recent_names = NULL;
}

bool ztk_pool_open(pool *p, pool_facts *facts, void *mapping, size_t size)
{
    if (size < sizeof(pool_header))
        return false;
    p->header = mapping;
    memcpy(facts, &p->header->facts, sizeof *facts);
    /* From here on only the copy counts. */
    atomic_signal_fence(memory_order_seq_cst);
    facts->name[sizeof facts->name - 1] = '\0';
    facts->start_ns %= TIME_LIMIT_NS / 4;
    p->shape = facts->shape;
    return facts->magic == POOL_MAGIC && facts->version == POOL_VERSION && facts->clock <= CLOCK_KIND_COUNTER &&
           ztk_pool_layout(p->shape, &p->layout) && p->layout.size <= size;
}

void ztk_source_describe(const source *s, process_ending ending, uint32_t status)
{
    const pool_facts *facts = &s->facts;
    double ns_per_tick = facts->clock == CLOCK_KIND_COUNTER ? ztk_timebase_ns_per_tick(&s->drain->timebase) : 1;
    process_record process = {
        .pid = facts->pid,
        .parent_pid = facts->parent_pid,
        .start_ns = s->start_ns,
        .clock = facts->clock,
        .resolution_ps = (uint64_t)(facts->resolution_ticks * ns_per_tick * 1000),
        .zone_cost_ps = (uint64_t)(facts->zone_cost_milliticks * ns_per_tick),
        .ending = ending,
        .status = status,
        .joined_late = s->joined_late,
        .info = {s->info, s->info_size},
        .name = text_of(facts->name),
        .host = text_of(s->drain->host),
    };
    ztk_stream_describe(&s->drain->stream, &(meta_record){META_PROCESS, s->process, .process = process});
}

/* ---- Threads ---- */

void ztk_reader_describe(source *s, const thread_reader *r, text name)
{
    track_record track = {s->process, TRACK_THREAD, r->thread_id, name};
    ztk_stream_describe(&s->drain->stream, &(meta_record){META_TRACK, r->builder.batch.track, .track = track});
}

void ztk_reader_need_track(source *s, thread_reader *r)
{
    if (r->builder.stream)
        return;
    ztk_builder_init(&r->builder, &s->drain->stream, ztk_stream_new_track(&s->drain->stream));
    r->builder.last_ns = s->facts.clock == CLOCK_KIND_COUNTER ? s->drain->recording.start_ns : 0;
    ztk_reader_describe(s, r, text_of(""));
}

void ztk_reader_set_system_name(source *s, thread_reader *r, text name)
{
    char copy[sizeof r->system_name] = {0};
    memcpy(copy, name.data, (size_t)min_u64(name.size, sizeof copy - 1));
    if (r->named || strcmp(copy, r->system_name) == 0)
        return;
    memcpy(r->system_name, copy, sizeof copy);
    ztk_reader_describe(s, r, text_of(copy));
}

static void meet_new_writers(source *s)
{
    uint32_t used = (uint32_t)min_u64(atomic_load(&s->pool.header->writers_used), s->pool.shape.writers);
    if (ARRAY_RESERVE(s->readers, s->reader_capacity, used))
        s->reader_count = (uint32_t)max_u64(s->reader_count, used);
    else
        s->drain->stream.failed = true;
}

void ztk_source_open(source *s, drain *d, const pool *p, const pool_facts *facts, source_options options)
{
    *s = (source){
        .drain = d,
        .pool = *p,
        .facts = *facts,
        .session = options.session,
        .process = options.process ? options.process : ztk_stream_new_process(&d->stream),
        .start_ns = options.reuses_pool ? ztk_os_monotonic_ns() : facts->start_ns,
        .joined_late = options.joined_late,
        .mid_frame = options.mid_frame,
        .ids_are_local = options.ids_are_local,
    };
    if (options.reuses_pool) {
        meet_new_writers(s);
        for (uint32_t i = 0; i < s->reader_count; i++) {
            for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
                s->readers[i].lost[cause] = PEEK(pool_writer_at(p, i)->lost[cause]);
        }
        s->lost_without_writer = PEEK(p->header->lost_without_writer);
    }
    ztk_source_describe(s, ENDING_UNKNOWN, 0);
}

/* ---- Chunks ---- */

static bool in_chunks(const pool *p, uint64_t offset)
{
    return offset >= p->layout.large_chunks && offset < p->layout.size && offset % sizeof(uint64_t) == 0;
}

static void free_chunk(const pool *p, uint32_t chunk)
{
    uint32_t bitmap;
    uint32_t index = pool_chunk_index(p, chunk, &bitmap);
    pool_clear_bit(p, bitmap, index);
}

/* A link must lead to a chunk that is taken. Since the drain frees each one that it leaves, it cannot be led in
 * circles. */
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
        free_chunk(p, chunk);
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

/* Returns the bytes read. It has caught up if they are fewer than the budget, unless it has stopped. */
static uint64_t follow_writer(source *s, uint32_t index, uint64_t budget)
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

/* ---- Passes ---- */

static void account_for_reader(source *s, thread_reader *r)
{
    s->drain->held_bytes -= r->held_bytes;
    r->held_bytes = batch_memory(&r->builder.batch);
    s->drain->held_bytes += r->held_bytes;
}

static void flush_and_release_reader(source *s, thread_reader *r)
{
    ztk_builder_flush(&r->builder);
    ztk_batch_release_events(&r->builder.batch);
    account_for_reader(s, r);
}

/* Losses that leave the nesting as it is need no place among the records, and are only counted. */
static void note_counted_losses(source *s, uint32_t index)
{
    thread_reader *r = &s->readers[index];
    for (loss_cause cause = LOSS_POOL_FULL + 1; (int)cause < LOSS_CAUSE_COUNT; cause++) {
        uint64_t lost = PEEK(pool_writer_at(&s->pool, index)->lost[cause]);
        if (lost <= r->lost[cause])
            continue;
        ztk_reader_need_track(s, r);
        uint64_t time_ns =
            max_u64(r->builder.last_ns, r->builder.batch.sequence + r->builder.batch.count ? 0 : s->start_ns);
        ztk_mark_loss(&r->builder, cause, lost - r->lost[cause], time_ns, time_ns);
        r->lost[cause] = lost;
    }
}

static void finish_reader(source *s, uint32_t index, uint64_t now_ns)
{
    const pool_writer *w = pool_writer_at(&s->pool, index);
    thread_reader *r = &s->readers[index];
    ztk_fiber_suspend(s, r, max_u64(builder_of(r)->last_ns, now_ns));
    note_counted_losses(s, index);
    chunk_start gap = {.lost = PEEK(w->lost[LOSS_POOL_FULL]),
                       .gap_ticks = PEEK(w->gap_ticks),
                       .gap_ends = PEEK(w->gap_ends),
                       .gap_begins = PEEK(w->gap_begins)};
    uint64_t end_ns = r->exited ? r->builder.last_ns : max_u64(r->builder.last_ns, now_ns);
    if (gap.lost > r->lost[LOSS_POOL_FULL] &&
        (PEEK(w->nesting) & NESTING_SESSION_MASK) >> NESTING_SESSION_SHIFT == s->session) {
        ztk_reader_need_track(s, r);
        end_ns = max_u64(end_ns, r->builder.last_ns);
        ztk_reader_apply_gap(s, r, &gap, end_ns);
    }
    ztk_counters_finish(s, r, end_ns);
    ztk_reader_close_open_zones(r, end_ns);
    flush_and_release_reader(s, r);
    ztk_builder_free(&r->builder);
}

static void retire_writer(source *s, uint32_t index)
{
    const pool *p = &s->pool;
    pool_writer *w = pool_writer_at(p, index);
    thread_reader *r = &s->readers[index];
    finish_reader(s, index, ztk_os_monotonic_ns());
    if (in_chunks(p, r->position))
        free_chunk(p, pool_chunk_of(p, r->position));
    memset(r, 0, sizeof *r);
    POKE(w->cursor, 0);
    for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        POKE(w->lost[cause], 0);
    POKE(w->state, WRITER_FREE);
    pool_clear_bit(p, p->layout.writer_bits, index);
}

static uint64_t take_turn(source *s, uint32_t index, uint64_t budget)
{
    /* Acquire, and before the cursor: a writer that is gone has then written its last. */
    uint32_t state = atomic_load_explicit(&pool_writer_at(&s->pool, index)->state, memory_order_acquire);
    if (state == WRITER_FREE)
        return 0;
    uint64_t read = follow_writer(s, index, budget);
    if (state == WRITER_GONE && read < budget && !s->readers[index].stopped) {
        retire_writer(s, index);
    } else if (read > 0) {
        account_for_reader(s, &s->readers[index]);
        if (s->drain->held_bytes > HELD_LIMIT_BYTES)
            flush_and_release_reader(s, &s->readers[index]);
    }
    return read;
}

/* Pays for the pages that the program will need next, so that its threads do not. */
static void warm_chunks_ahead(source *s)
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

/* The reader that has stopped before the earliest run of a fiber, or reader_count if none has by that time. */
static uint32_t earliest_stopped(const source *s, uint64_t until_ns)
{
    uint32_t earliest = s->reader_count;
    for (uint32_t i = 0; i < s->stopped_count; i++) {
        const thread_reader *r = &s->readers[s->stopped[i]];
        if (r->stopped && r->stopped_ns <= until_ns) {
            earliest = s->stopped[i];
            until_ns = r->stopped_ns;
        }
    }
    return earliest;
}

/* Every reader has caught up with `until_ns`, or stopped. A fiber's last run ended before its next began, so all of it
 * has been read by the time that the next is the earliest. Returns the bytes read. */
static uint64_t run_fibers_in_order(source *s, uint64_t until_ns, uint64_t budget)
{
    s->stopped_count = 0;
    for (uint32_t i = 0; i < s->reader_count; i++) {
        if (s->readers[i].stopped && ARRAY_RESERVE(s->stopped, s->stopped_capacity, s->stopped_count + 1))
            s->stopped[s->stopped_count++] = i;
    }
    uint64_t total = 0;
    for (uint32_t next; total < budget && (next = earliest_stopped(s, until_ns)) < s->reader_count;) {
        s->readers[next].stopped = false;
        s->readers[next].let_in = true;
        total += take_turn(s, next, budget - total);
    }
    return total;
}

pass_result ztk_source_pass(source *s)
{
    pool_header *header = s->pool.header;
    uint64_t start_ns = ztk_os_monotonic_ns();
    bool waiting = PEEK(header->waiting) && atomic_exchange(&header->waiting, 0);
    meet_new_writers(s);

    uint64_t total = 0;
    bool behind = false;
    uint64_t caught_up_ns = start_ns;
    for (uint32_t turn = 0; turn < s->reader_count; turn++) {
        uint32_t index = (s->next_reader + turn) % s->reader_count;
        uint64_t budget = total < PASS_BYTES ? TURN_BYTES : SMALL_CHUNK_BYTES;
        uint64_t read = take_turn(s, index, budget);
        total += read;
        if (read >= budget) {
            behind = true;
            caught_up_ns = min_u64(caught_up_ns, builder_of(&s->readers[index])->last_ns);
        }
    }
    s->next_reader = (s->next_reader + 1) % POOL_LIMIT_WRITERS;
    uint64_t in_fibers = run_fibers_in_order(s, caught_up_ns, PASS_BYTES);
    total += in_fibers;
    behind |= in_fibers >= PASS_BYTES;
    /* Release: a thread that sees this finds the chunks that were freed. */
    atomic_store_explicit(&header->heartbeat, PEEK(header->heartbeat) + 1, memory_order_release);
    if (behind)
        return PASS_BEHIND;
    ztk_frames_settle(s, start_ns);
    ztk_gpu_settle(s, start_ns);
    warm_chunks_ahead(s);
    if (waiting && total > 0)
        return PASS_BEHIND;
    return total >= BUSY_BYTES || waiting ? PASS_BUSY : PASS_IDLE;
}

uint64_t ztk_rest_after(pass_result result, uint64_t last_rest_ns)
{
    /* A millisecond of the busiest thread fits the cache, and eight of it fit the pool several times over. */
    if (result == PASS_IDLE)
        return min_u64(max_u64(2 * last_rest_ns, MILLISECONDS(1) / 4), MILLISECONDS(8));
    return result == PASS_BUSY ? MILLISECONDS(1) / 2 : 0;
}

static void flush_process_losses(source *s)
{
    uint64_t lost = PEEK(s->pool.header->lost_without_writer);
    if (lost <= s->lost_without_writer)
        return;
    stream *out = &s->drain->stream;
    if (!s->process_track.stream) {
        uint32_t track = ztk_stream_new_track(out);
        ztk_builder_init(&s->process_track, out, track);
        ztk_stream_describe(out,
                            &(meta_record){META_TRACK, track, .track = {s->process, TRACK_PROCESS, 0, text_of("")}});
    }
    uint64_t now_ns = max_u64(ztk_os_monotonic_ns(), s->process_track.last_ns);
    ztk_mark_loss(&s->process_track, LOSS_NO_WRITER, lost - s->lost_without_writer, now_ns, now_ns);
    ztk_builder_flush(&s->process_track);
    s->lost_without_writer = lost;
}

/* A thread is often named by the one that started it, after its first event. */
static void refresh_system_name(source *s, thread_reader *r)
{
    char name[OS_THREAD_NAME_BYTES];
    uint64_t batches = r->builder.batch.sequence;
    if (s->ids_are_local && !r->named && !r->exited && (batches & (batches - 1)) == 0 &&
        ztk_os_thread_name(s->facts.pid, r->thread_id, name))
        ztk_reader_set_system_name(s, r, text_of(name));
}

void ztk_source_flush(source *s)
{
    if (s->facts.clock == CLOCK_KIND_COUNTER)
        ztk_timebase_sample(&s->drain->timebase);
    for (uint32_t i = 0; i < s->reader_count; i++) {
        thread_reader *r = &s->readers[i];
        if (r->thread_id != 0)
            note_counted_losses(s, i);
        ztk_counters_flush(s, i);
        if (r->builder.batch.count == 0) {
            flush_and_release_reader(s, r);
        } else {
            refresh_system_name(s, r);
            ztk_builder_flush(&r->builder);
        }
    }
    ztk_frames_flush(s);
    ztk_fibers_flush(s);
    ztk_gpu_flush(s);
    flush_process_losses(s);
    ztk_stream_flush_metadata(&s->drain->stream);
}

void ztk_source_finish(source *s)
{
    uint64_t now_ns = ztk_os_monotonic_ns();
    meet_new_writers(s);
    for (uint32_t i = 0; i < s->reader_count; i++)
        take_turn(s, i, s->pool.layout.size);
    /* A record that was left for later is read again, which can make a pool's worth count double. */
    run_fibers_in_order(s, UINT64_MAX, 2 * (uint64_t)s->pool.layout.size);
    for (uint32_t i = 0; i < s->reader_count; i++) {
        if (s->readers[i].thread_id != 0 || s->readers[i].builder.stream)
            finish_reader(s, i, now_ns);
    }
    ztk_fibers_finish(s, now_ns);
    ztk_gpu_finish(s);
    ztk_frames_settle(s, UINT64_MAX);
    ztk_frames_flush(s);
    flush_process_losses(s);

    ztk_frames_free(s);
    ztk_builder_free(&s->process_track);
    ztk_heap_free(s->readers, s->reader_capacity * sizeof *s->readers);
    ztk_forget_stacks(s);
    ztk_heap_free(s->sites, s->site_capacity * sizeof *s->sites);
    ztk_heap_free(s->stopped, s->stopped_capacity * sizeof *s->stopped);
    s->stopped = NULL;
    s->readers = NULL;
    s->sites = NULL;
    s->reader_count = s->reader_capacity = s->site_capacity = s->stopped_capacity = 0;
}
