#include "record/session/relay.h"

#include "base/vec.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "record/session/witness.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Tools such as timeout and systemd signal us first and the others next. Within this time that is one signal. */
#define GATHER_NS MILLISECONDS(10)

struct relay {
    witness witness;
    os_thread thread;
    bool has_thread;
    int signal_fd, closing_fd;
    VEC(struct signalfd_siginfo) caught;
    _Atomic pid_t program; /* 0 once it has ended */
    atomic_bool pausing;   /* job control has asked us to stop */
    pthread_mutex_t lock;  /* over `request` */
    stop_request request;
};

static bool asks_to_pause(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* Lets a pending signal of job control act on us, and returns once we are continued. */
static void pause_until_continued(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    pthread_sigmask(SIG_BLOCK, &one, NULL);
}

static void note_stop_request(relay *r, const struct signalfd_siginfo *info, bool to_group, bool had_request)
{
    int number = (int)info->ssi_signo;
    bool ended = atomic_load(&r->program) == 0;
    /* To a program that lives on, a hang-up is a request to reload. */
    if (!asks_to_stop(number) || (number == SIGHUP && (!ended || hang_up_is_ignored())))
        return;
    pthread_mutex_lock(&r->lock);
    r->request = (stop_request){number, to_group, info->ssi_code == SI_KERNEL, had_request && ended};
    pthread_mutex_unlock(&r->lock);
}

static void pass_on(relay *r, const struct signalfd_siginfo *info, bool to_group)
{
    int number = (int)info->ssi_signo;
    pid_t program = atomic_load(&r->program);
    if (asks_to_pause(number) || number == SIGCONT)
        atomic_store(&r->pausing, number != SIGCONT);
    if (program == 0 && asks_to_pause(number) && raise(number) == 0)
        pause_until_continued(number);
    bool our_own_limit = number == SIGXCPU && info->ssi_code == SI_KERNEL;
    if (program == 0 || our_own_limit || (to_group && getpgid(program) == getpgrp()))
        return;
    /* What the program sends to its parent, as a server does to say that it is ready, is meant for ours. */
    bool upward = (pid_t)info->ssi_pid == program && !asks_to_stop(number) && number != SIGCONT;
    pid_t receiver = upward ? getppid() : program;
    union sigval value;
    memcpy(&value, &info->ssi_ptr, sizeof value);
    if (receiver > 0 && info->ssi_code == SI_QUEUE)
        sigqueue(receiver, number, value);
    else if (receiver > 0)
        kill(receiver, number);
}

static void catch_pending(relay *r)
{
    for (struct signalfd_siginfo info; read(r->signal_fd, &info, sizeof info) == sizeof info;)
        *vec_add(&r->caught) = info;
}

static bool group_had(const signal_senders *senders, const struct signalfd_siginfo *info)
{
    return senders->of[info->ssi_signo] == (pid_t)info->ssi_pid;
}

/* The system takes a pause back when SIGCONT follows it, also from the witness. */
static bool is_taken_back(const relay *r, uint32_t index)
{
    bool continued = false;
    for (uint32_t later = index + 1; later < r->caught.count; later++)
        continued |= r->caught.items[later].ssi_signo == SIGCONT;
    return continued;
}

static void relay_pending(relay *r)
{
    bool had_request = relay_stop_request(r).number != 0;
    catch_pending(r);
    uint32_t asked_about = r->caught.count;
    signal_senders senders = witness_ask(&r->witness);
    /* A signal that came just now may be in that answer, or else will be in the next. */
    catch_pending(r);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < r->caught.count; i++) {
        const struct signalfd_siginfo *info = &r->caught.items[i];
        bool to_group = group_had(&senders, info);
        if (asks_to_pause((int)info->ssi_signo) && is_taken_back(r, i))
            continue;
        if (i < asked_about || to_group) {
            note_stop_request(r, info, to_group, had_request);
            pass_on(r, info, to_group);
        } else {
            r->caught.items[kept++] = *info;
        }
    }
    r->caught.count = kept;
}

static void *run_relay(void *context)
{
    relay *r = context;
    for (bool closing = false; !closing;) {
        struct pollfd watched[] = {{.fd = r->signal_fd, .events = POLLIN}, {.fd = r->closing_fd, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), r->caught.count > 0 ? 0 : -1);
        closing = watched[1].revents != 0;
        if (watched[0].revents || r->caught.count > 0) {
            ztk_os_nap(GATHER_NS);
            relay_pending(r);
        }
    }
    return NULL;
}

relay *relay_open(const signal_watch *kept, pid_t program, const char *name)
{
    relay *r = NEW(relay);
    atomic_init(&r->program, program);
    pthread_mutex_init(&r->lock, NULL);
    sigset_t relayed;
    sigfillset(&relayed);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&kept->watched, number) == 1)
            sigdelset(&relayed, number);
    }
    witness_start(&r->witness, name);
    r->signal_fd = signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK);
    r->closing_fd = eventfd(0, EFD_CLOEXEC);
    r->has_thread = r->signal_fd >= 0 && r->closing_fd >= 0 && ztk_os_thread_start(&r->thread, run_relay, r) == 0;
    /* Better to die of a signal than to swallow it. */
    if (!r->has_thread)
        pthread_sigmask(SIG_UNBLOCK, &relayed, NULL);
    return r;
}

static bool in_foreground(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    bool ours = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return ours;
}

/* The signal that has stopped the program, or 0. Each stop is told once, unless the flags have WNOWAIT. */
static int stopped_by(pid_t program, int flags)
{
    siginfo_t info = {0};
    bool stopped = waitid(P_PID, (id_t)program, &info, WSTOPPED | WNOHANG | flags) == 0 && info.si_pid != 0;
    return stopped ? info.si_status : 0;
}

void relay_follow_pause(relay *r)
{
    pid_t program = atomic_load(&r->program);
    int number = program ? stopped_by(program, WNOWAIT) : 0;
    /* Whoever stops the program alone will continue it alone, and needs us to go on draining. */
    if (number == 0 || !(atomic_load(&r->pausing) || (asks_to_pause(number) && in_foreground())))
        return;
    number = asks_to_pause(number) ? number : SIGTSTP;
    /* Raised before the second look, since a SIGCONT that comes after that takes it back. */
    raise(number);
    if (!stopped_by(program, 0))
        raise(SIGCONT);
    atomic_store(&r->pausing, false);
    pause_until_continued(number);
}

void relay_program_ended(relay *r)
{
    atomic_store(&r->program, 0);
}

stop_request relay_stop_request(relay *r)
{
    pthread_mutex_lock(&r->lock);
    stop_request request = r->request;
    pthread_mutex_unlock(&r->lock);
    return request;
}

stop_request relay_close(relay *r)
{
    if (r->has_thread) {
        eventfd_write(r->closing_fd, 1);
        ztk_os_thread_join(r->thread);
    }
    witness_stop(&r->witness);
    close(r->signal_fd);
    close(r->closing_fd);
    sigset_t pause;
    sigemptyset(&pause);
    sigaddset(&pause, SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &pause, NULL);
    stop_request request = r->request;
    pthread_mutex_destroy(&r->lock);
    vec_free(&r->caught);
    free(r);
    return request;
}
