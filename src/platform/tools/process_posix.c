#include "platform/tools/process.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

uint32_t usable_cores(void)
{
#ifdef __linux__
    cpu_set_t cores;
    /* It fails only where there are more than the set holds. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : CPU_SETSIZE;
#else
    return (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

bool terminal_is_ours(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void leave_standard_streams(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    /* If one was closed when we started, its number may now be that of a descriptor of our own. */
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO && null >= 0; fd++) {
        if (fcntl(fd, F_GETFD) == 0)
            dup2(null, fd);
    }
    close(null);
}

static const char *usual_browser(void)
{
#ifdef __APPLE__
    return "open";
#else
    return getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
#endif
}

/* As a grandchild, in a session of its own. */
void open_browser(const char *address)
{
    const char *browser = getenv("BROWSER");
    if (!browser || !*browser)
        browser = usual_browser();
    pid_t child = browser ? fork() : -1;
    if (child == 0) {
        int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
        for (int fd = 0; fd <= STDERR_FILENO && nothing >= 0; fd++)
            dup2(nothing, fd);
        if (setsid() >= 0 && fork() == 0)
            execlp(browser, browser, address, (char *)NULL);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

void survive_file_size_limit(void)
{
    signal(SIGXFSZ, SIG_IGN);
}

void forgo_core_dump(void)
{
#ifdef __linux__
    /* The limit would not hold where dumps go to a program. */
    prctl(PR_SET_DUMPABLE, 0);
#else
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
#endif
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static const int stop_signals[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, 0};

/* Under nohup, a hang-up is none. */
static bool is_stop_signal(int number)
{
    return number != SIGHUP || !is_ignored(SIGHUP);
}

void hold_stop_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    for (const int *number = stop_signals; *number; number++) {
        if (is_stop_signal(*number))
            sigaddset(&held, *number);
    }
    pthread_sigmask(SIG_BLOCK, &held, NULL);
}

int next_stop_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (const int *number = stop_signals; *number; number++) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, *number);
        if (sigismember(&pending, *number) == 1 && is_stop_signal(*number) && sigwait(&one, &(int){0}) == 0)
            return *number;
    }
    return 0;
}

void on_first_interrupt(void (*handler)(int number))
{
    if (!is_ignored(SIGINT))
        sigaction(SIGINT, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
                  NULL);
}

void call_without_signals(void (*call)(void *context), void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    call(context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
