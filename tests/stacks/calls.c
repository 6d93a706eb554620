/* Scenes that record call stacks. */
#include "subject.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>

/* Lets the compiler neither copy a function for its arguments nor merge it with another. */
#if defined(__clang__)
#define DISTINCT NOINLINE
#else
#define DISTINCT __attribute__((noipa))
#endif

static char heap[8][64];

static DISTINCT void leaf(int depth)
{
    ZTK_ZONE_STACK("leaf", depth);
    ZTK_MESSAGEF_STACK(depth, "depth %d", depth);
}

static inline __attribute__((always_inline)) void middle(int depth)
{
    leaf(depth); /* from middle */
}

static DISTINCT void outer(int depth)
{
    middle(depth); /* from outer */
}

static DISTINCT void other(int depth)
{
    leaf(depth);
}

SCENE(calls)
{
    int depth = (int)number(arguments[0]);
    for (int i = 0; i < 3; i++)
        outer(depth);
    other(depth);
    ZTK_ZONE("plain");
    ZTK_MESSAGE("plain", 5);
    return 0;
}

SCENE(every_stack_macro)
{
    ZTK_FUNCTION_STACK(2);
    ZTK_ZONE_COLOR_STACK("coloured", ZTK_COLOR_RED, 2);
    ZTK_ZONE_DYNAMIC_STACK("dynamic", 7, 2 | ZTK_UNWIND);
    ZTK_BEGIN_STACK(handle, "by hand", 2);
    ZTK_MESSAGE_STACK(2, "text", 4);
    ZTK_END(handle);
    ZTK_ALLOC_NAMED_STACK(heap[0], 1, "named", 2);
    ZTK_REALLOC_BEGIN_NAMED(heap[0], "named");
    ZTK_REALLOC_END_NAMED_STACK(heap[1], 2, "named", 2);
    ZTK_REALLOC_BEGIN(NULL);
    ZTK_REALLOC_END_STACK(heap[2], 4, 2);
    return 0;
}

static DISTINCT void allocate(char *block, size_t size)
{
    ZTK_ALLOC_STACK(block, size, 8);
}

static DISTINCT void tidy_user(void)
{
    for (int i = 0; i < 5; i++) {
        allocate(heap[0], 100);
        ZTK_FREE(heap[0]);
    }
    allocate(NULL, 1);
}

static DISTINCT void leaky_user(void)
{
    allocate(heap[1], 7);
    allocate(heap[2], 9);
}

SCENE(leaks)
{
    tidy_user();
    ZTK_ALLOC(heap[3], 1000);
    leaky_user();
    return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point */
static DISTINCT void descend(long levels, int depth)
{
    if (levels > 0)
        descend(levels - 1, depth);
    else
        leaf(depth);
}

SCENE(deep)
{
    descend(number(arguments[0]), (int)number(arguments[1]));
    return 0;
}

/* ---- What code without frame pointers may leave in their register ---- */

static DISTINCT void below_wild_pointer(uintptr_t wild)
{
    volatile uintptr_t *saved = __builtin_frame_address(0);
    uintptr_t real = *saved;
    *saved = wild;
    leaf(ZTK_STACK_LIMIT);
    *saved = real;
}

enum { WILD_POINTERS = 600, OWN_STACK_BYTES = 1 << 20, PAGE_BYTES = 4096 };

/* Every page, and every page's last word, for a megabyte and more above; and a few that are nowhere near. */
static void try_wild_pointers(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    const uintptr_t far[] = {0, 1, here, here + 1, UINTPTR_MAX, UINTPTR_MAX - 15};
    for (size_t i = 0; i < WILD_POINTERS; i++) {
        uintptr_t page = (here / PAGE_BYTES + i / 2) * PAGE_BYTES;
        below_wild_pointer(i < sizeof far / sizeof *far ? far[i] : page - i % 2 * sizeof page);
    }
}

static void *wild_thread(void *unused)
{
    try_wild_pointers();
    return unused;
}

static void wild_handler(int unused)
{
    (void)unused;
    try_wild_pointers();
}

/* What lies above it cannot be read. */
static stack_t guarded_stack(void)
{
    char *pages = mmap(NULL, (size_t)3 * OWN_STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(pages != MAP_FAILED && mprotect(pages, OWN_STACK_BYTES, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = pages, .ss_size = OWN_STACK_BYTES};
}

SCENE(wild)
{
    try_wild_pointers();
    pthread_join(start_thread(wild_thread, NULL), NULL);

    stack_t for_signals = guarded_stack();
    sigaltstack(&for_signals, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wild_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);

#ifdef __GLIBC__
    static ucontext_t fiber;
    static ucontext_t back;
    getcontext(&fiber);
    fiber.uc_stack = guarded_stack();
    fiber.uc_link = &back;
    makecontext(&fiber, try_wild_pointers, 0);
    swapcontext(&back, &fiber);
#endif
    return 0;
}

/* ---- Threads, children and plug-ins ---- */

static void *calling_thread(void *unused)
{
    for (int i = 0; i < 1000; i++)
        outer(8);
    return unused;
}

SCENE(family)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        threads[i] = start_thread(calling_thread, NULL);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        other(8);
        _exit(0);
    }
    wait(NULL);
    return 0;
}

static DISTINCT void called_back(void)
{
    leaf(8);
}

/* Loads each library in turn, has its `run` call back, and unloads it. Prints where each was. */
SCENE(plugins)
{
    for (; *arguments; arguments++) {
        union {
            void *found;
            void (*run)(void (*)(void));
        } entry;
        void *library = dlopen(*arguments, RTLD_NOW);
        entry.found = library ? dlsym(library, "run") : NULL;
        if (!entry.found)
            return 1;
        entry.run(called_back);
        printf("%p\n", entry.found);
        dlclose(library);
    }
    return 0;
}

SCENE(calls_until_told)
{
    do {
        outer(8);
        sleep_ms(1);
    } while (!announced("stop"));
    return 0;
}

SCENE(calls_around_snapshot)
{
    outer(8);
    ZTK_SNAPSHOT("asked");
    await("t.1.ztk");
    return 0;
}
