/* A service that serves the viewer of its own last moments. Run it, and open the address that it prints. */
#include <zonetick/serve.h>

#include <stdint.h>
#include <stdio.h>
#include <time.h>

static uint64_t collatz_steps(uint64_t number)
{
    uint64_t steps = 0;
    for (; number != 1; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

static uint64_t longest_chain(uint64_t first, uint64_t count)
{
    ZTK_FUNCTION();
    ZTK_VALUE("first", first);
    uint64_t longest = 0;
    for (uint64_t number = first; number < first + count; number++) {
        uint64_t steps = collatz_steps(number);
        longest = steps > longest ? steps : longest;
    }
    return longest;
}

static void handle_job(uint64_t job, uint64_t *record)
{
    ZTK_FUNCTION();
    for (uint64_t part = 0; part < 8; part++) {
        uint64_t longest = longest_chain(1 + (job * 8 + part) * 500, 500);
        ZTK_PLOT("longest chain", longest);
        if (longest > *record) {
            *record = longest;
            ZTK_MESSAGEF("a new record of %llu steps", (unsigned long long)longest);
        }
    }
}

int main(void)
{
    const char *address;
    if (ztk_serve(NULL, &address) != ZTK_OK) {
        fputs("cannot serve the viewer\n", stderr);
        return 1;
    }
    puts(address);
    fflush(stdout);

    ZTK_THREAD_NAME("service");
    uint64_t record = 0;
    for (uint64_t job = 0;; job++) {
        handle_job(job, &record);
        nanosleep(&(struct timespec){0, 10000000}, NULL);
        ZTK_FRAME();
    }
}
