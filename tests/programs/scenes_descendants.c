/* Programs whose children are hard to follow. */
#include "subject.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void await_child(pid_t child)
{
    int status = -1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

static void use_up_descriptors(void)
{
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
}

/* descriptors|memory|network|pids|clone: forks, after that, a child that does 5 zones and exits with 7. */
SCENE(hindered_fork)
{
    const char *how = arguments[0];
    work(1);
    if (strcmp(how, "descriptors") == 0)
        use_up_descriptors();
    if (strcmp(how, "memory") == 0)
        EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){1, 1}) == 0);
    if (strcmp(how, "network") == 0)
        EXPECT(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
    if (strcmp(how, "pids") == 0)
        EXPECT(unshare(CLONE_NEWPID) == 0);
    pid_t child = strcmp(how, "clone") == 0
                      ? (pid_t)syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0)
                      : fork();
    if (child == 0) {
        work(5);
        _exit(7);
    }
    await_child(child);
    return 0;
}
