/* Programs that die, fork, and do things to their descriptors. */
#include "subject.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void die(const char *how)
{
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "term") == 0)
        raise(SIGTERM);
    if (strcmp(how, "segv") == 0) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(7);
    if (strcmp(how, "exit") == 0)
        exit(7);
    _exit(7);
}

/* HOW [MILLISECONDS TO WAIT FIRST] */
SCENE(die)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    ZTK_ZONE("one");
    work(1000);
    ZTK_ZONE("two");
    ZTK_ZONE("three");
    ZTK_MESSAGE_LITERAL("last words");
    sleep_ms(number(arguments[1]));
    die(arguments[0]);
    return 0;
}

static void run_worker(int worker, pid_t parent)
{
    ZTK_ZONE("worker");
    work(100);
    if (worker == 2) {
        sleep_ms(300);
        execl("/proc/self/exe", "successor", "work", "7", "5", (char *)NULL);
    }
    while (worker == 3 && getppid() == parent)
        sleep_ms(5);
    if (worker == 3)
        work(1000);
}

/* The third worker calls exec, and the fourth outlives the parent. */
SCENE(fork_workers)
{
    ZTK_ZONE("parent");
    work(10);
    pid_t parent = getpid();
    for (int worker = 0; worker < 4; worker++) {
        if (fork() == 0) {
            run_worker(worker, parent);
            return 10 + worker;
        }
    }
    for (int worker = 0; worker < 3; worker++)
        EXPECT(wait(NULL) > 0);
    return 0;
}

static _Atomic bool stop;

static void *stay_busy(void *unused)
{
    while (!stop)
        work(100);
    return unused;
}

SCENE(fork_while_busy)
{
    pthread_t busy = start_thread(stay_busy, NULL);
    for (int i = 0; i < 30; i++) {
        pid_t child = fork();
        if (child == 0) {
            ZTK_BEGIN(zone, "child");
            ZTK_END(zone);
            ztk_stop();
            _exit(0);
        }
        int status = -1;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    stop = true;
    pthread_join(busy, NULL);
    return 0;
}

SCENE(exit_while_busy)
{
    for (int i = 0; i < 3; i++)
        pthread_detach(start_thread(stay_busy, NULL));
    work(100000);
    return 0;
}

/* A fork that runs no handlers. Its child must not write to the parent's pool. */
SCENE(raw_fork)
{
    ZTK_ZONE("parent");
    work(10);
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
        work(5000);
        return 0;
    }
    EXPECT(wait(NULL) > 0);
    work(10);
    return 0;
}

static void close_everything(void)
{
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
}

SCENE(daemon)
{
    work(1);
    for (int generation = 0; generation < 2; generation++) {
        if (fork() != 0)
            return 0;
        setsid();
        close_everything();
    }
    char folder[4096];
    EXPECT(getcwd(folder, sizeof folder) && chdir("/") == 0);
    sleep_ms(200);
    work(500);
    EXPECT(chdir(folder) == 0);
    if (arguments[0])
        await(arguments[0]);
    return 0;
}

/* Puts a file of its own at every number, where nothing may be written. */
SCENE(take_all_descriptors)
{
    work(100);
    sleep_ms(100);
    close_everything();
    int own = open("own.txt", O_WRONLY | O_CREAT, 0666);
    if (own < 0)
        abort();
    for (int fd = 3; fd < 100; fd++)
        dup2(own, fd);
    EXPECT(chdir("/") == 0);
    work(100000);
    sleep_ms(100);
    return 0;
}

/* A child that goes on to run something uninstrumented, for longer than the test. */
SCENE(leave_a_stranger)
{
    work(5);
    pid_t child = fork();
    if (child == 0) {
        execlp("sleep", "sleep", "100", (char *)NULL);
        _exit(1);
    }
    printf("%d\n", (int)child);
    return 0;
}

/* Works until the file "stop" appears, and then prints how many zones it emitted. */
SCENE(until_told)
{
    long zones = 0;
    ZTK_ZONE("outer");
    for (int round = 0; !announced("stop"); round++) {
        EXPECT(round < 100000);
        ZTK_ZONE("middle");
        work(1000);
        ZTK_FRAME();
        zones += 1001;
        if (round == 0)
            announce("running");
        sleep_ms(1);
    }
    work(number(arguments[0]));
    printf("%ld\n", zones);
    return 0;
}

/* Overwrites its own pool with noise. */
SCENE(scribble)
{
    work(10000);
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512] = "";
    while (maps && fgets(line, sizeof line, maps) && !strstr(line, "memfd:zonetick")) {
    }
    EXPECT(maps && fclose(maps) == 0);
    char *rest;
    uintptr_t start = strtoul(line, &rest, 16);
    uintptr_t size = strtoul(rest + 1, NULL, 16) - start;
    uint64_t *words = (uint64_t *)start; /* NOLINT(performance-no-int-to-ptr) */
    uint64_t noise = (uint64_t)number(arguments[0]) * 0x9E3779B97F4A7C15U + 1;
    while (access("drained", F_OK) != 0)
        sleep_ms(1);
    for (size_t i = 0; i < 1 << 17 && i < size / sizeof *words; i++)
        words[i] = (noise = noise * 6364136223846793005U + 1442695040888963407U) >> (i % 3 * 24);
    sleep_ms(100);
    _exit(0);
}
