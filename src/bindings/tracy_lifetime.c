/* When a program that was written for Tracy records: the sense of TRACY_NO_EXIT, TRACY_ON_DEMAND, TRACY_PORT and
 * TRACY_MANUAL_LIFETIME. The ZONETICK_* variables come first. */
#include "bindings/tracy.h"

#include <stdio.h>

enum { DEFAULT_PORT = 8086, LONGEST_HOLD_S = 1000000 };

uint32_t ztk_tracy_stopped;

/* Only constructors and the calls that start and shut down touch these, and no two of those run at once. */
static struct {
    unsigned defines, port;
    bool loaded, started_by_hand, shut_down;
} life;

static void start_as_asked(void)
{
    const char *no_exit = ztk_variable("TRACY_NO_EXIT");
    bool holds_exit = life.defines & ZTK_I_TRACY_NO_EXIT || (no_exit && *no_exit == '1');
    char port[16];
    snprintf(port, sizeof port, "%u", life.port ? life.port : DEFAULT_PORT);

    ztk_options defaults = ZTK_OPTIONS_INIT;
    defaults.listen = ztk_variable("TRACY_PORT");
    if (!defaults.listen && (holds_exit || life.port || life.defines & ZTK_I_TRACY_ON_DEMAND))
        defaults.listen = port;
    /* Tracy keeps all events for its capture, so here none is dropped while the capture is only behind. */
    if (holds_exit) {
        defaults.connect_timeout_seconds = LONGEST_HOLD_S;
        defaults.when_full = ZTK_WHEN_FULL_WAIT;
    }
    if (defaults.listen || life.shut_down)
        ztk_start_as_asked(&defaults);
}

void ztk_tracy_load(unsigned defines, unsigned port)
{
    if (life.loaded && (defines & ~life.defines) == 0 && (port == 0 || life.port != 0))
        return;
    life.loaded = true;
    life.defines |= defines;
    life.port = life.port ? life.port : port;
    if (life.defines & ZTK_I_TRACY_MANUAL_LIFETIME && !life.started_by_hand)
        atomic_store_explicit(AS_ATOMIC(uint32_t, ztk_tracy_stopped), 1, memory_order_relaxed);
    if (___tracy_profiler_started())
        start_as_asked();
}

#if defined(MAY_BE_ABSENT)
MAY_BE_ABSENT extern const char ztk_i_tracy_starts_by_hand;
#define STARTS_BY_HAND (&ztk_i_tracy_starts_by_hand != NULL)
#else
#define STARTS_BY_HAND false
#endif

/* For bindings, which include no header of ours. */
CONSTRUCTOR(load, 103)
{
    ztk_tracy_load(STARTS_BY_HAND ? ZTK_I_TRACY_MANUAL_LIFETIME : 0, 0);
}

void ___tracy_startup_profiler(void)
{
    life.started_by_hand = true;
    if (___tracy_profiler_started())
        return;
    start_as_asked();
    atomic_store_explicit(AS_ATOMIC(uint32_t, ztk_tracy_stopped), 0, memory_order_relaxed);
}

void ___tracy_shutdown_profiler(void)
{
    atomic_store_explicit(AS_ATOMIC(uint32_t, ztk_tracy_stopped), 1, memory_order_relaxed);
    life.shut_down = true;
    ztk_stop();
}

int32_t ___tracy_profiler_started(void)
{
    return !atomic_load_explicit(AS_ATOMIC(uint32_t, ztk_tracy_stopped), memory_order_relaxed);
}

int32_t ___tracy_connected(void)
{
    return ___tracy_profiler_started() && ztk_is_recording();
}

int64_t ___tracy_get_time(void)
{
    return (int64_t)ztk_monotonic_ns();
}

/* `zonetick record --sample` decides that. */
int ___tracy_begin_sampling_profiling(void)
{
    return 0;
}

int ___tracy_begin_sampling_profiler(void)
{
    return 0;
}

void ___tracy_end_sampling_profiling(void) {}
void ___tracy_end_sampling_profiler(void) {}
