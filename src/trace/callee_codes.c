/* A batch's tags as codes, and back. Neither loop has a branch that tells a begin from an end, since in a large program
 * the processor would guess wrongly at every other zone. */
#include "trace/callees.h"

#include <assert.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* A code is 0 for an end, one more than the tag's place among the callees, or says that the tag is in the next column.
 */
enum { CODE_MISSED = HIGHEST_CODE };
enum { COLUMN_CODES = COLUMN_TAG_LOW, COLUMN_MISSED_TAGS = COLUMN_TAG_HIGH, COLUMN_TABLE = 9 };
enum { GROUP = 8 /* callees are compared at once */, TAG_BYTES = sizeof(uint32_t) };

static callee_table or_empty(const callee_table *table)
{
    static uint32_t zeros[HIGHEST_CODE + 1];
    return table->tags ? *table : (callee_table){0, 0, zeros, zeros, zeros};
}

static inline const uint32_t *callees_of(const callee_table *table, uint32_t site)
{
    return table->tags + callees_start(table, site);
}

/* The sites of the open zones, from [1]. */
static uint32_t *open_sites(callee_space *space, const batch *b)
{
    if (!space->stack)
        space->stack = ztk_heap_zeroed((DEPTH_LIMIT + 2) * sizeof *space->stack);
    space->stack[0] = SITE_UNKNOWN;
    for (uint32_t i = 0; i < b->opening_depth; i++)
        space->stack[i + 1] = b->opening[i].site;
    return space->stack;
}

/* A bit for each of the group that is that tag. The group may run on into another site's callees, where a match serves
 * as well. */
static inline unsigned matches(const uint32_t *group, uint32_t tag)
{
#if defined(__SSE2__)
    __m128i wanted = _mm_set1_epi32((int)tag);
    __m128i halves = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_loadu_si128((const void *)group), wanted),
                                     _mm_cmpeq_epi32(_mm_loadu_si128((const void *)(group + 4)), wanted));
    return (unsigned)_mm_movemask_epi8(_mm_packs_epi16(halves, _mm_setzero_si128()));
#else
    unsigned bits = 0;
    for (unsigned i = 0; i < GROUP; i++)
        bits |= (unsigned)(group[i] == tag) << i;
    return bits;
#endif
}

enum { RUN_EVENTS = 512 };

/* An event that needs a code, by its place in the batch. */
typedef struct {
    uint32_t place, parent;
} call;

typedef struct {
    const uint32_t *tags;
    uint32_t *top;
    kind_set kinds; /* but for begins and ends */
    size_t others;  /* how many events are of those */
} call_finder;

/* Lists those of the events that are no plain ends. Returns how many. */
static size_t find_calls(call_finder *f, size_t first, size_t end, call *out)
{
    const uint32_t *tags = f->tags;
    uint32_t *top = f->top;
    call *next = out;
    for (size_t i = first; i < end; i++) {
        size_t tag = tags[i];
        *next = (call){(uint32_t)i, *top};
        if (UNLIKELY(tag & 0xFE)) {
            f->kinds |= KIND_BIT(tag_kind(tags[i]));
            f->others++;
            top -= kind_closes(tag_kind(tags[i]));
            next++;
            continue;
        }
        top[1] = (uint32_t)(tag >> 8);
        top += 2 * (ptrdiff_t)(tag & 1) - 1;
        next += tag & 1;
    }
    f->top = top;
    return (size_t)(next - out);
}

/* Codes the calls that are in their parents' first groups, and keeps the rest in the list. Returns how many those are.
 */
static size_t code_common_calls(callee_table table, const uint32_t *tags, call *calls, size_t count, uint8_t *codes)
{
    call *left = calls;
    for (const call *next = calls; next < calls + count; next++) {
        call c = *left = *next;
        unsigned found = matches(callees_of(&table, c.parent), tags[c.place]);
        codes[c.place] = (uint8_t)(1 + __builtin_ctz(found | 1U << GROUP));
        left += found == 0;
    }
    return (size_t)(left - calls);
}

static uint8_t code_rare_call(const callee_table *table, uint32_t parent, uint32_t tag, call_list *missed)
{
    const uint32_t *callees = callees_of(table, parent);
    for (uint32_t place = GROUP, count = callee_count(table, parent); place < count; place += GROUP) {
        unsigned found = matches(callees + place, tag);
        if (found)
            return (uint8_t)(1 + place + (unsigned)__builtin_ctz(found));
    }
    *vec_add(missed) = (uint64_t)tag << 32 | parent;
    return CODE_MISSED;
}

