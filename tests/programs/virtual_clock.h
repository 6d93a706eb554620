/* Gives a thread a monotonic clock of its own, so that a test knows every time in the trace. Include it in one file,
 * and record with ZONETICK_CLOCK=monotonic. */
#ifndef ZTK_TESTS_VIRTUAL_CLOCK_H
#define ZTK_TESTS_VIRTUAL_CLOCK_H

#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* 0 for the real time. */
static __thread uint64_t virtual_ns;

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC || virtual_ns == 0)
        return (int)syscall(SYS_clock_gettime, clock, now);
    now->tv_sec = (time_t)(virtual_ns / 1000000000);
    now->tv_nsec = (long)(virtual_ns % 1000000000);
    return 0;
}

#endif
