/* measure FILE COMMAND...: runs the command, and writes to the file its wall time and the processor time of it and its
 * descendants, both in nanoseconds, and the most memory that any one of them held, in KiB. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

static double in_ns(struct timeval t)
{
    return (double)t.tv_sec * 1e9 + (double)t.tv_usec * 1e3;
}

int main(int argc, char **argv)
{
    double start_ns = now_ns();
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 3 || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
        wait4(child, &status, 0, &usage) != child)
        return 127;
    double wall_ns = now_ns() - start_ns;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return 127;
    fprintf(file, "%.0f %.0f %ld\n", wall_ns, in_ns(usage.ru_utime) + in_ns(usage.ru_stime), usage.ru_maxrss);
    return fclose(file) == 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 127;
}
