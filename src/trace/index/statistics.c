#include "trace/index/statistics.h"

/* The flags that a block starts with. Version 1 has only the first. */
enum { BY_TRACK = 1, HAS_PLANES = 2, HAS_RECURSION = 4 };

enum { MEASURED_ROW_BYTES = 256, OTHER_ROW_BYTES = 8, BLOCK_FULL_BYTES = 512 << 10 };
enum { FOLD_ABOVE_BYTES = 128 << 10 /* in a file */, GIVE_UP_ABOVE_BYTES = 96 << 20 /* in memory */ };

/* An emptied tally keeps its rows, and stays folded, so many times. Then it starts afresh, as the program may have. */
enum { MOST_REUSES = 32 };

/* Bounds the memory that a few bytes of a made-up index can claim. */
enum { DECODED_LIMIT_BYTES = 4 * GIVE_UP_ABOVE_BYTES };

/* ---- Gathering ---- */

uint64_t statistics_cost(const statistics *s)
{
    return (uint64_t)s->tally.measured_rows * MEASURED_ROW_BYTES + (uint64_t)s->tally.rows.count * OTHER_ROW_BYTES;
}

static void fold(statistics *s)
{
    if (s->folded)
        return;
    tally folded = {0};
    tally_merge(&folded, &s->tally, false);
    tally_free(&s->tally);
    s->tally = folded;
    s->folded = true;
}

static bool folding_halves(const tally *t)
{
    map tags = {0};
    vec_each (tally_row *, row, &t->rows)
        map_set(&tags, (*row)->tag, 1);
    bool halves = 2 * tags.count <= t->rows.count;
    map_free(&tags);
    return halves;
}

void statistics_keep_within_bounds(statistics *s)
{
    /* Measuring takes a look at every row, so it waits for a good many new ones. */
    if (s->tally.rows.count <= s->rows_measured + s->rows_measured / 2 || statistics_cost(s) <= FOLD_ABOVE_BYTES)
        return;
    if (!s->folded && folding_halves(&s->tally))
        fold(s);
    s->given_up |= tally_memory(&s->tally) > GIVE_UP_ABOVE_BYTES;
    if (s->given_up)
        tally_free(&s->tally);
    s->rows_measured = s->tally.rows.count;
}

void statistics_move(statistics *into, statistics *from)
{
    uint32_t used = 0;
    vec_each (tally_row *, row, &from->tally.rows)
        used += (*row)->count > 0;
    into->given_up |= from->given_up;
    if (from->folded && used > 0)
        fold(into);
    if (!into->given_up)
        tally_merge(&into->tally, &from->tally, !into->folded);
    statistics_keep_within_bounds(into);
    if (!from->given_up && 2 * used > from->tally.rows.count && from->reuses++ < MOST_REUSES) {
        tally_clear(&from->tally);
    } else {
        tally_free(&from->tally);
        *from = (statistics){0};
    }
}

/* ---- Writing ---- */

static void encode_measure(bytes *out, bytes planes[2], const tally_row *row)
{
    measure kept = measure_of(tag_kind(row->tag));
    const whole_sums *whole = &row->whole;
    if (kept == MEASURE_AMOUNT)
        ztk_bytes_varint(out, whole->total);
    if (kept == MEASURE_DURATION) {
        uint64_t fields[] = {whole->total,
                             whole->self,
                             whole->min,
                             whole->max,
                             (uint64_t)whole->squares,
                             (uint64_t)(whole->squares >> 64)};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            ztk_bytes_varint(out, fields[i]);
    }
    if (kept == MEASURE_REAL) {
        double fields[] = {row->real.min, row->real.max, row->real.origin, row->real.sum, row->real.squares};
        ztk_bytes_append(out, fields, sizeof fields);
    }
    if (has_histogram(kept))
        histogram_encode(out, planes, &row->histogram);
    if (row->recursive_ns > 0)
        ztk_bytes_varint(out, row->recursive_ns);
}

uint64_t statistics_write(const statistics *s, block_output *out)
{
    uint64_t offset = next_offset(out);
    bytes rows = {0};
    bytes measured = {0};
    bytes planes[2] = {0};
    uint32_t next = 0;
    do {
        rows.size = planes[0].size = planes[1].size = 0;
        ztk_bytes_varint(&rows, HAS_PLANES | HAS_RECURSION | (s->folded ? 0 : BY_TRACK));
        for (; next < s->tally.rows.count && rows.size + planes[0].size < BLOCK_FULL_BYTES; next++) {
            const tally_row *row = s->tally.rows.items[next];
            if (row->count == 0)
                continue;
            measured.size = 0;
            encode_measure(&measured, planes, row);
            ztk_bytes_varint(&rows, row->group);
            ztk_bytes_varint(&rows, row->tag);
            ztk_bytes_varint(&rows, row->count);
            ztk_bytes_sized(&rows, bytes_text(&measured));
        }
        block_header header = {.kind = BLOCK_STATISTICS, .track = next < s->tally.rows.count};
        append_block(out, header, &(columns){{bytes_text(&rows), bytes_text(&planes[0]), bytes_text(&planes[1])}, 3});
    } while (next < s->tally.rows.count);
    ztk_bytes_free(&rows);
    ztk_bytes_free(&measured);
    ztk_bytes_free(&planes[0]);
    ztk_bytes_free(&planes[1]);
    return offset;
}

