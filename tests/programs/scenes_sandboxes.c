/* Programs that confine themselves. */
#include "subject.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Classic BPF and seccomp's constants, from the kernel's headers, which musl systems often lack. */
typedef struct {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t operand;
} instruction;

enum { LOAD_WORD = 0x20, JUMP_IF_EQUAL = 0x15, RETURN = 0x06, SET_FILTER = 1, ON_ALL_THREADS = 1, MOST_CALLS = 32 };
#define ALLOW 0x7FFF0000U
#define KILL_PROCESS 0x80000000U

static unsigned filter_flags;

static void filter_calls(const uint32_t *calls, size_t count, uint32_t if_listed, uint32_t otherwise)
{
    instruction code[MOST_CALLS + 3] = {{LOAD_WORD, 0, 0, 0}};
    for (size_t i = 0; i < count; i++)
        code[1 + i] = (instruction){JUMP_IF_EQUAL, (uint8_t)(count - i), 0, calls[i]};
    code[count + 1] = (instruction){RETURN, 0, 0, otherwise};
    code[count + 2] = (instruction){RETURN, 0, 0, if_listed};
    struct {
        unsigned short count;
        instruction *code;
    } program = {(unsigned short)(count + 3), code};
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SET_FILTER, filter_flags, &program) == 0);
}

static void forbid_sockets(void)
{
    static const uint32_t calls[] = {SYS_socket, SYS_connect, SYS_bind, SYS_listen, SYS_accept4, SYS_sendmsg};
    filter_calls(calls, sizeof calls / sizeof *calls, KILL_PROCESS, ALLOW);
}

static void confine(const char *how)
{
    filter_flags = strcmp(how, "all_sockets") == 0 ? ON_ALL_THREADS : 0;
    if (strcmp(how, "network") == 0)
        EXPECT(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
    else
        forbid_sockets();
}

/* [PROGRAM...]: without sockets, forks a child that does 5 zones and then runs the program. */
SCENE(fork_without_sockets)
{
    forbid_sockets();
    pid_t child = fork();
    if (child == 0) {
        work(5);
        _exit(arguments[0] ? execvp(arguments[0], arguments) : 0);
    }
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    return 0;
}

/* network|sockets|all_sockets ZONES: works once the file "go" is there. */
SCENE(confined)
{
    confine(arguments[0]);
    work(1);
    announce("running");
    await("go");
    announce("working");
    work(number(arguments[1]));
    announce("done");
    return 0;
}

static void *work_a_while(void *unused)
{
    ZTK_THREAD_NAME("worker");
    ZTK_MESSAGEF("thread %d", 2);
    work(200000);
    return unused;
}

/* [FILE]: records from two threads, in a sandbox that kills for all but what threads, malloc and exit need themselves.
 * With a file the sandbox is of all threads and allows writing, and it goes on until that is there. */
SCENE(only_everyday_calls)
{
    enum { CLONE3 = 435, CALLS_FOR_FILES = 5 };
    static const uint32_t calls[] = {
        SYS_mmap,  SYS_munmap,          SYS_mremap,        SYS_mprotect,  SYS_madvise,        SYS_brk,    SYS_futex,
        SYS_clone, SYS_rt_sigprocmask,  SYS_rt_sigaction,  SYS_exit,      SYS_exit_group,     SYS_getpid, SYS_gettid,
        SYS_rseq,  SYS_set_robust_list, SYS_clock_gettime, SYS_getrandom, SYS_tgkill,         SYS_prctl,  CLONE3,
        SYS_write, SYS_fstat,           SYS_newfstatat,    SYS_faccessat, SYS_clock_nanosleep};
    filter_flags = arguments[0] ? ON_ALL_THREADS : 0;
    filter_calls(calls, sizeof calls / sizeof *calls - (arguments[0] ? 0 : CALLS_FOR_FILES), ALLOW, KILL_PROCESS);
    pthread_t other = start_thread(work_a_while, NULL);
    work_a_while(NULL);
    while (arguments[0] && syscall(SYS_faccessat, AT_FDCWD, arguments[0], F_OK) != 0) {
        ZTK_MESSAGE_LITERAL("waiting");
        sleep_ms(2);
    }
    return pthread_join(other, NULL);
}

static void play_frames(void)
{
    for (int i = 0; i < 5; i++) {
        ZTK_FRAME();
        ZTK_ZONE("tick");
        sleep_ms(2);
    }
    ZTK_FRAME();
}

/* [SECONDS]: plays five frames; and then as many in a child whose clock is that far ahead. */
SCENE(frames_in_time)
{
    enum { NEW_TIME_NAMESPACE = 0x80 };
    play_frames();
    if (!arguments[0])
        return 0;
    EXPECT(unshare(NEW_TIME_NAMESPACE) == 0);
    int offsets = open("/proc/self/timens_offsets", O_WRONLY);
    EXPECT(dprintf(offsets, "monotonic %s 0", arguments[0]) > 0);
    close(offsets);
    if (fork() == 0)
        play_frames();
    else
        wait(NULL);
    return 0;
}
