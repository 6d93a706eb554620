#include "record/session/recorder.h"

#include "base/units.h"
#include "platform/clock.h"
#include "platform/tools/process.h"
#include "record/destination.h"
#include "record/flight/kept_sites.h"
#include "record/session/draining.h"
#include "record/session/target.h"
#include "record/symbolizer.h"

#include <stdio.h>
#include <sys/file.h>

#define FLUSH_EVERY_NS MILLISECONDS(50)
#define WATCH_EVERY_NS MILLISECONDS(20)
#define PROGRESS_EVERY_NS MILLISECONDS(250)

/* Once the program has ended, how long a descendant that is still alive has to show that it records. */
#define LATECOMER_NS MILLISECONDS(2000)
#define LATE_SCRIPT_NS MILLISECONDS(10000)

/* So many descendants' crashes are saved whatever the rate limit says. */
enum { URGENT_CRASHES = 4 };

typedef struct {
    const record_options *options;
    record_result *result;
    host *host;
    target *target;
    drain drain;
    draining *draining;
    symbolizer *symbolizer;
    VEC(recorded_process *) recorded;
    VEC(recorded_process *) leaving; /* they have ended, and their backlogs are being read */
    uint64_t crashes;

    output_file file;
    trace_writer *writer; /* one of these two */
    flight *flight;

    uint64_t start_ns, next_flush_ns, next_watch_ns, next_progress_ns;
    uint64_t ended_ns;    /* when the last process ended, which is before its backlog has been read; or 0 */
    uint64_t unneeded_ns; /* since when neither the program nor anything that records has been alive; or 0 */
    uint64_t script_seen_ns;
} recorder;

static trace_totals totals_of(const recorder *r)
{
    return r->flight ? flight_totals(r->flight) : trace_writer_totals(r->writer);
}

/* ---- Processes ---- */

static void close_drained_processes(recorder *r, bool all)
{
    for (uint32_t i = r->leaving.count; i-- > 0;) {
        recorded_process *p = r->leaving.items[i];
        if (recorded_process_await_backlog(p) && !all)
            continue;
        recorded_process_close(p);
        host_check_forks(r->host, p);
        free(p);
        r->leaving.items[i] = r->leaving.items[--r->leaving.count];
    }
}

static void remove_process(recorder *r, uint32_t index, process_end end)
{
    recorded_process *p = r->recorded.items[index];
    if (r->flight && end.how == ENDING_SIGNALLED) {
        char reason[200];
        snprintf(reason, sizeof reason, "%s was killed by %s", p->source.facts.name, format_signal(end.status).chars);
        flight_trigger(r->flight, reason, r->crashes++ < URGENT_CRASHES || p->pid == r->target->pid);
    }
    bool replaced = end.how != ENDING_EXEC && end.how != ENDING_RUNNING && host_process_ended(r->host, p->pid, end);
    p->end = replaced ? (process_end){.how = ENDING_EXEC} : end;
    r->recorded.items[index] = r->recorded.items[--r->recorded.count];
    *vec_add(&r->leaving) = p;
    close_drained_processes(r, false);
}

/* The program runs on, unrecorded. */
static void give_up(recorder *r, const error *cause)
{
    if (r->result->failed)
        return;
    r->result->failed = true;
    r->options->tell->notice("%s", cause->message);
    /* A viewer takes the lock to mean that more is on its way. */
    if (r->file.open)
        flock(r->file.fd, LOCK_UN);
    vec_each (recorded_process *, p, &r->recorded)
        recorded_process_dismiss(*p);
}

static void admit(recorder *r, const arrival *next)
{
    /* A process that comes again has called exec, unless it still has its pool, and so holds a second client. */
    for (uint32_t i = r->recorded.count; i-- > 0;) {
        const recorded_process *earlier = r->recorded.items[i];
        if (earlier->pid == next->pid && (!earlier->recording || process_handle_hold(earlier->handle) != POOL_HELD))
            remove_process(r, i, (process_end){.how = ENDING_EXEC});
    }
    recorded_process *p = NEW(recorded_process);
    error cause;
    if (!recorded_process_open(p, &r->drain, r->host, next, &cause)) {
        free(p);
        r->options->tell->notice("%s", cause.message);
        host_mark_unreadable(r->host, next->pid);
        return;
    }
    *vec_add(&r->recorded) = p;
    r->result->processes++;
    if (r->result->failed)
        recorded_process_dismiss(p);
}

