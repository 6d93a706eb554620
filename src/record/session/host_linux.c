#include "record/session/host_linux.h"

#include <poll.h>
#include <unistd.h>

host *host_open(const record_options *options)
{
    host *h = NEW(host);
    h->options = options;
    h->listener.listener = -1;
    signals_hold_all(&h->signals, options->flight.keep_bytes > 0 ? SIGUSR1 : 0);
    return h;
}

bool host_listen(host *h, error *e)
{
    return listener_open(&h->listener, e);
}

void host_begin(host *h, drain *d)
{
    h->strays = (strays){.missed = {d, h->options->tell, 0}, .listener = &h->listener};
    descendants_disown(&h->strays.descendants);
    setenv(RECORDER_VARIABLE, h->listener.variable, 1);
    h->hook = system_observer_open(&h->system_observer, d, h->options->system_observer, h->options->tell);
}

bool host_next_arrival(host *h, arrival *next)
{
    if (h->strays.arrivals.count > 0)
        *next = h->strays.arrivals.items[--h->strays.arrivals.count];
    else if (!listener_next(&h->listener, next))
        return false;
    strays_note_arrival(&h->strays, next->pid);
    return true;
}

bool host_has_callers(const host *h)
{
    return listener_has_callers(&h->listener);
}

uint32_t host_claim(host *h, pid_t pid, const pool_facts *facts)
{
    return system_observer_claim(&h->system_observer, pid, facts);
}

void host_mark_unreadable(host *h, pid_t pid)
{
    process_status status;
    read_process_status(pid, &status);
    missed_mark(&h->strays.missed, pid, status.parent, false, *status.name ? status.name : "a process",
                UNRECORDED_UNREADABLE);
}

void host_check_forks(host *h, recorded_process *p)
{
    strays_check_forks(&h->strays, p);
}

bool host_search_due(const host *h, uint64_t now_ns)
{
    return strays_due(&h->strays, now_ns);
}

void host_search(host *h, recorded_process *const *recorded, size_t count)
{
    strays_look(&h->strays, recorded, count);
}

bool host_runs_script(host *h)
{
    return strays_run_script(&h->strays);
}

bool host_shares_group(pid_t pid)
{
    return getpgid(pid) == getpgrp();
}

bool host_process_ended(host *h, pid_t pid, process_end end)
{
    return system_observer_process_ended(&h->system_observer, pid, end.how, end.status);
}

void host_child_ended(host *h, pid_t pid, process_end end)
{
    if (end.how == ENDING_GONE)
        host_process_ended(h, pid, end);
    else
        system_observer_child_ended(&h->system_observer, pid, end.wait_status);
}

bool host_is_sampling(const host *h)
{
    return h->system_observer.sampler != NULL;
}

pass_result host_pass(host *h)
{
    return system_observer_pass(&h->system_observer);
}

void host_flush(host *h)
{
    system_observer_flush(&h->system_observer);
}

wake_causes host_rest(host *h, uint64_t rest_ns)
{
    struct pollfd watched[] = {{.fd = h->listener.listener, .events = POLLIN}, {.fd = h->signals.fd, .events = POLLIN}};
    ppoll(watched, COUNT_OF(watched), &(struct timespec){0, (long)rest_ns}, NULL);
    wake_causes causes = {.arrival = watched[0].revents || listener_has_callers(&h->listener)};
    for (int number; watched[1].revents && (number = signals_next(&h->signals)) != 0;)
        *(number == SIGCHLD ? &causes.child_ended : &causes.snapshot_asked) = true;
    return causes;
}

void host_finish(host *h, bool left_scripts, record_result *result)
{
    strays_finish(&h->strays, left_scripts);
    result->missed = h->strays.missed.count;
    result->seen = system_observer_close(&h->system_observer);
}

void host_close(host *h)
{
    listener_close(&h->listener);
    close(h->signals.fd);
    free(h);
}
