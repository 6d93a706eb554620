/* Locks its memory, as real-time programs do. It is no scene, since their static data alone takes half of the limit. */
#include <zonetick.h>

#include <stdio.h>
#include <sys/mman.h>

static void work(long zones)
{
    while (zones-- > 0) {
        ZTK_ZONE("work");
    }
}

int main(void)
{
    work(1);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) {
        perror("mlockall");
        return 1;
    }
    work(1000000);
    /* What is left of the limit is still the program's. */
    return mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}
