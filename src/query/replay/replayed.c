#include "query/replay/replayed.h"

#include "format/builder.h"
#include "query/replay/async.h"
#include "query/replay/lock_replay.h"
#include "query/replay/memory_replay.h"
#include "query/replay/schedule.h"
#include "query/reports/samples.h"
#include "trace/writer.h"

enum {
    ROWS_OF_A_KIND = 200,
    LANES_OF_A_ROW = 48,
    LANE_LIMIT = 4096,
    MEANING_LIMIT = 20000,
    FUNCTION_LIMIT = 200000,
    PENDING_EVENTS = 1 << 19, /* in all lanes together */
};

#define NO_PLACE UINT32_MAX

typedef struct {
    VEC(uint32_t) lanes;
    uint64_t live_bytes;
} row_state;

typedef struct {
    trace *trace;
    replay_legend *legend;
    stream stream;
    map rows_by_site; /* one more than the place, by kind, process and site */
    site_groups locks;
    row_state rows[REPLAYED_KINDS * ROWS_OF_A_KIND];
    track_builder builders[LANE_LIMIT];
    uint64_t pending;
    stack_table stacks;
    frame_list frames;
    VEC(uint32_t) function_sites;    /* by function_id less 1 */
    uint64_t sampled_ns[LANE_LIMIT]; /* when each lane's last sample was taken */
} replaying;

/* The key's place in a list that has `count` rows. That is `count` for a new one, or NO_PLACE if the list is full. */
static uint32_t place_of(intern_table *places, const uint64_t key[3], bool full)
{
    text spelt = {(const char *)key, 3 * sizeof *key};
    return (full ? ztk_intern_find(places, spelt) : ztk_intern(places, spelt)) - 1;
}

static uint32_t row_for(replaying *work, replayed_kind kind, uint32_t track, uint32_t site)
{
    replay_legend *legend = work->legend;
    const catalog *c = &work->trace->catalog;
    uint64_t process = catalog_track(c, track)->process;
    uint64_t key = (uint64_t)kind << 62 | process << 32 | site;
    uint64_t known = map_get(&work->rows_by_site, key);
    if (known == 0) {
        uint32_t name = kind == REPLAYED_LOCK ? group_of_site(&work->locks, site)
                                              : ztk_intern(&legend->names, catalog_site(c, site)->name);
        uint32_t place = place_of(&legend->row_places, (uint64_t[]){kind, process, name},
                                  legend->rows_of_kind[kind] == ROWS_OF_A_KIND);
        if (place == legend->rows.count) {
            *vec_add(&legend->rows) = (replayed_row){kind, (uint32_t)process, site, 0, 0, 0};
            legend->rows_of_kind[kind]++;
        }
        map_set(&work->rows_by_site, key, known = (uint64_t)place + 1);
    }
    legend->left_out += known - 1 == NO_PLACE;
    return (uint32_t)(known - 1);
}

static track_builder *numbered_lane(replaying *work, uint32_t row, uint32_t thread, uint32_t number)
{
    replay_legend *legend = work->legend;
    uint32_t lane =
        place_of(&legend->lane_places, (uint64_t[]){row, thread, number}, legend->lanes.count == LANE_LIMIT);
    if (lane == NO_PLACE)
        return NULL;
    if (lane == legend->lanes.count)
        *vec_add(&legend->lanes) = (replayed_lane){row, thread, number, 0, false};
    if (legend->lanes.items[lane].used)
        return &work->builders[lane];
    legend->lanes.items[lane].used = true;
    *vec_add(&work->rows[row].lanes) = lane;
    ztk_builder_init(&work->builders[lane], &work->stream, track_of_lane(lane));
    return &work->builders[lane];
}

static void flush_lanes(replaying *work)
{
    for (uint32_t i = 0; i < work->legend->lanes.count; i++) {
        ztk_builder_flush(&work->builders[i]);
        ztk_batch_release_events(&work->builders[i].batch);
    }
    work->pending = 0;
}

