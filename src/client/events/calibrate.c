/* Measures the timer's resolution and the cost of a zone, in some tens of microseconds and with no sleep. */
#include "client/events/writer.h"
#include "client/session/clock_choice.h"

enum { ROUNDS = 9, ZONES_PER_ROUND = 200 };

/* A session that no recording has. */
#define CALIBRATION_SESSION ((uint32_t)(SESSION_LIMIT - 1) << NESTING_SESSION_SHIFT)

typedef struct {
    pool_writer writer;
    uint64_t words[2 * ZONES_PER_ROUND + 8];
} scratch_writer;

uint32_t ztk_clock_resolution(clock_kind clock)
{
    return measure_resolution(clock);
}

static uint64_t time_one_round(clock_kind clock, scratch_writer *scratch)
{
    static ztk_site site = {.id = POOL_SITE_OVERFLOW << 8};
    POKE(scratch->writer.cursor, offsetof(scratch_writer, words));
    uint64_t start = clock_ticks(clock);
    scratch->writer.ticks_high = (uint32_t)(start >> 32);
    for (int i = 0; i < ZONES_PER_ROUND; i++) {
        ztk_zone zone = ztk_zone_begin(&site, &zone);
        ztk_zone_end(zone);
    }
    return max_u64(clock_ticks(clock), start) - start;
}

/* Runs the real functions against a writer that no drain reads. The fastest round is the one least disturbed. */
static uint32_t measure_zone_cost(clock_kind clock, scratch_writer *scratch)
{
    scratch->writer.limit = sizeof *scratch;
    POKE(scratch->writer.nesting, CALIBRATION_SESSION);
    POKE(scratch->writer.holders[0], UINTPTR_MAX);
    ztk_thread.writer = &scratch->writer;
    ztk_thread.named_session = CALIBRATION_SESSION;
    POKE(ztk_gate.session, CALIBRATION_SESSION);
    POKE(ztk_gate.fast, clock == CLOCK_KIND_COUNTER ? CALIBRATION_SESSION : 0);

    uint64_t fastest = UINT32_MAX / 1000;
    for (int i = 0; i < ROUNDS; i++)
        fastest = min_u64(fastest, time_one_round(clock, scratch));

    ztk_copy_publish(0);
    ztk_thread.writer = NO_WRITER;
    return (uint32_t)(fastest * 1000 / ZONES_PER_ROUND);
}

void ztk_calibrate(clock_kind clock, pool_facts *facts)
{
    facts->resolution_ticks = ztk_clock_resolution(clock);
    scratch_writer *scratch = ztk_os_map(sizeof *scratch);
    if (scratch) {
        facts->zone_cost_milliticks = measure_zone_cost(clock, scratch);
        ztk_os_unmap(scratch, sizeof *scratch);
    }
}
