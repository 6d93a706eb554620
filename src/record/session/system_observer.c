#include "record/session/system_observer.h"

#include "record/perf/perf_rings.h"

#include <sys/wait.h>

static void start_sampler(system_observer *l, pid_t child)
{
    uint32_t hz = l->options.sample_hz;
    long most;
    if (kernel_setting("perf_event_max_sample_rate", &most) && most > 0 && hz > most) {
        l->tell->notice("sampling at %ld Hz, since kernel.perf_event_max_sample_rate allows no more", most);
        hz = (uint32_t)most;
    }
    error cause;
    l->sampler = sampler_open(&l->process_table, child, hz, l->options.unwind, &cause);
    if (!l->sampler)
        l->tell->notice("recording without samples: %s", cause.message);
}

static void prepare(void *context, pid_t child)
{
    system_observer *l = context;
    error cause;
    if (l->options.crash_stack && !crash_tracer_open(&l->tracer, child, &cause))
        l->tell->notice("recording without crash stacks: %s", cause.message);
    if (l->options.sample_hz > 0)
        start_sampler(l, child);
}

launch_hook system_observer_open(system_observer *l, drain *d, system_observer_options options, const observer *tell)
{
    *l = (system_observer){.options = options, .tell = tell, .process_table = {.drain = d, .book.stream = &d->stream}};
    return (launch_hook){options.sample_hz > 0 || options.crash_stack ? prepare : NULL, l, options.crash_stack};
}

static void take_crash(system_observer *l, const crash_report *report)
{
    process_table *c = &l->process_table;
    system_thread *t = process_table_find_thread(c, report->pid, report->tid, report->time_ns);
    if (!l->sampler || t->image->code.mappings.count == 0)
        address_space_read(&t->image->code, &c->book, report->tid);
    process_table_mark_stack(c, t, EVENT_CRASH, report->signal, report->fault_address,
                             &(raw_stack){.addresses = report->addresses, .count = report->count}, report->time_ns);
    l->crashes++;
}

pass_result system_observer_pass(system_observer *l)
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

void system_observer_flush(system_observer *l)
{
    process_table_flush(&l->process_table);
}

uint32_t system_observer_claim(system_observer *l, pid_t pid, uint64_t pool_ns)
{
    sampler_pass(l->sampler);
    return l->sampler || l->tracer.open ? process_table_claim(&l->process_table, (uint32_t)pid, pool_ns) : 0;
}

bool system_observer_process_ended(system_observer *l, pid_t pid, process_ending ending, uint32_t status)
{
    sampler_pass(l->sampler);
    const process_image *last = process_table_process_ended(&l->process_table, (uint32_t)pid, ending, status);
    return last && !last->claimed;
}

void system_observer_child_ended(system_observer *l, pid_t pid, int wait_status)
{
    if (pid == l->tracer.pid)
        l->tracer.pid = 0;
    else if (WIFEXITED(wait_status))
        system_observer_process_ended(l, pid, ENDING_EXITED, (uint32_t)WEXITSTATUS(wait_status));
    else
        system_observer_process_ended(l, pid, ENDING_SIGNALLED, (uint32_t)WTERMSIG(wait_status));
}

system_observer_totals system_observer_close(system_observer *l)
{
    crash_tracer_close(&l->tracer);
    system_observer_totals totals = {.sampled = l->sampler != NULL, .crashes = l->crashes};
    totals.samples = sampler_close(l->sampler);
    l->sampler = NULL;
    process_table_finish(&l->process_table);
    return totals;
}