static void admit_arrivals(recorder *r)
{
    for (arrival next; host_next_arrival(r->host, &next);)
        admit(r, &next);
}

static void reap_children(recorder *r)
{
    pid_t pid;
    for (process_end end; r->target->next_ended(r->target, &pid, &end);) {
        /* It greeted us before it ended, if it ever did. */
        admit_arrivals(r);
        host_child_ended(r->host, pid, end);
        if (pid == r->target->pid)
            r->result->end = end;
        for (uint32_t i = r->recorded.count; i-- > 0;) {
            if (r->recorded.items[i]->pid == pid)
                remove_process(r, i, end.how == ENDING_GONE ? recorded_process_end(r->recorded.items[i]) : end);
        }
    }
}

static void watch_processes(recorder *r)
{
    vec_each (recorded_process *, p, &r->recorded) {
        (*p)->ended = process_handle_ended((*p)->handle);
        if ((*p)->recording && process_handle_hold((*p)->handle) == POOL_LEFT && !recorded_process_await_backlog(*p))
            recorded_process_stop_recording(*p);
    }
    /* After looking, so that one which has ended is known to be nobody's earlier self, and not our child. */
    admit_arrivals(r);
    reap_children(r);
    for (uint32_t i = r->recorded.count; i-- > 0;) {
        if (r->recorded.items[i]->ended)
            remove_process(r, i, recorded_process_end(r->recorded.items[i]));
    }
}

static void watch_strays(recorder *r, uint64_t now_ns)
{
    vec_each (recorded_process *, p, &r->recorded)
        host_check_forks(r->host, *p);
    if (!host_search_due(r->host, now_ns))
        return;
    admit_arrivals(r);
    host_search(r->host, r->recorded.items, r->recorded.count);
    admit_arrivals(r);
}

/* ---- The trace ---- */

/* The file takes its name with its first event, so that a recording of nothing replaces nothing. */
static void check_file(recorder *r, int code)
{
    error cause;
    bool sound = !r->writer || totals_of(r).events == 0 || destination_publish(&r->file, r->options->tell, &cause);
    if (code != 0)
        sound = output_failed(&r->file, code, &cause);
    if (r->drain.stream.failed)
        sound = fail(&cause, "the trace has reached its limit of threads or processes");
    if (!sound)
        give_up(r, &cause);
}

static void flush(recorder *r)
{
    vec_each (recorded_process *, p, &r->recorded) {
        if ((*p)->recording)
            ztk_source_flush(&(*p)->source);
    }
    vec_each (recorded_process *, p, &r->leaving)
        ztk_source_flush(&(*p)->source);
    host_flush(r->host);
    ztk_stream_flush_metadata(&r->drain.stream);
    symbolizer_flush(r->symbolizer, false);
    r->drain.snapshot_asked = false;
    check_file(r, r->writer ? trace_writer_flush(r->writer) : 0);
}

static pass_result drain_processes(recorder *r)
{
    pass_result most = host_pass(r->host);
    vec_each (recorded_process *, p, &r->recorded) {
        if ((*p)->recording)
            draining_add(r->draining, &(*p)->backlog);
    }
    vec_each (recorded_process *, p, &r->leaving)
        draining_add(r->draining, &(*p)->backlog);
    pass_result result = draining_pass(r->draining);
    close_drained_processes(r, false);
    return result > most ? result : most;
}

/* ---- The loop ---- */

static bool program_runs(const recorder *r)
{
    return r->result->end.how == ENDING_RUNNING;
}

static bool is_due(uint64_t *next_ns, uint64_t every_ns, uint64_t now_ns)
{
    bool due = now_ns >= *next_ns;
    if (due)
        *next_ns = now_ns + every_ns;
    return due;
}

static bool anything_records(const recorder *r)
{
    vec_each (recorded_process *, p, &r->recorded) {
        if ((*p)->recording)
            return true;
    }
    return r->leaving.count > 0 || host_has_callers(r->host) ||
           (host_is_sampling(r->host) && r->target->has_children && !r->result->failed);
}

