#include "record/session/system_observer.h"

#include "record/perf/perf_rings.h"

#include <sys/wait.h>

static uint32_t allowed_rate(const system_observer *o)
{
    uint32_t hz = o->options.sample_hz;
    long most;
    if (kernel_setting("perf_event_max_sample_rate", &most) && most > 0 && hz > most) {
        o->tell->notice("sampling at %ld Hz, since kernel.perf_event_max_sample_rate allows no more", most);
        hz = (uint32_t)most;
    }
    return hz;
}

static void prepare(void *context, pid_t child)
{
    system_observer *o = context;
    error cause;
    if (o->options.crash_stack && !crash_tracer_open(&o->tracer, child, &cause))
        o->tell->notice("recording without crash stacks: %s", cause.message);
    if (o->options.sample_hz == 0 && !o->options.switches)
        return;
    o->sampler = sampler_open(&o->process_table, child, allowed_rate(o), o->options.unwind, &cause);
    if (!o->sampler)
        o->tell->notice("recording without %s: %s",
                        o->options.sample_hz ? "samples" : "scheduling, so time blocked in other calls is not known",
                        cause.message);
}

launch_hook system_observer_open(system_observer *o, drain *d, system_observer_options options, const observer *tell)
{
    *o = (system_observer){.options = options, .tell = tell, .process_table = {.drain = d, .book.stream = &d->stream}};
    return (launch_hook){options.sample_hz > 0 || options.switches || options.crash_stack ? prepare : NULL, o,
                         options.crash_stack};
}

bool system_observer_attach(system_observer *o, pid_t pid, error *e)
{
    if (o->options.sample_hz > 0)
        o->sampler = sampler_attach(&o->process_table, pid, allowed_rate(o), o->options.unwind, e);
    return o->sampler || o->options.sample_hz == 0;
}

static void record_crash(system_observer *o, const crash_report *report)
{
    process_table *table = &o->process_table;
    system_thread *t = process_table_find_thread(table, report->pid, report->tid, report->time_ns);
    if (!o->sampler || t->image->code.mappings.count == 0)
        address_space_read(&t->image->code, &table->book, report->tid);
    process_table_mark_stack(
        table, t, EVENT_CRASH, report->signal, report->fault_address,
        &(raw_stack){.addresses = report->addresses, .count = report->count, .at_limit = report->count == STACK_LIMIT},
        report->time_ns);
    o->crashes++;
}

pass_result system_observer_pass(system_observer *o)
{
    crash_report report;
    bool crashed = crash_tracer_next(&o->tracer, &report);
    pass_result result = sampler_pass(o->sampler);
    if (!crashed)
        return result;
    record_crash(o, &report);
    crash_tracer_release(&o->tracer);
    return PASS_BUSY;
}

void system_observer_flush(system_observer *o)
{
    process_table_flush(&o->process_table);
}

uint32_t system_observer_claim(system_observer *o, pid_t pid, const pool_facts *facts)
{
    sampler_pass(o->sampler);
    return o->sampler || o->tracer.open
               ? process_table_claim(&o->process_table, (uint32_t)pid, facts->pid, facts->start_ns)
               : 0;
}

bool system_observer_process_ended(system_observer *o, pid_t pid, process_ending ending, uint32_t status)
{
    sampler_pass(o->sampler);
    const process_image *last = process_table_process_ended(&o->process_table, (uint32_t)pid, ending, status);
    return last && !last->claimed;
}

void system_observer_child_ended(system_observer *o, pid_t pid, int wait_status)
{
    if (pid == o->tracer.pid)
        o->tracer.pid = 0;
    else if (WIFEXITED(wait_status))
        system_observer_process_ended(o, pid, ENDING_EXITED, (uint32_t)WEXITSTATUS(wait_status));
    else
        system_observer_process_ended(o, pid, ENDING_SIGNALLED, (uint32_t)WTERMSIG(wait_status));
}

system_observer_totals system_observer_close(system_observer *o)
{
    crash_tracer_close(&o->tracer);
    system_observer_totals totals = {.sampled = o->sampler && o->options.sample_hz > 0, .crashes = o->crashes};
    totals.samples = sampler_close(o->sampler);
    o->sampler = NULL;
    process_table_finish(&o->process_table);
    return totals;
}
