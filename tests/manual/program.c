/* The program that the manual's commands speak of. It has every name that they use. */
#include <zonetick.h>

#include <time.h>

ZTK_COUNTER(fast_path);
ZTK_COUNTER(cache_hit);
ZTK_COUNTER(cache_miss);

static void handle_request(void)
{
    ZTK_FUNCTION();
    {
        ZTK_ZONE("load");
        ZTK_COUNT(fast_path);
        ZTK_COUNT(cache_hit);
        ZTK_MESSAGE_LITERAL("no error");
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    }
    ZTK_ZONE("draw");
    ZTK_ZONE("look up");
}

int main(void)
{
    ZTK_THREAD_NAME("loader");
    for (int i = 0; i < 20; i++) {
        handle_request();
        ZTK_FRAME();
    }
    return 0;
}
