#include "record/lookout.h"

#include "record/perf_rings.h"

#include <sys/wait.h>

static void start_sampler(lookout *l, pid_t child)
{
    uint32_t hz = l->options.sample_hz;
    long most;
    if (kernel_setting("perf_event_max_sample_rate", &most) && most > 0 && hz > most) {
        l->tell->notice("sampling at %ld Hz, since kernel.perf_event_max_sample_rate allows no more", most);
        hz = (uint32_t)most;
    }
    error cause;
    l->sampler = sampler_open(&l->census, child, hz, l->options.unwind, &cause);
    if (!l->sampler)
        l->tell->notice("recording without samples: %s", cause.message);
}

static void prepare(void *context, pid_t child)
{
    lookout *l = context;
    error cause;
    if (l->options.crash_stack && !crash_tracer_open(&l->tracer, child, &cause))
        l->tell->notice("recording without crash stacks: %s", cause.message);
    if (l->options.sample_hz > 0)
        start_sampler(l, child);
}

launch_hook lookout_open(lookout *l, drain *d, lookout_options options, const observer *tell)
{
    *l = (lookout){.options = options, .tell = tell, .census = {.drain = d, .book.stream = &d->stream}};
    return (launch_hook){options.sample_hz > 0 || options.crash_stack ? prepare : NULL, l, options.crash_stack};
}

static void take_crash(lookout *l, const crash_report *report)
{
    census *c = &l->census;
    system_thread *t = census_find_thread(c, report->pid, report->tid, report->time_ns);
    if (!l->sampler || t->image->code.mappings.count == 0)
        address_space_read(&t->image->code, &c->book, report->tid);
    census_mark_stack(c, t, EVENT_CRASH, report->signal, report->fault_address,
                      &(raw_stack){.addresses = report->addresses, .count = report->count}, report->time_ns);
    l->crashes++;
}

pass_result lookout_pass(lookout *l)
{
    crash_report report;
    bool crashed = crash_tracer_next(&l->tracer, &report);
    pass_result result = sampler_pass(l->sampler);
    if (!crashed)
        return result;
    take_crash(l, &report);
    crash_tracer_release(&l->tracer);
    return PASS_BUSY;
}

void lookout_flush(lookout *l)
{
    census_flush(&l->census);
}

uint32_t lookout_claim(lookout *l, pid_t pid, uint64_t pool_ns)
{
    sampler_pass(l->sampler);
    return l->sampler || l->tracer.open ? census_claim(&l->census, (uint32_t)pid, pool_ns) : 0;
}

bool lookout_process_ended(lookout *l, pid_t pid, process_ending ending, uint32_t status)
{
    sampler_pass(l->sampler);
    const process_image *last = census_process_ended(&l->census, (uint32_t)pid, ending, status);
    return last && !last->claimed;
}

void lookout_child_ended(lookout *l, pid_t pid, int wait_status)
{
    if (pid == l->tracer.pid)
        l->tracer.pid = 0;
    else if (WIFEXITED(wait_status))
        lookout_process_ended(l, pid, ENDING_EXITED, (uint32_t)WEXITSTATUS(wait_status));
    else
        lookout_process_ended(l, pid, ENDING_SIGNALLED, (uint32_t)WTERMSIG(wait_status));
}

lookout_totals lookout_close(lookout *l)
{
    crash_tracer_close(&l->tracer);
    lookout_totals totals = {.sampled = l->sampler != NULL, .crashes = l->crashes};
    totals.samples = sampler_close(l->sampler);
    l->sampler = NULL;
    census_finish(&l->census);
    return totals;
}
