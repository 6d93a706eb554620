#include "record/attach/attach.h"

#include "platform/clock.h"
#include "platform/tools/process.h"
#include "record/attach/invite.h"
#include "record/session/host_linux.h"
#include "record/session/target.h"

#include <sys/syscall.h>
#include <unistd.h>

/* How long a client that is in the middle of answering may delay the end. */
#define ANSWER_WITHIN_NS MILLISECONDS(2000)

typedef struct {
    target target;
    const record_options *options;
    inviter inviter;
    invitation_answer answer_told;
    process_handle *handle;
    bool ended;
    stop_request request;
    uint64_t stop_ns; /* when the time is up, or a signal came; or 0 */
} attached_process;

bool find_running_process(uint64_t pid, char name[PROCESS_NAME_BYTES], error *e)
{
    bytes status = {0};
    process_status found;
    bool exists =
        pid <= INT_MAX && read_process_status((pid_t)pid, &found) && read_process_file((pid_t)pid, "status", &status);
    const char *group = exists ? strstr(status.data, "\nTgid:") : NULL;
    uint64_t leader = group ? strtoull(group + strlen("\nTgid:"), NULL, 10) : pid;
    /* A main thread that has ended while others run shows as a zombie too. */
    bool ended = exists && !found.alive && strstr(status.data, "\nThreads:\t1\n");
    ztk_bytes_free(&status);
    if (!exists)
        return fail(e, "there is no process %llu", (unsigned long long)pid);
    if (leader != pid)
        return fail(e, "%llu is a thread; its process is %llu", (unsigned long long)pid, (unsigned long long)leader);
    if (ended)
        return fail(e, "%s (pid %llu) has ended", found.name, (unsigned long long)pid);
    memcpy(name, found.name, PROCESS_NAME_BYTES);
    return true;
}

static void keep_inviting(attached_process *p)
{
    const observer *tell = p->options->tell;
    const char *name = p->options->program[0];
    invite(&p->inviter, ztk_os_monotonic_ns());
    if (p->inviter.answer == p->answer_told)
        return;
    p->answer_told = p->inviter.answer;
    if (p->answer_told == ANSWER_BUSY)
        tell->notice("%s is recording its zones elsewhere, or listens for `zonetick capture`, so this trace has none",
                     name);
    if (p->answer_told == ANSWER_FAILED)
        tell->notice("%s could not hand over its zones, so this trace has none: it lacks memory or descriptors", name);
}

static bool next_ended(target *t, pid_t *pid, process_end *end)
{
    attached_process *p = (attached_process *)t;
    if (p->ended)
        return false;
    p->ended = process_handle_ended(p->handle);
    if (!p->ended && p->request.number == 0)
        keep_inviting(p);
    *pid = t->pid;
    if (p->ended)
        *end = process_handle_end(p->handle);
    return p->ended;
}

static stop_request last_stop_request(target *t)
{
    attached_process *p = (attached_process *)t;
    uint64_t now_ns = ztk_os_monotonic_ns();
    if (p->request.number == 0 && (p->request.number = next_stop_signal()) != 0)
        p->stop_ns = now_ns;
    if (p->request.number == 0 && p->stop_ns != 0 && now_ns >= p->stop_ns)
        p->request.number = SIGALRM;
    bool may_stop =
        p->request.number != 0 && (withdraw_invitation(&p->inviter) || now_ns > p->stop_ns + ANSWER_WITHIN_NS);
    return may_stop ? p->request : (stop_request){0};
}

static void tell_why_no_zones(const attached_process *p)
{
    const inviter *v = &p->inviter;
    const observer *tell = p->options->tell;
    const char *name = p->options->program[0];
    if (v->found_old && !v->found_client)
        tell->notice("%s has an older zonetick, which cannot be attached to; rebuild it to get its zones", name);
    else if (v->found_client && p->answer_told == ANSWER_NONE && !p->ended)
        tell->notice("%s has zonetick's library, but began no zone while it was recorded", name);
}

static stop_request close_target(target *t)
{
    attached_process *p = (attached_process *)t;
    /* Its pool is closed by now, so this turns its macros off. */
    withdraw_invitation(&p->inviter);
    tell_why_no_zones(p);
    stop_request last = p->request.number == SIGALRM ? (stop_request){0} : p->request;
    inviter_free(&p->inviter);
    process_handle_close(p->handle);
    free(p);
    return last;
}

/* A server's first process often does nothing but wait for its workers. */
static void tell_of_children(const record_options *options)
{
    enum { MOST_NAMED = 4 };
    descendants family = {.root = (pid_t)options->attach.pid};
    descendants_update(&family);
    bytes named = {0};
    uint32_t count = 0;
    process_status child;
    vec_each (const pid_t, pid, &family.pids) {
        if (read_process_status(*pid, &child) && child.alive && child.parent == family.root && *pid != getpid() &&
            count++ < MOST_NAMED)
            bytes_printf(&named, "%s%s (pid %d)", count > 1 ? ", " : "", child.name, (int)*pid);
    }
    if (count > 0)
        options->tell->notice("%s has %u child process%s already, which this trace leaves out: %s%s",
                              options->program[0], count, count > 1 ? "es" : "", bytes_c_string(&named),
                              count > MOST_NAMED ? " and others" : "");
    ztk_bytes_free(&named);
    descendants_free(&family);
}

static target *attach(const record_options *options, host *h, int *launch_error)
{
    *launch_error = 0;
    pid_t pid = (pid_t)options->attach.pid;
    arrival without_pool = {.pid = pid, .pool_fd = -1, .pid_fd = (int)syscall(SYS_pidfd_open, pid, 0)};
    attached_process *p = NEW(attached_process);
    *p = (attached_process){.target = {pid, true, false, next_ended, last_stop_request, close_target},
                            .options = options,
                            .inviter = {.pid = pid},
                            .handle = process_handle_open(&without_pool, &(void *){0}, &(size_t){0})};
    invitation_terms *terms = &p->inviter.terms;
    copy_name(terms->recorder, sizeof terms->recorder, h->listener.variable);
    copy_name(terms->tracepoints, sizeof terms->tracepoints,
              options->attach.tracepoints ? options->attach.tracepoints : "");
    terms->pool_bytes = options->attach.pool_bytes;
    terms->drop_when_full = options->attach.drop_when_full;
    strays_follow(&h->strays, pid);

    tell_of_children(options);
    error unsampled;
    bool sampled = system_observer_attach(&h->system_observer, pid, &unsampled);
    keep_inviting(p);
    if (!sampled)
        options->tell->notice("%s", unsampled.message);
    if (p->inviter.refusal != 0 && sampled)
        options->tell->notice("the kernel lets us sample %s, but not look for its zones: %s. See "
                              "kernel.yama.ptrace_scope, or run as root",
                              options->program[0], strerror(p->inviter.refusal));
    if (!sampled && !p->inviter.found_client) {
        close_target(&p->target);
        return NULL;
    }
    p->stop_ns = options->attach.duration_ns ? ztk_os_monotonic_ns() + options->attach.duration_ns : 0;
    return &p->target;
}

void record_running_process(const record_options *options, record_result *result)
{
    record_target(options, attach, result);
}
