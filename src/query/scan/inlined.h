/* The functions that were inlined into one that ran. Such a call has no zone, so nothing shows whether it was made. */
#ifndef ZTK_QUERY_SCAN_INLINED_H
#define ZTK_QUERY_SCAN_INLINED_H

#include "trace/catalog.h"

typedef struct {
    map callers;   /* a site, by the hash of a name or of its end from some class on; plus 1, of a whole name */
    map recursive; /* the same, of those that were inlined into themselves */
    const site_record *opaque; /* a function that could hold any; or NULL */
} inlined_index;

inlined_index index_inlined(const catalog *c);

/* A function that the one of that name was inlined into, which is itself only if there is no other; or SITE_UNKNOWN.
 * A name that is not `whole` may lack its first classes. */
uint32_t inlined_into(const inlined_index *index, text name, bool whole);
void inlined_index_free(inlined_index *index);

#endif
