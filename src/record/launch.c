#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

int launch(char *const *arguments, const signal_watch *signals, pid_t *pid)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* A successful exec closes the pipe; a failed one sends its error down it. */
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return errno;
    *pid = fork();
    int code = *pid < 0 ? errno : 0;
    if (*pid == 0) {
        signals_restore(signals);
        execvp(arguments[0], arguments);
        code = errno;
        _exit(write(report[1], &code, sizeof code) == sizeof code ? 127 : 126);
    }
    close(report[1]);
    if (*pid > 0 && read(report[0], &code, sizeof code) == sizeof code)
        waitpid(*pid, NULL, 0);
    close(report[0]);
    allow_more_descriptors();
    return code;
}
