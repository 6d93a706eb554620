#include "query/reports/values.h"

#include "query/scan/arguments.h"
#include "query/scan/events.h"
#include "query/scan/rows.h"
#include "query/scan/site_groups.h"

typedef struct {
    const catalog *catalog;
    site_groups sites;
    argument_list arguments;
    intern_table keys, places;
    values_result *result;
} summing;

static void add_zone(void *context, const event *e, text notes)
{
    summing *s = context;
    values_result *result = s->result;
    arguments_of_notes(&s->arguments, s->catalog, notes);
    vec_each (const argument, each, &s->arguments.list) {
        if (each->type > ARGUMENT_REAL)
            continue;
        uint32_t key = ztk_intern(&s->keys, each->key);
        uint32_t place = ROW_PLACE(&s->places, group_of_site(&s->sites, e->site), key);
        if (place >= result->rows.count)
            *vec_add(&result->rows) =
                (value_row){e->site, arena_copy(&result->keys, each->key), .min = INFINITY, .max = -INFINITY};
        value_row *row = &result->rows.items[place];
        long double number = argument_number(each);
        row->not_finite += isfinite(number) ? 0U : 1U;
        if (!isfinite(number))
            continue;
        row->count++;
        row->total += number;
        row->min = fminl(row->min, number);
        row->max = fmaxl(row->max, number);
        row->total_ns += e->time_ns - e->begin_ns;
    }
}

static int by_site_and_key(const void *left, const void *right)
{
    const value_row *a = left;
    const value_row *b = right;
    return a->site != b->site ? COMPARE(a->site, b->site) : text_compare(a->key, b->key);
}

void values_query(trace *t, const selection *range, values_result *out)
{
    *out = (values_result){0};
    if (!(t->kinds & NUMBER_NOTE_KINDS))
        return;
    summing s = {&t->catalog, group_sites(&t->catalog, SAME_PLACE), .result = out};
    each_event(t, &(selection){range->from_ns, range->to_ns, KIND_BIT(EVENT_END), range->tracks, false}, true, add_zone,
               &s);
    vec_sort(&out->rows, by_site_and_key);
    site_groups_free(&s.sites);
    argument_list_free(&s.arguments);
    ztk_intern_free(&s.keys);
    ztk_intern_free(&s.places);
}

void values_result_free(values_result *result)
{
    vec_free(&result->rows);
    arena_free(&result->keys);
}
