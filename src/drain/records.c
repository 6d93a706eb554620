/* From a thread's records to its track's events. */
#include "drain/drain.h"

#include "drain/restyle.h"
#include "format/problems.h"
#include "format/waits.h"
#include "platform/clock.h"

/* An open zone's key is the low half of the word that will end it. One whose begin was dropped has this instead. */
#define KEY_OF_LOST_BEGIN (NO_KEY - 1)

/* That of a function which returned before a zone inside it ended, so that its duration is not known. */
#define KEY_OF_RETURNED (NO_KEY - 2)

/* That of one whose stack the thread has left. It is the lowest of these. */
#define KEY_OF_STRANDED (NO_KEY - 3)

/* Converting through another piece can move a time by a few nanoseconds. That is no fault of the clock's. */
enum { ROUNDING_NS = 200 };

/* How far down the stack to look for the zone that an unexpected end belongs to. */
enum { MATCH_REACH = 256 };

typedef struct {
    word_kind kind;
    uint32_t key;
    uint64_t time_ns;
    uint64_t value, more; /* the second and third words */
    text payload;         /* of a sized record */
} pool_record;

/* ---- Time ---- */

static uint64_t clock_ns(source *s, thread_reader *r, uint64_t ticks)
{
    if (UNLIKELY(ticks - r->piece.ticks >= r->piece.length))
        r->piece = s->facts.clock == CLOCK_KIND_COUNTER ? ztk_timebase_piece(&s->drain->timebase, ticks)
                                                        : identity_piece(ticks % (TIME_LIMIT_NS / 4));
    return s->facts.clock == CLOCK_KIND_COUNTER ? piece_ns(&r->piece, ticks) : ticks % (TIME_LIMIT_NS / 4);
}

/* After a step back the track runs on from where it was, so that later durations are still right. */
static uint64_t track_ns(source *s, thread_reader *r, uint64_t ticks)
{
    uint64_t time_ns = clock_ns(s, r, ticks) + r->shift_ns;
    uint64_t last_ns = builder_of(r)->last_ns;
    if (LIKELY(time_ns >= last_ns))
        return time_ns;
    if (last_ns - time_ns > ROUNDING_NS) {
        r->shift_ns = min_u64(r->shift_ns + last_ns - time_ns, TIME_LIMIT_NS / 4);
        ztk_mark_problem(builder_of(r), PROBLEM_CLOCK_STEPPED_BACK, SITE_UNKNOWN, last_ns);
    }
    return last_ns;
}

/* ---- Zones ---- */

static void take_begin(thread_reader *r, uint32_t site, uint32_t key, uint64_t time_ns)
{
    if (builder_of(r)->depth < DEPTH_LIMIT)
        ztk_builder_open(builder_of(r), site, tag_of(0, key), time_ns);
    else
        ztk_mark_loss(builder_of(r), LOSS_TOO_DEEP, 1, time_ns, time_ns);
}

static void skip_zones(const source *s, thread_reader *r, uint64_t count, uint64_t time_ns)
{
    track_builder *b = builder_of(r);
    bool lost = r->fiber && s->fibers.lost_events;
    for (; count > 0 && b->depth > 0; count--) {
        building_zone zone = b->stack[b->depth];
        /* For a function, an exception or a longjmp is a way to end, and no mistake. */
        if (!lost && zone.key < KEY_OF_STRANDED && ztk_site_is_function(s, tag_site((uint32_t)zone.key))) {
            ztk_builder_close(b, EVENT_END, time_ns);
            continue;
        }
        ztk_builder_close(builder_of(r), lost ? EVENT_END_LOST : EVENT_END_SKIPPED, time_ns);
        ztk_mark_loss(b, LOSS_POOL_FULL, lost, time_ns, time_ns);
        if (zone.key != KEY_OF_LOST_BEGIN && !lost)
            ztk_mark_problem(b,
                             zone.key == KEY_OF_RETURNED   ? PROBLEM_CROSSED_BY_ZONE
                             : zone.key == KEY_OF_STRANDED ? PROBLEM_UNMARKED_FIBER
                                                           : PROBLEM_MISSING_END,
                             zone.site, time_ns);
    }
}

