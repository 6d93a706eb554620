#include "query/reports/tracepoint_counts.h"

#include "format/intern.h"
#include "query/scan/tracepoints.h"

/* Past this many distinct values, the rest share one group. */
enum { GROUP_LIMIT = 100000 };

/* In the map of row sites, for one that is not reported. */
#define NOT_REPORTED UINT64_MAX

typedef struct {
    trace *trace;
    const stats_request *request;
    tracepoint_book book;
    map row_sites; /* for each site met, one more than the first that has its provider and name */
    intern_table names, groups;
    VEC(uint32_t) site_of_name;
    bytes label;
    tally rows;
} counting;

static uint64_t row_site_of(counting *work, uint32_t site)
{
    uint64_t known = map_get(&work->row_sites, site);
    if (known != 0)
        return known;
    const site_record *record = catalog_site(&work->trace->catalog, site);
    work->label.size = 0;
    bytes_add(&work->label, record->function);
    bytes_add(&work->label, text_of(":"));
    bytes_add(&work->label, record->name);
    uint32_t id = ztk_intern(&work->names, bytes_text(&work->label));
    if (id > work->site_of_name.count)
        *vec_add(&work->site_of_name) = site;
    bool reported = text_contains_any_case(bytes_text(&work->label), work->request->name);
    known = reported ? 1 + (uint64_t)work->site_of_name.items[id - 1] : NOT_REPORTED;
    map_set(&work->row_sites, site, known);
    return known;
}

static void count(counting *work, uint32_t site, uint32_t group, uint64_t events)
{
    uint64_t known = row_site_of(work, site);
    if (known != NOT_REPORTED)
        tally_row_for(&work->rows, group, tag_of(EVENT_TRACEPOINT, (uint32_t)known - 1))->count += events;
}

static uint32_t group_of(counting *work, const event *e)
{
    const catalog *c = &work->trace->catalog;
    field_value value;
    work->label.size = 0;
    if (work->request->by == BY_PARENT && e->depth > 0)
        bytes_add(&work->label, catalog_site(c, e->parent)->name);
    else if (work->request->by == BY_VALUE &&
             find_field(tracepoint_at(&work->book, c, e->site), e, work->request->value_key, &value))
        spell_field(&work->label, &value);
    else
        return 0;
    text label = bytes_text(&work->label);
    if (work->groups.count >= GROUP_LIMIT && ztk_intern_find(&work->groups, label) == 0)
        label = text_of("(all others)");
    return ztk_intern(&work->groups, label);
}

static void count_event(void *context, const event *e, text notes)
{
    (void)notes;
    if (row_site_of(context, e->site) != NOT_REPORTED)
        count(context, e->site, group_of(context, e), 1);
}

static int most_frequent_first(const void *left, const void *right)
{
    const stats_row *a = left;
    const stats_row *b = right;
    int order = COMPARE(b->count, a->count);
    order = order ? order : text_compare(a->site->function, b->site->function);
    order = order ? order : text_compare(a->site->name, b->site->name);
    order = order ? order : text_compare(a->group, b->group);
    return order || !a->thread ? order : COMPARE(a->thread->system_id, b->thread->system_id);
}

static void describe_rows(counting *work, stats_result *result)
{
    const catalog *c = &work->trace->catalog;
    vec_each (tally_row *, each, &work->rows.rows) {
        const tally_row *row = *each;
        stats_row *out = vec_add(&result->rows);
        *out = (stats_row){.site = catalog_site(c, tag_site(row->tag)), .count = row->count};
        if (work->request->by == BY_THREAD) {
            out->thread = catalog_track(c, row->group);
            out->group = out->thread->name;
        } else if (row->group != 0) {
            out->group = arena_copy(&result->texts, ztk_intern_key(&work->groups, row->group));
        }
    }
    vec_sort(&result->rows, most_frequent_first);
}

void tracepoint_counts(trace *t, const stats_request *request, stats_result *result)
{
    counting work = {.trace = t, .request = request};
    bool from_index = request->by <= BY_THREAD;
    selection wanted = request->range;
    wanted.kinds = CAVEAT_KINDS | (from_index ? TRACEPOINT_KINDS : 0);
    tally all = {0};
    tally_range(t, &wanted, request->by == BY_THREAD, &all);
    *result = (stats_result){.caveats = caveats_in(t, &wanted, &all)};
    vec_each (tally_row *, row, &all.rows) {
        if (from_index && (*row)->count > 0 && TRACEPOINT_KINDS & KIND_BIT(tag_kind((*row)->tag)))
            count(&work, tag_site((*row)->tag), (*row)->group, (*row)->count);
    }
    wanted.kinds = TRACEPOINT_KINDS;
    if (!from_index)
        each_event(t, &wanted, false, count_event, &work);
    describe_rows(&work, result);

    tally_free(&all);
    tally_free(&work.rows);
    tracepoint_book_free(&work.book);
    map_free(&work.row_sites);
    ztk_intern_free(&work.names);
    ztk_intern_free(&work.groups);
    vec_free(&work.site_of_name);
    ztk_bytes_free(&work.label);
}
