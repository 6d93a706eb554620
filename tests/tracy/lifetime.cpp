/* A program for each of Tracy's defines that say when to record. It makes the file `ready` after its first zone. */
#include <cstdio>
#include <tracy/Tracy.hpp>
#include <unistd.h>

static void first_zone()
{
    {
        ZoneScopedN("first zone");
    }
    if (FILE *file = fopen("ready", "w"))
        fclose(file);
}

int main()
{
#if defined(TRACY_MANUAL_LIFETIME)
    while (access("hold", F_OK) == 0) {
        first_zone();
        usleep(2000);
    }
    for (const char *life : {"first life", "second life"}) {
        printf("%d", TracyIsStarted);
        first_zone();
        TracyMessageL("outside");
        tracy::StartupProfiler();
        {
            ZoneTransientN(zone, life, true);
            printf("%d", TracyIsStarted);
        }
        tracy::ShutdownProfiler();
    }
    fflush(stdout);
    _exit(0);
#elif defined(TRACY_ON_DEMAND)
    first_zone();
    while (!TracyIsConnected)
        usleep(2000);
    ZoneScopedN("connected");
#else
    first_zone();
#endif
}