static bool could_end(const building_zone *zone, uint32_t key)
{
    return (zone->key & ~KEY_WAS_PAUSED) == tag_of(0, key) || zone->key == KEY_OF_LOST_BEGIN;
}

/* How many zones are open inside the innermost one with that key. False if none is within reach. */
static bool find_zone(const track_builder *b, uint32_t key, uint64_t *inside)
{
    uint32_t reach = (uint32_t)min_u64(b->depth, MATCH_REACH);
    for (*inside = 0; *inside < reach && !could_end(&b->stack[b->depth - *inside], key);)
        ++*inside;
    return *inside < reach;
}

/* `inside` is how many zones the program counts as still open inside the one that ends. */
static void end_zone(source *s, thread_reader *r, uint32_t key, uint64_t inside, uint64_t time_ns)
{
    track_builder *b = builder_of(r);
    if ((inside >= b->depth || !could_end(&b->stack[b->depth - inside], key)) && !find_zone(b, key, &inside)) {
        if (!ztk_site_is_function(s, key))
            ztk_mark_problem(b, PROBLEM_END_WITHOUT_BEGIN, ztk_source_site(s, key), time_ns);
        return;
    }
    skip_zones(s, r, inside, time_ns);
    /* Half a zone is of no use, so the half that did arrive counts as lost too. */
    bool half = b->stack[b->depth].key == KEY_OF_LOST_BEGIN;
    ztk_builder_close(builder_of(r), half ? EVENT_END_LOST : EVENT_END, time_ns);
    ztk_mark_loss(b, LOSS_POOL_FULL, half, time_ns, time_ns);
}

static void note_unknown_end(track_builder *b, uint32_t key, uint64_t new_key)
{
    uint64_t inside;
    if (find_zone(b, key, &inside) && b->stack[b->depth - inside].key != KEY_OF_LOST_BEGIN)
        b->stack[b->depth - inside].key = new_key;
}

/* A zone that is not found has been closed by the end of one around it. */
static void close_for_script(source *s, thread_reader *r, const pool_record *record, uint32_t site)
{
    uint32_t how = (uint32_t)record->value;
    uint64_t inside;
    if (how == CLOSE_STRAY && !s->joined_late)
        ztk_mark_problem(builder_of(r), PROBLEM_END_WITHOUT_BEGIN, site, record->time_ns);
    if (how == CLOSE_STRAY)
        return;
    bool ranked = r->fiber && ztk_fiber_find_zone(r->fiber, record->key, (uint32_t)(record->value >> 32), &inside);
    if (!ranked && ((r->fiber && how != CLOSE_ENDED) || !find_zone(builder_of(r), record->key, &inside)))
        return;
    if (how == CLOSE_ENDED)
        end_zone(s, r, record->key, inside, record->time_ns);
    else if (how == CLOSE_SKIPPED)
        skip_zones(s, r, inside + 1, record->time_ns);
    for (uint64_t i = 0; how == CLOSE_UNFINISHED && i <= inside; i++)
        ztk_builder_close(builder_of(r), EVENT_END_UNFINISHED, record->time_ns);
}

static void take_stall(track_builder *b, uint64_t time_ns)
{
    uint64_t stall[2] = {time_ns - b->last_ns, time_ns - b->last_ns};
    uint32_t site = stall[0] > 0 ? ztk_builder_pause(b, PAUSE_STALL, time_ns) : SITE_UNKNOWN;
    ztk_builder_mark(b, tag_of(EVENT_STALL, site), time_ns, (text){(const char *)stall, sizeof stall});
}

