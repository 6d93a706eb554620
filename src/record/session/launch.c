#include "record/session/launch.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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

int launch(char *const *arguments, const signal_watch *signals, launch_hook hook, pid_t *pid, relay **to_program)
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
