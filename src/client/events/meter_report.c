/* Reading and setting a phase meter. */
#include "client/events/meter.h"

#include "platform/os.h"

#include <errno.h>
#include <stdio.h>

void ztk_meter_set_slow(ztk_meter *meter, uint64_t ns)
{
    meter_state *state = ztk_meter_state(meter);
    if (state)
        POKE(state->slow_ns, ns);
}

void ztk_meter_set_bound(ztk_meter *meter, uint64_t ns)
{
    meter_state *state = ztk_meter_state(meter);
    if (state)
        POKE(state->bound_ns, ns);
}

void ztk_meter_reset(ztk_meter *meter)
{
    meter_state *state = ztk_meter_state(meter);
    if (!state)
        return;
    for (meter_slot *slot = atomic_load(&state->slots); slot; slot = slot->next) {
        ztk_meter_lock(slot);
        slot->totals = (account_totals){0};
        for (uint32_t i = 0; i < state->phase_count; i++)
            slot->phases[i].total = (account_sums){0};
        meter_unlock(slot);
    }
    for (size_t i = 0; i < FLAW_COUNT; i++)
        POKE(state->flaws[i], 0);
    for (uint32_t i = 0; i < state->phase_count; i++) {
        POKE(state->phases[i].defects, 0);
        POKE(state->phases[i].dropped, 0);
    }
}

/* Adds up the slots, for the account's phases: those of the meter from `first` on. */
static void gather(meter_state *state, size_t first, account *a)
{
    a->slow_ns = PEEK(state->slow_ns);
    a->bound_ns = PEEK(state->bound_ns);
    a->resolution_ns = state->resolution_ns;
    for (size_t i = 0; i < FLAW_COUNT; i++)
        a->flaws[i] = PEEK(state->flaws[i]);
    for (meter_slot *slot = atomic_load(&state->slots); slot; slot = slot->next) {
        ztk_meter_lock(slot);
        account_merge(&a->totals.whole, &slot->totals.whole);
        a->totals.accounted_ns += slot->totals.accounted_ns;
        a->totals.slow_total_ns += slot->totals.slow_total_ns;
        a->totals.slow_dominated += slot->totals.slow_dominated;
        for (uint32_t i = 0; i < a->phase_count; i++)
            account_merge(&a->phases[i].sums, &slot->phases[first + i].total);
        meter_unlock(slot);
        a->open_calls += PEEK(slot->owner) != 0 && !PEEK(slot->forsaken);
    }
}

static void write_to_stream(void *stream, const char *chars, size_t size)
{
    fwrite(chars, 1, size, stream);
}

static void print_account(const ztk_meter *meter, meter_state *state, account_phase *phases, FILE *stream)
{
    account a = {.control = ztk_meter_control(), .phases = phases, .phase_count = state->phase_count};
    gather(state, 0, &a);
    for (uint32_t i = 0; i < a.phase_count; i++) {
        phases[i].name = meter->phases + state->phases[i].name_at;
        phases[i].name_size = phases[i].name_width = state->phases[i].name_size;
        phases[i].flawed = PEEK(state->phases[i].defects) + PEEK(state->phases[i].dropped);
    }
    ztk_account_print(&a, &(account_printer){write_to_stream, NULL, stream});
    if (!atomic_load(&state->slots) && !ZTK_I_PEEK(uint32_t, ztk_meters_enabled) && !ztk_is_recording())
        fputs("Meters run only during a recording, or after ZTK_METERS_ENABLE(1).\n", stream);
}

void ztk_meter_report(ztk_meter *meter, void *stream)
{
    if (!stream)
        return;
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    meter_state *state = ztk_meter_state(meter);
    account_phase *phases = state ? ztk_os_map(state->phase_count * sizeof *phases) : NULL;
    fprintf(stream, "meter %s: %s", meter->name, phases ? "" : "n/a, for want of memory\n");
    if (phases) {
        print_account(meter, state, phases, stream);
        ztk_os_unmap(phases, state->phase_count * sizeof *phases);
    }
    ztk_os_cancel_restore(held);
    errno = saved_errno;
}

/* A figure is one whole number over another, and there is none if that is 0. */
typedef struct {
    uint64_t amount, per;
} ratio;

static ratio figure_of_meter(const account *a, ztk_figure figure)
{
    bool ran = a->totals.whole.calls > 0;
    account_control control;
    switch (figure) {
    case ZTK_FIGURE_ACCOUNTED_NS:
        return (ratio){a->totals.accounted_ns, ran};
    case ZTK_FIGURE_UNEXPLAINED_NS:
        return (ratio){account_unexplained_ns(&a->totals), ran};
    case ZTK_FIGURE_SLOW_TOTAL_NS:
        return (ratio){a->totals.slow_total_ns, a->totals.whole.slow_calls > 0};
    case ZTK_FIGURE_SLOW_UNEXPLAINED:
        return (ratio){account_slow_unexplained(&a->totals), 1};
    case ZTK_FIGURE_CONTROL_NS:
        control = ztk_meter_control();
        return (ratio){control.ns, control.work != NULL};
    case ZTK_FIGURE_RESOLUTION_NS:
        return (ratio){a->resolution_ns, a->resolution_ns > 0};
    default:
        return (ratio){0, 0};
    }
}

static ratio figure_of(meter_state *state, size_t phase, ztk_figure figure)
{
    account_phase one = {0};
    account a = {.phases = &one, .phase_count = phase != 0};
    gather(state, phase - 1, &a);
    const account_sums *sums = phase ? &one.sums : &a.totals.whole;
    uint64_t flaws[2] = {0, 0};
    for (size_t i = 0; i < FLAW_COUNT; i++)
        flaws[i >= FLAW_NEGATIVE] += a.flaws[i];
    switch (figure) {
    case ZTK_FIGURE_CALLS:
        return (ratio){sums->calls, 1};
    case ZTK_FIGURE_TOTAL_NS:
        return (ratio){sums->total_ns, sums->calls > 0};
    case ZTK_FIGURE_MEAN_NS:
        return (ratio){sums->total_ns, sums->calls};
    case ZTK_FIGURE_MAX_NS:
        return (ratio){sums->max_ns, sums->calls > 0};
    case ZTK_FIGURE_SHARE:
        return (ratio){phase ? sums->total_ns : a.totals.accounted_ns, sums->calls > 0 ? a.totals.whole.total_ns : 0};
    case ZTK_FIGURE_BELOW_RESOLUTION:
        return (ratio){sums->below_resolution, 1};
    case ZTK_FIGURE_SLOW_CALLS:
        return (ratio){sums->slow_calls, 1};
    case ZTK_FIGURE_DEFECTS:
        return (ratio){phase ? PEEK(state->phases[phase - 1].defects) : flaws[0], 1};
    case ZTK_FIGURE_DROPPED:
        return (ratio){phase ? PEEK(state->phases[phase - 1].dropped) : flaws[1], 1};
    default:
        return phase ? (ratio){0, 0} : figure_of_meter(&a, figure);
    }
}

int ztk_meter_get(ztk_meter *meter, size_t phase, ztk_figure figure, double *value)
{
    meter_state *state = ztk_meter_state(meter);
    ratio found = state && value && phase <= state->phase_count ? figure_of(state, phase, figure) : (ratio){0, 0};
    if (found.per != 0)
        *value = (double)found.amount / (double)found.per;
    return found.per != 0;
}