void ztk_reader_apply_gap(source *s, thread_reader *r, const chunk_start *gap, uint32_t waited_ms, uint64_t time_ns)
{
    track_builder *b = &r->builder;
    uint64_t since_ns =
        gap->gap_ticks ? min_u64(max_u64(clock_ns(s, r, gap->gap_ticks) + r->shift_ns, b->last_ns), time_ns) : time_ns;
    uint64_t lost = gap->lost - min_u64(gap->lost, r->lost[LOSS_POOL_FULL]);
    r->lost[LOSS_POOL_FULL] += lost;
    if (waited_ms > 0) {
        b->last_ns = gap->gap_ticks ? since_ns : b->last_ns;
        take_stall(b, b->last_ns + min_u64(MILLISECONDS(waited_ms), time_ns - b->last_ns));
    }
    for (uint32_t i = 0; i < gap->gap_ends && b->depth > 0; i++) {
        lost += b->stack[b->depth].key != KEY_OF_LOST_BEGIN;
        ztk_builder_close(b, EVENT_END_LOST, max_u64(since_ns, b->last_ns));
    }
    ztk_mark_loss(b, LOSS_POOL_FULL, lost, since_ns, time_ns);
    for (uint32_t i = 0; i < gap->gap_begins && b->depth < DEPTH_LIMIT && !b->stream->failed; i++)
        ztk_builder_open(b, SITE_UNKNOWN, KEY_OF_LOST_BEGIN, time_ns);
}

void ztk_reader_close_open_zones(thread_reader *r, uint64_t time_ns)
{
    track_builder *b = &r->builder;
    while (b->depth > 0)
        ztk_builder_close(b, b->stack[b->depth].key == KEY_OF_LOST_BEGIN ? EVENT_END_LOST : EVENT_END_UNFINISHED,
                          time_ns);
}

/* ---- Other records ---- */

static void take_chunk_start(source *s, thread_reader *r, uint64_t word, const pool_record *record)
{
    text payload = record->payload;
    chunk_start start = {0};
    memcpy(&start, payload.data, (size_t)min_u64(payload.size, sizeof start));
    bool in_session = tag_site((uint32_t)word) == s->session;
    s->fibers.lost_events |= start.gap_ticks != 0 && in_session;
    if (start.gap_ticks != 0 || !in_session) {
        ztk_wait_interrupt(r, EVENT_END_LOST, builder_of(r)->last_ns);
        r->wait_site = SITE_UNKNOWN;
        ztk_fiber_suspend(s, r, builder_of(r)->last_ns);
    }
    r->in_session = in_session;
    if (!r->in_session)
        return;
    ztk_reader_need_track(s, r);
    r->ticks_high = (uint64_t)start.ticks_high << 32;
    uint64_t ticks = r->ticks_high | word >> 32;
    /* Outside all zones, idle time can make up for a step back. */
    if (r->shift_ns > 0 && r->builder.depth == 0)
        r->shift_ns = min_u64(r->shift_ns, r->builder.last_ns - min_u64(r->builder.last_ns, clock_ns(s, r, ticks)));
    uint64_t time_ns = track_ns(s, r, ticks);
    if (!r->fiber)
        ztk_reader_apply_gap(s, r, &start, (uint32_t)(record->value >> 32), time_ns);
    builder_of(r)->last_ns = time_ns;
}

/* The record's text as it goes into the trace, with a problem for whatever was wrong with it. */
static text checked_text(thread_reader *r, const pool_record *record, uint32_t site, char space[TEXT_LIMIT + 16])
{
    uint32_t flags = (uint32_t)(record->value >> 32);
    text t = record->payload;
    if (UNLIKELY(flags)) {
        t = ztk_marked_text(t, flags, space);
        ztk_mark_problem(builder_of(r), flags & TEXT_WAS_NULL ? PROBLEM_NULL_TEXT : PROBLEM_TEXT_CUT, site,
                         record->time_ns);
    }
    if (UNLIKELY(!ztk_utf8_valid(t)))
        ztk_mark_problem(builder_of(r), PROBLEM_INVALID_UTF8, site, record->time_ns);
    return t;
}

static void begin_named_zone(source *s, thread_reader *r, const pool_record *record, uint32_t base)
{
    char space[TEXT_LIMIT + 16];
    uint32_t site;
    if (!ztk_source_named_site(s, base, checked_text(r, record, base, space), &site))
        ztk_mark_problem(builder_of(r), PROBLEM_TOO_MANY_NAMES, base, record->time_ns);
    take_begin(r, site, record->key, record->time_ns);
    ztk_flush_for_names(s->drain, builder_of(r));
}

