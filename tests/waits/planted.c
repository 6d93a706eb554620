#include "planted.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void spin_ms(long ms)
{
    for (int64_t until = now_us() + ms * 1000 + 100; now_us() < until;)
        continue;
}

void spin_until(const atomic_int *counter, int value)
{
    while (*counter < value)
        sched_yield();
}

/* It must stay asleep, since it may sleep for a moment on its way to the wait. */
void spin_until_asleep(pid_t thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)thread);
    for (int seen = 0; seen < 2;) {
        char line[512] = "";
        int fd = open(path, O_RDONLY);
        EXPECT(fd >= 0 && syscall(SYS_read, fd, line, sizeof line - 1) > 0);
        close(fd);
        seen = strrchr(line, ')')[2] == 'S' ? seen + 1 : 0;
        spin_ms(1);
    }
}

pid_t become(const char *name)
{
    prctl(PR_SET_NAME, name);
    ZTK_THREAD_NAME(name);
    return gettid();
}
