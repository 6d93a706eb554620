/* The sites of a history. Most stay for good. A name that was given at run time stays while a block uses it, and is
 * then forgotten, here and in the drain, whose stream gives its id to a later name. */
#ifndef ZTK_RECORD_FLIGHT_KEPT_SITES_H
#define ZTK_RECORD_FLIGHT_KEPT_SITES_H

#include "base/vec.h"
#include "drain/drain.h"

typedef VEC(uint32_t) site_ids;

/* Starts zeroed. */
typedef struct kept_sites {
    VEC(struct kept_site *) by_id;
    uint64_t batches;
    uint64_t name_bytes, name_bytes_after_sweep;
} kept_sites;

void kept_sites_add(kept_sites *k, uint32_t id, const site_record *site);

/* Empty for an id that is not there. */
text kept_sites_name(const kept_sites *k, uint32_t id);

/* Lists the run-time names that a batch uses, and keeps them until they are released. Returns the bytes of those that
 * no other batch keeps. */
uint64_t kept_sites_use(kept_sites *k, const batch *b, site_ids *used);
void kept_sites_release(kept_sites *k, const site_ids *used);

/* Whether enough names have come for a sweep to be worth its time. */
bool kept_sites_crowded(const kept_sites *k);

/* Before a sweep, flush the drain into the history, and give each of its sources to the first of these. */
void kept_sites_spare_open_zones(kept_sites *k, const source *s);
void kept_sites_sweep(kept_sites *k, drain *d);

/* Appends the records of all, in the order of their ids. */
void kept_sites_copy(const kept_sites *k, bytes *records);
void kept_sites_free(kept_sites *k);

/* Calls `visit` with the site of each event of the batch, and of each zone that it opens with. */
static inline void each_site_of(const batch *b, void (*visit)(void *context, uint32_t id), void *context)
{
    for (uint32_t i = 0; i < b->opening_depth; i++)
        visit(context, b->opening[i].site);
    for (uint32_t i = 0; i < b->count; i++) {
        if (tag_site(b->tags[i]) != SITE_UNKNOWN && tag_kind(b->tags[i]) != EVENT_LOST)
            visit(context, tag_site(b->tags[i]));
    }
}

#endif
