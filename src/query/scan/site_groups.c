#include "query/scan/site_groups.h"

#include "base/paths.h"
#include "query/scan/named.h"

/* What is not compared is left empty. */
typedef struct {
    text name, function, file;
    uint64_t line, kind;
} site_key;

text lock_name(const catalog *c, uint32_t site)
{
    const site_record *record = catalog_site(c, site);
    text name = record->name;
    bool drop = site_style(record) == LOCK_BY_EXPRESSION && name.size > 1 && name.data[0] == '&';
    return drop ? (text){name.data + 1, name.size - 1} : name;
}

static site_key key_of(const catalog *c, uint32_t id, unsigned by)
{
    const site_record *site = catalog_site(c, id);
    text name = by == SAME_LOCK ? lock_name(c, id) : qualified_name(site);
    if (by == SAME_LOCK && site_style(site) != LOCK_BY_NAME)
        by = site_style(site) == LOCK_BY_DECLARATION ? SAME_FILE | SAME_LINE : SAME_FILE;
    return (site_key){by & ANY_NAME ? text_of("") : name, by & SAME_FUNCTION ? qualified_function(site) : text_of(""),
                      by & SAME_FILE     ? site->file
                      : by & SAME_FOLDER ? folder_of_path(site->file)
                                         : text_of(""),
                      by & SAME_LINE ? site->line : 0, by & SAME_TIMED_KIND ? timed_kind_of(site) : 0};
}

bool sites_are_alike(const catalog *c, uint32_t a, uint32_t b, site_likeness by)
{
    site_key one = key_of(c, a, by);
    site_key other = key_of(c, b, by);
    return one.line == other.line && one.kind == other.kind && text_equal(one.name, other.name) &&
           text_equal(one.function, other.function) && text_equal(one.file, other.file);
}

site_groups group_sites(const catalog *c, site_likeness by)
{
    site_groups g = {.count = 1};
    vec_each (const meta_record, record, &c->sites.records)
        g.count = (uint32_t)max_u64(g.count, record->id + 1);
    g.groups = ztk_heap_zeroed(g.count * sizeof *g.groups);
    g.lowest_met = ztk_heap_zeroed(g.count * sizeof *g.lowest_met);
    size_t slot_count = 2 * (size_t)c->sites.records.count + 1;
    uint32_t *firsts = ztk_heap_zeroed(slot_count * sizeof *firsts);
    vec_each (const meta_record, record, &c->sites.records) {
        site_key key = key_of(c, record->id, by);
        size_t slot = HASH_OF(ztk_hash(key.name), ztk_hash(key.function), ztk_hash(key.file), key.line) % slot_count;
        while (firsts[slot] != SITE_UNKNOWN && !sites_are_alike(c, firsts[slot], record->id, by))
            slot = (slot + 1) % slot_count;
        g.groups[record->id] = firsts[slot] = firsts[slot] != SITE_UNKNOWN ? firsts[slot] : record->id;
    }
    free(firsts);
    return g;
}

void filter_sites(site_groups *g, const catalog *c, site_filter *is_wanted, const void *context)
{
    for (uint32_t i = 0; i <= c->sites.records.count; i++) {
        uint32_t site = i > 0 ? c->sites.records.items[i - 1].id : SITE_UNKNOWN;
        if (!is_wanted(context, c, site))
            g->groups[site] = NO_GROUP;
    }
}

uint32_t meet_site(site_groups *g, uint32_t site)
{
    uint32_t group = group_of_site(g, site);
    if (group != NO_GROUP && site < site_to_show(g, group))
        g->lowest_met[group] = site + 1;
    return group;
}

void site_groups_free(site_groups *g)
{
    free(g->groups);
    free(g->lowest_met);
    *g = (site_groups){0};
}
