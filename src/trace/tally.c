#include "trace/tally.h"

/* Bounds the memory that a few bytes of a made-up index can claim. No writer comes near it. */
enum { DECODED_LIMIT_BYTES = 32 << 20 };

tally_row *tally_find_row(tally *t, uint32_t group, uint32_t tag)
{
    uint64_t key = (uint64_t)group << 32 | tag;
    tally_row *row = map_find(&t->by_key, key);
    if (row)
        return row;
    row = *vec_add(&t->rows) = NEW(tally_row);
    row->group = group;
    row->tag = tag;
    if (measure_of(tag_kind(tag)) == MEASURE_DURATION)
        row->whole.min = UINT64_MAX;
    map_put(&t->by_key, key, row);
    return row;
}

static void merge_reals(real_sums *into, const real_sums *from)
{
    if (from->count == 0)
        return;
    if (into->count == 0) {
        *into = *from;
        return;
    }
    double apart = from->origin - into->origin;
    into->min = from->min < into->min ? from->min : into->min;
    into->max = from->max > into->max ? from->max : into->max;
    into->squares += from->squares + apart * (2 * from->sum + (double)from->count * apart);
    into->sum += from->sum + (double)from->count * apart;
    into->count += from->count;
}

static void merge_sums(tally_row *into, const tally_row *from)
{
    into->count += from->count;
    if (measure_of(tag_kind(into->tag)) == MEASURE_REAL) {
        merge_reals(&into->real, &from->real);
        return;
    }
    into->whole.total += from->whole.total;
    into->whole.self += from->whole.self;
    into->whole.min = min_u64(into->whole.min, from->whole.min);
    into->whole.max = max_u64(into->whole.max, from->whole.max);
    into->whole.squares += from->whole.squares;
}

void row_merge(tally_row *into, const tally_row *from)
{
    merge_sums(into, from);
    histogram_merge(&into->histogram, &from->histogram);
}

typedef struct {
    tally *tally;
    uint32_t group;
    uint64_t from_ns, length_ns;
} tallying;

static inline void add_zone_in_range(void *context, const finished_zone *zone)
{
    const tallying *work = context;
    if (zone->end_ns - work->from_ns < work->length_ns)
        row_add_duration(tally_row_for(work->tally, work->group, tag_of(EVENT_END, zone->site)), zone->duration_ns,
                         zone->self_ns);
}

static inline void add_other_in_range(void *context, const event *e)
{
    const tallying *work = context;
    if (e->time_ns - work->from_ns < work->length_ns)
        row_add_event(tally_row_for(work->tally, work->group, tag_of(e->kind, e->site)), e);
}

void tally_add_batch(tally *t, walker *w, const batch *b, uint32_t group, uint64_t from_ns, uint64_t to_ns)
{
    walker_start(w, b);
    walker_run_without_texts(w, add_zone_in_range, add_other_in_range,
                             &(tallying){t, group, from_ns, to_ns - min_u64(from_ns, to_ns)});
}

void tally_merge(tally *into, const tally *from, bool keep_groups)
{
    vec_each (tally_row *, row, &from->rows)
        row_merge(tally_row_for(into, keep_groups ? (*row)->group : 0, (*row)->tag), *row);
}

size_t tally_memory(const tally *t)
{
    size_t size = t->by_key.capacity * sizeof(map_entry);
    vec_each (tally_row *, row, &t->rows)
        size += sizeof **row + (*row)->histogram.size * sizeof(uint64_t);
    return size;
}

static void encode_measure(bytes *out, const tally_row *row, measure kept)
{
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
    if (kept == MEASURE_DURATION || kept == MEASURE_REAL)
        histogram_encode(out, &row->histogram);
}

void tally_encode(bytes *out, const tally *t)
{
    bytes measured = {0};
    vec_each (tally_row *, row, &t->rows) {
        measured.size = 0;
        encode_measure(&measured, *row, measure_of(tag_kind((*row)->tag)));
        ztk_bytes_varint(out, (*row)->group);
        ztk_bytes_varint(out, (*row)->tag);
        ztk_bytes_varint(out, (*row)->count);
        ztk_bytes_sized(out, bytes_text(&measured));
    }
    ztk_bytes_free(&measured);
}

static bool decode_measure(scanner in, uint64_t count, tally_row *into)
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
        in.failed |= histogram_decode(&in, &into->histogram, DURATION_BUCKETS) != count;
    }
    if (kept == MEASURE_REAL) {
        double *fields[] = {&read.real.min, &read.real.max, &read.real.origin, &read.real.sum, &read.real.squares};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            *fields[i] = real_of_bits(ztk_scan_u64(&in));
        read.real.count = histogram_decode(&in, &into->histogram, BUCKET_LIMIT);
    }
    merge_sums(into, &read);
    return !in.failed && count > 0 && count < TIME_LIMIT_NS;
}

bool tally_decode(scanner *in, tally *into)
{
    size_t memory = 0;
    while (scanner_more(in)) {
        uint32_t group = (uint32_t)ztk_scan_at_most(in, TRACK_LIMIT - 1);
        tally_row *row = tally_row_for(into, group, (uint32_t)ztk_scan_at_most(in, tag_of(0xFF, SITE_LIMIT - 1)));
        uint64_t count = scan_varint(in);
        in->failed |= !decode_measure(scanner_of(ztk_scan_sized(in)), count, row);
        memory += sizeof *row + row->histogram.size * sizeof(uint64_t);
        in->failed |= memory > DECODED_LIMIT_BYTES;
    }
    return !in->failed;
}

void tally_free(tally *t)
{
    vec_each (tally_row *, row, &t->rows) {
        histogram_free(&(*row)->histogram);
        free(*row);
    }
    vec_free(&t->rows);
    map_free(&t->by_key);
    memset(t, 0, sizeof *t);
}
