/* Scenes to be sampled. Each runs for a given processor time, so that its shares hold on a busy machine too. */
#include "subject.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>

/* LeakSanitizer checks from a process of its own, which would be sampled like any other. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Its loop is a leaf without a frame, as compilers make them even when told to keep frame pointers. */
#define BURNER(name, factor) \
    static NOINLINE uint64_t name##_loop(uint64_t value) \
    { \
        for (int i = 0; i < 100000; i++) \
            value = (value ^ value >> 7) * (factor); \
        return value; \
    } \
    static NOINLINE void name(long ms) \
    { \
        volatile uint64_t value = 1; \
        for (double end = cpu_ms() + (double)ms; cpu_ms() < end;) \
            value = name##_loop(value); \
    }

BURNER(heavy, 3)
BURNER(medium, 5)
BURNER(light, 9)

/* Six tenths, three and one, of that many milliseconds. */
SCENE(shares)
{
    long tenth = number(arguments[0]) / 10;
    ZTK_ZONE("all");
    heavy(6 * tenth);
    {
        ZTK_ZONE("blind");
        medium(3 * tenth);
        ZTK_ZONE("inner");
        light(tenth);
    }
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point */
static NOINLINE void go_down(long levels)
{
    volatile char room[40] = {0};
    if (levels > 1)
        go_down(levels - 1);
    else
        light(50);
    room[1] = room[0];
}

SCENE(far_down)
{
    go_down(number(arguments[0]));
    return 0;
}

static void *light_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    light(60);
    return unused;
}

/* A thread, a child, and a child that goes on to run its arguments. */
SCENE(spread)
{
    pthread_t thread = start_thread(light_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        medium(60);
        _exit(0);
    }
    if (fork() == 0)
        _exit(execvp(arguments[0], arguments));
    while (wait(NULL) > 0) {
    }
    return 0;
}

static atomic_bool rival_may_stop;

static void *rival(void *unused)
{
    while (!atomic_load(&rival_may_stop))
        light(1);
    return unused;
}

/* Prints the one core that it keeps to. */
SCENE(states)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    size_t core = (size_t)sched_getcpu();
    CPU_SET(core, &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
    printf("%zu\n", core);
    {
        ZTK_ZONE("asleep");
        sleep_ms(100);
    }
    pthread_t thread = start_thread(rival, NULL);
    {
        ZTK_ZONE("crowded");
        heavy(100);
    }
    atomic_store(&rival_may_stop, true);
    pthread_join(thread, NULL);
    return 0;
}

/* As far as the profiler can tell, a fiber that runs on two threads, with other work in between. */
static void *finish_fiber(void *zone)
{
    ZTK_FIBER_ENTER(1, "job");
    medium(40);
#if ZTK_ENABLED
    ztk_zone_end(*(ztk_zone *)zone);
#endif
    ZTK_FIBER_LEAVE();
    heavy(20);
    return zone;
}

SCENE(sampled_fiber)
{
    ZTK_FIBER_ENTER(1, "job");
    ZTK_BEGIN(handle, "in fiber");
    ztk_zone zone = handle;
    light(40);
    ZTK_FIBER_LEAVE();
    heavy(40);
    pthread_join(start_thread(finish_fiber, &zone), NULL);
    return 0;
}

static void *hung_thread(void *unused)
{
    ZTK_ZONE("hung");
    announce("hanging");
    pause();
    return unused;
}

static void *chatty_thread(void *unused)
{
    work(2000);
    return unused;
}

/* One thread blocks for good, and then far more than a small history holds goes by. */
SCENE(hung_behind_chatter)
{
    start_thread(hung_thread, NULL);
    await("hanging");
    for (int i = 0; i < 40; i++) {
        for (int j = 0; j < 10; j++)
            pthread_join(start_thread(chatty_thread, NULL), NULL);
        sleep_ms(5);
    }
    /* While it is still blocked: exit wakes it, and then its last switch is a newer one. */
    ZTK_SNAPSHOT("it hangs");
    await("t.1.ztk");
    return 0;
}

static void *echo(void *pipes)
{
    const int *ends = pipes;
    for (char byte; read(ends[0], &byte, 1) == 1;)
        EXPECT(write(ends[3], &byte, 1) == 1);
    return NULL;
}

/* Makes more samples and switches than the kernel's buffers hold, while its test holds the recorder still. */
SCENE(flood)
{
    announce("running");
    await("held");
    heavy(400);
    int ends[4];
    EXPECT(pipe(ends) == 0 && pipe(ends + 2) == 0);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t thread = start_thread(echo, ends);
    for (int i = 0; i < 12000; i++)
        EXPECT(write(ends[1], "", 1) == 1 && read(ends[2], &(char){0}, 1) == 1);
    close(ends[1]);
    pthread_join(thread, NULL);
    announce("flooded");
    await("stop");
    return 0;
}
