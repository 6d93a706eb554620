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
            index.opaque = site;
        const char *last = site->inlined.data + site->inlined.size;
        for (const char *at = site->inlined.data, *end; (end = memchr(at, '\n', (size_t)(last - at))); at = end + 1) {
            text name = {at, (size_t)(end - at)};
            add_name(text_equal(name, qualified_name(site)) ? &index.recursive : &index.callers, name, record->id);
        }
    }
    return index;
}

/* With line tables alone, gcc names a function that is local to its file without its classes. */
static uint32_t find_name(const map *callers, text name, bool whole)
{
    size_t start = name.size;
    while (start > 0 && name.data[start - 1] != ':')
        start--;
    uint64_t found = map_get(callers, ztk_hash(name) + whole);
    return (uint32_t)(found ? found : map_get(callers, ztk_hash((text){name.data + start, name.size - start}) + 1));
}

uint32_t inlined_into(const inlined_index *index, text name, bool whole)
{
    uint32_t other = find_name(&index->callers, name, whole);
    return other ? other : find_name(&index->recursive, name, whole);
}

void inlined_index_free(inlined_index *index)
{
    map_free(&index->callers);
    map_free(&index->recursive);
}
