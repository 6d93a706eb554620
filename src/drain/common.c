/* The drain's inner loop. It does for the commonest records just what records.c would, with all that it needs in
 * registers, and stops at the first that is in any way unusual. */
#include "drain/stacks.h"

/* So that a payload's size takes one byte, and its text can be copied in whole words. */
enum { SHORT_TEXT_BYTES = 120, PAYLOAD_ROOM_BYTES = 1 + SHORT_TEXT_BYTES + 8 };

/* The program's core last had these lines. */
enum { READ_AHEAD_BYTES = 2048 };

/* The stretch of the clock, in the low halves that words hold, over which one multiplication gives the time. */
typedef struct {
    uint64_t least, end;
    uint64_t scale, bias, base_ns;
} stretch;

static bool find_stretch(const thread_reader *r, stretch *out)
{
    const clock_piece *piece = &r->piece;
    uint64_t start = max_u64(piece->ticks, r->ticks_high);
    if (piece->ticks + piece->length <= start)
        return false;
    *out = (stretch){start - r->ticks_high, piece->ticks + piece->length - r->ticks_high, piece->scale,
                     (r->ticks_high - piece->ticks) * piece->scale, piece->ns + r->shift_ns};
    return true;
}

static inline uint64_t stretch_ns(const stretch *clock, uint64_t ticks_low)
{
    return clock->base_ns + ((ticks_low * clock->scale + clock->bias) >> PIECE_SHIFT);
}

/* Returns the record's length in words, or 0. */
static inline size_t copy_numbers(bytes *column, size_t count, const uint64_t *at, const uint64_t *end)
{
    if (UNLIKELY((size_t)(end - at) <= count) || UNLIKELY(column->capacity - column->size < 2 * sizeof(uint64_t)))
        return 0;
    uint64_t values[2] = {read_word(at + 1), read_word(at + count)};
    memcpy(column->data + column->size, &values[0], sizeof *values);
    memcpy(column->data + column->size + sizeof *values, &values[1], sizeof *values);
    column->size += count * sizeof *values;
    return 1 + count;
}

/* Takes only what is short, and with `ascii` only plain ASCII. Returns the record's length in words, or 0. */
static inline size_t copy_sized(bytes *column, bool ascii, const uint64_t *at, const uint64_t *end)
{
    size_t used = column->size;
    if (UNLIKELY(end - at < 2) || UNLIKELY(column->capacity - used < PAYLOAD_ROOM_BYTES) ||
        UNLIKELY(used >= BATCH_FULL_PAYLOAD_BYTES))
        return 0;
    uint64_t size = read_word(at + 1);
    size_t words = (size_t)(size + 7) / 8;
    if (UNLIKELY(size > SHORT_TEXT_BYTES) || UNLIKELY(words > (size_t)(end - at) - 2))
        return 0;
    char *to = column->data + used;
    if (UNLIKELY(size == 0)) {
        *to = 0;
        column->size = used + 1;
        return 2;
    }
    uint64_t word = read_word(at + 1 + words);
    uint64_t bits = word << (0 - size) % 8 * 8;
    memcpy(to + 8 * words - 7, &word, sizeof word);
    for (size_t i = 1; i < words; i++) {
        bits |= word = read_word(at + 1 + i);
        memcpy(to + 8 * i - 7, &word, sizeof word);
    }
    if (ascii && UNLIKELY(bits & 0x8080808080808080U))
        return 0;
    *to = (char)size;
    column->size = used + 1 + (size_t)size;
    return 2 + words;
}

/* Copies the payload of a record that becomes an event as it stands, and sets that event's kind. Returns the record's
 * length in words, or 0. */
static inline size_t copy_payload(const recent_stack *stacks, batch *b, uint32_t kind, const uint64_t *at,
                                  const uint64_t *end, event_kind *becomes)
{
    if (kind == WORD_TEXT || kind == WORD_MESSAGE) {
        *becomes = kind == WORD_TEXT ? EVENT_TEXT : EVENT_MESSAGE;
        return copy_sized(&b->payload, true, at, end);
    }
    if (word_is_tracepoint(kind)) {
        *becomes = kind == WORD_TRACEPOINT ? EVENT_TRACEPOINT : EVENT_ZONE_TRACEPOINT;
        return copy_sized(&b->payload, false, at, end);
    }
    if (UNLIKELY(kind == WORD_STACK)) {
        *becomes = EVENT_STACK;
        return copy_recent_stack(stacks, &b->payload, at, end);
    }
    *becomes = event_for_word(kind);
    return *becomes == EVENT_END ? 0 : copy_numbers(&b->numbers, 1U + (*becomes >= EVENT_FIRST_PAIR), at, end);
}

typedef struct {
    const uint64_t *at;
    size_t count;   /* of the batch */
    uint64_t ticks; /* of the last event */
} loop_place;

