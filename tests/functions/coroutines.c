/* Coroutines that nobody marked: coroutines SCENE. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#define APART static __attribute__((noinline))

enum { NAP_US = 30000, STACK_BYTES = 64 << 10, TURNS = 3 };

static int (*swap)(ucontext_t *, const ucontext_t *) = swapcontext;
static ucontext_t scheduler, coroutines[2];
static volatile int sink, resumed, jumps_out;
static jmp_buf outside;

APART void yields(int which)
{
    if (jumps_out)
        longjmp(outside, 1);
    swap(&coroutines[which], &scheduler);
    sink++;
}

APART void body(int which)
{
    for (int i = 0; i < TURNS; i++)
        yields(which);
}

APART void naps(void)
{
    usleep(NAP_US);
}

APART void *resumes(void *coroutine)
{
    swap(&scheduler, coroutine);
    return NULL;
}

APART void schedules(void *stacks, int on_threads)
{
    for (size_t i = 0; i < 2; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = (char *)stacks + i * STACK_BYTES, .ss_size = STACK_BYTES};
        coroutines[i].uc_link = &scheduler;
        makecontext(&coroutines[i], (void (*)(void))body, 1, (int)i);
    }
    for (int turn = 0; turn < 2 * (TURNS + 1); turn++) {
        pthread_t thread;
        if (!on_threads)
            resumes(&coroutines[turn % 2]);
        else if (pthread_create(&thread, NULL, resumes, &coroutines[turn % 2]) != 0 || pthread_join(thread, NULL) != 0)
            abort();
        naps();
    }
}

APART void goes_back(void)
{
    if (resumed++ < TURNS)
        setcontext(&scheduler);
}

/* One saved context is resumed many times. */
APART void repeats(void)
{
    swapcontext(&scheduler, &scheduler);
    naps();
    goes_back();
}

int main(int argc, char **argv)
{
    static char apart[2 * STACK_BYTES];
    char within[2 * STACK_BYTES];
    const char *scene = argc > 1 ? argv[1] : "";
    /* As a library does that switches stacks by itself. */
    if (strcmp(scene, "unseen") == 0)
        *(void **)&swap = dlsym(dlopen("libc.so.6", RTLD_NOW), "swapcontext");
    jumps_out = strcmp(scene, "jumps") == 0;
    if (setjmp(outside) != 0)
        naps();
    else if (strcmp(scene, "repeats") == 0)
        repeats();
    else
        schedules(strcmp(scene, "within") == 0 ? within : apart, strcmp(scene, "threads") == 0);
    return 0;
}
