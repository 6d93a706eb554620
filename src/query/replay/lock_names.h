/* A lock has one name, whichever expression reaches it and whichever range is asked about. */
#ifndef ZTK_QUERY_REPLAY_LOCK_NAMES_H
#define ZTK_QUERY_REPLAY_LOCK_NAMES_H

#include "query/scan/cursor.h"
#include "query/scan/site_groups.h"

/* Call it before a visit that uses the next. It reads the lock events once for each open trace, if it has to. */
void find_lock_names(trace *t);

/* The site that names the event's lock: the event's own, if that gives a name; else the last name that the address was
 * given, or the next; else the first expression that reached it. */
uint32_t lock_site_of(const trace *t, const event *e);

#endif
