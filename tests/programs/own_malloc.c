/* A program with an allocator of its own, which marks zones, holds a lock and knows of one thread; and a handler for
 * SIGSEGV. It also marks zones before any constructor and in a destructor. Prints how many zones it emitted. */
#include <zonetick.h>

#include <setjmp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static alignas(16) char arena[64 << 20];
static size_t used;
static volatile int inside;
static long zones;

void *malloc(size_t size)
{
    if (inside++ || gettid() != getpid())
        _exit(50);
    ZTK_ZONE("malloc");
    zones++;
    char *block = arena + used + 16;
    memcpy(block - sizeof size, &size, sizeof size);
    used += 16 + (size + 15) / 16 * 16;
    inside--;
    return block;
}

void *calloc(size_t count, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc;
    return allocate(count * size);
}

void *realloc(void *block, size_t size)
{
    void *moved = malloc(size);
    size_t old_size = 0;
    if (block)
        memcpy(&old_size, (char *)block - sizeof size, sizeof size);
    return block ? memcpy(moved, block, old_size < size ? old_size : size) : moved;
}

void free(void *block)
{
    (void)block;
}

static void allocate_some(int count)
{
    for (int i = 0; i < count; i++) {
        void *volatile block = malloc(16);
        free(block);
    }
}

/* The lowest priorities are the C library's, so the compiler is told of this one without its attribute. */
static void before_constructors(void)
{
    allocate_some(1);
}
__attribute__((used, section(".init_array.00001"))) static void (*const run_first)(void) = before_constructors;

__attribute__((destructor)) static void report(void)
{
    allocate_some(1);
    char line[32];
    if (write(STDOUT_FILENO, line, (size_t)snprintf(line, sizeof line, "%ld\n", zones)) < 0)
        _exit(51);
}

static sigjmp_buf recovered;

static void on_fault(int number)
{
    siglongjmp(recovered, number);
}

int main(void)
{
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, &before);
    allocate_some(500000);
    if (sigsetjmp(recovered, 1) == 0) {
        *(volatile char *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
        return 52;
    }
    return before.sa_handler == SIG_DFL ? 0 : 53;
}
