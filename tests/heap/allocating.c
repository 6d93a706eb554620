/* Scenes for `record --heap`. Blocks are told apart by the functions that allocate them, and by their sizes. */
#include "subject.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <spawn.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <ucontext.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc,bugprone-signal-handler,cert-sig30-c,misc-no-recursion): on purpose */

static void *volatile kept;

static NOINLINE void leak(size_t size)
{
    kept = malloc(size);
}

/* Each size is a power of two from 1024, so a sum tells which calls were seen. The first block of each pair is freed.
 */
static NOINLINE void use_every_function(void)
{
    for (int round = 0; round < 2; round++) {
        void *aligned = NULL;
        EXPECT(posix_memalign(&aligned, 64, 1 << 10) == 0);
        void *blocks[] = {aligned,
                          malloc(1 << 11),
                          calloc(4, 1 << 10),
                          realloc(NULL, 1 << 13),
                          aligned_alloc(256, 1 << 14),
                          memalign(128, 1 << 15),
                          valloc(1 << 16),
                          pvalloc(1 << 17),
                          reallocarray(NULL, 4, 1 << 16),
                          realloc(malloc(1 << 19), 1 << 20)};
        for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
            /* jemalloc has no pvalloc, so that block is the C library's, and cannot be given to its free. */
            if (round == 0 && i != 7)
                free(blocks[i]);
        }
    }
}

SCENE(functions)
{
    use_every_function();
    return 0;
}

static NOINLINE void fail_to_allocate(void)
{
    volatile size_t too_much = SIZE_MAX - 4096;
    void *block = malloc(777);
    errno = 0;
    EXPECT(!realloc(block, too_much) && errno == ENOMEM);
    EXPECT(!malloc(too_much) && !calloc(too_much, 2) && !reallocarray(NULL, too_much, 2));
    errno = EDOM;
    free(malloc(5));
    EXPECT(errno == EDOM);
}

SCENE(failures)
{
    fail_to_allocate();
    EXPECT(dlerror() == NULL);
    return 0;
}

/* As a program does that uses jemalloc's own functions wherever it finds them. */
SCENE(extensions)
{
    void *(*allocate)(size_t, int);
    void *(*resize)(void *, size_t, int);
    void (*release)(void *, size_t, int);
    void *(*tc_allocate)(size_t);
    *(void **)&allocate = dlsym(RTLD_DEFAULT, "mallocx");
    *(void **)&resize = dlsym(RTLD_DEFAULT, "rallocx");
    *(void **)&release = dlsym(RTLD_DEFAULT, "sdallocx");
    *(void **)&tc_allocate = dlsym(RTLD_DEFAULT, "tc_malloc");
    enum { ZEROED = 0x40, ALIGNED_TO_256 = 8 };
    char *block = allocate(1000, ZEROED | ALIGNED_TO_256);
    EXPECT((uintptr_t)block % 256 == 0 && block[999] == 0);
    block[0] = 'x';
    block = resize(block, 20000, 0);
    EXPECT(block[0] == 'x');
    release(block, 20000, 0);
    kept = tc_allocate(300000);
    return 0;
}

/* ---- The peak, leaks and short lives ---- */

static NOINLINE void *big_but_alone(void)
{
    return malloc(3000000);
}

static NOINLINE void *load_image(void)
{
    ZTK_ZONE("load");
    return malloc(200000);
}

static NOINLINE void *build_index(void)
{
    ZTK_ZONE("index");
    return malloc(2500000);
}

static NOINLINE void format_line(void)
{
    ZTK_ZONE("print");
    free(kept = malloc(40));
}

SCENE(phases)
{
    void *images[10];
    void *big = big_but_alone();
    leak(4321);
    free(big);
    for (size_t i = 0; i < 10; i++)
        images[i] = load_image();
    void *index = build_index();
    for (size_t i = 0; i < 10; i++)
        free(images[i]);
    for (int i = 0; i < 500; i++)
        format_line();
    free(index);
    return 0;
}

/* ---- Stacks ---- */

static int compare_and_leak(const void *left, const void *right)
{
    leak(101);
    return *(const char *)left - *(const char *)right;
}

static void handle_and_leak(int number)
{
    leak(100 + (size_t)number);
}

static NOINLINE void raise_signal(int number)
{
    raise(number);
}

