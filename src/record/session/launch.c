/* The target that is a program which we start. */
#include "record/session/host_linux.h"
#include "record/session/relay.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    target target;
    relay *relay;
} launched_program;

/* We hold two descriptors for each process. The program keeps the limit that it would have had. */
static void allow_more_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static _Noreturn void become_program(char *const *arguments, const signal_watch *signals, launch_hook hook, int parent)
{
    char turn = 0;
    if (hook.traceable)
        prctl(PR_SET_PTRACER, getppid());
    if (write(parent, &turn, 1) != 1 || read(parent, &turn, 1) != 1)
        _exit(126);
    signals_restore(signals);
    execvp(arguments[0], arguments);
    int code = errno;
    _exit(write(parent, &code, sizeof code) == sizeof code ? 127 : 126);
}

/* Returns 0, with a relay of signals to it; or the errno value for which it could not be run. */
static int launch(char *const *arguments, const signal_watch *signals, launch_hook hook, pid_t *pid, relay **to_program)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* A successful exec closes the socket; a failed one sends its error down it. */
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    *pid = fork();
    int code = *pid < 0 ? errno : 0;
    if (*pid == 0) {
        close(ends[0]);
        become_program(arguments, signals, hook, ends[1]);
    }
    close(ends[1]);
    allow_more_descriptors();
    /* While the child waits, so that no signal finds the program running and the relay not. */
    *to_program = *pid > 0 ? relay_open(signals, *pid, arguments[0]) : NULL;
    char turn;
    if (*pid > 0 && read(ends[0], &turn, 1) == 1) {
        if (hook.prepare)
            hook.prepare(hook.context, *pid);
        send(ends[0], &turn, 1, MSG_NOSIGNAL);
    }
    if (*pid > 0 && read(ends[0], &code, sizeof code) == sizeof code) {
        relay_close(*to_program);
        waitpid(*pid, NULL, 0);
    }
    close(ends[0]);
    return code;
}

static bool next_ended(target *t, pid_t *pid, process_end *end)
{
    relay *to_program = ((launched_program *)t)->relay;
    int status;
    *pid = waitpid(-1, &status, WNOHANG);
    if (*pid <= 0) {
        t->has_children = *pid == 0;
        relay_follow_pause(to_program);
        return false;
    }
    if (*pid == t->pid)
        relay_program_ended(to_program);
    *end = process_end_of(status);
    return true;
}

static stop_request last_stop_request(target *t)
{
    return relay_stop_request(((launched_program *)t)->relay);
}

static stop_request close_target(target *t)
{
    stop_request last = relay_close(((launched_program *)t)->relay);
    free(t);
    return last;
}

target *launch_program(const record_options *options, host *h, int *launch_error)
{
    launched_program *p = NEW(launched_program);
    p->target = (target){.next_ended = next_ended, .stop_request = last_stop_request, .close = close_target};
    *launch_error = launch(options->program, &h->signals, h->hook, &p->target.pid, &p->relay);
    if (*launch_error != 0) {
        free(p);
        return NULL;
    }
    return &p->target;
}
