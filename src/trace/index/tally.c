#include "trace/index/tally.h"

#include "platform/cpu.h"

enum { ROWS_AT_ONCE = 32 /* are allocated */, FEWEST_RECENT = 64, MOST_RECENT_PER_ROW = 16 };

static void empty_row(tally_row *row)
{
    *row = (tally_row){.group = row->group, .tag = row->tag, .histogram = row->histogram, .real = {0}};
    if (measure_of(tag_kind(row->tag)) == MEASURE_DURATION)
        row->whole.min = UINT64_MAX;
}

static tally_row *add_row(tally *t, uint32_t group, uint32_t tag)
{
    uint32_t count = t->rows.count;
    tally_row *row = count % ROWS_AT_ONCE ? t->rows.items[count - 1] + 1 : ztk_heap_zeroed(ROWS_AT_ONCE * sizeof *row);
    *row = (tally_row){.group = group, .tag = tag};
    empty_row(row);
    t->measured_rows += has_histogram(measure_of(tag_kind(tag)));
    map_put(&t->by_key, (uint64_t)group << 32 | tag, row);
    return *vec_add(&t->rows) = row;
}

tally_row *tally_find_row(tally *t, uint32_t group, uint32_t tag)
{
    tally_row *row = map_find(&t->by_key, (uint64_t)group << 32 | tag);
    if (!row)
        row = add_row(t, group, tag);
    if (!t->recent || (tag_site(tag) > t->recent_mask && t->recent_mask / MOST_RECENT_PER_ROW < t->rows.count)) {
        free((void *)t->recent);
        t->recent_mask = max_u64(FEWEST_RECENT - 1, 2 * t->recent_mask + 1);
        t->recent = (tally_row **)ztk_heap_zeroed((t->recent_mask + 1) * sizeof *t->recent);
    }
    return t->recent[tally_recent_place(t, tag)] = row;
}

/* With thousands of sites neither a row nor its histogram is in the nearest caches. In three passes, the fetches of a
 * whole run overlap. */
static inline __attribute__((always_inline)) void add_zones(tally *t, uint32_t group, const finished_zone *zones,
                                                            size_t count)
{
    tally_row *rows[ZONE_RUN_LIMIT];
    uint16_t *counts[ZONE_RUN_LIMIT];
    static const uint16_t out_of_range = UINT16_MAX;
    if (count > 0 && !t->recent)
        tally_find_row(t, group, tag_of(EVENT_END, zones->site));
    tally_row *const *recent = t->recent;
    for (size_t i = 0, mask = t->recent_mask; i < count; i++) {
        rows[i] = recent[zones[i].site & mask];
        prefetch_to_write(rows[i], 0);
        prefetch_to_write(rows[i], sizeof **rows - 1);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = tag_of(EVENT_END, zones[i].site);
        if (UNLIKELY(!rows[i]) || UNLIKELY(rows[i]->tag != tag) || UNLIKELY(rows[i]->group != group))
            rows[i] = tally_row_for(t, group, tag);
        const histogram *h = &rows[i]->histogram;
        uint32_t bucket = duration_bucket(zones[i].duration_ns);
        row_add_to_sums(rows[i], zones[i].duration_ns, zones[i].self_ns);
        counts[i] = LIKELY(bucket - h->first < h->size) ? &h->low[bucket - h->first] : (uint16_t *)&out_of_range;
        __builtin_prefetch(counts[i], 1);
    }
    /* Those that do not fit come last, since making room for one moves its histogram's other counts. */
    size_t left = 0;
    uint16_t others[ZONE_RUN_LIMIT];
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(*counts[i] != UINT16_MAX))
            ++*counts[i];
        else
            others[left++] = (uint16_t)i;
    }
    while (left-- > 0)
        histogram_add(&rows[others[left]]->histogram, duration_bucket(zones[others[left]].duration_ns), 1);
}

#if defined(__x86_64__)
__attribute__((target("bmi,bmi2,lzcnt"))) static void
add_zones_with_bit_instructions(tally *t, uint32_t group, const finished_zone *zones, size_t count)
{
    add_zones(t, group, zones, count);
}
#endif

void tally_add_zones(tally *t, uint32_t group, const finished_zone *zones, size_t count)
{
#if defined(__x86_64__)
    if (ztk_cpu_has(CPU_BIT_INSTRUCTIONS)) {
        add_zones_with_bit_instructions(t, group, zones, count);
        return;
    }
#endif
    add_zones(t, group, zones, count);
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

void row_merge_sums(tally_row *into, const tally_row *from)
{
    into->count += from->count;
    if (measure_of(tag_kind(into->tag)) == MEASURE_REAL) {
        merge_reals(&into->real, &from->real);
        return;
    }
    into->recursive_ns += from->recursive_ns;
    into->whole.total += from->whole.total;
    into->whole.self += from->whole.self;
    into->whole.min = min_u64(into->whole.min, from->whole.min);
    into->whole.max = max_u64(into->whole.max, from->whole.max);
    into->whole.squares += from->whole.squares;
}

void row_merge(tally_row *into, const tally_row *from)
{
    row_merge_sums(into, from);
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

static void add_zones_in_range(void *context, const finished_zone *zones, size_t count)
{
    const tallying *work = context;
    for (; count > 0 && zones->end_ns - work->from_ns >= work->length_ns; count--)
        zones++;
    while (count > 0 && zones[count - 1].end_ns - work->from_ns >= work->length_ns)
        count--;
    tally_add_zones(work->tally, work->group, zones, count);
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
    walker_run_in_bulk(w, add_zones_in_range, add_zone_in_range, add_other_in_range,
                       &(tallying){t, group, from_ns, to_ns - min_u64(from_ns, to_ns)});
}

void tally_merge(tally *into, const tally *from, bool keep_groups)
{
    vec_each (tally_row *, row, &from->rows) {
        if ((*row)->count > 0)
            row_merge(tally_row_for(into, keep_groups ? (*row)->group : 0, (*row)->tag), *row);
    }
}

size_t tally_memory(const tally *t)
{
    size_t size = t->by_key.capacity * sizeof(map_entry);
    vec_each (tally_row *, row, &t->rows)
        size += sizeof **row + histogram_memory(&(*row)->histogram);
    return size;
}

void tally_clear(tally *t)
{
    vec_each (tally_row *, row, &t->rows) {
        histogram_clear(&(*row)->histogram);
        empty_row(*row);
    }
}

void tally_free(tally *t)
{
    for (uint32_t i = t->rows.count; i-- > 0;) {
        histogram_free(&t->rows.items[i]->histogram);
        if (i % ROWS_AT_ONCE == 0)
            free(t->rows.items[i]);
    }
    vec_free(&t->rows);
    map_free(&t->by_key);
    free((void *)t->recent);
    *t = (tally){0};
}
