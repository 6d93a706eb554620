/* A zone on Windows, beside two bare reads of the counter: windows_zones ZONES. Prints the nanoseconds of each. The
 * work is that of load.c's flat shape. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
#include <zonetick.h>

static __declspec(noinline) void floor_zone(uint64_t *result)
{
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
    *result = *result * 6364136223846793005U + 1;
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
}

static __declspec(noinline) void flat_zone(uint64_t *result)
{
    ZTK_ZONE("flat");
    *result = *result * 6364136223846793005U + 1;
}

static double each_ns(void (*zone)(uint64_t *), long count)
{
    static uint64_t result;
    LARGE_INTEGER per_s;
    LARGE_INTEGER start;
    LARGE_INTEGER end;
    QueryPerformanceFrequency(&per_s);
    QueryPerformanceCounter(&start);
    for (long i = 0; i < count; i++)
        zone(&result);
    QueryPerformanceCounter(&end);
    return (double)(end.QuadPart - start.QuadPart) * 1e9 / (double)per_s.QuadPart / (double)count;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    double floor_ns = each_ns(floor_zone, count);
    printf("%.2f %.2f \n", each_ns(flat_zone, count), floor_ns);
    return 0;
}
