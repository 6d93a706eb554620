#include "query/replay/findings.h"

void add_finding(finding_list *list, const char *kind, uint32_t site)
{
    uint64_t key = HASH_OF(ztk_hash(text_of(kind)), site);
    if (!map_get(&list->places, key)) {
        *vec_add(&list->found) = (finding){kind, site, 0};
        map_set(&list->places, key, list->found.count);
    }
    list->found.items[map_get(&list->places, key) - 1].count++;
}

bool knows_whole_history(const trace *t, uint32_t track, bool events_were_lost)
{
    return !events_were_lost && t->from_ns == t->start_ns && t->clean_end && t->file.damage.count == 0 &&
           !catalog_process(&t->catalog, catalog_track(&t->catalog, track)->process)->joined_late;
}
