/* Scenes of `counting`. They are not the subject's, since every trace of a program lists all its counters. */
#include "../programs/subject.h"
#include "shared_counters.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

static void take(long times)
{
    for (long i = 0; i < times; i++)
        ZTK_COUNT(taken);
}

static void *take_500(void *name)
{
    ZTK_THREAD_NAME(name);
    EXPECT(ZTK_COUNTER_READ(taken) == 0);
    take(200);
    ZTK_COUNTER_RESET(taken);
    take(300);
    EXPECT(ZTK_COUNTER_READ(taken) == 300);
    return NULL;
}

static void *take_and_stay(void *unused)
{
    take_500("stays");
    announce("ticked");
    await("never");
    return unused;
}

/* `taken` comes to 11 on the main thread, and 500 on each of two others: one that exits, and one that does not. */
SCENE(counters)
{
    ZTK_THREAD_NAME("main");
    work(1);
    unlink("ticked");
    take(10);
    tick_in_cpp();
    ZTK_COUNT(declined);
    pthread_join(start_thread(take_500, "exits"), NULL);
    start_thread(take_and_stay, NULL);
    await("ticked");
    EXPECT(ZTK_COUNTER_READ(taken) == 11 && ZTK_COUNTER_READ(declined) == 1 && ZTK_COUNTER_READ(impossible) == 0);
    ZTK_COUNTER_RESET(taken);
    EXPECT(ZTK_COUNTER_READ(taken) == 0 && ZTK_COUNTER_READ(declined) == 1);
    if (arguments[0]) {
        await(arguments[0]);
        raise(SIGKILL);
    }
    return 0;
}

SCENE(nothing_reached)
{
    return 0;
}

SCENE(short_threads)
{
    for (long i = 0; i < number(arguments[0]); i++)
        pthread_join(start_thread(take_500, "short"), NULL);
    return 0;
}

SCENE(counters_across_fork)
{
    take(5);
    pid_t child = fork();
    take(child == 0 ? 100 : 20);
    EXPECT(ZTK_COUNTER_READ(taken) == (child == 0 ? 105 : 25));
    int status = 0;
    EXPECT(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
    return 0;
}

SCENE(two_recordings)
{
    ztk_options options = ZTK_OPTIONS_INIT;
    for (long i = 0; i < 2; i++) {
        take(1000);
        options.output = arguments[i];
        EXPECT(ztk_start(&options) == ZTK_OK);
        take(7 + i);
        EXPECT(ztk_stop() == ZTK_OK);
    }
    EXPECT(ZTK_COUNTER_READ(taken) == 2015);
    return 0;
}

SCENE(counters_in_steps)
{
    take(100);
    await("second");
    ZTK_MESSAGE_LITERAL("second");
    await("third");
    take(30);
    ZTK_COUNT(declined);
    work(number(arguments[0]));
    return 0;
}

SCENE(counters_in_a_plugin)
{
    for (int i = 0; i < 50; i++) {
        void *plugin = dlopen(arguments[0], RTLD_NOW);
        EXPECT(plugin != NULL);
        void (*tick)(void) = NULL;
        *(void **)&tick = plugin ? dlsym(plugin, "tick_in_cpp") : NULL;
        if (tick)
            tick();
        EXPECT(plugin && dlclose(plugin) == 0 && !dlopen(arguments[0], RTLD_NOW | RTLD_NOLOAD));
        take(2);
    }
    return 0;
}
