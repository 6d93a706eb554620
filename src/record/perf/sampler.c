#include "record/perf/sampler.h"

#include "platform/clock.h"
#include "record/perf/running_process.h"

#include <unistd.h>

struct sampler {
    process_table *process_table;
    perf_rings *rings;
    uint64_t period_ns;
    uint64_t gap_ends_ns[RING_KINDS]; /* of the latest gap in each */
    uint32_t first_process;
    uint64_t attached_ns; /* when the threads of a running process had been listed; else 0 */
    track_builder losses; /* they are of no one thread */
    sample_totals totals;
};

bool sampling_allowed(error *e)
{
    perf_rings *rings = perf_rings_open(getpid(), NS_PER_S / USUAL_SAMPLE_HZ, false, e);
    bool allowed = rings != NULL;
    perf_rings_close(rings);
    return allowed;
}

sampler *sampler_open(process_table *table, pid_t child, uint32_t hz, bool unwind, error *e)
{
    uint64_t period_ns = hz ? NS_PER_S / hz : 0;
    perf_rings *rings = perf_rings_open(child, period_ns, unwind, e);
    if (!rings)
        return NULL;
    sampler *s = NEW(sampler);
    *s = (sampler){.process_table = table, .rings = rings, .period_ns = period_ns};
    if (child != 0)
        perf_rings_collect(rings);
    return s;
}

sampler *sampler_attach(process_table *table, pid_t pid, uint32_t hz, bool unwind, error *e)
{
    sampler *s = sampler_open(table, 0, hz, unwind, e);
    const process_image *image = s ? follow_running_process(s->rings, table, pid, e) : NULL;
    if (!image) {
        if (s)
            perf_rings_close(s->rings);
        free(s);
        return NULL;
    }
    perf_rings_collect(s->rings);
    s->first_process = image->process;
    s->attached_ns = ztk_os_monotonic_ns();
    return s;
}

/* Unless records of tasks were lost, a thread that is not known has just ended. */
static system_thread *thread_of(sampler *s, const kernel_record *r)
{
    return s->gap_ends_ns[RING_TASKS] ? process_table_find_thread(s->process_table, r->pid, r->tid, r->time_ns)
                                      : process_table_thread(s->process_table, r->tid);
}

static void set_state(const sampler *s, system_thread *t, thread_state state, const kernel_record *r)
{
    if (t && r->time_ns >= s->gap_ends_ns[RING_SWITCHES])
        process_table_mark_switch(t, state, r->core, r->time_ns);
}

static void handle_sample(sampler *s, const kernel_record *r)
{
    system_thread *t = process_table_find_thread(s->process_table, r->pid, r->tid, r->time_ns);
    if (t->image->code_read_ns < s->gap_ends_ns[RING_TASKS]) {
        address_space_read(&t->image->code, &s->process_table->book, r->tid);
        t->image->code_read_ns = ztk_os_monotonic_ns();
    }
    /* A block says that its thread runs, since a flight recorder may drop the one with the switch. */
    if (t->builder.batch.count == 0 || switch_state(t->last_switch) != THREAD_RUNNING)
        set_state(s, t, THREAD_RUNNING, r);
    process_table_mark_stack(s->process_table, t, EVENT_SAMPLE, s->period_ns, r->core, &r->stack, r->time_ns);
    s->totals.samples++;
}

/* A new thread is ready to run, and waits for a core. */
static void handle_fork(sampler *s, const kernel_record *r)
{
    process_table *table = s->process_table;
    if (r->time_ns < s->attached_ns && process_table_thread(table, r->tid))
        return;
    const system_thread *parent = process_table_thread(table, r->parent_tid);
    char name[OS_THREAD_NAME_BYTES] = "";
    if (parent)
        memcpy(name, parent->name, sizeof name);
    process_image *image = r->pid != r->tid ? process_table_image(table, r->pid) : NULL;
    if (!image) {
        image = process_table_begin_image(table, r->pid, r->parent_pid, name, r->time_ns);
        const process_image *forked = process_table_image(table, r->parent_pid);
        if (forked && forked != image) {
            address_space_copy(&image->code, &forked->code);
            image->code_read_ns = forked->code_read_ns;
        }
    }
    set_state(s, process_table_begin_thread(table, image, r->tid, name), THREAD_PREEMPTED, r);
}

