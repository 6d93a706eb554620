#include "record/session/process_end.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

process_end process_end_of(int wait_status)
{
    if (WIFEXITED(wait_status))
        return (process_end){ENDING_EXITED, (uint32_t)WEXITSTATUS(wait_status), false};
    return (process_end){ENDING_SIGNALLED, (uint32_t)WTERMSIG(wait_status), WCOREDUMP(wait_status) != 0};
}

void die_by_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* the program has left the core dump */
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}