static void restyle_zone(source *s, thread_reader *r, const pool_record *record, uint32_t site)
{
    char space[TEXT_LIMIT + 16];
    text name = record->kind == WORD_RENAME ? checked_text(r, record, site, space) : (text){0};
    ztk_restyle_zone(s, builder_of(r), record->key, name, (uint32_t)record->value, record->time_ns);
    ztk_flush_for_names(s->drain, builder_of(r));
}

static void name_thread(source *s, thread_reader *r, const pool_record *record)
{
    char space[TEXT_LIMIT + 16];
    text name = ztk_marked_text(record->payload, (uint32_t)(record->value >> 32), space);
    r->named = true;
    ztk_reader_describe(s, r, name);
}

static void add_mark(thread_reader *r, event_kind kind, const pool_record *record, uint32_t site)
{
    char space[TEXT_LIMIT + 16];
    uint64_t numbers[2] = {record->value, record->more};
    text payload = record->kind >= WORD_FIRST_SIZED
                       ? checked_text(r, record, site, space)
                       : (text){(const char *)numbers, kind_numbers(kind) * sizeof *numbers};
    ztk_builder_mark(builder_of(r), tag_of(kind, site), record->time_ns, payload);
}

static void annotate_zone(const source *s, thread_reader *r, event_kind kind, const pool_record *record, uint32_t site)
{
    if (builder_of(r)->depth > 0)
        add_mark(r, kind, record, site);
    else if (!s->joined_late)
        ztk_mark_problem(builder_of(r), PROBLEM_OUTSIDE_ZONE, site, record->time_ns);
}

/* Records that name a site. False if the pool holds none such. */
static bool take_sited_record(source *s, thread_reader *r, const pool_record *record)
{
    uint32_t key = record->key;
    bool seen = known_site(s->sites, key) != SITE_UNKNOWN;
    uint32_t site = LIKELY(seen) ? known_site(s->sites, key) : ztk_source_site(s, key);
    if (UNLIKELY(site == SITE_UNKNOWN))
        return false;
    if (UNLIKELY(!seen && key == POOL_SITE_OVERFLOW))
        ztk_mark_problem(builder_of(r), PROBLEM_TOO_MANY_SITES, SITE_UNKNOWN, record->time_ns);

    switch (record->kind) {
    case WORD_BEGIN:
        take_begin(r, site, key, record->time_ns);
        break;
    case WORD_BEGIN_NAMED:
        begin_named_zone(s, r, record, site);
        break;
    case WORD_END:
    case WORD_END_OUTER:
        end_zone(s, r, key, record->value, record->time_ns);
        break;
    case WORD_RETURNED:
    case WORD_STRANDED:
        note_unknown_end(builder_of(r), key, record->kind == WORD_RETURNED ? KEY_OF_RETURNED : KEY_OF_STRANDED);
        break;
    case WORD_END_AGAIN:
        ztk_builder_retract(builder_of(r), site);
        ztk_mark_problem(builder_of(r), PROBLEM_ENDED_TWICE, site, record->time_ns);
        break;
    case WORD_RENAME:
    case WORD_RECOLOR:
        restyle_zone(s, r, record, site);
        break;
    case WORD_TEXT:
        annotate_zone(s, r, EVENT_TEXT, record, site);
        break;
    case WORD_LINK_TEXT:
        annotate_zone(s, r, EVENT_LINK_TEXT, record, site);
        break;
    case WORD_STACK:
        ztk_mark_stack(s, builder_of(r), site, record->payload, record->time_ns);
        break;
    case WORD_COUNTER:
        return ztk_counter_take(s, r, key, record->value, record->time_ns);
    case WORD_DISCARD:
        add_mark(r, EVENT_DISCARD, record, site);
        break;
    case WORD_SCRIPT_CLOSE:
        close_for_script(s, r, record, site);
        break;
    case WORD_GPU:
        ztk_gpu_take(s, r, key, record->payload, (uint32_t)(record->value >> 32), record->time_ns);
        break;
    case WORD_FIBER_ENTER:
        ztk_fiber_resume(s, r, record->value, key, record->time_ns);
        break;
    case WORD_MESSAGE:
        add_mark(r, EVENT_MESSAGE, record, site);
        break;
    case WORD_MESSAGE_LITERAL:
        add_mark(r, EVENT_MESSAGE_LITERAL, record, site);
        break;
    case WORD_SNAPSHOT:
        add_mark(r, EVENT_SNAPSHOT, record, site);
        s->drain->snapshot_asked = true;
        break;
    case WORD_FRAME:
    case WORD_FRAME_BEGIN:
    case WORD_FRAME_END:
        if (!ztk_frames_add(s, r, record->kind, key, record->time_ns))
            ztk_mark_problem(builder_of(r), PROBLEM_TOO_MANY_NAMES, site, record->time_ns);
        break;
    default:
        if (word_is_timeless(record->kind))
            annotate_zone(s, r, event_for_word(record->kind), record, site);
        else if (event_for_word(record->kind) != EVENT_END)
            add_mark(r, event_for_word(record->kind), record, site);
        break;
    }
    return true;
}