/* ---- Reading ---- */

/* Even from a row that is not sound, it adds only what leaves the count and the histogram in agreement. */
static bool decode_measure(scanner in, scanner planes[2], uint64_t count, tally_row *into)
{
    measure kept = measure_of(tag_kind(into->tag));
    tally_row read = {.count = count};
    if (kept == MEASURE_AMOUNT || kept == MEASURE_DURATION)
        read.whole.total = scan_varint(&in);
    if (kept == MEASURE_DURATION) {
        read.whole.self = scan_varint(&in);
        read.whole.min = ztk_scan_at_most(&in, TIME_LIMIT_NS);
        read.whole.max = ztk_scan_at_most(&in, TIME_LIMIT_NS);
        read.whole.squares = scan_varint(&in);
        read.whole.squares |= (uint128)scan_varint(&in) << 64;
        read.count = histogram_decode(&in, planes, &into->histogram, DURATION_BUCKETS);
        read.recursive_ns = scanner_more(&in) ? ztk_scan_at_most(&in, read.whole.total) : 0;
    }
    if (kept == MEASURE_REAL) {
        double *fields[] = {&read.real.min, &read.real.max, &read.real.origin, &read.real.sum, &read.real.squares};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            *fields[i] = real_of_bits(ztk_scan_u64(&in));
        read.real.count = histogram_decode(&in, planes, &into->histogram, BUCKET_LIMIT);
    }
    row_merge_sums(into, &read);
    return !in.failed && read.count == count;
}

typedef struct {
    const map *tracks;
    bool by_track;
    tally *out;
    size_t memory; /* that it has added */
} reading;

static bool decode_rows(reading *r, scanner in, scanner planes[2])
{
    tally_row unwanted = {0};
    while (scanner_more(&in)) {
        uint32_t track = (uint32_t)ztk_scan_at_most(&in, TRACK_LIMIT - 1);
        uint32_t tag = unwanted.tag = (uint32_t)ztk_scan_at_most(&in, tag_of(0xFF, SITE_LIMIT - 1));
        uint64_t count = ztk_scan_at_most(&in, TIME_LIMIT_NS - 1);
        if (count == 0 || r->memory > DECODED_LIMIT_BYTES) {
            in.failed = true;
            break;
        }
        tally_row *row =
            !r->tracks || map_get(r->tracks, track) ? tally_row_for(r->out, r->by_track ? track : 0, tag) : &unwanted;
        size_t before = histogram_memory(&row->histogram);
        in.failed |= !decode_measure(scanner_of(ztk_scan_sized(&in)), planes, count, row);
        r->memory += sizeof *row + histogram_memory(&row->histogram) - before;
    }
    histogram_free(&unwanted.histogram);
    return !in.failed;
}

/* A block's `track` says whether another follows it. Without this look ahead, a damaged one would leave a part added.
 */
static bool later_blocks_are_sound(trace_file *f, uint64_t offset, block_header header)
{
    while (header.track != 0) {
        offset += sizeof header + header.size;
        if (!trace_file_next(f, &offset, offset + 1, &header) || !trace_file_check(f, offset, &header))
            return false;
    }
    return true;
}

bool statistics_read(trace_file *f, uint64_t offset, const map *tracks, unsigned needs, tally *out)
{
    reading r = {tracks, needs & NEEDS_TRACKS, out, 0};
    block_header header;
    columns body = {0};
    if (offset == 0 || !trace_file_next(f, &offset, offset + 1, &header) || !later_blocks_are_sound(f, offset, header))
        return false;
    for (uint64_t first = offset; trace_file_read(f, offset, BLOCK_STATISTICS, &header, &body);) {
        scanner in = scanner_of(body.column[0]);
        scanner planes[2] = {scanner_of(body.column[1]), scanner_of(body.column[2])};
        uint64_t flags = scan_varint(&in);
        if (offset == first &&
            ((!(flags & BY_TRACK) && (r.by_track || tracks)) || (!(flags & HAS_RECURSION) && needs & NEEDS_RECURSION)))
            return false;
        if ((flags & HAS_PLANES && body.count < 3) || !decode_rows(&r, in, flags & HAS_PLANES ? planes : NULL))
            trace_file_note_damage(f, offset);
        if (header.track == 0)
            return true;
        offset += sizeof header + header.size;
    }
    return r.memory > 0;
}
