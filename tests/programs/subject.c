#include "subject.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

static struct {
    const char *name;
    scene_function *play;
} scenes[200];
static size_t scene_count;

void add_scene(const char *name, scene_function *play)
{
    scenes[scene_count].name = name;
    scenes[scene_count++].play = play;
}

void expect(bool holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "subject: line %d: expected %s\n", line, condition);
        _exit(99);
    }
}

long number(const char *argument)
{
    return argument ? strtol(argument, NULL, 10) : 0;
}

void sleep_ms(long ms)
{
    struct timespec left = {ms / 1000, ms % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

void work(long zones)
{
    for (long i = 0; i < zones; i++) {
        ZTK_ZONE("work");
    }
}

void announce(const char *path)
{
    close(open(path, O_WRONLY | O_CREAT, 0666));
}

bool announced(const char *path)
{
    return access(path, F_OK) == 0;
}

void await(const char *path)
{
    for (int waited = 0; !announced(path); waited++) {
        EXPECT(waited < 60000);
        sleep_ms(2);
    }
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)2 << 20);
    EXPECT(pthread_create(&thread, &attributes, run, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < scene_count; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0)
            return scenes[i].play(argv + 2);
    }
    fprintf(stderr, "subject: no such scene\n");
    return 98;
}
