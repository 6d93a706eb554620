#include "record/signals.h"

#include "format/bytes.h"

#include <sys/signalfd.h>
#include <unistd.h>

void signals_watch(signal_watch *watch)
{
    static const int answered[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGCHLD, SIGPIPE, SIGXFSZ};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(answered); i++)
        sigaddset(&set, answered[i]);
    /* Under nohup, a hang-up stays ignored. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);
    /* Were it ignored, the system would throw our children's statuses away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &watch->child_action_before);
    pthread_sigmask(SIG_BLOCK, &set, &watch->mask_before);
    watch->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool signals_next(const signal_watch *watch, caught_signal *caught)
{
    struct signalfd_siginfo info;
    if (read(watch->fd, &info, sizeof info) != sizeof info)
        return false;
    *caught = (caught_signal){(int)info.ssi_signo, info.ssi_code == SI_KERNEL};
    return true;
}

void signals_restore(const signal_watch *watch)
{
    sigaction(SIGCHLD, &watch->child_action_before, NULL);
    pthread_sigmask(SIG_SETMASK, &watch->mask_before, NULL);
}
