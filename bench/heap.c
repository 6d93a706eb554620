/* heap COUNT: allocates and frees that many blocks of varied sizes, from 256 call stacks that are 13 deep, with 4,096
 * live at a time. It has no zonetick and no frame pointers. Prints the wall nanoseconds for each. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LIVE_BLOCKS = 4096, TURNS = 8 };

typedef void *turn_function(uint64_t bits, int turns_left);
static turn_function turn_one, turn_other;

/* The assembly keeps the two apart, and their frames on the stack. */
#define DEFINE_TURN(name) \
    static __attribute__((noinline)) void *name(uint64_t bits, int turns_left) \
    { \
        turn_function *next = bits & 1 ? turn_one : turn_other; \
        void *block = turns_left > 0 ? next(bits >> 1, turns_left - 1) : malloc(16 + (uint8_t)bits); \
        __asm__ volatile("# " #name : : : "memory"); \
        return block; \
    }
DEFINE_TURN(turn_one)
DEFINE_TURN(turn_other)

int main(int argc, char **argv)
{
    static void *blocks[LIVE_BLOCKS];
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    struct timespec start;
    struct timespec end;
    uint64_t state = 1;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        free(blocks[state >> 52]);
        blocks[state >> 52] = turn_one(state >> 32, TURNS);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%.2f\n",
           ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / (double)count);
    return 0;
}