kind_set callees_encode(callee_space *space, const callee_table *shared, const batch *b, columns *body,
                        call_list *missed)
{
    const callee_table table = or_empty(shared);
    space->codes.size = space->missed_tags.size = space->id.size = missed->count = 0;
    bytes_reserve(&space->codes, b->count);
    uint8_t *codes = memset(space->codes.data, 0, b->count);
    call_finder finder = {b->tags, open_sites(space, b) + b->opening_depth, 0, 0};
    size_t all_calls = 0;
    for (size_t first = 0; first < b->count; first += RUN_EVENTS) {
        call calls[RUN_EVENTS];
        size_t count = find_calls(&finder, first, (size_t)min_u64(first + RUN_EVENTS, b->count), calls);
        all_calls += count;
        count = code_common_calls(table, b->tags, calls, count, codes);
        for (const call *c = calls; c < calls + count; c++)
            codes[c->place] = code_rare_call(&table, c->parent, b->tags[c->place], missed);
    }

    assert(finder.top >= space->stack && finder.top <= space->stack + DEPTH_LIMIT);
    bytes_reserve(&space->missed_tags, (size_t)missed->count * TAG_BYTES);
    for (size_t place = 0; place < TAG_BYTES; place++) {
        char *plane = space->missed_tags.data + place * missed->count;
        const uint64_t *calls = missed->items;
        for (size_t i = 0, count = missed->count; i < count; i++)
            plane[i] = (char)(calls[i] >> (32 + 8 * place));
    }
    ztk_bytes_varint(&space->id, table.id);
    body->column[COLUMN_CODES] = (text){space->codes.data, b->count};
    body->column[COLUMN_MISSED_TAGS] = (text){space->missed_tags.data, (size_t)missed->count * TAG_BYTES};
    body->column[COLUMN_TABLE] = bytes_text(&space->id);
    body->count = COLUMN_TABLE + 1;
    return finder.kinds | (all_calls > finder.others ? KIND_BIT(EVENT_BEGIN) : 0) |
           (all_calls < b->count ? KIND_BIT(EVENT_END) : 0);
}

bool coded_by_callees(const columns *body, uint64_t *id)
{
    scanner in = scanner_of(body->count > COLUMN_TABLE ? body->column[COLUMN_TABLE] : text_of(""));
    *id = scan_varint(&in);
    return !in.failed;
}

/* EVENT_END, which is never missed, if there are no more or the next is not sound. */
static uint32_t next_missed(text planes, size_t *taken)
{
    size_t count = planes.size / TAG_BYTES;
    uint32_t tag = 0;
    for (size_t place = 0; place < TAG_BYTES && *taken < count; place++)
        tag |= (uint32_t)(uint8_t)planes.data[place * count + *taken] << 8 * place;
    ++*taken;
    return tag_is_sound(tag) ? tag : EVENT_END;
}

bool callees_decode(callee_space *space, const callee_table *shared, const block_header *header, const columns *in,
                    batch *b)
{
    if (!ztk_columns_decode_untagged(header, in, b))
        return false;
    const callee_table table = or_empty(shared);
    const uint8_t *codes = (const uint8_t *)in->column[COLUMN_CODES].data;
    uint32_t *tags = b->tags;
    uint32_t *stack = open_sites(space, b);
    size_t depth = b->opening_depth;
    /* Here it holds where their callees start, which saves each begin the wait for one more load. */
    for (size_t i = 0; i <= depth; i++)
        stack[i] = callees_start(&table, stack[i]);
    size_t missed = 0;
    kind_set kinds = 0;
    uint32_t plain_kinds = 0;
    uint32_t numbers = 0;
    uint32_t payloads = 0;
    for (size_t i = 0, count = b->count; i < count; i++) {
        size_t code = codes[i];
        /* From the code and not from the tag, so that the next event need not wait for the table. */
        uint32_t begins = code != 0;
        size_t place = stack[depth] + code - begins;
        uint32_t tag = table.tags[place] & (0 - begins);
        uint32_t start = table.own_starts[place];
        if (UNLIKELY(code == CODE_MISSED)) {
            tag = next_missed(in->column[COLUMN_MISSED_TAGS], &missed);
            start = callees_start(&table, tag_site(tag));
        }
        tags[i] = tag;
        event_kind kind = tag_kind(tag);
        if (LIKELY(((uint32_t)kind ^ begins) == 0)) {
            plain_kinds |= begins + 1;
            stack[depth + 1] = start;
            depth += 2 * (size_t)begins - 1;
        } else if (kind != EVENT_END) {
            kinds |= KIND_BIT(kind);
            numbers += kind_numbers(kind);
            payloads += kind >= EVENT_FIRST_SIZED;
            depth -= kind_closes(kind);
        } else {
            return false;
        }
        if (UNLIKELY(depth > DEPTH_LIMIT))
            return false;
    }
    return (kinds | plain_kinds) == header->kinds && ztk_columns_decode_values(in, numbers, payloads, b);
}

void callee_space_free(callee_space *space)
{
    free(space->stack);
    ztk_bytes_free(&space->codes);
    ztk_bytes_free(&space->missed_tags);
    ztk_bytes_free(&space->id);
    *space = (callee_space){0};
}
