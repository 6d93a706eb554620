#include "client/events/choosing.h"

#include "client/events/adapting.h"
#include "format/meta.h"

enum { KNOWN_NAMES = 4096, LISTED_NAMES = 16384 };

/* A site is culled once so many calls have come within a second, if they lasted on average less than this many times
 * what it costs to measure one. */
enum { CULL_CALLS = 16384, CULL_BELOW_COSTS = 10 };
#define CULL_WITHIN_NS MILLISECONDS(1000)

static void leave_out(client_state *state, ztk_site *site, absence_cause cause)
{
    uint32_t id = ztk_site_register(state, site);
    if (!(atomic_fetch_or(AS_ATOMIC(uint32_t, site->id), SITE_LEFT_OUT | SITE_DECIDED) & SITE_DECIDED))
        ztk_note_absence(state, id, cause);
}

/* Verdicts are remembered by a hash of the site and the name, with the verdict as its lowest bit. */
static bool leaves_out_name(client_state *state, const ztk_site *site, text name)
{
    static POOL_U64 verdicts[KNOWN_NAMES];
    uint64_t hash = (ztk_hash(name) + (uint64_t)site_bits(site) * 0x9E3779B97F4A7C15U + (uintptr_t)site) | 1;
    _Atomic uint64_t *slot = &verdicts[(hash >> 32) % KNOWN_NAMES];
    uint64_t known = PEEK(*slot);
    if ((known | 1) == hash)
        return known & 1;
    bool skipped = ztk_patterns_skip(&state->settings, site, name);
    POKE(*slot, hash - !skipped);
    if (!skipped)
        return false;
    /* Names may be new every time, so only the first of them are listed. */
    static _Atomic uint32_t listed;
    uint32_t count = PEEK(listed) < LISTED_NAMES ? atomic_fetch_add(&listed, 1) : LISTED_NAMES;
    if (count < LISTED_NAMES)
        leave_out(state, ztk_site_named(site, name.data, name.size), ABSENT_SKIPPED);
    if (count == LISTED_NAMES - 1)
        leave_out(state, ztk_site_named(site, MANY_SKIPPED_NAME, sizeof MANY_SKIPPED_NAME - 1), ABSENT_SKIPPED);
    return true;
}

bool ztk_leaves_out(client_state *state, ztk_site *site, text name)
{
    if (name.data && PEEK(ztk_has_patterns))
        return leaves_out_name(state, site, name);
    if ((site_id(site) & (SITE_LEFT_OUT | SITE_DECIDED)) == SITE_LEFT_OUT)
        leave_out(state, site, ABSENT_SKIPPED);
    return (site_id(site) & SITE_LEFT_OUT) != 0;
}

bool ztk_in_skipped_zone(uintptr_t stack)
{
    return ztk_thread.skipped_in != 0 && ztk_thread.skipped_in == PEEK(ztk_thread.writer->nesting) &&
           skipped_zone_is_open(stack);
}

int ztk_site_skipped(ztk_site *site)
{
    if (ztk_current_session() == 0)
        return 0;
    ztk_site_register(client(), site);
    return ztk_leaves_out(client(), site, (text){0});
}

void ztk_site_cull(ztk_site *site)
{
    if (ztk_current_session() != 0)
        leave_out(client(), site, ABSENT_CULLED);
}

int ztk_culling(void)
{
    return ztk_current_session() != 0 && !client()->settings.keeps_short_zones;
}

int ztk_cull_count(ztk_cull_tally *tally, uint32_t calls, uint64_t duration, uint64_t cost)
{
    _Atomic uint64_t *all_calls = AS_ATOMIC(uint64_t, tally->calls);
    _Atomic uint64_t *total = AS_ATOMIC(uint64_t, tally->total);
    _Atomic uint64_t *since_ns = AS_ATOMIC(uint64_t, tally->since_ns);
    uint64_t before = PEEK(*all_calls);
    if (before == 0)
        POKE(*since_ns, ztk_os_monotonic_ns());
    uint64_t sum = (before > 0 ? PEEK(*total) : 0) + calls * duration;
    POKE(*total, sum);
    POKE(*all_calls, before + calls < CULL_CALLS ? before + calls : 0);
    return before + calls >= CULL_CALLS && sum / (before + calls) < CULL_BELOW_COSTS * cost &&
           ztk_os_monotonic_ns() - PEEK(*since_ns) < CULL_WITHIN_NS;
}
