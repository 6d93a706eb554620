#include "record/session/limited.h"

/* An observer has no context. */
static struct {
    uint64_t limit_ns;
    bool passed;
} watch;

static void look_at_the_time(const trace_totals *so_far, uint64_t elapsed_ns)
{
    (void)so_far;
    if (elapsed_ns < watch.limit_ns)
        return;
    watch.passed = true;
    kill_descendants();
}

bool record_within(const record_options *options, uint64_t limit_ns, record_result *result)
{
    watch.limit_ns = limit_ns;
    watch.passed = false;
    spare_present_children();
    observer tell = *options->tell;
    tell.progress = look_at_the_time;
    record_options limited = *options;
    limited.tell = &tell;
    record_program(&limited, result);
    if (result->interrupted_by != 0)
        kill_descendants();
    return watch.passed;
}
