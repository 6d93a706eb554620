#include "record/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

bool hang_up_is_ignored(void)
{
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void block_and_watch(signal_watch *watch, const sigset_t *blocked)
{
    /* Were it ignored, the system would throw our children's statuses away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &watch->child_action_before);
    pthread_sigmask(SIG_BLOCK, blocked, &watch->mask_before);
    watch->fd = signalfd(-1, &watch->watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

void signals_hold_all(signal_watch *watch, int other)
{
    sigset_t all;
    sigfillset(&all);
    sigemptyset(&watch->watched);
    sigaddset(&watch->watched, SIGCHLD);
    if (other != 0)
        sigaddset(&watch->watched, other);
    block_and_watch(watch, &all);
}

int signals_next(const signal_watch *watch)
{
    struct signalfd_siginfo info;
    return read(watch->fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

void signals_restore(const signal_watch *watch)
{
    sigaction(SIGCHLD, &watch->child_action_before, NULL);
    pthread_sigmask(SIG_SETMASK, &watch->mask_before, NULL);
}
