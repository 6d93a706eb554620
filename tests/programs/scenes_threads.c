/* Programs with many threads, odd thread lives, and signals. */
#include "subject.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>

static pthread_barrier_t everyone;

static void *short_life(void *unused)
{
    ZTK_ZONE("short");
    return unused;
}

static void *busy_then_idle(void *unused)
{
    work(600);
    pthread_barrier_wait(&everyone);
    pthread_barrier_wait(&everyone);
    return unused;
}

/* SHORT-LIVED IDLE */
SCENE(many_threads)
{
    for (long i = number(arguments[0]); i > 0; i--)
        pthread_join(start_thread(short_life, NULL), NULL);
    static pthread_t idle[1000];
    long count = number(arguments[1]);
    pthread_barrier_init(&everyone, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        idle[i] = start_thread(busy_then_idle, NULL);
    pthread_barrier_wait(&everyone);
    work(1000000);
    pthread_barrier_wait(&everyone);
    for (long i = 0; i < count; i++)
        pthread_join(idle[i], NULL);
    return 0;
}

SCENE(long_zone)
{
    ZTK_ZONE("long");
    sleep_ms(number(arguments[0]));
    return 0;
}

static pthread_key_t late_key;

static void destroy_late(void *rounds)
{
    ZTK_ZONE("destructor");
    if (--*(int *)rounds > 0)
        pthread_setspecific(late_key, rounds);
}

static void *leave_inside_zone(void *rounds)
{
    ZTK_BEGIN(zone, "left open");
    pthread_setspecific(late_key, rounds);
    pthread_exit(NULL);
}

static void *be_cancelled(void *unused)
{
    work(300000);
    for (;;)
        pause();
    return unused;
}

SCENE(odd_thread_endings)
{
    work(1);
    pthread_key_create(&late_key, destroy_late);
    int rounds = 3;
    pthread_join(start_thread(leave_inside_zone, &rounds), NULL);
    pthread_t cancelled = start_thread(be_cancelled, NULL);
    pthread_cancel(cancelled);
    pthread_join(cancelled, NULL);
    return 0;
}

static void *outlive_main(void *unused)
{
    sleep_ms(50);
    work(10);
    return unused;
}

static void work_at_exit(void)
{
    work(100);
}

SCENE(main_thread_exits)
{
    atexit(work_at_exit);
    work(1);
    pthread_detach(start_thread(outlive_main, NULL));
    pthread_exit(NULL);
}

static _Atomic long handled;
static sigjmp_buf back;

static void tick_every_us(long us, void (*handler)(int))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, us}, {0, us}}, NULL);
}

static void zone_in_handler(int unused)
{
    (void)unused;
    ZTK_ZONE("handler");
    handled++;
}

/* Prints how many zones it emitted. */
SCENE(signals)
{
    long zones = 0;
    tick_every_us(number(arguments[0]), zone_in_handler);
    for (; handled < 400; zones += 1000)
        work(1000);
    tick_every_us(0, SIG_IGN);
    printf("%ld\n", zones + handled);
    return 0;
}

static void jump_from_handler(int unused)
{
    (void)unused;
    siglongjmp(back, 1);
}

SCENE(jump_out_of_events)
{
    work(1);
    for (volatile int jumps = 0; jumps < 100; jumps++) {
        if (!sigsetjmp(back, 1)) {
            sigaction(SIGALRM, &(struct sigaction){.sa_handler = jump_from_handler}, NULL);
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 300}}, NULL);
            work(1000000000);
        }
    }
    for (int i = 0; i < 1000; i++) {
        ZTK_ZONE("after");
    }
    return 0;
}

/* Each thread counts an event just before it emits it, in a file that outlasts a kill. */
static _Atomic int64_t *counts;
static _Atomic bool stop;

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE void emit_tree(_Atomic int64_t *count, uint64_t *dice, int depth)
{
    static const char *const names[] = {"d0", "d1", "d2", "d3"};
    atomic_fetch_add(count, 1);
    ZTK_ZONE_DYNAMIC(names[depth], 2);
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    if (*dice >> 60 == 0) {
        atomic_fetch_add(count, 1);
        ZTK_MESSAGE("now and then", 12);
    }
    for (uint64_t children = depth < 3 ? *dice >> 40 & 3 : 0; children > 0; children--)
        emit_tree(count, dice, depth + 1);
    atomic_fetch_add(count, 1);
}

static void *emit_trees(void *count)
{
    uint64_t dice = (uint64_t)((_Atomic int64_t *)count - counts);
    while (!stop)
        emit_tree(count, &dice, 0);
    return NULL;
}

/* THREADS. They start when the file "go" appears, and stop at "stop". The counts are in "counts". */
SCENE(counted)
{
    enum { MOST = 8, APART = 8 };
    int fd = open("counts", O_RDWR | O_CREAT | O_TRUNC, 0666);
    EXPECT(ftruncate(fd, sizeof *counts * MOST * APART) == 0);
    counts = mmap(NULL, sizeof *counts * MOST * APART, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    int pid = open("pid", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    EXPECT(pid >= 0 && dprintf(pid, "%d\n", (int)getpid()) > 0 && close(pid) == 0);
    await("go");
    pthread_t threads[MOST];
    long count = number(arguments[0]);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(emit_trees, (void *)&counts[i * APART]);
    while (counts[0] < 100)
        sleep_ms(1);
    announce("running");
    await("stop");
    stop = true;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    announce("stopped");
    if (arguments[1])
        await(arguments[1]);
    return 0;
}
