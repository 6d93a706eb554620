/* Programs for the flight recorder. */
#include "subject.h"

#include <signal.h>

/* FRAMES SLOW-FRAME */
SCENE(hitch)
{
    for (long frame = 0, frames = number(arguments[0]); frame < frames; frame++) {
        {
            ZTK_ZONE("frame_work");
            ZTK_VALUE("frame", frame);
            work(40);
            if (frame == number(arguments[1])) {
                ZTK_ZONE("the hitch");
                sleep_ms(number(arguments[2]));
            }
        }
        ZTK_FRAME();
    }
    return 0;
}

static void *hang(void *unused)
{
    ZTK_THREAD_NAME("hung");
    ZTK_ZONE("waiting for ever");
    announce("hung");
    pause();
    return unused;
}

static void *speak_once(void *unused)
{
    ZTK_THREAD_NAME("quiet");
    ZTK_ZONE("a quiet word");
    return unused;
}

static void *short_life(void *unused)
{
    work(2000);
    return unused;
}

/* THREADS-TO-CHURN */
SCENE(hang_then_die)
{
    pthread_detach(start_thread(hang, NULL));
    await("hung");
    sleep_ms(200);
    for (long i = number(arguments[0]); i > 0; i--)
        pthread_join(start_thread(short_life, NULL), NULL);
    pthread_join(start_thread(speak_once, NULL), NULL);
    pthread_join(start_thread(short_life, NULL), NULL);
    ZTK_ZONE("chatter");
    work(4000000);
    raise(SIGKILL);
    return 0;
}

SCENE(ask_for_snapshot)
{
    work(10);
    ZTK_SNAPSHOT("just in case");
    if (arguments[0])
        await(arguments[0]);
    work(5);
    return 0;
}

SCENE(snapshot_storm)
{
    for (int i = 0; i < 500; i++) {
        ZTK_SNAPSHOT("again");
        sleep_ms(1);
    }
    return 0;
}

static void slow_frame(long ms)
{
    ZTK_ZONE("frame");
    sleep_ms(ms);
}

/* WORST-MILLISECONDS: it comes amid a storm of lesser hitches, and is followed at once by many times the history. */
SCENE(worst_hitch)
{
    for (int i = 0; i < 12; i++) {
        slow_frame(i == 8 ? number(arguments[0]) : 2);
        work(i == 8 ? 2000000 : 0);
        sleep_ms(60);
    }
    return 0;
}

/* What Tracy's ZoneName calls. */
void ztk_zone_rename(ztk_zone zone, const char *name, size_t size);

static void *rename_late(void *unused)
{
    ZTK_BEGIN(zone, "job");
    sleep_ms(200);
    ztk_zone_rename(zone, "renamed late", 12);
    announce("renamed");
    await("named all");
    ZTK_END(zone);
    return unused;
}

/* NAMES: each zone has its name as its text too. */
SCENE(new_names)
{
    pthread_t waiter = start_thread(rename_late, NULL);
    await("renamed");
    for (long i = 0, names = number(arguments[0]); i < names; i++) {
        char name[32];
        ZTK_ZONE_DYNAMIC(name, (size_t)snprintf(name, sizeof name, "GET /item/%ld", i));
        ZTK_TEXTF("GET /item/%ld", i);
    }
    announce("named all");
    pthread_join(waiter, NULL);
    return 0;
}

SCENE(secret_then_work)
{
    {
        ZTK_ZONE_DYNAMIC("token=SECRET", 12);
        ZTK_MESSAGE_LITERAL("a SECRET literal");
    }
    work(2000000);
    return 0;
}
