/* Which sites count as one. Reports differ in that on purpose, so it is an argument.
 *
 * A group goes by its first site in the trace, so it is the same in every range, and as a trace grows. */
#ifndef ZTK_QUERY_SCAN_SITE_GROUPS_H
#define ZTK_QUERY_SCAN_SITE_GROUPS_H

#include "trace/catalog.h"

/* What two sites must share besides their qualified name. */
typedef enum {
    SAME_NAME = 0,
    SAME_TIMED_KIND = 1, /* both are of zones, of frames or of GPU zones */
    SAME_FUNCTION = 2,   /* or provider */
    SAME_FILE = 4,
    SAME_LINE = 8,
    SAME_PLACE = SAME_TIMED_KIND | SAME_FUNCTION | SAME_FILE | SAME_LINE,
    SAME_LOCK = 16, /* alone: they are given one name, are one expression in one file, or are one declaration */
    SAME_FOLDER = 32,
    ANY_NAME = 64,
} site_likeness;

bool sites_are_alike(const catalog *c, uint32_t a, uint32_t b, site_likeness by);

#define NO_GROUP UINT32_MAX

typedef struct {
    uint32_t *groups;     /* by site; 0 for one that has no record */
    uint32_t *lowest_met; /* by group, plus one */
    uint32_t count;
} site_groups;

site_groups group_sites(const catalog *c, site_likeness by);

/* Those that are not wanted get NO_GROUP. */
typedef bool site_filter(const void *context, const catalog *c, uint32_t site);
void filter_sites(site_groups *g, const catalog *c, site_filter *is_wanted, const void *context);
void site_groups_free(site_groups *g);

/* Sites that have no record share the group SITE_UNKNOWN. Several threads may ask at once. */
static inline uint32_t group_of_site(const site_groups *g, uint32_t site)
{
    return g->groups[site < g->count && g->groups[site] != 0 ? site : SITE_UNKNOWN];
}

/* The same, for a site that has events. A group's first site may have none, or be something else of that name, so a
 * report shows the first that it has met. */
uint32_t meet_site(site_groups *g, uint32_t site);

static inline uint32_t site_to_show(const site_groups *g, uint32_t group)
{
    return g->lowest_met[group] - 1;
}

/* Without the & of an expression. */
text lock_name(const catalog *c, uint32_t site);

#endif
