#include "script.h"

#include <stdbool.h>
#include <stdlib.h>

uint64_t dice(uint64_t *state)
{
    uint64_t x = *state += 0x9E3779B97F4A7C15U;
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93U;
    x = (x ^ x >> 32) * 0xD6E8FEB86659FD93U;
    return x ^ x >> 32;
}

uint64_t dice_below(uint64_t *state, uint64_t limit)
{
    return dice(state) % limit;
}

/* Ties, the short gaps of a hot loop, and now and then more than the 32 bits of the clock that a word holds. */
static uint64_t gap_ns(uint64_t *state, bool wild)
{
    uint64_t roll = dice_below(state, 1000);
    if (roll < 100)
        return 0;
    if (roll < 900 || !wild)
        return dice_below(state, 250);
    return dice_below(state, UINT64_C(1) << dice_below(state, roll < 995 ? 20 : 35));
}

static step_kind next_kind(uint64_t *state, uint32_t depth, bool mostly_zones)
{
    uint64_t roll = mostly_zones && dice_below(state, 50) > 0 ? 18 + dice_below(state, 82) : dice_below(state, 100);
    if (roll < 8)
        return roll < 5 ? STEP_PLOT : STEP_MESSAGE;
    if (depth == 0)
        return STEP_BEGIN;
    if (roll < 18)
        return roll < 13 ? STEP_TEXT : STEP_VALUE;
    return roll < 58 && depth < SCRIPT_DEPTH ? STEP_BEGIN : STEP_END;
}

step *write_script(uint64_t seed, size_t count)
{
    uint64_t state = seed;
    uint64_t threads = 1 + seed % SCRIPT_THREADS;
    uint64_t names = seed % 3 == 0 ? SCRIPT_NAMES : 1 + dice_below(&state, 12);
    bool wild = seed % 5 != 0;
    uint64_t times_ns[SCRIPT_THREADS] = {1, 1, 1, 1};
    uint32_t depths[SCRIPT_THREADS] = {0};
    step *steps = calloc(count, sizeof *steps);
    for (step *s = steps; s && s < steps + count; s++) {
        /* The first thread is the busiest. */
        s->thread = (uint32_t)dice_below(&state, 1 + dice_below(&state, threads));
        s->kind = next_kind(&state, depths[s->thread], seed % 4 >= 2);
        s->number = (uint32_t)dice_below(&state, s->kind == STEP_BEGIN ? names : 3);
        s->time_ns = times_ns[s->thread] += gap_ns(&state, wild);
        s->real = s->number == 0 ? (double)dice_below(&state, 5) : ((double)dice_below(&state, 200001) - 70000) / 64;
        depths[s->thread] += (uint32_t)(s->kind == STEP_BEGIN) - (uint32_t)(s->kind == STEP_END);
    }
    return steps;
}
