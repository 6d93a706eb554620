/* The host on Windows, macOS and FreeBSD. It sees only the processes that greet it, and takes no samples. */
#include "record/session/host_portable.h"

#include "record/session/missed.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

_Static_assert(sizeof(recorder_greeting) <= MOST_GREETING_BYTES, "it must fit in a handover");

struct host {
    const record_options *options;
    listener listener;
    missed_processes missed;
};

const char *listener_name(listener *l, const char *start)
{
    uint64_t random[3];
    if (getentropy(random, sizeof random) != 0)
        return NULL;
    snprintf(l->variable, sizeof l->variable, "%016" PRIx64 "%016" PRIx64 "%s-%016" PRIx64, random[0], random[1], start,
             random[2]);
    return l->variable + RECORDER_KEY_BYTES;
}

bool listener_admits(const listener *l, const handover *message, arrival *next)
{
    recorder_greeting greeting;
    memcpy(&greeting, message->greeting, sizeof greeting);
    *next = (arrival){(pid_t)message->header.pid, greeting.pool_version, message->header.pool, message->header.process};
    return memcmp(greeting.key, l->variable, sizeof greeting.key) == 0 && next->pid > 0;
}

host *host_open(const record_options *options)
{
    host *h = NEW(host);
    h->options = options;
    h->listener.listener = -1;
    return h;
}

bool host_listen(host *h, error *e)
{
    const system_observer_options *asked = &h->options->system_observer;
    if (asked->sample_hz > 0)
        return fail(e, "--sample, and rules on the processor's time, need Linux");
    if (asked->crash_stack)
        return fail(e, "--crash-stack needs Linux");
    return listener_open(&h->listener, e);
}

void host_begin(host *h, drain *d)
{
    h->missed = (missed_processes){d, h->options->tell, 0};
    setenv(RECORDER_VARIABLE, h->listener.variable, 1);
}

bool host_next_arrival(host *h, arrival *next)
{
    bool came = listener_next(&h->listener, next);
    if (came)
        launcher_note_arrival(next->pid);
    return came;
}

void host_mark_unreadable(host *h, pid_t pid)
{
    missed_mark(&h->missed, pid, 0, false, "a process", UNRECORDED_UNREADABLE);
}

void host_check_forks(host *h, recorded_process *p)
{
    missed_check_forks(&h->missed, p);
}

wake_causes host_rest(host *h, uint64_t rest_ns)
{
    listener_rest(&h->listener, rest_ns);
    return (wake_causes){.arrival = true, .snapshot_asked = launcher_snapshot_asked()};
}

void host_finish(host *h, bool left_scripts, record_result *result)
{
    (void)left_scripts;
    result->missed = h->missed.count;
}

void host_close(host *h)
{
    listener_close(&h->listener);
    free(h);
}

/* ---- What only Linux shows ---- */

bool host_has_callers(const host *h)
{
    (void)h;
    return false;
}

uint32_t host_claim(host *h, pid_t pid, const pool_facts *facts)
{
    (void)h, (void)pid, (void)facts;
    return 0;
}

bool host_search_due(const host *h, uint64_t now_ns)
{
    (void)h, (void)now_ns;
    return false;
}

void host_search(host *h, recorded_process *const *recorded, size_t count)
{
    (void)h, (void)recorded, (void)count;
}

bool host_runs_script(host *h)
{
    (void)h;
    return false;
}

bool host_process_ended(host *h, pid_t pid, process_end end)
{
    (void)h, (void)pid, (void)end;
    return false;
}

void host_child_ended(host *h, pid_t pid, process_end end)
{
    (void)h, (void)pid, (void)end;
}

bool host_is_sampling(const host *h)
{
    (void)h;
    return false;
}

pass_result host_pass(host *h)
{
    (void)h;
    return PASS_IDLE;
}

void host_flush(host *h)
{
    (void)h;
}