static bool our_group_records(const recorder *r)
{
    vec_each (recorded_process *, p, &r->recorded) {
        if ((*p)->recording && host_shares_group((*p)->pid))
            return true;
    }
    return false;
}

static bool awaits_latecomers(recorder *r, uint64_t now_ns)
{
    if (!r->target->has_children || r->result->failed)
        return false;
    /* A script often ends by calling exec, and what it then becomes needs its own time to show that it records. */
    if (!host_runs_script(r->host))
        return now_ns - max_u64(r->unneeded_ns, r->script_seen_ns) < LATECOMER_NS;
    r->script_seen_ns = now_ns;
    return now_ns - r->unneeded_ns < LATE_SCRIPT_NS;
}

static bool should_go_on(recorder *r, uint64_t now_ns)
{
    stop_request stop = r->target->stop_request(r->target);
    if (stop.number != 0 && r->target->outlives_us)
        return false;
    /* Whoever has had the signal may take its time to shut down. The others will not end because of it. */
    if (stop.number != 0 && !program_runs(r))
        return stop.to_group && !stop.insisted && our_group_records(r);

    bool needed = program_runs(r) || anything_records(r);
    if (needed || r->unneeded_ns == 0)
        r->unneeded_ns = needed ? 0 : now_ns;
    return needed || awaits_latecomers(r, now_ns);
}

static void rest(recorder *r, uint64_t rest_ns)
{
    wake_causes causes = host_rest(r->host, rest_ns);
    if (causes.arrival)
        admit_arrivals(r);
    if (causes.child_ended)
        r->next_watch_ns = 0;
    if (causes.snapshot_asked)
        flight_trigger(r->flight, "SIGUSR1", true);
}

static void tend_flight_recorder(recorder *r, uint64_t now_ns)
{
    /* At once for the first of a storm, which then has a snapshot of its own. */
    if (r->drain.snapshot_asked && flight_awaits_trigger(r->flight))
        flush(r);
    if (flight_due(r->flight, now_ns)) {
        drain_processes(r);
        flush(r);
        symbolizer_flush(r->symbolizer, true);
        flight_save(r->flight);
    }
    if (kept_sites_crowded(flight_sites(r->flight))) {
        flush(r);
        vec_each (recorded_process *, p, &r->recorded) {
            if ((*p)->recording)
                kept_sites_spare_open_zones(flight_sites(r->flight), &(*p)->source);
        }
        kept_sites_sweep(flight_sites(r->flight), &r->drain);
    }
}

static void run(recorder *r)
{
    uint64_t rest_ns = 0;
    for (;;) {
        rest_ns = ztk_rest_after(drain_processes(r), rest_ns);
        uint64_t now_ns = ztk_os_monotonic_ns();
        if (is_due(&r->next_watch_ns, WATCH_EVERY_NS, now_ns))
            watch_processes(r);
        watch_strays(r, now_ns);
        if (r->target->has_children || program_runs(r) || r->recorded.count > 0)
            r->ended_ns = 0;
        else if (r->ended_ns == 0)
            r->ended_ns = now_ns;
        if (!should_go_on(r, now_ns))
            return;
        if (is_due(&r->next_flush_ns, FLUSH_EVERY_NS, now_ns))
            flush(r);
        if (r->flight)
            tend_flight_recorder(r, now_ns);
        if (is_due(&r->next_progress_ns, PROGRESS_EVERY_NS, now_ns)) {
            trace_totals so_far = totals_of(r);
            r->options->tell->progress(&so_far, now_ns - r->start_ns);
        }
        rest(r, rest_ns);
    }
}