/* Things come in the order of their ends, for which the free lane that was busy last leads to the fewest lanes. */
static track_builder *lane_for(replaying *work, uint32_t row, uint32_t thread, uint64_t begin_ns)
{
    if ((work->pending += 2) > PENDING_EVENTS)
        flush_lanes(work);
    track_builder *best = NULL;
    uint32_t number = 0;
    vec_each (const uint32_t, lane, &work->rows[row].lanes) {
        track_builder *b = &work->builders[*lane];
        if (work->legend->lanes.items[*lane].thread != thread)
            continue;
        number++;
        best = b->last_ns <= begin_ns && (!best || b->last_ns > best->last_ns) ? b : best;
    }
    if (!best && work->rows[row].lanes.count < LANES_OF_A_ROW)
        best = numbered_lane(work, row, thread, number);
    work->legend->rows.items[row].left_out += !best;
    return best;
}

static uint32_t site_for(replay_legend *legend, replayed_meaning meaning)
{
    uint64_t key[] = {(uint64_t)meaning.state << 32 | meaning.zone,
                      (uint64_t)meaning.other_track << 32 | meaning.other_zone, meaning.core};
    uint32_t place = place_of(&legend->meaning_places, key, legend->meanings.count >= MEANING_LIMIT);
    if (place == NO_PLACE) {
        meaning = (replayed_meaning){.state = meaning.state};
        place = place_of(&legend->meaning_places, (uint64_t[]){(uint64_t)meaning.state << 32, 0, 0}, false);
    }
    if (place == legend->meanings.count)
        *vec_add(&legend->meanings) = meaning;
    return site_of_meaning(place);
}

static void add_lock_zone(replaying *work, const lock *l, const lock_party *party, uint64_t end_ns,
                          replayed_meaning meaning)
{
    uint32_t row = row_for(work, REPLAYED_LOCK, party->track, l->site);
    if (row == NO_PLACE)
        return;
    end_ns = max_u64(end_ns, party->since_ns);
    if (meaning.state == LOCK_WAITING)
        work->legend->rows.items[row].amount += end_ns - party->since_ns;
    else
        work->legend->rows.items[row].count++;
    track_builder *b = lane_for(work, row, party->track, party->since_ns);
    if (b) {
        ztk_builder_open(b, site_for(work->legend, meaning), 0, party->since_ns);
        ztk_builder_close(b, end_ns >= work->trace->end_ns ? EVENT_END_UNFINISHED : EVENT_END, end_ns);
    }
}

static void add_hold(void *context, const lock *l, const lock_party *holder, uint64_t end_ns)
{
    replaying *work = context;
    replayed_meaning meaning = {holder->shared ? LOCK_HELD_SHARED : LOCK_HELD, .zone = holder->zone};
    const lock_party *waiter = l->waiters.first;
    if (waiter && waiter->track == holder->track)
        waiter = waiter->later;
    if (waiter && waiter->since_ns < end_ns)
        meaning = (replayed_meaning){LOCK_BLOCKING, holder->zone, waiter->track, waiter->zone, 0};
    add_lock_zone(work, l, holder, end_ns, meaning);
}

static void sum_blames(void *context, const lock *l, lock_party *waiter, uint64_t from_ns, uint64_t to_ns)
{
    (void)context;
    blame_holders(l, from_ns, to_ns, true, &waiter->blames);
}

static void add_wait(void *context, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    replaying *work = context;
    lock_blame longest = longest_holder(l, &waiter->blames);
    replayed_meaning meaning = {LOCK_WAITING, waiter->zone, longest.track, longest.zone, 0};
    if (waiter->contended || how != WAIT_OBTAINED)
        add_lock_zone(work, l, waiter, end_ns, meaning);
}

static void add_span(void *context, const event *span, text notes)
{
    replaying *work = context;
    uint32_t row = row_for(work, REPLAYED_SPANS, span->track, span->site);
    if (row == NO_PLACE)
        return;
    work->legend->rows.items[row].count++;
    track_builder *b = lane_for(work, row, 0, span->begin_ns);
    if (b) {
        ztk_builder_open(b, span->site, 0, span->begin_ns);
        ztk_builder_mark(b, tag_of(EVENT_VALUE_UNSIGNED, SITE_UNKNOWN), span->begin_ns, span->payload);
        scanner in = scanner_of(notes);
        for (event note; next_note(&in, &note); work->pending += 1 + note.payload.size / 16)
            ztk_builder_mark(b, tag_of(note.kind, note.site), span->begin_ns, note.payload);
        ztk_builder_close(b, span->kind, span->time_ns);
    }
}