static NOINLINE void realigned(size_t size)
{
    alignas(128) volatile char fixed[128];
    volatile char *more = __builtin_alloca(size);
    fixed[0] = more[0] = 1;
    leak(size + (size_t)fixed[0] - 1);
}

static NOINLINE void descend(int levels, size_t size)
{
    if (levels == 0)
        leak(size);
    else
        descend(levels - 1, size);
    kept = NULL;
}

static void *leak_in_thread(void *unused)
{
    leak(105);
    return unused;
}

static void leak_in_fiber(void)
{
    leak(106);
}

SCENE(stacks)
{
    char letters[] = {'b', 'a'};
    qsort(letters, 2, 1, compare_and_leak);
    realigned(102);
    descend(100, 103);
    descend(300, 104);
    pthread_join(start_thread(leak_in_thread, NULL), NULL);

    static char fiber_stack[64 << 10];
    ucontext_t here;
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    fiber.uc_link = &here;
    makecontext(&fiber, leak_in_fiber, 0);
    swapcontext(&here, &fiber);

    sigaltstack(&(stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_and_leak}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle_and_leak, .sa_flags = SA_ONSTACK}, NULL);
    raise_signal(SIGUSR1);
    raise_signal(SIGUSR2);
    return 0;
}

/* Loads each library in turn, calls its `plug`, and unloads it. */
SCENE(plugins)
{
    for (; *arguments; arguments++) {
        void *library = dlopen(*arguments, RTLD_NOW | RTLD_LOCAL);
        if (!library)
            return 95;
        int (*plug)(void);
        *(void **)&plug = dlsym(library, "plug");
        EXPECT(plug() == 0);
        dlclose(library);
    }
    return 0;
}

/* ---- Processes ---- */

static int status_of(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 97;
}

SCENE(leak)
{
    leak((size_t)number(arguments[0]));
    return 0;
}

SCENE(family)
{
    void *inherited = malloc(11);
    pid_t child = fork();
    if (child == 0) {
        free(inherited);
        leak(1000);
        _exit(0);
    }
    EXPECT(status_of(child) == 0);
    leak(50000);
    execl("/proc/self/exe", "allocating", "leak", "300", (char *)NULL);
    return 1;
}

/* start HOW PROGRAM ARGUMENT ARGUMENT */
SCENE(start)
{
    const char *how = *arguments++;
    pid_t child;
    leak(1);
    if (strcmp(how, "posix_spawnp") == 0)
        return posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0 ? status_of(child) : 96;
    if (strcmp(how, "execlp") == 0)
        execlp(arguments[0], arguments[0], arguments[1], arguments[2], (char *)NULL);
    if (strcmp(how, "execle") == 0)
        execle(arguments[0], arguments[0], arguments[1], arguments[2], (char *)NULL, environ);
    if (strcmp(how, "execv") == 0)
        execv(arguments[0], arguments);
    if (strcmp(how, "fexecve") == 0)
        fexecve(open(arguments[0], O_RDONLY | O_CLOEXEC), arguments, environ);
    return 96;
}

/* ---- Many blocks, which pass from thread to thread ---- */

enum { SHARED_SLOTS = 2000, CHURNING_THREADS = 3 };
static void *_Atomic shared[SHARED_SLOTS];
static long churns;

static NOINLINE void *grow(void *block, size_t size)
{
    ZTK_ZONE("grow");
    return realloc(block, size);
}

static void *churn(void *seed)
{
    uint64_t dice = *(const uint64_t *)seed;
    for (long i = 0; i < churns; i++) {
        dice = dice * 6364136223846793005U + 1442695040888963407U;
        size_t size = 1 + (dice >> 56);
        void *block = atomic_exchange(&shared[(dice >> 32) % SHARED_SLOTS], malloc(size));
        free(dice >> 50 & 3 ? block : grow(block, 3 * size));
        if (i % 10000 == 0)
            leak(9);
    }
    return NULL;
}

SCENE(churn)
{
    static uint64_t seeds[CHURNING_THREADS] = {1, 2, 3};
    pthread_t threads[CHURNING_THREADS];
    churns = number(arguments[0]);
    for (size_t i = 0; i < CHURNING_THREADS; i++)
        threads[i] = start_thread(churn, &seeds[i]);
    for (size_t i = 0; i < CHURNING_THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SHARED_SLOTS; i++)
        free(shared[i]);
    return 0;
}

/* NOLINTEND(clang-analyzer-unix.Malloc,bugprone-signal-handler,cert-sig30-c,misc-no-recursion) */
