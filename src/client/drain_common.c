/* The drain's inner loop. It does for the commonest records just what drain_records.c would, with all that it needs in
 * registers, and stops at the first that is in any way unusual. */
#include "client/drain_stacks.h"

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
static inline size_t copy_payload(const source *s, batch *b, uint32_t kind, const uint64_t *at, const uint64_t *end,
                                  event_kind *becomes)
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
        return copy_recent_stack(s->recent_stacks, &b->payload, at, end);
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
static __attribute__((noinline)) loop_place copy_tracepoints(const source *s, batch *b, stretch clock, loop_place here,
                                                             const uint64_t *end)
{
    enum { MOST_WORDS = 4, MOST_BYTES = MOST_WORDS * sizeof(uint64_t) };
    const uint32_t *sites = s->sites;
    const size_t site_count = s->site_capacity;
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
        size_t key = tag_site((uint32_t)word);
        if (UNLIKELY((uint8_t)word != WORD_TRACEPOINT) || UNLIKELY(size > MOST_BYTES) ||
            UNLIKELY(word >> 32 < here.ticks) || UNLIKELY(word >> 32 >= clock.end) || UNLIKELY(key >= site_count) ||
            UNLIKELY(sites[key] == SITE_UNKNOWN))
            break;
        __builtin_prefetch((const char *)here.at + READ_AHEAD_BYTES);
        here.ticks = word >> 32;
        times_ns[here.count] = stretch_ns(&clock, here.ticks);
        tags[here.count] = tag_of(EVENT_TRACEPOINT, sites[key]);
        *to = (char)size;
        memcpy(to + 1, here.at + 2, MOST_BYTES);
        to += 1 + size;
        here.at += 2 + (size + 7) / 8;
    }
    b->payload.size = (size_t)(to - b->payload.data);
    return here;
}

const uint64_t *ztk_read_common_records(const source *s, thread_reader *r, const uint64_t *at, const uint64_t *end)
{
    track_builder *b = builder_of(r);
    stretch clock;
    /* Times follow ticks, so only the first has to be checked against the track's last. */
    uint64_t first = read_word(at);
    uint64_t least_ticks = first >> 32;
    if (word_is_timeless((uint8_t)first) || !find_stretch(r, &clock) || least_ticks < clock.least ||
        stretch_ns(&clock, least_ticks) < b->last_ns)
        return at;
    const uint32_t *sites = s->sites;
    const size_t site_count = s->site_capacity;
    uint32_t *tags = b->batch.tags;
    uint64_t *times_ns = b->batch.times_ns;
    building_zone *top = b->stack + b->depth;
    const building_zone *highest = b->stack + min_u64(b->stack_capacity - 1, DEPTH_LIMIT);
    size_t count = b->batch.count;

    /* No record is shorter than a word, so the batch cannot fill before this. */
    for (const uint64_t *stop = at + min_u64((uint64_t)(end - at), b->batch.capacity - count); at < stop; count++) {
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
        __builtin_prefetch((const char *)at + READ_AHEAD_BYTES);
        size_t key = tag_site((uint32_t)word);
        uint32_t kind = (uint8_t)word;
        if (UNLIKELY(key >= site_count) || UNLIKELY(sites[key] == SITE_UNKNOWN))
            break;
        if (LIKELY(in_stretch) && LIKELY(kind == WORD_BEGIN) && LIKELY(top < highest)) {
            *++top =
                (building_zone){stretch_ns(&clock, ticks), 0, (uint32_t)count, sites[key], (uint32_t)word - WORD_BEGIN};
            tags[count] = tag_of(EVENT_BEGIN, top->site);
            at++;
            continue;
        }
        if (word_is_timeless(kind) && top != b->stack && count > b->batch.count)
            times_ns[count] = times_ns[count - 1];
        else if (UNLIKELY(!in_stretch) || word_is_timeless(kind))
            break;
        event_kind becomes;
        size_t words = copy_payload(s, &b->batch, kind, at, end, &becomes);
        if (UNLIKELY(words == 0))
            break;
        tags[count] = tag_of(becomes, sites[key]);
        at += words;
        if (becomes == EVENT_TRACEPOINT && at < stop && (uint8_t)read_word(at) == WORD_TRACEPOINT) {
            loop_place after = copy_tracepoints(s, &b->batch, clock, (loop_place){at, count + 1, least_ticks}, stop);
            at = after.at;
            count = after.count - 1;
            least_ticks = after.ticks;
        }
    }
    if (count > b->batch.count)
        b->last_ns = times_ns[count - 1];
    b->batch.count = (uint32_t)count;
    b->depth = (uint32_t)(top - b->stack);
    return at;
}
