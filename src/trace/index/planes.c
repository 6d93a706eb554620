#include "trace/index/planes.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

enum { COLUMN_SIZES = EVENT_COLUMN_COUNT, COLUMN_PLANES };
enum { WORD = sizeof(uint64_t) };

/* With fewer, the columns cost more than they save. */
enum { FEWEST_MOVED = 64 };

/* Notes where those to be moved lie, and copies the rest. Returns how many there are to move. */
static size_t sort_payloads(plane_space *space, const batch *b)
{
    const char *start = b->payload.data;
    const char *at = start;
    const char *end = start + b->payload.size;
    size_t moved = 0;
    for (uint32_t i = 0; i < b->count;) {
        uint32_t tag = b->tags[i];
        if (tag_kind(tag) < EVENT_FIRST_SIZED) {
            i++;
            continue;
        }
        uint8_t size = (uint8_t)*at;
        /* They are read in whole words, which must not reach past the end. */
        if ((tag_kind(tag) != EVENT_TRACEPOINT && tag_kind(tag) != EVENT_ZONE_TRACEPOINT) || size == 0 ||
            size > PLANE_LIMIT || end - at <= size + WORD) {
            scanner rest = {at, end, false};
            ztk_scan_sized(&rest);
            ztk_bytes_append(&space->payloads, at, (size_t)(rest.at - at));
            space->sizes.data[space->sizes.size++] = 0;
            at = rest.at;
            i++;
            continue;
        }
        vec_reserve(&space->starts[size], (size_t)space->starts[size].count + b->count - i);
        uint32_t *starts = space->starts[size].items + space->starts[size].count;
        uint32_t run = 0;
        /* In a run of one size, no step has to wait for the load of the one before. */
        for (; i < b->count && b->tags[i] == tag && (uint8_t)*at == size && end - at > size + WORD; i++, at += 1 + size)
            starts[run++] = (uint32_t)(at + 1 - start);
        memset(space->sizes.data + space->sizes.size, size, run);
        space->sizes.size += run;
        space->starts[size].count += run;
        moved += run;
    }
    return moved;
}

/* Writes `width` planes of `count` bytes, from the word at each of those places. */
static void transpose_words(char *to, const char *from, const uint32_t *starts, size_t count, size_t width)
{
    size_t done = 0;
#if defined(__SSE2__)
    for (; done + WORD <= count; done += WORD) {
        __m128i pairs[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            pairs[i] = _mm_unpacklo_epi8(_mm_loadl_epi64((const void *)(from + starts[done + 2 * i])),
                                         _mm_loadl_epi64((const void *)(from + starts[done + 2 * i + 1])));
        __m128i fours[4] = {_mm_unpacklo_epi16(pairs[0], pairs[1]), _mm_unpackhi_epi16(pairs[0], pairs[1]),
                            _mm_unpacklo_epi16(pairs[2], pairs[3]), _mm_unpackhi_epi16(pairs[2], pairs[3])};
        __m128i eights[4] = {_mm_unpacklo_epi32(fours[0], fours[2]), _mm_unpackhi_epi32(fours[0], fours[2]),
                             _mm_unpacklo_epi32(fours[1], fours[3]), _mm_unpackhi_epi32(fours[1], fours[3])};
#pragma GCC unroll 8
        for (size_t place = 0; place < WORD; place++) {
            if (place < width)
                memcpy(to + place * count + done, (const char *)eights + WORD * place, WORD);
        }
    }
#endif
    for (; done < count; done++) {
        for (size_t place = 0; place < width; place++)
            to[place * count + done] = from[starts[done] + place];
    }
}

void split_planes(plane_space *space, const batch *b, columns *body)
{
    space->payloads.size = space->sizes.size = space->planes.size = 0;
    for (size_t size = 1; size <= PLANE_LIMIT; size++)
        space->starts[size].count = 0;
    if (!bytes_reserve(&space->sizes, b->count) || !bytes_reserve(&space->planes, b->payload.size) ||
        sort_payloads(space, b) < FEWEST_MOVED)
        return;
    for (size_t size = 1; size <= PLANE_LIMIT; size++) {
        size_t count = space->starts[size].count;
        for (size_t offset = 0; count > 0 && offset < size; offset += WORD)
            transpose_words(space->planes.data + space->planes.size + offset * count, b->payload.data + offset,
                            space->starts[size].items, count, (size_t)min_u64(WORD, size - offset));
        space->planes.size += size * count;
    }
    body->column[COLUMN_PAYLOAD] = bytes_text(&space->payloads);
    body->column[COLUMN_SIZES] = bytes_text(&space->sizes);
    body->column[COLUMN_PLANES] = bytes_text(&space->planes);
    body->count = (size_t)max_u64(body->count, COLUMN_PLANES + 1);
}

bool join_planes(plane_space *space, columns *body)
{
    if (body->count <= COLUMN_PLANES || body->column[COLUMN_SIZES].size == 0)
        return true;
    text sizes = body->column[COLUMN_SIZES];
    text planes = body->column[COLUMN_PLANES];
    size_t counts[UINT8_MAX + 1] = {0};
    size_t next[UINT8_MAX + 1] = {0};
    size_t total = 0;
    for (size_t i = 0; i < sizes.size; i++)
        counts[(uint8_t)sizes.data[i]]++;
    for (size_t size = 1; size <= UINT8_MAX; size++) {
        if (size > PLANE_LIMIT && counts[size] > 0)
            return false;
        next[size] = total;
        total += size * counts[size];
    }
    bytes *out = &space->payloads;
    out->size = 0;
    if (total != planes.size || !bytes_reserve(out, body->column[COLUMN_PAYLOAD].size + sizes.size + planes.size))
        return false;

    scanner kept = scanner_of(body->column[COLUMN_PAYLOAD]);
    for (size_t i = 0; i < sizes.size && !kept.failed; i++) {
        size_t size = (uint8_t)sizes.data[i];
        if (size == 0) {
            ztk_bytes_sized(out, ztk_scan_sized(&kept));
            continue;
        }
        char *to = out->data + out->size;
        const char *from = planes.data + next[size]++;
        *to++ = (char)size;
        for (size_t place = 0, count = counts[size]; place < size; place++)
            to[place] = from[place * count];
        out->size += 1 + size;
    }
    body->column[COLUMN_PAYLOAD] = bytes_text(out);
    return !kept.failed && scanner_left(&kept) == 0;
}

void plane_space_free(plane_space *space)
{
    ztk_bytes_free(&space->payloads);
    ztk_bytes_free(&space->sizes);
    ztk_bytes_free(&space->planes);
    for (size_t size = 1; size <= PLANE_LIMIT; size++)
        vec_free(&space->starts[size]);
}