static void add_info(source *s, text lines)
{
    size_t size = (size_t)min_u64(lines.size, sizeof s->info - s->info_size);
    memcpy(s->info + s->info_size, lines.data, size);
    s->info_size += size;
    if (size > 0)
        ztk_source_describe(s, ENDING_UNKNOWN, 0);
}

static bool begin_wait(source *s, thread_reader *r, const pool_record *record)
{
    uint64_t ticks = record->payload.size >= sizeof(wait_begin) ? load_u64(record->payload.data) : 0;
    uint64_t since_ns = ticks ? min_u64(clock_ns(s, r, ticks) + r->shift_ns, record->time_ns) : record->time_ns;
    return ztk_wait_begin(s, r, record->key, record->payload, (uint32_t)(record->value >> 32), since_ns);
}

static bool take_record(source *s, thread_reader *r, uint64_t word, pool_record *record)
{
    if (UNLIKELY(record->kind == WORD_CHUNK_START))
        take_chunk_start(s, r, word, record);
    if (UNLIKELY(record->kind == WORD_CLOCK_HIGH))
        r->ticks_high = word >> 32 << 32;
    if (UNLIKELY(!r->in_session || record->kind == WORD_CHUNK_START || record->kind == WORD_CLOCK_HIGH))
        return true;

    record->time_ns =
        word_is_timeless(record->kind) ? builder_of(r)->last_ns : track_ns(s, r, r->ticks_high | word >> 32);
    if (UNLIKELY(r->waiting) && record->kind != WORD_WAIT_END && record->kind != WORD_STALL)
        ztk_wait_interrupt(r, EVENT_END, record->time_ns);
    switch (record->kind) {
    case WORD_WAIT_BEGIN:
        return begin_wait(s, r, record);
    case WORD_WAIT_END:
        return ztk_wait_end(r, record->payload, record->time_ns);
    case WORD_UNWIND:
        skip_zones(s, r, record->key, record->time_ns);
        return true;
    case WORD_STALL:
        take_stall(builder_of(r), record->time_ns);
        return true;
    case WORD_THREAD_EXIT:
        ztk_fiber_suspend(s, r, record->time_ns);
        r->exited = true;
        r->builder.last_ns = record->time_ns;
        return true;
    case WORD_FIBER_LEAVE:
        if (r->fiber)
            r->fiber->runs_on = record->key != 0;
        ztk_fiber_suspend(s, r, record->time_ns);
        return true;
    case WORD_APP_INFO:
        add_info(s, record->payload);
        return true;
    case WORD_THREAD_NAME:
        name_thread(s, r, record);
        return true;
    case WORD_SYSTEM_THREAD_NAME:
        ztk_reader_set_system_name(s, r, record->payload);
        return true;
    case WORD_TRACEPOINT:
    case WORD_TRACEPOINT_ENTRY:
    case WORD_TRACEPOINT_EXIT:
        return ztk_take_tracepoint(s, r, (uint32_t)word, record->time_ns, record->payload,
                                   (uint32_t)(record->value >> 32));
    default:
        return take_sited_record(s, r, record);
    }
}

