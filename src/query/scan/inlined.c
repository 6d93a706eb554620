#include "query/scan/inlined.h"

static void add_name(map *callers, text name, uint32_t caller)
{
    map_set(callers, ztk_hash(name) + 1, caller);
    for (size_t at = 0; at < name.size; at++) {
        if (at == 0 || (at >= 2 && memcmp(name.data + at - 2, "::", 2) == 0))
            map_set(callers, ztk_hash((text){name.data + at, name.size - at}), caller);
    }
}

inlined_index index_inlined(const catalog *c)
{
    inlined_index index = {0};
    vec_each (const meta_record, record, &c->sites.records) {
        const site_record *site = &record->site;
        if (text_equal(site->inlined, text_of(UNKNOWN_INLINED)))
            index.unnamed = site;
        const char *last = site->inlined.data + site->inlined.size;
        for (const char *at = site->inlined.data, *end; (end = memchr(at, '\n', (size_t)(last - at))); at = end + 1) {
            text name = {at, (size_t)(end - at)};
            add_name(text_equal(name, qualified_name(site)) ? &index.recursive : &index.callers, name, record->id);
        }
    }
    return index;
}

uint32_t inlined_into(const inlined_index *index, text name, bool whole)
{
    uint64_t key = ztk_hash(name) + whole;
    uint64_t other = map_get(&index->callers, key);
    return (uint32_t)(other ? other : map_get(&index->recursive, key));
}

void inlined_index_free(inlined_index *index)
{
    map_free(&index->callers);
    map_free(&index->recursive);
}
