#include "record/session/process_end.h"

#include "base/signal_numbers.h"
#include "platform/tools/process.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

static uint32_t as_on_linux(int number)
{
#define ROW(name, on_linux) [name] = (on_linux),
    static const uint8_t numbers[] = {LINUX_SIGNALS(ROW)};
    return (size_t)number < COUNT_OF(numbers) && numbers[number] ? numbers[number] : (uint32_t)number;
}

process_end process_end_of(int wait_status)
{
    if (WIFEXITED(wait_status))
        return (process_end){ENDING_EXITED, (uint32_t)WEXITSTATUS(wait_status), false, wait_status};
    return (process_end){ENDING_SIGNALLED, as_on_linux(WTERMSIG(wait_status)), WCOREDUMP(wait_status) != 0,
                         wait_status};
}

const char *load_failure(process_end end)
{
    (void)end;
    return NULL;
}

void die_as(process_end end)
{
    int number = WTERMSIG(end.wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    fflush(NULL);
    forgo_core_dump(); /* the program has left the core dump */
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}
