/* A benchmark that proves which branch each of its arms took, and quotes no time for one that took another.
 *
 * The last arm has a common mistake: it is meant to time the fast path on packets, but their headers leave the data
 * misaligned. Its time would look plausible, and be that of the slow path. */
#include "checksum.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 31, ARM_BYTES = 64 << 10, HEADER_BYTES = 14 };

typedef enum { TAKEN, DECLINED, IMPOSSIBLE, BRANCHES } branch;
static const char *const branch_names[BRANCHES] = {"taken", "declined", "impossible"};

typedef struct {
    const char *name;
    branch claims;
    size_t offset, piece_bytes;
    int64_t reached[BRANCHES];
    double ns[ROUNDS];
} arm;

static _Alignas(64) unsigned char data[ARM_BYTES + HEADER_BYTES];

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static unsigned run_once(arm *a, int round)
{
    ZTK_ZONE_DYNAMIC(a->name, strlen(a->name));
    /* Or this arm would be credited with what the one before it reached. */
    ZTK_COUNTER_RESET(fast_taken);
    ZTK_COUNTER_RESET(fast_declined);
    ZTK_COUNTER_RESET(fast_impossible);

    unsigned sum = 0;
    double start_ns = now_ns();
    for (size_t done = 0; done < ARM_BYTES; done += a->piece_bytes)
        sum ^= checksum(data + a->offset + done, a->piece_bytes);
    a->ns[round] = now_ns() - start_ns;

    a->reached[TAKEN] += ZTK_COUNTER_READ(fast_taken);
    a->reached[DECLINED] += ZTK_COUNTER_READ(fast_declined);
    a->reached[IMPOSSIBLE] += ZTK_COUNTER_READ(fast_impossible);
    return sum;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_arm(arm *a)
{
    int64_t calls = ROUNDS * (int64_t)(ARM_BYTES / a->piece_bytes);
    printf("%-12s %-10s", a->name, branch_names[a->claims]);
    if (a->reached[a->claims] < 0) {
        printf(" %10s %10s %10s  no time: built without ZONETICK_ENABLE, so nothing is proved\n", "n/a", "n/a", "n/a");
        return;
    }
    for (branch each = TAKEN; each < BRANCHES; each++)
        printf(" %10" PRId64, a->reached[each]);
    qsort(a->ns, ROUNDS, sizeof *a->ns, ascending);
    if (a->reached[a->claims] == calls)
        printf("  %.0f ns, the median of %d rounds\n", a->ns[ROUNDS / 2], ROUNDS);
    else
        printf("  no time: its branch was %s\n", a->reached[a->claims] ? "not always reached" : "never reached");
}

int main(void)
{
    static arm arms[] = {
        {.name = "aligned", .claims = TAKEN, .piece_bytes = 1024},
        {.name = "short", .claims = DECLINED, .piece_bytes = CHECKSUM_WORTH_BYTES / 2},
        {.name = "misaligned", .claims = IMPOSSIBLE, .offset = 1, .piece_bytes = 1024},
        {.name = "packets", .claims = TAKEN, .offset = HEADER_BYTES, .piece_bytes = 1024},
    };
    enum { ARMS = sizeof arms / sizeof *arms };
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (unsigned char)(i * i / 7);

    /* Interleaved, and each round led by another, so that no arm has the warm caches or the quiet moments to itself. */
    unsigned sums = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < ARMS; turn++)
            sums += run_once(&arms[(round + turn) % ARMS], round);
    }
    printf("%-12s %-10s %10s %10s %10s  Time for 64 KiB\n", "Arm", "Claims", "taken", "declined", "impossible");
    for (int i = 0; i < ARMS; i++)
        print_arm(&arms[i]);
    printf("The checksums add up to %u.\n", sums);
    return 0;
}
