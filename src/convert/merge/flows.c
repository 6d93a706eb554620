/* Producers number their flows from 1 in each file, and also use one id for a flow that goes from one file to another.
 * So what several files have under one id is one flow only if it adds up to one: one category, and no second start or
 * finish. If it does not, those that are whole go their own way, and the rest are tried once more. */
#include "convert/merge/merger.h"
#include "query/scan/events.h"

/* The rest of the number is a hash of the category. */
enum { HAS_START = 1, HAS_FINISH = 2, IS_WHOLE = HAS_START | HAS_FINISH, IS_SEEN = 4, IS_SEVERAL = 8, FLAG_BITS = 4 };

static bool is_flow(const site_record *site)
{
    return site->kind >= SITE_FLOW_START && site->kind <= SITE_FLOW_FINISH;
}

typedef struct {
    const catalog *catalog;
    map *flows;
} link_walk;

static void take_link(void *context, const event *link, text unused)
{
    (void)unused;
    link_walk *w = context;
    const site_record *site = catalog_site(w->catalog, link->site);
    if (!is_flow(site))
        return;
    uint64_t key = ztk_hash(link->payload);
    uint64_t known = map_get(w->flows, key);
    map_set(w->flows, key,
            (known ? known : ztk_hash(site->function) << FLAG_BITS | IS_SEEN) |
                (site->kind == SITE_FLOW_START ? HAS_START : 0U) | (site->kind == SITE_FLOW_FINISH ? HAS_FINISH : 0U));
}

static void add_part(map *sums, uint64_t key, uint64_t part)
{
    uint64_t sum = map_get(sums, key);
    bool clashes = sum != 0 && ((sum & part & IS_WHOLE) != 0 || sum >> FLAG_BITS != part >> FLAG_BITS);
    map_set(sums, key, sum == 0 ? part : sum | (part & IS_WHOLE) | (clashes ? IS_SEVERAL : 0U));
}

static bool has_flows(const trace *t)
{
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (is_flow(&record->site))
            return true;
    }
    return false;
}

void survey_flows(flow_survey *s, const merge_input *inputs, size_t count)
{
    selection links = EVERYTHING;
    links.kinds = KIND_BIT(EVENT_LINK_TEXT);
    for (size_t i = 0; i < count; i++) {
        *vec_add(&s->sources) = (map){0};
        link_walk walk = {&inputs[i].trace->catalog, &s->sources.items[inputs[i].source]};
        if (count > 1 && has_flows(inputs[i].trace))
            each_event(inputs[i].trace, &links, false, take_link, &walk);
    }
    vec_each (const map, flows, &s->sources) {
        map_each (entry, flows) {
            add_part(&s->all, entry->key, entry->value.number);
            if ((entry->value.number & IS_WHOLE) != IS_WHOLE)
                add_part(&s->halves, entry->key, entry->value.number);
        }
    }
}

text merged_flow_label(flow_survey *s, size_t source, const site_record *site, text label)
{
    uint64_t key = ztk_hash(label);
    if (!is_flow(site) || !(map_get(&s->all, key) & IS_SEVERAL) ||
        ((map_get(&s->sources.items[source], key) & IS_WHOLE) != IS_WHOLE && !(map_get(&s->halves, key) & IS_SEVERAL)))
        return label;
    s->label.size = 0;
    bytes_add(&s->label, label);
    bytes_printf(&s->label, " (file %zu)", source + 1);
    return bytes_text(&s->label);
}

void flow_survey_free(flow_survey *s)
{
    vec_each (map, flows, &s->sources)
        map_free(flows);
    vec_free(&s->sources);
    map_free(&s->all);
    map_free(&s->halves);
    ztk_bytes_free(&s->label);
}
