/* One program for every system that the client runs on: portable SCENE [ARGUMENT...]. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*) */
#endif

#include "system.h"

#include <zonetick.h>

#include <stdio.h>

#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), exit(1)))

static char **arguments;

static void one_zone(void)
{
    ZTK_ZONE("one");
}

/* Enough to fill the tests' small pool many times over. */
static void busy(void)
{
    SET_ERRORS(5);
    ZTK_THREAD_NAME("caf\xC3\xA9");
    for (int i = 0; i < 20000; i++) {
        ZTK_ZONE("outer");
        ZTK_VALUE("big", INT64_C(9007199254740993));
        ZTK_ZONE_DYNAMIC("inner", 5);
        ZTK_TEXT("some text", 9);
    }
    EXPECT(ERRORS_ARE(5));
    EXPECT(system_calls_thread_cafe());
}

static void named_by_the_system(void)
{
    one_zone();
    tell_system_a_name();
}

static void after_main(void)
{
    ZTK_ZONE("after main");
}

static void everything(void)
{
    atexit(after_main);
    task *tasks[] = {busy, busy, named_by_the_system};
    thread threads[3];
    for (int i = 0; i < 3; i++)
        threads[i] = start(&tasks[i]);
    ZTK_FRAME();
    ZTK_SPAN_BEGIN("span", UINT64_MAX);
    ZTK_ALLOC(threads, sizeof(int) * 25);
    ZTK_PLOT("plot", 2.5);
    ZTK_MESSAGEF("%zu and %lld", sizeof(int), -1LL);
    ZTK_FRAME();
    ZTK_FIBER_ENTER(7, "fiber");
    one_zone();
    ZTK_FIBER_LEAVE();
    ZTK_SPAN_END("span", UINT64_MAX);
    for (int i = 0; i < 3; i++)
        join(threads[i]);
    ZTK_ZONE("sleep");
    sleep_ms(100);
}

static void short_threads(void)
{
    task *each = one_zone;
    for (int i = 0; i < 200; i++)
        join(start(&each));
}

static void from_code(void)
{
    for (char **path = arguments; *path; path++) {
        ztk_options options = ZTK_OPTIONS_INIT;
        options.output = *path;
        one_zone();
        EXPECT(ztk_start(&options) == ZTK_OK);
        one_zone();
        EXPECT(ztk_stop() == ZTK_OK);
    }
}

static void plugins(void)
{
    one_zone();
    for (char **path = arguments; *path; path++) {
        task *work = load(*path);
        EXPECT(work);
        work();
        join(start(&work));
    }
}

/* Dies inside a zone, once there is a file named stop. */
static void killed(void)
{
    one_zone();
    ZTK_ZONE("last");
    FILE *stop;
    while (!(stop = fopen("stop", "r")))
        sleep_ms(10);
    fclose(stop);
    die();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        task *play;
    } scenes[] = {{"everything", everything},
                  {"short_threads", short_threads},
                  {"from_code", from_code},
                  {"plugins", plugins},
                  {"killed", killed}};
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
