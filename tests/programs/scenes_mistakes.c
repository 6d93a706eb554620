/* Programs whose instrumentation is wrong. Tests find the lines that they expect by the names of the zones. */
#include "subject.h"

#include <setjmp.h>

static jmp_buf escape;

static NOINLINE void jump_out(void)
{
    ZTK_BEGIN(zone, "jumped over");
    work(1);
    longjmp(escape, 1);
}

static NOINLINE void later(void)
{
    ZTK_ZONE("later");
}

SCENE(longjmp_inside_zone)
{
    {
        ZTK_ZONE("outer");
        if (!setjmp(escape))
            jump_out();
        later();
    }
    ZTK_ZONE("after");
    return 0;
}

/* No enclosing zone ever ends, and the mistake is in a block that has long been written. */
static NOINLINE void fail_slowly(bool slowly)
{
    ZTK_ZONE("request");
    sleep_ms(slowly ? 450 : 0);
    longjmp(escape, 1);
}

static NOINLINE void serve(bool slowly)
{
    volatile char frame[512] = {0};
    fail_slowly(slowly);
    (void)frame[0];
}

SCENE(longjmp_in_a_loop)
{
    for (volatile int i = 0; i < 20000; i++) {
        if (!setjmp(escape))
            serve(i == 0);
        later();
    }
    return 0;
}

/* Its zone begins lower on the stack than the skipped one did. */
static NOINLINE void later_and_deeper(void)
{
    volatile char frame[2048];
    for (size_t i = 0; i < sizeof frame; i++)
        frame[i] = 1;
    later();
    (void)frame[0];
}

SCENE(longjmp_then_deeper)
{
    if (!setjmp(escape))
        serve(false);
    later_and_deeper();
    return 0;
}

static NOINLINE void leave_open(void)
{
    static ztk_site site = {0, __LINE__, 0, "left open", "", __FILE__, NULL};
    ztk_zone_begin(&site, NULL);
}

/* Nothing shows the mistake until the outer zone ends, some blocks later. */
SCENE(skip_seen_late)
{
    ZTK_ZONE("outer");
    leave_open();
    ZTK_PLOT("level", 1);
    ZTK_ALLOC(&escape, sizeof escape);
    work(100000);
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE void recurse(int level)
{
    ZTK_ZONE("recursive");
    if (level == 5)
        longjmp(escape, 1);
    if (level != 2 || !setjmp(escape))
        recurse(level + 1);
}

SCENE(longjmp_in_recursion)
{
    recurse(1);
    later();
    return 0;
}

SCENE(end_twice)
{
    ZTK_ZONE("outer");
    for (int i = 0; i < 3; i++) {
        ZTK_BEGIN(zone, "ended twice");
        work(2);
        ZTK_END(zone);
        if (i == 1)
            ZTK_END(zone);
    }
    later();
    return 0;
}

SCENE(end_out_of_turn)
{
    ZTK_ZONE("outer");
    ZTK_BEGIN(first, "first");
    ZTK_BEGIN(second, "second");
    ZTK_END(first);
    ZTK_END(second);
    later();
    return 0;
}

static void *end_elsewhere(void *zone)
{
    ZTK_ZONE("own");
    ZTK_END(*(ztk_zone *)zone);
    later();
    return NULL;
}

SCENE(end_on_another_thread)
{
    ZTK_ZONE("outer");
    ZTK_BEGIN(zone, "travelling");
    pthread_join(start_thread(end_elsewhere, &zone), NULL);
    return 0;
}

SCENE(many_names)
{
    for (long i = 0, count = number(arguments[0]); i < count; i++) {
        char name[32];
        ZTK_ZONE_DYNAMIC(name, (size_t)snprintf(name, sizeof name, "name-%ld", i));
    }
    return 0;
}

SCENE(bad_text)
{
    enum { HUGE_BYTES = 1 << 20 };
    static char huge[HUGE_BYTES + 1] = "x";
    for (size_t i = 1; i + 2 <= HUGE_BYTES; i += 2) {
        huge[i] = '\xC3';
        huge[i + 1] = '\xA9';
    }
    const char *volatile nothing = NULL;
    ZTK_VALUE("no zone is open", 1);
    ZTK_ZONE_DYNAMIC(nothing, 3);
    ZTK_TEXT(huge, HUGE_BYTES);
    ZTK_MESSAGE(huge, HUGE_BYTES);
    ZTK_MESSAGEF("%s", huge);
    ZTK_MESSAGE(nothing, 5);
    ZTK_MESSAGE("\xFF\xFE", 2);
    ZTK_THREAD_NAME(nothing);
    later();
    return 0;
}
