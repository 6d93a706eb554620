#include "query/reports/locks.h"

#include "query/replay/lock_replay.h"
#include "query/scan/rows.h"

/* Past this many, new pairs of threads are not told apart. */
enum { BLOCKING_LIMIT = 100000 };
#define NOT_REPORTED UINT64_MAX

typedef struct {
    const catalog *catalog;
    const stats_request *request;
    locks_result *result;
    intern_table identities, rows, blocking;
    VEC(uint32_t) first_sites; /* of each identity */
    map row_sites;             /* for each site, one more than the first with its identity */
} lock_work;

static uint64_t row_site_of(lock_work *work, uint32_t id)
{
    uint64_t known = map_get(&work->row_sites, id);
    if (known != 0)
        return known;
    const site_record *site = catalog_site(work->catalog, id);
    text name = lock_name(work->catalog, id);
    bytes identity = {0};
    ztk_bytes_sized(&identity, name);
    ztk_bytes_sized(&identity, site_style(site) == LOCK_BY_NAME ? text_of("") : site->file);
    ztk_bytes_varint(&identity, site_style(site) == LOCK_BY_DECLARATION ? site->line : 0);
    uint32_t number = ztk_intern(&work->identities, bytes_text(&identity));
    ztk_bytes_free(&identity);
    if (number > work->first_sites.count)
        *vec_add(&work->first_sites) = id;
    known = text_contains_any_case(name, work->request->name) ? 1 + (uint64_t)work->first_sites.items[number - 1]
                                                              : NOT_REPORTED;
    map_set(&work->row_sites, id, known);
    return known;
}

static lock_row *row_for(lock_work *work, const lock *l, const lock_party *party)
{
    uint64_t site = row_site_of(work, l->site);
    if (site == NOT_REPORTED || !selects_track(&work->request->range, party->track))
        return NULL;
    const uint64_t groups[] = {[BY_THREAD] = party->track, [BY_PARENT] = party->zone, [BY_ADDRESS] = l->address};
    uint64_t group = groups[work->request->by];
    uint32_t place = ROW_PLACE(&work->rows, site, group);
    if (place >= work->result->rows.count)
        *vec_add(&work->result->rows) = (lock_row){.site = (uint32_t)site - 1, .group = group};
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

static void count_wait(void *context, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    lock_work *work = context;
    lock_row *row = end_ns >= work->request->range.from_ns ? row_for(work, l, waiter) : NULL;
    if (row) {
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
    known->waits += known->last_since_ns != row.last_since_ns;
    known->last_since_ns = row.last_since_ns;
}

static void blame_holders(void *context, const lock *l, const lock_party *waiter, uint64_t from_ns, uint64_t to_ns)
{
    lock_work *work = context;
    uint64_t site = row_site_of(work, l->site);
    uint64_t left_ns = time_in_range(work, from_ns, to_ns);
    if (left_ns == 0 || site == NOT_REPORTED || !selects_track(&work->request->range, waiter->track))
        return;
    if (l->holders.count == 0)
        add_blocking(work, (blocking_row){(uint32_t)site - 1, 0, 0, 0, waiter->track, waiter->zone, left_ns, 1,
                                          waiter->since_ns});
    for (uint32_t i = l->holders.count; i > 0; i--) {
        const lock_party *holder = &l->holders.items[i - 1];
        uint64_t share_ns = left_ns / i;
        left_ns -= share_ns;
        add_blocking(work, (blocking_row){(uint32_t)site - 1, holder->track, holder->zone, holder->place, waiter->track,
                                          waiter->zone, share_ns, 1, waiter->since_ns});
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

void locks_query(trace *t, const stats_request *request, locks_result *result)
{
    *result = (locks_result){0};
    lock_work work = {.catalog = &t->catalog, .request = request, .result = result};
    replay_locks(t, request->range.to_ns,
                 &(lock_listener){count_obtained, count_wait, count_hold, blame_holders, note_deadlock, &work,
                                  request->replay_from_ns});
    vec_sort(&result->rows, by_wait);
    vec_sort(&result->blocking, by_blocking);
    ztk_intern_free(&work.identities);
    ztk_intern_free(&work.rows);
    ztk_intern_free(&work.blocking);
    vec_free(&work.first_sites);
    map_free(&work.row_sites);
}

void locks_result_free(locks_result *result)
{
    vec_free(&result->rows);
    vec_free(&result->blocking);
    vec_free(&result->deadlocks);
}
