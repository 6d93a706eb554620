#include "record/session/witness.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ANSWER_WITHIN_MS = 2000, WITNESS_STACK_BYTES = 256 << 10 };

typedef struct {
    int socket;
    pid_t parent;
    const char *program;
} witness_setup;

static signal_senders no_senders(void)
{
    signal_senders senders;
    for (int number = 0; number < NSIG; number++)
        senders.of[number] = NOT_SENT;
    return senders;
}

/* A signal sent to everything named zonetick must miss the witness, as it misses the program. */
static void drop_our_name(const char *program)
{
    static const char name[] = "ztk-signals";
    uintptr_t start = (uintptr_t)program_invocation_name;
    if ((uintptr_t)program >= start + sizeof name && (uintptr_t)program < getauxval(AT_EXECFN)) {
        memset(program_invocation_name, 0, (uintptr_t)program - start);
        memcpy(program_invocation_name, name, sizeof name);
    }
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_DUMPABLE, 0); /* hides /proc/PID/exe */
}

static int be_witness(void *context)
{
    const witness_setup *setup = context;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    drop_our_name(setup->program);
    sigset_t all;
    sigfillset(&all);
    while (getppid() == setup->parent && read(setup->socket, &(char){0}, 1) == 1) {
        signal_senders senders = no_senders();
        for (siginfo_t info; sigtimedwait(&all, &info, &(struct timespec){0}) > 0;)
            senders.of[info.si_signo] = info.si_pid;
        send(setup->socket, &senders, sizeof senders, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(witness *w, const char *program)
{
    static alignas(16) char stack[WITNESS_STACK_BYTES];
    *w = (witness){0, {-1, -1}};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, w->ends) != 0)
        return;
    /* It shares our descriptors, and so keeps none open that we have closed. */
    pid_t pid = clone(be_witness, stack + sizeof stack, CLONE_FILES, &(witness_setup){w->ends[1], getpid(), program});
    w->pid = pid > 0 ? pid : 0;
}

signal_senders witness_ask(const witness *w)
{
    signal_senders senders;
    while (recv(w->ends[0], &senders, sizeof senders, MSG_DONTWAIT) > 0) {
        /* An answer that came too late. */
    }
    bool answered = w->pid > 0 && send(w->ends[0], "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1 &&
                    poll(&(struct pollfd){.fd = w->ends[0], .events = POLLIN}, 1, ANSWER_WITHIN_MS) > 0 &&
                    recv(w->ends[0], &senders, sizeof senders, 0) == sizeof senders;
    return answered ? senders : no_senders();
}

void witness_stop(witness *w)
{
    if (w->pid > 0) {
        kill(w->pid, SIGKILL);
        waitpid(w->pid, NULL, (int)__WCLONE);
    }
    close(w->ends[0]);
    close(w->ends[1]);
}
