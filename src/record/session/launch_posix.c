/* The program on macOS and FreeBSD, with POSIX alone. Orphans do not become ours, so the descendants inherit one end of
 * a pipe, which shows whether any is left. There is one program at a time, since a signal handler has no context. */
#include "base/map.h"
#include "platform/tools/process.h"
#include "record/session/host_portable.h"
#include "record/session/limited.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): not every system declares it */

/* Out of the way of the numbers that programs count on. */
enum { FIRST_INHERITED_FD = 100 };

static struct {
    target target;
    _Atomic pid_t program; /* 0 once it has ended */
    int descendants;
    map greeted; /* the processes that have, and were alive at the last look */
    bool takes_snapshots;
    atomic_bool snapshot_asked, from_terminal, insisted;
    atomic_int stop_signal;
} launched;

/* What a terminal sends has reached the program too. What a process sends is taken to be for us alone. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    pid_t program = launched.program;
    if (number == SIGINT || number == SIGTERM || number == SIGQUIT || (number == SIGHUP && program == 0)) {
        launched.insisted = launched.stop_signal != 0 && program == 0;
        launched.from_terminal = info->si_pid == 0;
        launched.stop_signal = number;
    }
    if (number == SIGUSR1 && launched.takes_snapshots)
        launched.snapshot_asked = true;
    else if (program != 0 && info->si_pid != 0 && info->si_pid != program && number != SIGPIPE && number != SIGXFSZ)
        kill(program, number);
    errno = saved;
}

/* The signals are blocked until the program's id is known. One that is ignored stays so, for the program too. */
static void catch_signals(sigset_t *before)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, before);
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction old;
        if (sigaction(caught[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(caught[i], &action, NULL);
    }
    signal(SIGCHLD, SIG_DFL);
}

bool launcher_snapshot_asked(void)
{
    return atomic_exchange(&launched.snapshot_asked, false);
}

bool host_shares_group(pid_t pid)
{
    return getpgid(pid) == getpgrp();
}

void launcher_note_arrival(pid_t pid)
{
    map_set(&launched.greeted, (uint64_t)pid, 1);
}

/* Often, so that an id is dropped long before it can pass to another process. */
static void forget_ended(void)
{
    map alive = {0};
    map_each (entry, &launched.greeted) {
        if (kill((pid_t)entry->key, 0) == 0)
            map_set(&alive, entry->key, 1);
    }
    map_free(&launched.greeted);
    launched.greeted = alive;
}

static bool next_ended(target *t, pid_t *pid, process_end *end)
{
    forget_ended();
    int status;
    if (launched.program != 0 && (*pid = waitpid(t->pid, &status, WNOHANG)) > 0) {
        launched.program = 0;
        *end = process_end_of(status);
        return true;
    }
    t->has_children =
        launched.program != 0 || poll(&(struct pollfd){.fd = launched.descendants, .events = POLLIN}, 1, 0) == 0;
    return false;
}

static stop_request last_stop_request(target *t)
{
    (void)t;
    return (stop_request){launched.stop_signal, launched.from_terminal, launched.from_terminal, launched.insisted};
}

static stop_request close_target(target *t)
{
    hold_stop_signals();
    close(launched.descendants);
    return last_stop_request(t);
}

static int spawn(char *const *arguments, const sigset_t *mask)
{
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    launched.descendants = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int inherited = fcntl(ends[1], F_DUPFD, FIRST_INHERITED_FD);
    close(ends[0]);
    close(ends[1]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int code = posix_spawnp(&launched.target.pid, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    close(inherited);
    return code;
}

target *launch_program(const record_options *options, host *h, int *launch_error)
{
    (void)h;
    launched.target = (target){.next_ended = next_ended, .stop_request = last_stop_request, .close = close_target};
    launched.takes_snapshots = options->flight.keep_bytes > 0;
    sigset_t before;
    catch_signals(&before);
    *launch_error = spawn(options->program, &before);
    launched.program = *launch_error == 0 ? launched.target.pid : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return *launch_error == 0 ? &launched.target : NULL;
}

void spare_present_children(void) {}

/* Only those that we know of: the program, and the processes that have the client. */
void kill_descendants(void)
{
    if (launched.program != 0)
        kill(launched.program, SIGKILL);
    map_each (entry, &launched.greeted)
        kill((pid_t)entry->key, SIGKILL);
}
