/* What a trace holds in the large, from its indexes alone. */
#ifndef ZTK_QUERY_SCAN_OUTLINE_H
#define ZTK_QUERY_SCAN_OUTLINE_H

#include "query/scan/range.h"
#include "query/scan/site_groups.h"

typedef struct {
    uint32_t site;   /* as plot_site gives it */
    uint32_t styled; /* a site of its name that gives a unit, a colour or steps; else the same */
    uint64_t count, finite;
    double min, max;
} plot_outline;

typedef struct {
    uint64_t zones, frames, messages, problems;
    caveats caveats;
    map depths; /* for each track that has zones, how deep they go, from 1 */
    VEC(plot_outline) plots;
} outline;

void outline_query(trace *t, outline *out);
void outline_free(outline *o);

/* A plot goes by name: this is the first site with that site's name. `known` starts zeroed. */
uint32_t plot_site(const catalog *c, site_groups *known, uint32_t site);

/* Cuts the trace into `count` equal parts, and gives for each the mean number of threads that were inside a zone,
 * their own or a fiber's; or, in a trace without zones, that samples found running. Waits are zones
 * too, so in a trace that has them it counts the threads that were not blocked. */
void activity_query(trace *t, double *busy, uint32_t count);

#endif