static void add_memory_level(void *context, memory_change change, const memory_block *block, uint64_t time_ns)
{
    replaying *work = context;
    if (change == MEMORY_UNMATCHED || change == MEMORY_STILL_LIVE)
        return;
    uint32_t place = row_for(work, REPLAYED_MEMORY, block->track, block->site);
    if (place == NO_PLACE)
        return;
    replayed_row *row = &work->legend->rows.items[place];
    bool grows = change == MEMORY_ALLOCATED || change == MEMORY_REALLOCATED;
    uint64_t live_bytes = work->rows[place].live_bytes += grows ? block->size : 0 - block->size;
    row->count += grows;
    row->amount = max_u64(row->amount, live_bytes);
    track_builder *b = lane_for(work, place, 0, TIME_LIMIT_NS);
    double value = (double)live_bytes;
    if (b)
        ztk_builder_mark(b, tag_of(EVENT_PLOT, site_of_pool(place)), max_u64(time_ns, b->last_ns),
                         (text){(const char *)&value, sizeof value});
}

/* Each state has a lane, so that from afar a lane's busy time is the thread's time in that state. */
static void add_thread_state(void *context, const thread_slice *slice)
{
    replaying *work = context;
    if (slice->state != THREAD_RUNNING && slice->state != THREAD_PREEMPTED && slice->state != THREAD_BLOCKED)
        return;
    replayed_state state = slice->state == THREAD_RUNNING     ? CORE_RUNNING
                           : slice->state == THREAD_PREEMPTED ? CORE_PREEMPTED
                                                              : CORE_BLOCKED;
    uint32_t row = row_for(work, REPLAYED_SCHEDULE, slice->track, SITE_UNKNOWN);
    if (row == NO_PLACE)
        return;
    if ((work->pending += 2) > PENDING_EVENTS)
        flush_lanes(work);
    track_builder *b = numbered_lane(work, row, slice->track, state);
    if (b && slice->from_ns >= b->last_ns) {
        ztk_builder_open(b, site_for(work->legend, (replayed_meaning){state, .core = slice->core}), 0, slice->from_ns);
        ztk_builder_close(b, EVENT_END, slice->to_ns);
    } else {
        work->legend->left_out++;
    }
}

static uint32_t site_of_frame(replaying *work, const stack_frame *frame)
{
    intern_table *known = &work->legend->functions;
    while (work->function_sites.count < frame->function_id) {
        const stack_frame *function = &work->stacks.functions.items[work->function_sites.count];
        bytes key = {0};
        bytes_printf(&key, "%s%c", catalog_site(&work->trace->catalog, function->module)->name.data, '\0');
        bytes_add(&key, function->function);
        uint32_t number = known->count < FUNCTION_LIMIT ? ztk_intern(known, bytes_text(&key))
                                                        : ztk_intern_find(known, bytes_text(&key));
        *vec_add(&work->function_sites) = number ? site_of_function(number) : SITE_UNKNOWN;
        ztk_bytes_free(&key);
    }
    return work->function_sites.items[frame->function_id - 1];
}

static void close_functions(replaying *work, uint32_t lane, uint32_t kept)
{
    while (work->builders[lane].depth > kept)
        ztk_builder_close(&work->builders[lane], EVENT_END, work->sampled_ns[lane]);
}

/* A sample stands for the period before it. The functions that it shares with the one before go on, unless the thread
 * did not run in between. */
