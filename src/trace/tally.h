/* Mergeable statistics of events, by tag and by group. It is what the statistics index stores, with tracks as groups,
 * and what a query adds up. A zone counts under its site and the kind of event that closed it. */
#ifndef ZTK_TRACE_TALLY_H
#define ZTK_TRACE_TALLY_H

#include "base/map.h"
#include "trace/histogram.h"
#include "trace/walker.h"

__extension__ typedef unsigned __int128 uint128;

/* What is kept of a kind of event, beyond how many there were. */
typedef enum { MEASURE_COUNT = 0, MEASURE_DURATION = 1, MEASURE_AMOUNT = 2, MEASURE_REAL = 3 } measure;

measure measure_of(event_kind kind);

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
    union {
        whole_sums whole;
        real_sums real;
    };
} tally_row;

enum { RECENT_ROWS = 512 };

/* Starts zeroed. */
typedef struct {
    VEC(tally_row *) rows;
    map by_key;
    tally_row *recent[RECENT_ROWS];
} tally;

tally_row *tally_find_row(tally *t, uint32_t group, uint32_t tag);

/* Makes the row if there is none. Rows never move. */
static inline tally_row *tally_row_for(tally *t, uint32_t group, uint32_t tag)
{
    tally_row **recent = &t->recent[(tag_site(tag) + (tag & 0xFF) * 37) % RECENT_ROWS];
    if (UNLIKELY(!*recent || (*recent)->tag != tag || (*recent)->group != group))
        *recent = tally_find_row(t, group, tag);
    return *recent;
}

static inline void row_add_duration(tally_row *row, uint64_t duration_ns, uint64_t self_ns)
{
    row->count++;
    row->whole.total += duration_ns;
    row->whole.self += self_ns;
    row->whole.min = min_u64(row->whole.min, duration_ns);
    row->whole.max = max_u64(row->whole.max, duration_ns);
    row->whole.squares += (uint128)duration_ns * duration_ns;
    histogram_add(&row->histogram, duration_bucket(duration_ns), 1);
}

void row_add_event(tally_row *row, const event *e);
void row_merge(tally_row *into, const tally_row *from);

/* Adds the batch's events from `from_ns` up to `to_ns`, all but the begins. */
void tally_add_batch(tally *t, walker *w, const batch *b, uint32_t group, uint64_t from_ns, uint64_t to_ns);

void tally_merge(tally *into, const tally *from, bool keep_groups);
size_t tally_memory(const tally *t);

void tally_encode(bytes *out, const tally *t);

/* Adds what was encoded. On false, it may have added a part. */
bool tally_decode(scanner *in, tally *into);
void tally_free(tally *t);

#endif
