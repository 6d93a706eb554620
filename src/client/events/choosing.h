/* Which zones are left out of a recording: those that its patterns skip, and those that were culled. All of it is
 * signal-safe. */
#ifndef ZTK_CLIENT_EVENTS_CHOOSING_H
#define ZTK_CLIENT_EVENTS_CHOOSING_H

#include "client/events/writer.h"

/* How far below the stack pointer a handle is still taken to be on the same stack. */
enum { DEAD_STACK_BYTES = 64 << 10 };

/* In a special handle: the zone is skipped. The handle's high half is the thread's `skipped_in` from before it. */
enum { HANDLE_SKIPPED = 0xFE };

/* Whether a zone that is about to begin at a registered site is left out, which the trace is then told. The data of
 * `name` is NULL unless the zone has a name of its own. */
bool ztk_leaves_out(client_state *state, ztk_site *site, text name);

/* Whether the thread's last skipped zone has not been left by longjmp: its handle is not below the stack pointer, nor
 * written over. One that is not on this stack cannot be read, so a stand-in is. */
NO_ADDRESS_SANITIZER static inline bool skipped_zone_is_open(uintptr_t stack)
{
    static const ztk_zone intact = HANDLE_SKIPPED;
    uintptr_t holder = ztk_thread.skipped_holder;
    uintptr_t if_above = 0 - (uintptr_t)(holder - stack < DEAD_STACK_BYTES);
    uintptr_t place = (holder & if_above) | ((uintptr_t)&intact & ~if_above);
    uint32_t held = (uint32_t)*(const volatile ztk_zone *)place; /* NOLINT(performance-no-int-to-ptr) */
    return (held == HANDLE_SKIPPED) & (stack - holder - 1 >= DEAD_STACK_BYTES - 1);
}

/* Whether it is also the innermost zone. */
bool ztk_in_skipped_zone(uintptr_t stack);

/* ---- sites.c ---- */

/* Whether a recording has had patterns. It is set before the first site gets its id. */
extern HIDDEN _Atomic bool ztk_has_patterns;

bool ztk_patterns_skip(const settings *s, const ztk_site *site, text name);

/* These tell this session and every later one, in this process and its forks. `id` is as site_bits gives it. */
void ztk_note_absence(client_state *state, uint32_t id, absence_cause cause);
void ztk_note_patterns(client_state *state, const char *option, const char *patterns);

#endif
