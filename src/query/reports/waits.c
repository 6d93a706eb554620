#include "query/reports/waits.h"

#include "query/scan/site_groups.h"

/* Past this many, what is waited on goes by one name, and so the rows stay few however many files and sockets pass. */
enum { NAME_LIMIT = 100000 };

typedef struct {
    trace *trace;
    const stats_request *request;
    const stretch_list *within;
    waits_result *result;
    site_groups zones;
    map first_tracks;
} summing;

static void add_to(wait_sums *sums, const wait_row *like, const thread_wait *wait, uint64_t ns)
{
    uint32_t number = ztk_intern(&sums->keys, (text){(const char *)&like->key, sizeof like->key});
    if (number > sums->rows.count)
        *vec_add(&sums->rows) = *like;
    wait_row *row = &sums->rows.items[number - 1];
    row->count++;
    row->never_ended += wait->outcome == NEVER_ENDED;
    row->total_ns += ns;
    row->longest_begin_ns = ns >= row->max_ns ? wait->begin_ns : row->longest_begin_ns;
    row->max_ns = max_u64(row->max_ns, ns);
}

static uint32_t number_of_name(intern_table *names, text name)
{
    if (name.size == 0)
        return 0;
    uint32_t known = ztk_intern_find(names, name);
    return known ? known : ztk_intern(names, names->count < NAME_LIMIT ? name : text_of("(too many names)"));
}

text waited_name(const waits_result *result, uint32_t name)
{
    return name ? ztk_intern_key(&result->names, name) : text_of("");
}

static uint32_t group_of_wait(const summing *s, const wait_row *whole)
{
    switch (s->request->by) {
    case BY_THREAD:
        return whole->key.track;
    case BY_PROCESS:
        return (uint32_t)map_get(&s->first_tracks, catalog_track(&s->trace->catalog, whole->key.track)->process);
    case BY_PARENT:
        return whole->key.zone;
    case BY_TEXT:
        return whole->key.name;
    case BY_STACK:
        return whole->key.stack;
    default:
        return 0;
    }
}

static void add_wait(void *context, const thread_wait *wait)
{
    summing *s = context;
    const selection *range = &s->request->range;
    uint64_t from_ns = max_u64(wait->begin_ns, max_u64(range->from_ns, s->trace->from_ns));
    uint64_t to_ns = min_u64(wait->end_ns, range->to_ns);
    if (from_ns >= to_ns || !selects_track(range, wait->track))
        return;
    uint64_t ns = s->within ? time_in_stretches(s->within, wait->track, from_ns, to_ns) : to_ns - from_ns;
    if (ns == 0)
        return;
    waits_result *result = s->result;
    wait_row like = {.key = {group_of_site(&s->zones, wait->site), 0, wait->track, group_of_site(&s->zones, wait->zone),
                             number_of_name(&result->names, wait->name), wait->stack, wait->outcome, wait->waker.track,
                             group_of_site(&s->zones, wait->waker.zone)}};
    add_to(&result->calls, &(wait_row){.key = {.call = like.key.call, .group = group_of_wait(s, &like)}}, wait, ns);
    if (wait->outcome == NEVER_ENDED)
        add_to(&result->unended, &like, wait, ns);
    like.key.stack = 0;
    if (wait->outcome == NEVER_ENDED)
        like.key.waker = like.key.waker_zone = 0;
    add_to(&result->parties, &like, wait, ns);
}

static int longest_first(const void *left, const void *right)
{
    const wait_row *a = left;
    const wait_row *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : memcmp(&a->key, &b->key, sizeof a->key);
}

void waits_query(trace *t, const stats_request *request, const stretch_list *within, waits_result *result)
{
    *result = (waits_result){.stacks.trace = t};
    summing s = {t, request, within, result, group_sites(&t->catalog, SAME_FUNCTION), {0}};
    first_tracks_of_processes(&t->catalog, &s.first_tracks);
    replay_waits(t, 0, UINT64_MAX, &(wait_listener){NULL, add_wait, &s, &result->stacks});
    vec_sort(&result->calls.rows, longest_first);
    vec_sort(&result->parties.rows, longest_first);
    vec_sort(&result->unended.rows, longest_first);
    site_groups_free(&s.zones);
    map_free(&s.first_tracks);
}

void waits_result_free(waits_result *result)
{
    wait_sums *all[] = {&result->calls, &result->parties, &result->unended};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        vec_free(&all[i]->rows);
        ztk_intern_free(&all[i]->keys);
    }
    ztk_intern_free(&result->names);
    stack_table_free(&result->stacks);
}
