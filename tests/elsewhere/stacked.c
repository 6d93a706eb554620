/* One zone with a call stack, through a function that is inlined. */
#include <zonetick.h>

static volatile int calls;

static __attribute__((noinline)) void innermost(void)
{
    ZTK_ZONE_STACK("stacked", 4);
    calls++;
}

static inline __attribute__((always_inline)) void inlined(void)
{
    innermost();
    calls++;
}

static __attribute__((noinline)) void outer(void)
{
    inlined();
    calls++;
}

int main(void)
{
    outer();
    return calls != 3;
}