/* Returns the record's length in words, or 0 if it runs past the end. */
static size_t measure_record(const uint64_t *at, const uint64_t *end, pool_record *record)
{
    word_kind kind = record->kind;
    if (kind < WORD_FIRST_OF_TWO)
        return 1;
    if (end - at < 2)
        return 0;
    record->value = read_word(at + 1);
    size_t words = 2 + (size_t)(kind >= WORD_FIRST_OF_THREE) + (size_t)(kind >= WORD_FIRST_OF_FOUR);
    if (kind >= WORD_FIRST_SIZED) {
        uint32_t size = (uint32_t)record->value;
        if (size > TEXT_LIMIT)
            return 0;
        record->payload = (text){(const char *)(at + 2), size};
        words = sized_record_bytes(size) / sizeof(uint64_t);
    }
    if (words > (size_t)(end - at))
        return 0;
    record->more = read_word(at + words - 1);
    return words;
}

/* Thousands of fibers do not fit the cache, and each switch would wait for several lines in turn. So this keeps a few
 * entries ahead of the one at `at`. */
static void foresee_fibers(const source *s, thread_reader *r, const uint64_t *at, const uint64_t *end)
{
    enum { FEWEST_FIBERS = 512, ENTRIES_AHEAD = 4, MOST_RECORDS = 64 };
    if (s->fibers.count < FEWEST_FIBERS)
        return;
    const uint64_t *next = r->forecast.next;
    bool goes_on = (uintptr_t)next > (uintptr_t)at && (uintptr_t)next <= (uintptr_t)end;
    unsigned wanted = goes_on ? 1 : ENTRIES_AHEAD;
    next = goes_on ? next : at;
    for (size_t i = 0, words = 1; i < MOST_RECORDS && wanted > 0 && words > 0 && next < end; i++, next += words) {
        pool_record record = {.kind = (word_kind)(read_word(next) & 0xFF)};
        words = record.kind == WORD_LINK ? 0 : measure_record(next, end, &record);
        if (words > 0 && record.kind == WORD_FIBER_ENTER) {
            ztk_fiber_foresee(&s->fibers, &r->forecast, record.value);
            wanted--;
        }
    }
    r->forecast.next = next;
}

/* Other threads may drain meanwhile, if the run is likely to be worth the lock's going to and fro. They could be in the
 * same fiber, and could change the recent stacks. */
static const uint64_t *read_common_records(source *s, thread_reader *r, const uint64_t *at, const uint64_t *end)
{
    enum { LONG_RUN_WORDS = 128 };
    drain_sharing *sharing = r->had_long_run && !r->fiber ? s->drain->sharing : NULL;
    site_table sites = s->sites;
    const struct recent_stack *stacks = sharing ? NULL : s->recent_stacks;
    if (sharing)
        sharing->unlock(sharing);
    const uint64_t *stop = ztk_read_common_records(sites, stacks, r, at, end);
    if (sharing)
        sharing->lock(sharing);
    if (stop > at)
        r->had_long_run = stop - at >= LONG_RUN_WORDS;
    return stop;
}

const uint64_t *ztk_read_records(source *s, thread_reader *r, const uint64_t *at, const uint64_t *end)
{
    while (at < end) {
        if (r->in_session && !r->waiting && builder_of(r)->stack_capacity > 0)
            at = read_common_records(s, r, at, end);
        if (at == end)
            break;
        uint64_t word = read_word(at);
        pool_record record = {(word_kind)(word & 0xFF), tag_site((uint32_t)word), 0, 0, 0, {"", 0}};
        if (record.kind == WORD_LINK)
            break;
        if (record.kind == WORD_FIBER_ENTER && r->in_session) {
            r->stopped_ns = clock_ns(s, r, r->ticks_high | word >> 32);
            ztk_wait_interrupt(r, EVENT_END, r->stopped_ns);
            r->stopped = !r->let_in && r->stopped_ns >= r->let_until_ns;
            r->let_in = false;
            /* The fiber that it was in may have gone on elsewhere by the time this reader does. */
            if (r->stopped && r->fiber)
                ztk_fiber_suspend(s, r, track_ns(s, r, r->ticks_high | word >> 32));
            if (r->stopped)
                break;
            foresee_fibers(s, r, at, end);
        }
        size_t words = measure_record(at, end, &record);
        if (words == 0 || !take_record(s, r, word, &record))
            return NULL;
        at += words;
    }
    return at;
}
