#include "query/scan/absences.h"

absence_list list_absences(const catalog *c, uint64_t to_ns)
{
    absence_list list = {0};
    map places = {0};
    vec_each (const meta_record, record, &c->sites.records) {
        const site_record *note = &record->site;
        if (!site_tells_of_absence(note) || note->base == SITE_UNKNOWN)
            continue;
        absence found = {(uint32_t)note->base, note->kind == SITE_CULLED, culled_from_ns(note)};
        const site_record *site = catalog_site(c, found.site);
        uint64_t key = HASH_OF(ztk_hash(qualified_name(site)), ztk_hash(site->file), site->line, found.culled);
        uint64_t place = map_get(&places, key);
        if (place > 0 && place <= list.count) {
            list.items[place - 1].from_ns = min_u64(list.items[place - 1].from_ns, found.from_ns);
        } else if (found.from_ns < to_ns) {
            *vec_add(&list) = found;
            map_set(&places, key, list.count);
        }
    }
    map_free(&places);
    return list;
}

static uint64_t time_in_trace(const trace *t, const absence *culled)
{
    return max_u64(culled->from_ns, t->start_ns + 1) - t->start_ns;
}

map culled_names(const trace *t, uint64_t to_ns)
{
    map times = {0};
    absence_list absences = list_absences(&t->catalog, to_ns);
    vec_each (const absence, each, &absences) {
        uint64_t key = ztk_hash(qualified_name(catalog_site(&t->catalog, each->site)));
        uint64_t from_ns = time_in_trace(t, each);
        if (each->culled && from_ns <= map_get(&times, key) - 1)
            map_set(&times, key, from_ns);
    }
    vec_free(&absences);
    return times;
}

uint64_t named_zone_culled_from(const trace *t, uint64_t to_ns, text name)
{
    uint64_t from_ns = 0;
    absence_list absences = list_absences(&t->catalog, to_ns);
    vec_each (const absence, each, &absences) {
        if (each->culled && site_is_named(catalog_site(&t->catalog, each->site), name) &&
            time_in_trace(t, each) <= from_ns - 1)
            from_ns = time_in_trace(t, each);
    }
    vec_free(&absences);
    return from_ns;
}

void format_patterns(bytes *out, const catalog *c)
{
    static const char *const options[] = {"--functions", "--only", "--skip"};
    size_t start = out->size;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        vec_each (const meta_record, record, &c->sites.records) {
            const site_record *site = &record->site;
            if (site->kind == SITE_SKIPPED && site->base == SITE_UNKNOWN &&
                text_equal(site->function, text_of(options[i])))
                bytes_printf(out, "%s%s='%s'", out->size > start ? " " : "", options[i], site->name.data);
        }
    }
}