/* Takes the short tracepoints that follow one another from here. Apart from the main loop, they take half the time. */
static OUT_OF_LINE loop_place copy_tracepoints(site_table sites, batch *b, stretch clock, loop_place here,
                                               const uint64_t *end)
{
    enum { MOST_WORDS = 4, MOST_BYTES = MOST_WORDS * sizeof(uint64_t) };
    uint32_t *tags = b->tags;
    uint64_t *times_ns = b->times_ns;
    char *to = b->payload.data + b->payload.size;
    size_t limit = (size_t)min_u64(b->payload.capacity, BATCH_FULL_PAYLOAD_BYTES);
    size_t room = (limit - (size_t)min_u64(limit, b->payload.size)) / (1 + MOST_BYTES);
    size_t stop = here.count + (size_t)min_u64(min_u64(room, b->capacity - here.count),
                                               (uint64_t)(end - here.at) / (2 + MOST_WORDS));
    for (; here.count < stop; here.count++) {
        uint64_t word = read_word(here.at);
        uint64_t size = read_word(here.at + 1);
        uint32_t site = known_site(sites, tag_site((uint32_t)word));
        if (UNLIKELY((uint8_t)word != WORD_TRACEPOINT) || UNLIKELY(size > MOST_BYTES) ||
            UNLIKELY(word >> 32 < here.ticks) || UNLIKELY(word >> 32 >= clock.end) || UNLIKELY(site == SITE_UNKNOWN))
            break;
        PREFETCH((const char *)here.at + READ_AHEAD_BYTES);
        here.ticks = word >> 32;
        times_ns[here.count] = stretch_ns(&clock, here.ticks);
        tags[here.count] = tag_of(EVENT_TRACEPOINT, site);
        *to = (char)size;
        memcpy(to + 1, here.at + 2, MOST_BYTES);
        to += 1 + size;
        here.at += 2 + (size + 7) / 8;
    }
    b->payload.size = (size_t)(to - b->payload.data);
    return here;
}

/* Copies words, and writes their times, for as long as those are in order and in the stretch. Returns how many. */
static OUT_OF_LINE size_t copy_times(const stretch *shared_clock, uint64_t least_ticks, const uint64_t *at,
                                     size_t count, uint64_t *words, uint64_t *times_ns)
{
    const stretch clock = *shared_clock;
    for (size_t i = 0; i < count; i += LINE_WORDS)
        PREFETCH((const char *)(at + i) + READ_AHEAD_BYTES);
    size_t i = 0;
    UNROLL(2)
    for (; i < count; i++) {
        uint64_t ticks = (words[i] = read_word(at + i)) >> 32;
        if (UNLIKELY(ticks < least_ticks))
            break;
        least_ticks = ticks;
        times_ns[i] = stretch_ns(&clock, ticks);
    }
    while (i > 0 && UNLIKELY(words[i - 1] >> 32 >= clock.end))
        i--;
    return i;
}

/* Takes words as the batch's events from `first` on, for as long as they are plain begins and ends. Returns how many.
 * No branch tells one from the other: in a large program the processor would guess wrongly at every other zone. Each
 * is written as a begin, and kept if it is one. */
static OUT_OF_LINE size_t nest_zones(site_table sites, track_builder *b, const uint64_t *words, size_t first,
                                     size_t end)
{
    uint32_t *tags = b->batch.tags;
    const uint64_t *times_ns = b->batch.times_ns;
    building_zone *top = b->stack + b->depth;
    const building_zone *highest = b->stack + min_u64(b->stack_capacity - 1, DEPTH_LIMIT);
    size_t i = first;
    for (; i < end && LIKELY(top < highest); i++) {
        uint32_t head = (uint32_t)words[i - first];
        uint32_t site = known_site(sites, tag_site(head));
        if (UNLIKELY(site == SITE_UNKNOWN))
            break;
        uint64_t ends = (uint64_t)(head & 1) - 1;
        if (UNLIKELY((head ^ top->key) & ends) || UNLIKELY(head & 0xFE))
            break;
        tags[i] = tag_of(EVENT_BEGIN, site) & ~(uint32_t)ends;
        top[1].key = head - WORD_BEGIN;
        top[1].index = (uint32_t)i;
        top[1].site = site;
        uint64_t duration_ns = (top[1].begin_ns = times_ns[i]) - top->begin_ns;
        top += (int64_t)(ends | 1);
        top->child_ns = (top->child_ns + duration_ns) & ends;
    }
    b->depth = (uint32_t)(top - b->stack);
    return i - first;
}

static void copy_zones(site_table sites, track_builder *b, const stretch *clock, loop_place *here, const uint64_t *stop)
{
    /* The runs grow, since the times of those after a run's end were worked out in vain. */
    enum { FIRST_RUN_WORDS = 32, RUN_WORDS = 256 };
    uint64_t words[RUN_WORDS];
    for (size_t wanted = FIRST_RUN_WORDS;; wanted = (size_t)min_u64(2 * wanted, RUN_WORDS)) {
        size_t count = (size_t)min_u64(wanted, (uint64_t)(stop - here->at));
        count = copy_times(clock, here->ticks, here->at, count, words, b->batch.times_ns + here->count);
        count = nest_zones(sites, b, words, here->count, here->count + count);
        *here = (loop_place){here->at + count, here->count + count, count > 0 ? words[count - 1] >> 32 : here->ticks};
        if (count < wanted)
            return;
    }
}

