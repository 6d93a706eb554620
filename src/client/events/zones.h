/* The steps of zones.c, for the hooks of functions, which keep their own account of what is open. Each takes a writer
 * that has been entered, and leaves it so. */
#ifndef ZTK_CLIENT_EVENTS_ZONES_H
#define ZTK_CLIENT_EVENTS_ZONES_H

#include "client/events/writer.h"

/* In a writer's holder: it is no handle's address, but that of the return address of a function whose zone this is. */
enum { HOLDER_OF_FUNCTION = 1 };

static inline uint32_t depth_of(const pool_writer *w)
{
    return PEEK(w->nesting) & NESTING_DEPTH_MASK;
}

/* `id` is as site_bits gives it. False, with the loss counted, if too many zones are open. Not in a fiber. */
bool ztk_open_zone(pool_writer *w, uint32_t id, uintptr_t holder);

/* Of the innermost zone; or in a fiber, of the innermost with that site. */
void ztk_close_zone(pool_writer *w, uint32_t id);

/* The innermost zones turn out to have been left without their ends. */
void ztk_unwind_zones(pool_writer *w, uint32_t count);

/* A record that is one word. */
bool ztk_write_word(pool_writer *w, uint32_t head, unsigned flags);

#endif