static void add_sample(void *context, const sample *s)
{
    replaying *work = context;
    uint32_t row = row_for(work, REPLAYED_SAMPLES, s->track, SITE_UNKNOWN);
    track_builder *b = row == NO_PLACE ? NULL : numbered_lane(work, row, s->track, 0);
    if (!b || s->time_ns < work->sampled_ns[b - work->builders]) {
        work->legend->left_out += row != NO_PLACE;
        return;
    }
    uint32_t lane = (uint32_t)(b - work->builders);
    bool follows = b->depth > 0 && s->time_ns - work->sampled_ns[lane] <= s->period_ns + s->period_ns / 2;
    stack_frames(&work->stacks, s->stack, &work->frames);
    const stack_frame *frames = work->frames.items;
    uint32_t depth = work->frames.count;
    uint32_t shared = 0;
    while (follows && shared < min_u64(b->depth, depth) &&
           b->stack[shared + 1].site == site_of_frame(work, &frames[depth - 1 - shared]))
        shared++;
    close_functions(work, lane, shared);
    uint64_t begin_ns = max_u64(work->sampled_ns[lane], follows ? 0 : s->time_ns - min_u64(s->period_ns, s->time_ns));
    for (uint32_t i = shared; i < depth; i++)
        ztk_builder_open(b, site_of_frame(work, &frames[depth - 1 - i]), 0, max_u64(begin_ns, work->trace->from_ns));
    work->sampled_ns[lane] = max_u64(s->time_ns, work->trace->from_ns);
    work->legend->rows.items[row].count++;
    work->legend->lanes.items[lane].depth = (uint32_t)max_u64(work->legend->lanes.items[lane].depth, depth);
    if ((work->pending += UINT64_C(2) * (depth - shared)) > PENDING_EVENTS)
        flush_lanes(work);
}

static void replay_samples(replaying *work)
{
    work->stacks.trace = work->trace;
    each_sample(&work->stacks, &(code_scope){.range = EVERYTHING}, add_sample, work);
    for (uint32_t lane = 0; lane < work->legend->lanes.count; lane++)
        close_functions(work, lane, 0);
    stack_table_free(&work->stacks);
    vec_free(&work->frames);
    vec_free(&work->function_sites);
}

int replay_to_trace(trace *t, replay_legend *legend, int fd)
{
    legend->left_out = 0;
    vec_each (replayed_row, row, &legend->rows)
        row->count = row->amount = row->left_out = 0;
    vec_each (replayed_lane, lane, &legend->lanes)
        lane->used = false;
    trace_writer *out = trace_writer_open(fd, USUAL_INDEX_SHAPE);
    replaying *work = NEW(replaying);
    work->trace = t;
    work->legend = legend;
    work->locks = group_sites(&t->catalog, SAME_LOCK);
    work->stream.sink = trace_writer_sink(out);
    ztk_stream_describe(&work->stream, &(meta_record){META_RECORDING, 0, .recording = {.start_ns = t->start_ns}});

    replay_memory(t, UINT64_MAX, NULL, add_memory_level, work);
    replay_locks(t, UINT64_MAX,
                 &(lock_listener){.waited = add_wait, .held = add_hold, .blocked = sum_blames, .context = work});
    if (t->kinds & SPAN_KINDS)
        each_span(t, &EVERYTHING, NULL, add_span, work);
    each_slice(t, &(code_scope){.range = EVERYTHING}, add_thread_state, work);
    replay_samples(work);

    flush_lanes(work);
    ztk_stream_flush_metadata(&work->stream);
    for (uint32_t i = 0; i < legend->lanes.count; i++)
        ztk_builder_free(&work->builders[i]);
    for (uint32_t i = 0; i < legend->rows.count; i++)
        vec_free(&work->rows[i].lanes);
    site_groups_free(&work->locks);
    map_free(&work->rows_by_site);
    ztk_stream_free(&work->stream);
    free(work);
    int code = trace_writer_end(out, TRACE_WHOLE);
    trace_writer_free(out);
    return code;
}

void replay_legend_free(replay_legend *legend)
{
    vec_free(&legend->rows);
    vec_free(&legend->lanes);
    vec_free(&legend->meanings);
    intern_table *tables[] = {&legend->names, &legend->row_places, &legend->lane_places, &legend->meaning_places,
                              &legend->functions};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        ztk_intern_free(tables[i]);
    *legend = (replay_legend){0};
}
