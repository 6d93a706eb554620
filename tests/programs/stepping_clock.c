/* Ten zones of 1,000 ns each, but for the fifth, in which the clock steps back by a second. */
#include "virtual_clock.h"

#include <zonetick.h>

int main(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    virtual_ns = ((uint64_t)now.tv_sec + 2) * 1000000000;
    for (int i = 0; i < 10; i++) {
        ZTK_ZONE("step");
        virtual_ns = i == 4 ? virtual_ns - 1000000000 : virtual_ns + 1000;
    }
    return 0;
}
