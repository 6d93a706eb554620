/* Mergeable statistics of events, by tag and by group. It is what the statistics index stores, with tracks as groups,
 * and what a query adds up. A zone counts under its site and the kind of event that closed it. */
#ifndef ZTK_TRACE_INDEX_TALLY_H
#define ZTK_TRACE_INDEX_TALLY_H

#include "base/map.h"
#include "trace/index/histogram.h"
#include "trace/walker.h"

#include <math.h>

__extension__ typedef unsigned __int128 uint128;

/* What is kept of a kind of event, beyond how many there were. */
typedef enum { MEASURE_COUNT = 0, MEASURE_DURATION = 1, MEASURE_AMOUNT = 2, MEASURE_REAL = 3 } measure;

static inline measure measure_of(event_kind kind)
{
    if (kind == EVENT_END || kind == EVENT_PLOT)
        return kind == EVENT_END ? MEASURE_DURATION : MEASURE_REAL;
    return kind == EVENT_LOST || kind == EVENT_STALL || kind == EVENT_SUSPENDED || kind == EVENT_STALLED ||
                   kind == EVENT_COUNT
               ? MEASURE_AMOUNT
               : MEASURE_COUNT;
}

static inline bool has_histogram(measure kept)
{
    return kept == MEASURE_DURATION || kept == MEASURE_REAL;
}

typedef struct {
    uint64_t total, self, min, max; /* an amount has only a total */
    uint128 squares;
} whole_sums;

/* Of the finite values. The sums are of their distances from `origin`, which keeps the variance from cancelling. */
typedef struct {
    uint64_t count;
    double min, max, origin, sum, squares;
} real_sums;

typedef struct {
    uint32_t group, tag;
    uint64_t count;
    histogram histogram;
    uint64_t recursive_ns; /* of the total: in zones that lay inside another of their site; see recursion.h */
    union {
        whole_sums whole;
        real_sums real;
    };
} tally_row;

/* Starts zeroed. */
typedef struct {
    VEC(tally_row *) rows;
    map by_key;
    tally_row **recent; /* by tag, whatever the group; it grows with the sites, so that they do not collide */
    size_t recent_mask;
    uint32_t measured_rows; /* those that have a histogram */
} tally;

static inline size_t tally_recent_place(const tally *t, uint32_t tag)
{
    return (tag_site(tag) + (tag & 0xFF) * 37) & t->recent_mask;
}

tally_row *tally_find_row(tally *t, uint32_t group, uint32_t tag);

/* Makes the row if there is none. Rows never move. */
static inline tally_row *tally_row_for(tally *t, uint32_t group, uint32_t tag)
{
    tally_row *row = LIKELY(t->recent) ? t->recent[tally_recent_place(t, tag)] : NULL;
    return LIKELY(row) && LIKELY(row->tag == tag) && LIKELY(row->group == group) ? row : tally_find_row(t, group, tag);
}

static inline void row_add_to_sums(tally_row *row, uint64_t duration_ns, uint64_t self_ns)
{
    row->count++;
    row->whole.total += duration_ns;
    row->whole.self += self_ns;
    row->whole.squares += (uint128)duration_ns * duration_ns;
    if (UNLIKELY(duration_ns < row->whole.min))
        row->whole.min = duration_ns;
    if (UNLIKELY(duration_ns > row->whole.max))
        row->whole.max = duration_ns;
}

static inline void row_add_duration(tally_row *row, uint64_t duration_ns, uint64_t self_ns)
{
    row_add_to_sums(row, duration_ns, self_ns);
    histogram_add_one(&row->histogram, duration_bucket(duration_ns));
}

static inline void row_add_real(tally_row *row, double value)
{
    real_sums *sums = &row->real;
    if (UNLIKELY(sums->count++ == 0))
        sums->min = sums->max = sums->origin = value;
    sums->min = value < sums->min ? value : sums->min;
    sums->max = value > sums->max ? value : sums->max;
    sums->sum += value - sums->origin;
    sums->squares += (value - sums->origin) * (value - sums->origin);
    histogram_add_one(&row->histogram, real_bucket(value));
}

static inline __attribute__((always_inline)) void row_add_event(tally_row *row, const event *e)
{
    measure kept = measure_of(e->kind);
    if (kept == MEASURE_DURATION) {
        row_add_duration(row, e->time_ns - e->begin_ns, e->self_ns);
        return;
    }
    row->count++;
    if (kept == MEASURE_AMOUNT)
        row->whole.total += event_word(e, 0);
    else if (kept == MEASURE_REAL && isfinite(real_of_bits(event_word(e, 0))))
        row_add_real(row, real_of_bits(event_word(e, 0)));
}

/* The same for a run of zones, whose rows and counts it fetches ahead. */
void tally_add_zones(tally *t, uint32_t group, const finished_zone *zones, size_t count);

/* All but the histogram. */
void row_merge_sums(tally_row *into, const tally_row *from);
void row_merge(tally_row *into, const tally_row *from);

/* Adds the batch's events from `from_ns` up to `to_ns`, all but the begins. */
void tally_add_batch(tally *t, walker *w, const batch *b, uint32_t group, uint64_t from_ns, uint64_t to_ns);

void tally_merge(tally *into, const tally *from, bool keep_groups);
size_t tally_memory(const tally *t);

/* Leaves the rows, with counts of 0, for a tally that is about to see the same tags again. */
void tally_clear(tally *t);
void tally_free(tally *t);

#endif
