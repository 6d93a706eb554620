/* Scenes for `record --functions`, chosen by the first argument. Each checks its own results. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <zonetick.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__clang__)
#define APART static __attribute__((noinline))
#else
#define APART static __attribute__((noipa))
#endif
#define UNHOOKED APART __attribute__((no_instrument_function))
#define REPEAT(count) for (long turn = 0; turn < (count); turn++)
#define EXPECT(condition) ((condition) ? (void)0 : abort())

enum { NAP_US = 30000, THREADS = 8, STACK_BYTES = 256 << 10 };

static _Thread_local volatile long sink;
static char **operands;

APART void leaf(void)
{
    sink++;
}

UNHOOKED void unhooked(void)
{
    leaf();
    sink++;
}

APART void ends_in_a_call(void)
{
    leaf();
}

APART void ends_in_a_nap(void)
{
    usleep(NAP_US);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
APART void recurse(long levels, void (*at_bottom)(void))
{
    if (levels > 1)
        recurse(levels - 1, at_bottom);
    else
        at_bottom();
    sink++;
}

APART void plain(void)
{
    REPEAT(1000)
    ends_in_a_call();
    unhooked();
    ends_in_a_nap();
    recurse(200, leaf);
}

APART void too_deep(void)
{
    recurse(17000, leaf);
    ends_in_a_call();
}

/* ---- Registers ---- */

typedef double wide __attribute__((vector_size(16)));
typedef struct {
    long low, high;
} pair;

APART pair of_integers(long a, long b, long c, long d, long e, long f, long g)
{
    return (pair){a + 2 * b + 3 * c, d + 2 * e + 3 * f + 4 * g};
}

APART wide of_reals(wide a, double b, double c, double d, double e, double f, double g, wide h)
{
    return a + h + (b + 2 * c + 3 * d + 4 * e + 5 * f + 6 * g);
}

APART long double of_long_reals(long double a)
{
    return 2 * a;
}

APART void registers(void)
{
    REPEAT(20000)
    {
        errno = EDOM;
        pair sums = of_integers(turn, 1, 2, 3, 4, 5, turn);
        wide reals = of_reals((wide){1, 2}, 1, 2, 3, 4, 5, (double)turn, (wide){10, 20});
        EXPECT(sums.low == turn + 8 && sums.high == 26 + 4 * turn && errno == EDOM);
        EXPECT((long)reals[0] == 66 + 6 * turn && (long)reals[1] == 77 + 6 * turn);
        EXPECT((long)of_long_reals((long double)turn) == 2 * turn);
    }
}

/* ---- Jumps and signals ---- */

static sigjmp_buf landing;
static volatile sig_atomic_t handled;

APART void jump_out(void)
{
    siglongjmp(landing, 1);
}

APART void raise_signal(void)
{
    raise(SIGUSR1);
}

APART void lands(void (*at_bottom)(void))
{
    if (sigsetjmp(landing, 1) == 0)
        recurse(3, at_bottom);
    usleep(NAP_US);
    leaf();
}

APART void jumps(void)
{
    lands(jump_out);
    lands(jump_out);
}

APART void handler(int number)
{
    handled += number != 0;
    if (handled == 2 && number == SIGUSR1)
        jump_out();
}

/* The handler's stack lies above the calls that it interrupts. */
APART void signals(void)
{
    char room[STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    lands(raise_signal);
    lands(raise_signal);
}

APART void busy_handler(int number)
{
    if (++handled % 2 == 0 && number == SIGALRM)
        jump_out();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 1000}}, NULL);
    for (;;)
        leaf();
}

/* A second signal interrupts the hooks of the first one's handler, on a stack above the thread's calls, and jumps out.
 */
APART void leaps(void)
{
    char room[STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = busy_handler, .sa_flags = SA_ONSTACK | SA_NODEFER}, NULL);
    sigsetjmp(landing, 1);
    if (handled < 20)
        raise(SIGALRM);
    ends_in_a_nap();
}

APART void storm(void)
{
    long calls = 0;
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; handled < 200; calls++)
        ends_in_a_call();
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", calls, (int)handled);
}

