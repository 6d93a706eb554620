/* Scenes that crash, or only seem to. */
#include "subject.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static volatile int *volatile nowhere = (int *)16; /* NOLINT(performance-no-int-to-ptr) */
static void (*volatile no_function)(void);
static sigjmp_buf recovery;

static NOINLINE void fault(void)
{
    *nowhere = 1; /* the fault */
}

static NOINLINE void doomed(void)
{
    ZTK_ZONE("doomed");
    fault();
}

static void *doomed_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "victim");
    doomed();
    return unused;
}

/* NOLINTNEXTLINE(misc-no-recursion): it is meant to overflow */
static NOINLINE int bottomless(const volatile char *above)
{
    volatile char frame[256] = {0};
    return nowhere ? bottomless(frame) + *above : 0;
}

static void exiting_handler(int unused)
{
    (void)unused;
    announce("handled");
    _exit(42);
}

static void raising_handler(int number)
{
    announce("handled");
    signal(number, SIG_DFL);
    raise(number);
}

static void ignoring_handler(int unused)
{
    (void)unused;
}

static void interrupted_handler(int number)
{
    signal(SIGUSR1, ignoring_handler);
    raise(SIGUSR1);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = exiting_handler}, NULL);
    raise(SIGUSR1);
    _exit(number);
}

static void recovering_handler(int unused)
{
    (void)unused;
    siglongjmp(recovery, 1);
}

static void handle(void (*handler)(int))
{
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler}, &before);
    EXPECT(before.sa_handler == SIG_DFL);
}

SCENE(crash)
{
    const char *how = arguments[0];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "null") == 0)
        no_function(); /* the null call */
    if (strcmp(how, "overflow") == 0) {
        setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
        return bottomless("");
    }
    if (strcmp(how, "thread") == 0)
        pthread_join(start_thread(doomed_thread, NULL), NULL);
    if (strcmp(how, "child") == 0 && fork() > 0) {
        int status;
        return wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV ? 0 : 1;
    }
    if (strcmp(how, "exiting") == 0)
        handle(exiting_handler);
    if (strcmp(how, "raising") == 0)
        handle(raising_handler);
    if (strcmp(how, "interrupted") == 0)
        handle(interrupted_handler);
    if (strcmp(how, "deleted") == 0)
        EXPECT(unlink(arguments[1]) == 0);
    if (strcmp(how, "recovering") == 0) {
        handle(recovering_handler);
        if (sigsetjmp(recovery, 1) != 0) {
            if (arguments[1])
                interrupted_handler(1);
            return 3;
        }
    }
    doomed();
    return 0;
}
