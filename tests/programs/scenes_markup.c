/* Programs that use the macros as they are meant to be used. */
#include "subject.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <sys/prctl.h>

SCENE(nothing)
{
    return 0;
}

SCENE(work)
{
    work(number(arguments[0]));
    return (int)number(arguments[1]);
}

static void load_asset(int i)
{
    ZTK_FUNCTION_COLOR(ZTK_COLOR_TOMATO);
    ZTK_TEXTF("asset-%d", i % 2);
    ZTK_VALUE("size", i % 3);
    ZTK_MESSAGEF("loaded %d", i);
}

static void *loader(void *unused)
{
    ZTK_THREAD_NAME("the loader of all assets");
    char system_name[16] = "";
    prctl(PR_GET_NAME, system_name);
    EXPECT(strcmp(system_name, "the loader of a") == 0);
    for (int i = 0; i < 6; i++)
        load_asset(i);
    return unused;
}

static void *named_by_the_system(void *unused)
{
    work(1);
    prctl(PR_SET_NAME, "renamed");
    return unused;
}

static void draw_frame(int i)
{
    ZTK_ZONE_COLOR("update", 0x102030);
    {
        ZTK_ZONE("physics");
        sleep_ms(2);
    }
    ZTK_ZONE_DYNAMIC(i % 2 ? "odd!" : "even!", i % 2 ? 3 : 4);
    ZTK_PLOT("level", i * 10);
}

SCENE(everything)
{
    ZTK_MESSAGE_LITERAL("starting");
    pthread_join(start_thread(loader, NULL), NULL);
    pthread_join(start_thread(named_by_the_system, NULL), NULL);
    for (int i = 1; i <= 10; i++) {
        draw_frame(i);
        ZTK_FRAME();
        if (i % 5 == 0)
            ZTK_FRAME_NAMED("tick");
    }
    ZTK_BEGIN(zone, "exact");
    ZTK_VALUE("signed", INT64_MIN + 1);
    ZTK_VALUE("unsigned", UINT64_MAX);
    ZTK_VALUE("real", 0.1);
    ZTK_TEXT("", 0);
    ZTK_MESSAGE("done, not this", 4);
    ZTK_END(zone);
    ZTK_PLOT("odd", NAN);
    ZTK_PLOT("odd", 2.5);
    return 0;
}

SCENE(awkward_text)
{
    static const char *const texts[] = {"=1+1",        "a,\"b\"\nc", "\x1b[31mred\a", "caf\xC3\xA9 \xE6\x97\xA5",
                                        "bad\xFF\xC0", "\302\2331m"};
    ZTK_THREAD_NAME("@thread\x1b[0m");
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        ZTK_ZONE_DYNAMIC(texts[i], strlen(texts[i]));
        ZTK_TEXT(texts[i], strlen(texts[i]));
        ZTK_MESSAGE(texts[i], strlen(texts[i]));
    }
    ZTK_MESSAGE("a\0b", 3);
    return 0;
}

static int count_entries(const char *folder)
{
    int count = 0;
    DIR *listing = opendir(folder);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count - 2;
}

static int evaluated(int *times)
{
    return ++*times;
}

/* Prints how many threads and descriptors it has, and how many arguments were evaluated. */
SCENE(footprint)
{
    int times = 0;
    errno = EDOM;
    ZTK_ZONE("zone");
    ZTK_PLOT("plot", evaluated(&times));
    work(100000);
    EXPECT(errno == EDOM);
    printf("%d %d %d\n", count_entries("/proc/self/task"), count_entries("/proc/self/fd"), times);
    return 0;
}

SCENE(start_and_stop)
{
    ZTK_THREAD_NAME("named early");
    ztk_options options = ZTK_OPTIONS_INIT;
    EXPECT(ztk_stop() == ZTK_ERROR_IDLE && ztk_start(&options) == ZTK_ERROR_OPTIONS);
    options.output = "no/such/folder.ztk";
    EXPECT(ztk_start(&options) == ZTK_ERROR_SYSTEM && !ztk_is_recording());
    work(1);

    ZTK_BEGIN(before, "before");
    options.output = "first.ztk";
    EXPECT(ztk_start(&options) == ZTK_OK && ztk_is_recording() && ztk_start(&options) == ZTK_ERROR_BUSY);
    ZTK_TEXT("for a zone that is not recorded", 5);
    work(20);
    ZTK_BEGIN(across, "across");
    EXPECT(ztk_stop() == ZTK_OK && !ztk_is_recording());
    work(300);

    options.output = "second.ztk";
    EXPECT(ztk_start(&options) == ZTK_OK);
    work(4000);
    ZTK_END(across);
    ZTK_END(before);
    work(50000);
    return 0;
}

static void *mark_frames(void *unused)
{
    for (int i = 0; i < 5000; i++)
        ZTK_FRAME();
    return unused;
}

SCENE(frames_from_two_threads)
{
    pthread_t other = start_thread(mark_frames, NULL);
    mark_frames(NULL);
    pthread_join(other, NULL);
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE void descend(long levels)
{
    ZTK_ZONE("level");
    if (levels > 1)
        descend(levels - 1);
}

SCENE(deep)
{
    descend(number(arguments[0]));
    work(1);
    return 0;
}

/* Two phases that are far enough apart to be told by time. */
SCENE(phases)
{
    ZTK_ZONE("whole");
    ZTK_TEXT("early text", 10);
    for (int phase = 0; phase < 2; phase++) {
        ZTK_MESSAGEF("phase %d", phase);
        work(phase ? 700000 : 400000);
        ZTK_PLOT("phase", phase);
    }
    ZTK_MESSAGE_LITERAL("over");
    return 0;
}

/* The last text and value are written long after the event before them. */
SCENE(late_text)
{
    ZTK_ZONE("session");
    ZTK_TEXT("public", 6);
    ZTK_MESSAGE_LITERAL("mark");
    sleep_ms(number(arguments[0]));
    ZTK_TEXT("secret", 6);
    ZTK_VALUE("card", 4111);
    return 0;
}
