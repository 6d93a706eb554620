/* every_kind [ZONES]: marks one of each thing, with awkward text, and then that many zones of differing lengths. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <zonetick.h>

static void *work(void *zones)
{
    ZTK_THREAD_NAME("worker");
    for (long i = 0; i < *(long *)zones; i++) {
        ZTK_ZONE("work");
        for (volatile long spin = i * 7919 % 1000; spin > 0; spin--)
            continue;
    }
    return NULL;
}

static void mark_each_thing(void)
{
    static char block;
    ZTK_ZONE_COLOR("tab\t'quote' back\\slash", 0x102030);
    ZTK_TEXT("one", 3);
    ZTK_TEXT("\\N\r\0\xff", 5);
    ZTK_VALUE("it's", INT64_MIN);
    ZTK_LINK(77);
    ZTK_MESSAGE_AS(ZTK_SEVERITY_WARNING, ZTK_NO_COLOR, "careful", 7);
    ZTK_PLOT("level", 0.1);
    ZTK_PLOT("level", 0.3);
    ZTK_PLOT("void", NAN);
    ZTK_PLOT("void", -INFINITY);
    ZTK_ALLOC_NAMED(&block, 48, "pool");
    ZTK_FREE_NAMED(&block, "pool");
    ZTK_LOCK_OBTAINED(&block, "gate");
    ZTK_LOCK_RELEASING(&block, "gate");
    ZTK_FRAME();
    ZTK_SPAN_BEGIN("request", 5);
    ZTK_SPAN_END("request", 5);
    ZTK_FRAME();
}

int main(int argc, char **argv)
{
    long zones = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t worker;
    ZTK_THREAD_NAME("main");
    ZTK_BEGIN(never_ended, "open");
    mark_each_thing();
    return pthread_create(&worker, NULL, work, &zones) != 0 || pthread_join(worker, NULL) != 0;
}