/* ---- Threads, forks and plug-ins ---- */

APART void *worker(void *calls)
{
    REPEAT(*(const long *)calls)
    ends_in_a_call();
    ends_in_a_nap();
    return NULL;
}

APART void threads(void)
{
    long calls = strtol(operands[0], NULL, 10);
    pthread_t started[THREADS];
    REPEAT(THREADS)
    EXPECT(pthread_create(&started[turn], NULL, worker, &calls) == 0);
    REPEAT(THREADS)
    pthread_join(started[turn], NULL);
}

APART pid_t split(void)
{
    return fork();
}

APART void forks(void)
{
    pid_t child = split();
    REPEAT(child == 0 ? 7 : 3)
    ends_in_a_call();
    wait(NULL);
}

APART void plugins(void)
{
    REPEAT(3)
    {
        for (char **path = operands; *path; path++) {
            void *plugin = dlopen(*path, RTLD_NOW);
            EXPECT(plugin);
            (__extension__(void (*)(void)) dlsym(plugin, "library_entry"))();
            dlclose(plugin);
        }
    }
}

/* ---- Culling ---- */

/* NOLINTNEXTLINE(misc-no-recursion) */
APART void mostly_short(int naps)
{
    if (naps)
        usleep(NAP_US);
    REPEAT(naps ? 1000000 : 0)
    mostly_short(0);
    if (naps)
        usleep(NAP_US);
}

APART void lengthy(void)
{
    REPEAT(3000)
    sink++;
}

APART void culls(void)
{
    REPEAT(20000)
    lengthy();
    REPEAT(1000000)
    leaf();
    mostly_short(1);
    usleep(NAP_US);
}

/* ---- With marked zones ---- */

#if ZTK_ENABLED

APART void has_a_zone(void)
{
    ZTK_ZONE("inner");
    leaf();
}

APART ztk_zone opens_a_zone(void)
{
    static ztk_site site = {0, __LINE__, 0, "across", "opens_a_zone", __FILE__, NULL};
    return ztk_zone_begin(&site, NULL);
}

APART void closes_a_zone(ztk_zone zone)
{
    ztk_zone_end(zone);
}

APART void marked(void)
{
    ZTK_ZONE("outer");
    REPEAT(5)
    has_a_zone();
}

APART void crossing(void)
{
    REPEAT(2)
    {
        ztk_zone zone = opens_a_zone();
        leaf();
        closes_a_zone(zone);
        ends_in_a_call();
    }
}

static ucontext_t of_thread, of_fiber;

APART void yields(void)
{
    leaf();
    swapcontext(&of_fiber, &of_thread);
}

APART void in_fiber(void)
{
    REPEAT(3)
    yields();
}

APART void fibers(void)
{
    static char room[STACK_BYTES];
    getcontext(&of_fiber);
    of_fiber.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    of_fiber.uc_link = &of_thread;
    makecontext(&of_fiber, in_fiber, 0);
    REPEAT(4)
    {
        ZTK_FIBER_ENTER(1, "fiber");
        swapcontext(&of_thread, &of_fiber);
        ZTK_FIBER_LEAVE();
        ends_in_a_call();
    }
}

#endif

#define SCENE(name) {#name, name}

APART void leaves_thread(void)
{
    pthread_exit(NULL);
}

APART void *leaver(void *unused)
{
    leaves_thread();
    return unused;
}

APART void quits(void)
{
    exit(0);
}

APART void exits(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, leaver, NULL) == 0 && pthread_join(thread, NULL) == 0);
    EXPECT(atexit(leaf) == 0);
    ZTK_ZONE("around_exit");
    quits();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        SCENE(plain),   SCENE(too_deep), SCENE(registers), SCENE(jumps), SCENE(signals), SCENE(storm),
        SCENE(threads), SCENE(forks),    SCENE(plugins),   SCENE(culls), SCENE(exits),   SCENE(leaps),
#if ZTK_ENABLED
        SCENE(marked),  SCENE(crossing), SCENE(fibers),
#endif
    };
    operands = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
