/* The recorder's passes over all its pools. One thread is the cheapest way to drain, compress and index, so there is
 * only one until a pool starts to fill. Then all three are shared among the cores, until the recorder has caught up. If
 * the pool fills even so, it is copied out to its backlog; but not for a flight recorder, which leaves the disk alone.
 */
#ifndef ZTK_RECORD_SESSION_DRAINING_H
#define ZTK_RECORD_SESSION_DRAINING_H

#include "record/session/backlog.h"
#include "trace/writer.h"

typedef struct draining draining;

/* The writer is that behind the drain's sink, or NULL. */
draining *draining_open(drain *d, trace_writer *writer, uint32_t cores);

/* Includes the pool in the next pass. */
void draining_add(draining *all, backlog *of_pool);
pass_result draining_pass(draining *all);
void draining_close(draining *all);

#endif
