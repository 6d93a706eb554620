/* A drain's passes over a pool's writers, and the life of its readers. */
#include "drain/drain.h"

#include "platform/clock.h"
#include "platform/heap.h"
#include "platform/os.h"

enum {
    TURN_BYTES = 512 << 10, /* of one writer, before the next has its turn */
    PASS_BYTES = 4 << 20,   /* of all writers */
    BUSY_BYTES = 64 << 10,  /* in one pass, for the program to count as busy */
};

void ztk_drain_open(drain *d, stream_sink sink, uint64_t start_ns, bool counter_is_used)
{
    memset(d, 0, sizeof *d);
    d->stream.sink = sink;
    if (counter_is_used)
        ztk_timebase_sample(&d->timebase);
    ztk_os_host_name(d->host, sizeof d->host);
    ztk_cpu_name(d->processor);
    d->recording.start_ns = start_ns;
    d->recording.start_wall_ns = ztk_os_wall_ns() - (ztk_os_monotonic_ns() - start_ns);
    ztk_stream_describe(&d->stream, &(meta_record){META_RECORDING, 0, .recording = d->recording});
}

void ztk_drain_end(drain *d, uint64_t end_ns)
{
    d->recording.end_ns = end_ns;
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

void ztk_source_open(source *s, drain *d, const pool *p, const pool_facts *facts, source_options options)
{
    *s = (source){
        .drain = d,
        .pool = *p,
        .facts = *facts,
        .session = options.session,
        .process = options.process ? options.process : ztk_stream_new_process(&d->stream),
        .start_ns = options.reuses_pool ? ztk_os_monotonic_ns() : facts->start_ns,
        .joined_late = options.joined_late || facts->invited,
        .ids_are_local = options.ids_are_local,
    };
    if (options.reuses_pool) {
        ztk_meet_writers(s);
        for (uint32_t i = 0; i < s->reader_count; i++) {
            for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
                s->readers[i].lost[cause] = PEEK(pool_writer_at(p, i)->lost[cause]);
        }
        s->lost_without_writer = PEEK(p->header->lost_without_writer);
    }
    ztk_source_describe(s, ENDING_UNKNOWN, 0);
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
                       .gap_ends = (uint16_t)PEEK(w->gap_ends),
                       .gap_begins = (uint16_t)PEEK(w->gap_begins)};
    uint64_t end_ns = r->exited ? r->builder.last_ns : max_u64(r->builder.last_ns, now_ns);
    if (gap.lost > r->lost[LOSS_POOL_FULL] &&
        (PEEK(w->nesting) & NESTING_SESSION_MASK) >> NESTING_SESSION_SHIFT == s->session) {
        ztk_reader_need_track(s, r);
        end_ns = max_u64(end_ns, r->builder.last_ns);
        ztk_wait_interrupt(r, EVENT_END_LOST, r->builder.last_ns);
        ztk_reader_apply_gap(s, r, &gap, PEEK(w->gap_waited_ms), end_ns);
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
    ztk_free_last_chunks(s, index);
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
    uint64_t read = ztk_follow_writer(s, index, budget);
    if (state == WRITER_GONE && !s->keeps_chunks && read < budget && !s->readers[index].stopped &&
        (s->read_until_ns == 0 || !writer_has_more(s, index))) {
        retire_writer(s, index);
    } else if (read > 0) {
        account_for_reader(s, &s->readers[index]);
        if (s->drain->held_bytes > HELD_LIMIT_BYTES)
            flush_and_release_reader(s, &s->readers[index]);
    }
    return read;
}

/* The reader that has stopped before the earliest run of a fiber, or reader_count if none has by that time. Lowers
 * *until_ns to the time of the next earliest. */
static uint32_t earliest_stopped(const source *s, uint64_t *until_ns)
{
    uint32_t earliest = s->reader_count;
    uint64_t earliest_ns = *until_ns;
    for (uint32_t i = 0; i < s->stopped_count; i++) {
        const thread_reader *r = &s->readers[s->stopped[i]];
        if (!r->stopped)
            continue;
        *until_ns = min_u64(*until_ns, max_u64(earliest_ns, r->stopped_ns));
        if (r->stopped_ns <= earliest_ns) {
            earliest = s->stopped[i];
            earliest_ns = r->stopped_ns;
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
    while (total < budget) {
        uint64_t alone_until_ns = until_ns;
        uint32_t next = earliest_stopped(s, &alone_until_ns);
        if (next == s->reader_count)
            break;
        thread_reader *r = &s->readers[next];
        r->stopped = false;
        r->let_in = true;
        r->let_until_ns = alone_until_ns;
        total += take_turn(s, next, budget - total);
        r->let_until_ns = 0;
    }
    return total;
}

typedef struct {
    source *source;
    uint64_t bytes_left; /* that no turn has claimed */
    uint64_t total;
    uint64_t caught_up_ns;
    uint32_t first_left_out; /* the first turn that had no budget left for it, or 0 */
    bool behind;
} pass;

static void take_turn_of_pass(void *context, uint32_t turn)
{
    pass *p = context;
    source *s = p->source;
    uint32_t index = (s->next_reader + turn) % s->reader_count;
    uint64_t claimed = min_u64(p->bytes_left, TURN_BYTES);
    if (claimed == 0 && p->first_left_out == 0)
        p->first_left_out = turn;
    p->bytes_left -= claimed;
    uint64_t read = claimed > 0 ? take_turn(s, index, claimed) : 0;
    p->bytes_left += claimed - min_u64(claimed, read);
    p->total += read;
    if (read >= claimed && writer_has_more(s, index)) {
        p->behind = true;
        p->caught_up_ns = min_u64(p->caught_up_ns, builder_of(&s->readers[index])->last_ns);
    }
}

pass_result ztk_source_pass(source *s)
{
    pool_header *header = s->pool.header;
    drain_sharing *sharing = s->drain->sharing;
    uint64_t start_ns = s->read_until_ns ? s->read_until_ns : ztk_os_monotonic_ns();
    bool waiting = ztk_meet_writers(s);

    uint64_t budget = s->pass_bytes ? s->pass_bytes : PASS_BYTES;
    pass p = {.source = s, .bytes_left = budget, .caught_up_ns = start_ns};
    if (sharing)
        sharing->share_turns(sharing, s->reader_count, take_turn_of_pass, &p);
    for (uint32_t turn = 0; !sharing && turn < s->reader_count; turn++)
        take_turn_of_pass(&p, turn);
    if (s->reader_count > 0)
        s->next_reader = (s->next_reader + p.first_left_out) % s->reader_count;
    uint64_t in_fibers = run_fibers_in_order(s, p.caught_up_ns, budget);
    uint64_t total = p.total + in_fibers;
    bool behind = p.behind || in_fibers >= budget;
    /* Release: a thread that sees this finds the chunks that were freed. */
    atomic_store_explicit(&header->heartbeat, PEEK(header->heartbeat) + 1, memory_order_release);
    if (behind)
        return PASS_BEHIND;
    s->settled_ns = start_ns;
    ztk_frames_settle(s, start_ns);
    ztk_gpu_settle(s, start_ns);
    ztk_warm_chunks_ahead(s);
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
    ztk_absences_flush(s);
    ztk_stream_flush_metadata(&s->drain->stream);
}

void ztk_source_finish(source *s)
{
    uint64_t now_ns = s->ended_ns = s->ended_ns ? s->ended_ns : ztk_os_monotonic_ns();
    ztk_meet_writers(s);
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
    ztk_frames_finish(s, now_ns);
    flush_process_losses(s);
    ztk_absences_flush(s);

    ztk_frames_free(s);
    ztk_builder_free(&s->process_track);
    ztk_heap_free(s->readers, s->reader_capacity * sizeof *s->readers);
    ztk_forget_stacks(s);
    ztk_source_forget_sites(s);
    ztk_heap_free(s->waiters, s->waiter_capacity * sizeof *s->waiters);
    ztk_heap_free(s->stopped, s->stopped_capacity * sizeof *s->stopped);
    s->stopped = s->waiters = NULL;
    s->readers = NULL;
    s->reader_count = s->reader_capacity = s->stopped_capacity = s->next_waiter = s->waiter_count = s->waiter_capacity =
        0;
}