static void handle_exec(sampler *s, const kernel_record *r)
{
    const process_image *before = process_table_image(s->process_table, r->pid);
    process_image *image = process_table_begin_image(
        s->process_table, r->pid, before ? before->parent_pid : (uint32_t)getpid(), r->name, r->time_ns);
    image->code_read_ns = r->time_ns;
    if (s->first_process == 0)
        s->first_process = image->process;
    set_state(s, process_table_begin_thread(s->process_table, image, r->tid, r->name), THREAD_RUNNING, r);
}

static void handle_gap(sampler *s, const kernel_record *r)
{
    s->gap_ends_ns[r->ring] = max_u64(s->gap_ends_ns[r->ring], r->other_ns);
    if (r->ring != RING_SWITCHES)
        return;
    map_each (entry, &s->process_table->threads) {
        system_thread *t = entry->value.pointer;
        if (switch_state(t->last_switch) != THREAD_UNKNOWN)
            process_table_mark_switch(t, THREAD_UNKNOWN, 0, r->time_ns);
    }
}

static void handle_loss(sampler *s, const kernel_record *r)
{
    stream *out = &s->process_table->drain->stream;
    if (!s->losses.stream) {
        ztk_builder_init(&s->losses, out, ztk_stream_new_track(out));
        ztk_stream_describe(out, &(meta_record){META_TRACK, s->losses.batch.track,
                                                .track = {s->first_process, TRACK_PROCESS, 0, text_of("")}});
    }
    bool samples = r->ring == RING_SAMPLES;
    *(samples ? &s->totals.lost_samples : &s->totals.lost_switches) += r->count;
    ztk_mark_loss(&s->losses, samples ? LOSS_SAMPLES : LOSS_SWITCHES, r->count, r->other_ns,
                  max_u64(r->time_ns, s->losses.last_ns));
    ztk_builder_flush(&s->losses);
}

/* A child that was forked while we attached has inherited only some of the events. Like older ones, it is left out. */
static bool is_of_older_child(const sampler *s, const kernel_record *r)
{
    uint32_t pid = r->kind == KERNEL_FORK ? r->parent_pid : r->pid;
    return s->attached_ns && pid != 0 && !s->gap_ends_ns[RING_TASKS] && !map_find(&s->process_table->images, pid);
}

static void handle_record(void *context, const kernel_record *r)
{
    sampler *s = context;
    process_table *table = s->process_table;
    if (is_of_older_child(s, r))
        return;
    switch (r->kind) {
    case KERNEL_SAMPLE:
        handle_sample(s, r);
        break;
    case KERNEL_SWITCH:
        set_state(s, thread_of(s, r), r->state, r);
        break;
    case KERNEL_FORK:
        handle_fork(s, r);
        break;
    case KERNEL_EXEC:
        handle_exec(s, r);
        break;
    case KERNEL_NAME:
        if (process_table_thread(table, r->tid))
            process_table_name_thread(table, process_table_thread(table, r->tid), r->name);
        break;
    case KERNEL_EXIT:
        if (process_table_thread(table, r->tid))
            process_table_end_thread(table, process_table_thread(table, r->tid), r->time_ns);
        break;
    case KERNEL_MAPPING:
        if (process_table_image(table, r->pid))
            address_space_add(&process_table_image(table, r->pid)->code, &table->book, &r->mapping);
        break;
    case KERNEL_GAP:
        handle_gap(s, r);
        break;
    case KERNEL_LOST:
        handle_loss(s, r);
        break;
    case KERNEL_THROTTLE:
        s->totals.throttled = true;
        break;
    }
}

pass_result sampler_pass(sampler *s)
{
    if (!s)
        return PASS_IDLE;
    s->process_table->book.jit.round++;
    return perf_rings_read(s->rings, false, handle_record, s) ? PASS_BUSY : PASS_IDLE;
}

sample_totals sampler_close(sampler *s)
{
    if (!s)
        return (sample_totals){0};
    s->process_table->book.jit.round++;
    perf_rings_read(s->rings, true, handle_record, s);
    perf_rings_close(s->rings);
    ztk_builder_free(&s->losses);
    sample_totals totals = s->totals;
    free(s);
    return totals;
}
