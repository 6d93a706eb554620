/* Scenes whose stacks or names are hard to get. */
#include "subject.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static NOINLINE void spin(long ms)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    for (long end = now.tv_sec * 1000 + now.tv_nsec / 1000000 + ms; now.tv_sec * 1000 + now.tv_nsec / 1000000 < end;) {
        for (volatile int i = 0; i < 100000; i++) {
        }
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
}

static NOINLINE void handler(int number)
{
    spin(30L * number);
}

static NOINLINE int compare_slowly(const void *left, const void *right)
{
    EXPECT(raise(SIGINT) == 0);
    return left != right;
}

/* Its frame is aligned and of no fixed size, so the compiler describes it by an expression. */
static NOINLINE void realigned(size_t count)
{
    _Alignas(64) volatile char fixed[64] = {0};
    int *numbers = memset(__builtin_alloca(count * sizeof *numbers), fixed[0], count * sizeof *numbers);
    qsort(numbers, count, sizeof *numbers, compare_slowly);
}

SCENE(in_handler)
{
    signal(SIGINT, handler);
    realigned((size_t)number(arguments[0]));
    return 0;
}

static NOINLINE void with_buffer(size_t size)
{
    /* The kernel's copy would end at a page that was never used. */
    volatile char *buffer = __builtin_alloca(size);
    for (size_t i = 0; i < size; i++)
        buffer[i] = 1;
    spin(60);
    buffer[0] = 0;
}

SCENE(big_frame)
{
    with_buffer((size_t)number(arguments[0]));
    return 0;
}

static void list_code(const void *code, const char *name)
{
    char path[40];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *file = fopen(path, "a");
    if (!file)
        abort();
    fprintf(file, "not a line\n%lx 10 %s\n", (unsigned long)code, name);
    EXPECT(fclose(file) == 0);
}

static NOINLINE void called_by_made_code(void)
{
    spin(50);
}

/* Prints its id. Each argument lists the code under that name; but `run` runs it, and `wait` waits for the file `go`.
 */
SCENE(made_code)
{
    /* For x86-64: push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret. And like Python's, without the frame pointer. */
    static const char framed[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
    static const char frameless[] = "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3";
    union {
        void *bytes;
        void (*call)(void (*)(void));
    } code = {mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    EXPECT(code.bytes != MAP_FAILED);
    memcpy(code.bytes, framed, sizeof framed);
    printf("%d\n", getpid());
    for (; *arguments; arguments++) {
        if (strncmp(*arguments, "py::", 4) == 0)
            memcpy(code.bytes, frameless, sizeof frameless);
        if (strcmp(*arguments, "run") == 0)
            code.call(called_by_made_code);
        else if (strcmp(*arguments, "wait") == 0)
            await("go");
        else
            list_code(code.bytes, *arguments);
    }
    return 0;
}

static pthread_barrier_t all_go;

static void *early_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "early");
    pthread_barrier_wait(&all_go);
    return unused;
}

static void *late_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "late");
    pthread_barrier_wait(&all_go);
    spin(6);
    return unused;
}

/* Has many threads, and starts more while a recorder attaches. At the file `go` those spin, and then a child does. */
SCENE(crowd)
{
    enum { EARLY = 300, LATE = 100 };
    pthread_t threads[EARLY + LATE];
    pthread_barrier_init(&all_go, NULL, EARLY + LATE + 1);
    for (int i = 0; i < EARLY + LATE; i++) {
        if (i == EARLY)
            announce("crowded");
        if (i >= EARLY)
            sleep_ms(1);
        threads[i] = start_thread(i < EARLY ? early_thread : late_thread, NULL);
    }
    await("go");
    pthread_barrier_wait(&all_go);
    for (int i = 0; i < EARLY + LATE; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0) {
        called_by_made_code();
        _exit(0);
    }
    return wait(NULL) < 0;
}

static void *brief_thread(void *unused)
{
    spin(7);
    return unused;
}

SCENE(brief_threads)
{
    for (long left = number(arguments[0]); left > 0; left--)
        pthread_join(start_thread(brief_thread, NULL), NULL);
    return 0;
}

/* Each is likely to have ended before the recorder hears from its client. */
SCENE(brief_forks)
{
    for (long left = number(arguments[0]); left > 0; left--) {
        if (fork() == 0) {
            ZTK_MESSAGE_LITERAL("forked");
            _exit(0);
        }
        wait(NULL);
    }
    return 0;
}

SCENE(not_dumpable)
{
    EXPECT(prctl(PR_SET_DUMPABLE, 0) == 0);
    announce("hidden");
    await("stop");
    return 0;
}