static void finish(recorder *r)
{
    uint64_t end_ns = r->ended_ns ? r->ended_ns : ztk_os_monotonic_ns();
    record_result *result = r->result;
    watch_processes(r);
    vec_each (recorded_process *, p, &r->recorded)
        recorded_process_dismiss(*p);
    while (r->recorded.count > 0)
        remove_process(r, r->recorded.count - 1, (process_end){.how = ENDING_RUNNING});
    close_drained_processes(r, true);
    host_finish(r->host, r->unneeded_ns != 0 && ztk_os_monotonic_ns() - r->unneeded_ns >= LATE_SCRIPT_NS, result);
    ztk_drain_end(&r->drain, end_ns);
    symbolizer_flush(r->symbolizer, true);
    result->totals = totals_of(r);
    if (r->writer) {
        check_file(
            r, trace_writer_end(r->writer, result->failed || r->drain.stream.failed ? TRACE_CUT_SHORT : TRACE_WHOLE));
        result->totals = totals_of(r);
        result->has_file = r->file.published && result->totals.events > 0;
        snprintf(result->path, sizeof result->path, "%s", destination_name(&r->file, r->options->path));
        error cause;
        if (!result->failed && !destination_verify(&r->file, result->totals.bytes, &cause)) {
            give_up(r, &cause);
            result->has_file = false;
        }
        if (!result->failed && !result->missed)
            output_now_whole(&r->file);
        else if (r->file.old.size > 0)
            r->options->tell->notice("the trace that was there before is kept as %s", r->file.old.data);
    }
}

static bool open_outputs(recorder *r)
{
    const record_options *options = r->options;
    error cause;
    bytes first = {0};
    numbered_path(&first, options->path, 1);
    /* A flight recorder writes nothing yet, but should not find out after days that it cannot. */
    bool flying = options->flight.keep_bytes > 0;
    bool opened =
        (destination_claim(options->path) || !flying ||
         fail(&cause, "another recorder is using the name %s; choose a different one with -o", options->path)) &&
        destination_open(&r->file, flying ? first.data : options->path, options->replace || flying, &cause) &&
        host_listen(r->host, &cause);
    ztk_bytes_free(&first);
    if (opened && flying)
        r->flight = flight_open(&options->flight, options->path, options->replace, options->tell);
    else if (opened)
        r->writer = trace_writer_open(r->file.fd, USUAL_INDEX_SHAPE);
    else
        options->tell->notice("%s", cause.message);
    return opened;
}

void record_target(const record_options *options, target_starter start, record_result *result)
{
    *result = (record_result){.end.how = ENDING_RUNNING};
    /* The programs do the same, and the kernel's samples know no namespace. */
    static os_clock_offset clock_offset;
    ztk_os_use_clock_offset(&clock_offset);
    ztk_os_find_clock_offset(&clock_offset);
    recorder *r = NEW(recorder);
    r->options = options;
    r->result = result;
    r->host = host_open(options);
    result->failed = !open_outputs(r);
    if (!result->failed) {
        r->start_ns = ztk_os_monotonic_ns();
        r->next_progress_ns = r->start_ns + PROGRESS_EVERY_NS;
        r->symbolizer = symbolizer_open(r->flight ? flight_sink(r->flight) : trace_writer_sink(r->writer));
        ztk_drain_open(&r->drain, symbolizer_sink(r->symbolizer), r->start_ns, true);
        r->drain.recording.labels = options->labels;
        r->drain.recording.sample_hz = options->system_observer.sample_hz;
        ztk_stream_describe(&r->drain.stream, &(meta_record){META_RECORDING, 0, .recording = r->drain.recording});
        r->drain.name_bytes_a_batch = r->flight ? flight_name_bytes_a_batch(r->flight) : 0;
        host_begin(r->host, &r->drain);
        r->target = start(options, r->host, &result->launch_error);
    }
    result->launched = r->target != NULL;
    if (result->launched) {
        if (options->leaves_streams)
            leave_standard_streams();
        r->draining = draining_open(&r->drain, r->writer, usable_cores());
        run(r);
        finish(r);
        stop_request stop = r->target->close(r->target);
        result->interrupted_by = stop.number;
        result->interrupted_at_terminal = stop.from_terminal;
        draining_close(r->draining);
    } else if (r->symbolizer) {
        host_finish(r->host, false, result);
    }
    symbolizer_close(r->symbolizer);
    host_close(r->host);
    ztk_drain_free(&r->drain);
    if (r->flight && !flight_close(r->flight, result->totals.events > 0))
        result->failed = true;
    result->failed |= result->missed > 0;
    trace_writer_free(r->writer);
    output_close(&r->file);
    vec_free(&r->recorded);
    vec_free(&r->leaving);
    free(r);
}

void record_program(const record_options *options, record_result *result)
{
    record_target(options, launch_program, result);
}
