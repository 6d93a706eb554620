#include "query/reports/locks.h"

#include "query/replay/lock_replay.h"
#include "query/scan/rows.h"

/* Past this many, new pairs of threads are not told apart. */
enum { BLOCKING_LIMIT = 100000 };
typedef struct {
    const stats_request *request;
    locks_result *result;
    site_groups sites; /* rows have a group's site until the end */
    intern_table rows, blocking;
    uint64_t waits;
} lock_work;

static uint32_t reported_site(lock_work *work, const lock *l, const lock_party *party)
{
    return selects_track(&work->request->range, party->track) ? meet_site(&work->sites, l->site) : NO_GROUP;
}

static lock_row *row_for(lock_work *work, const lock *l, const lock_party *party)
{
    uint32_t site = reported_site(work, l, party);
    if (site == NO_GROUP)
        return NULL;
    const uint64_t groups[] = {[BY_THREAD] = party->track, [BY_PARENT] = party->zone, [BY_ADDRESS] = l->address};
    uint64_t group = groups[work->request->by];
    uint32_t place = ROW_PLACE(&work->rows, site, group);
    if (place >= work->result->rows.count)
        *vec_add(&work->result->rows) = (lock_row){.site = site, .group = group};
    return &work->result->rows.items[place];
}

static uint64_t time_in_range(const lock_work *work, uint64_t from_ns, uint64_t to_ns)
{
    return to_ns - min_u64(to_ns, max_u64(from_ns, work->request->range.from_ns));
}

static void count_obtained(void *context, const lock *l, const lock_party *holder, const lock_party *waited)
{
    lock_work *work = context;
    lock_row *row = holder->since_ns >= work->request->range.from_ns ? row_for(work, l, holder) : NULL;
    if (row) {
        row->acquisitions++;
        row->contended += waited && waited->contended;
    }
}

static void sum_blames(void *context, const lock *l, lock_party *waiter, uint64_t from_ns, uint64_t to_ns)
{
    lock_work *work = context;
    uint64_t ns = time_in_range(work, from_ns, to_ns);
    if (ns > 0 && reported_site(work, l, waiter) != NO_GROUP)
        blame_holders(l, to_ns - ns, to_ns, work->result->blocking.count < BLOCKING_LIMIT, &waiter->blames);
}

static uint64_t pair_of(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static void add_blocking(lock_work *work, blocking_row row)
{
    if (work->result->blocking.count >= BLOCKING_LIMIT) {
        row.waiter_track = MANY_THREADS;
        row.holder_track = row.holder_track ? MANY_THREADS : 0;
    }
    uint32_t place = ROW_PLACE(&work->blocking, pair_of(row.site, row.holder_place),
                               pair_of(row.holder_track, row.holder_zone), pair_of(row.waiter_track, row.waiter_zone));
    if (place >= work->result->blocking.count) {
        *vec_add(&work->result->blocking) = row;
        return;
    }
    blocking_row *known = &work->result->blocking.items[place];
    known->wait_ns += row.wait_ns;
    known->waits += known->last_wait != row.last_wait;
    known->last_wait = row.last_wait;
}

static void count_wait(void *context, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    lock_work *work = context;
    lock_row *row = end_ns >= work->request->range.from_ns ? row_for(work, l, waiter) : NULL;
    if (row) {
        work->waits++;
        vec_each (const lock_blame, holder, &waiter->blames)
            add_blocking(work, (blocking_row){row->site, holder->track, holder->zone, holder->place, waiter->track,
                                              waiter->zone, holder->ns, 1, work->waits});
        row->waits++;
        row->gave_up += how == WAIT_GAVE_UP;
        row->wait_ns += time_in_range(work, waiter->since_ns, end_ns);
        row->longest_wait_ns = max_u64(row->longest_wait_ns, time_in_range(work, waiter->since_ns, end_ns));
    }
}

static void count_hold(void *context, const lock *l, const lock_party *holder, uint64_t end_ns)
{
    lock_work *work = context;
    lock_row *row = end_ns >= work->request->range.from_ns ? row_for(work, l, holder) : NULL;
    if (row) {
        row->holds++;
        row->hold_ns += time_in_range(work, holder->since_ns, end_ns);
        row->longest_hold_ns = max_u64(row->longest_hold_ns, time_in_range(work, holder->since_ns, end_ns));
    }
}

static void note_deadlock(void *context, uint32_t cycle, const lock *l, const lock_party *waiter,
                          const lock_party *holder)
{
    *vec_add(&((lock_work *)context)->result->deadlocks) =
        (deadlock_step){cycle, l->site, waiter->track, waiter->zone, waiter->place, holder->track, waiter->since_ns};
}

static int by_wait(const void *left, const void *right)
{
    const lock_row *a = left;
    const lock_row *b = right;
    if (a->wait_ns != b->wait_ns)
        return COMPARE(b->wait_ns, a->wait_ns);
    return a->hold_ns != b->hold_ns ? COMPARE(b->hold_ns, a->hold_ns) : COMPARE(a->site, b->site);
}

static int by_blocking(const void *a, const void *b)
{
    return COMPARE(((const blocking_row *)b)->wait_ns, ((const blocking_row *)a)->wait_ns);
}

static bool has_name(const void *name, const catalog *c, uint32_t site)
{
    return text_contains_any_case(lock_name(c, site), *(const text *)name);
}

void locks_query(trace *t, const stats_request *request, locks_result *result)
{
    *result = (locks_result){0};
    lock_work work = {request, result, .sites = group_sites(&t->catalog, SAME_LOCK)};
    filter_sites(&work.sites, &t->catalog, has_name, &request->name);
    replay_locks(t, request->range.to_ns,
                 &(lock_listener){count_obtained, count_wait, count_hold, sum_blames, note_deadlock, &work,
                                  request->replay_from_ns});
    vec_each (lock_row, row, &result->rows)
        row->site = site_to_show(&work.sites, row->site);
    vec_each (blocking_row, row, &result->blocking)
        row->site = site_to_show(&work.sites, row->site);
    vec_sort(&result->rows, by_wait);
    vec_sort(&result->blocking, by_blocking);
    ztk_intern_free(&work.rows);
    ztk_intern_free(&work.blocking);
    site_groups_free(&work.sites);
}

void locks_result_free(locks_result *result)
{
    vec_free(&result->rows);
    vec_free(&result->blocking);
    vec_free(&result->deadlocks);
}
