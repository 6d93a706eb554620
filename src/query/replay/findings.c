#include "query/replay/findings.h"

void add_finding(finding_list *list, const char *kind, uint32_t site)
{
    for (uint32_t i = 0; i < list->count; i++) {
        finding *each = &list->items[i];
        if (each->site == site && strcmp(each->kind, kind) == 0) {
            each->count++;
            return;
        }
    }
    *vec_add(list) = (finding){kind, site, 1};
}

bool knows_whole_history(const trace *t, uint32_t track, bool events_were_lost)
{
    return !events_were_lost && t->from_ns == t->start_ns && t->clean_end && t->file.damage.count == 0 &&
           !catalog_process(&t->catalog, catalog_track(&t->catalog, track)->process)->joined_late;
}