/* Whether the next records are all plain begins and ends, and not a short loop, which the processor foresees. */
static bool suits_copy_zones(const uint64_t *at, const uint64_t *stop)
{
    enum { SAMPLES = 12, APART = 6 };
    if (stop - at < SAMPLES + APART)
        return false;
    uint32_t kinds = 0;
    uint32_t differences = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        kinds |= (uint8_t)read_word(at + i);
        differences |= (uint32_t)(read_word(at + i) ^ read_word(at + i + APART));
    }
    return kinds <= WORD_BEGIN && differences != 0;
}

/* Takes all the common kinds of record that begin before `stop`. */
static OUT_OF_LINE void copy_records(site_table sites, const recent_stack *stacks, track_builder *b,
                                     const stretch *shared_clock, loop_place *here, const uint64_t *stop,
                                     const uint64_t *end)
{
    const stretch clock = {shared_clock->least, shared_clock->end, shared_clock->scale, shared_clock->bias,
                           shared_clock->base_ns};
    const uint64_t *at = here->at;
    size_t count = here->count;
    uint64_t least_ticks = here->ticks;
    uint32_t *tags = b->batch.tags;
    uint64_t *times_ns = b->batch.times_ns;
    building_zone *top = b->stack + b->depth;
    const building_zone *highest = b->stack + min_u64(b->stack_capacity - 1, DEPTH_LIMIT);
    for (; at < stop; count++) {
        uint64_t word = read_word(at);
        uint64_t ticks = word >> 32;
        bool in_stretch = LIKELY(ticks >= least_ticks) && LIKELY(ticks < clock.end);
        if (LIKELY(in_stretch)) {
            least_ticks = ticks;
            times_ns[count] = stretch_ns(&clock, ticks);
            if ((uint32_t)word == top->key) {
                top[-1].child_ns += stretch_ns(&clock, ticks) - top->begin_ns;
                top--;
                tags[count] = EVENT_END;
                at++;
                continue;
            }
        }
        PREFETCH((const char *)at + READ_AHEAD_BYTES);
        uint32_t site = known_site(sites, tag_site((uint32_t)word));
        uint32_t kind = (uint8_t)word;
        if (UNLIKELY(site == SITE_UNKNOWN))
            break;
        if (LIKELY(in_stretch) && LIKELY(kind == WORD_BEGIN) && LIKELY(top < highest)) {
            *++top = (building_zone){stretch_ns(&clock, ticks), 0, (uint32_t)count, site, (uint32_t)word - WORD_BEGIN};
            tags[count] = tag_of(EVENT_BEGIN, top->site);
            at++;
            continue;
        }
        if (word_is_timeless(kind) && top != b->stack && count > b->batch.count)
            times_ns[count] = times_ns[count - 1];
        else if (UNLIKELY(!in_stretch) || word_is_timeless(kind))
            break;
        event_kind becomes;
        size_t words = copy_payload(stacks, &b->batch, kind, at, end, &becomes);
        if (UNLIKELY(words == 0))
            break;
        tags[count] = tag_of(becomes, site);
        at += words;
        if (becomes == EVENT_TRACEPOINT && at < stop && (uint8_t)read_word(at) == WORD_TRACEPOINT) {
            loop_place after =
                copy_tracepoints(sites, &b->batch, clock, (loop_place){at, count + 1, least_ticks}, stop);
            at = after.at;
            count = after.count - 1;
            least_ticks = after.ticks;
        }
    }
    b->depth = (uint32_t)(top - b->stack);
    *here = (loop_place){at, count, least_ticks};
}

const uint64_t *ztk_read_common_records(site_table sites, const recent_stack *stacks, thread_reader *r,
                                        const uint64_t *at, const uint64_t *end)
{
    /* How far to go before looking again whether only zones follow: after a run of them, and after none. */
    enum { PAST_AN_EVENT_WORDS = 8, MIXED_WORDS = 2048 };
    track_builder *b = builder_of(r);
    stretch clock;
    /* Times follow ticks, so only the first has to be checked against the track's last. */
    uint64_t first = read_word(at);
    loop_place here = {at, b->batch.count, first >> 32};
    if (word_is_timeless((uint8_t)first) || !find_stretch(r, &clock) || here.ticks < clock.least ||
        stretch_ns(&clock, here.ticks) < b->last_ns)
        return at;
    /* No record is shorter than a word, so the batch cannot fill before `stop`. */
    for (const uint64_t *stop = at; here.at >= stop && here.at < end && here.count < b->batch.capacity;) {
        stop = here.at + min_u64((uint64_t)(end - here.at), b->batch.capacity - here.count);
        bool zones = r->had_long_run && suits_copy_zones(here.at, stop);
        if (zones)
            copy_zones(sites, b, &clock, &here, stop);
        stop = here.at + min_u64((uint64_t)(stop - here.at), zones ? PAST_AN_EVENT_WORDS : MIXED_WORDS);
        copy_records(sites, stacks, b, &clock, &here, stop, end);
    }
    if (here.count > b->batch.count)
        b->last_ns = b->batch.times_ns[here.count - 1];
    b->batch.count = (uint32_t)here.count;
    return here.at;
}
