/* What starts a process, and waiting for one to end. */
#include "preload/waits/descriptors.h"

#include "preload/exec.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>

static uint64_t object_of_process(object_kind kind, pid_t pid)
{
    return object_of(kind, (uint64_t)pid, 0);
}

/* ---- Starting ---- */

uint64_t new_start_object(void)
{
    static _Atomic uint32_t started;
    return object_of(OBJECT_START, own_process(), atomic_fetch_add(&started, 1));
}

static OS_THREAD_LOCAL uint64_t fork_object;

static void before_fork(void)
{
    record_wake(fork_object = new_start_object());
}

static void after_fork_in_child(void)
{
    record_pair(EVENT_WOKEN, fork_object | BY_START, 0);
}

/* After the client's constructor, so that in a fork the client's handler runs before ours. */
__attribute__((constructor(103))) static void record_start(void)
{
    if (!preload_wants(PRELOAD_WAITS))
        return;
    pthread_atfork(before_fork, NULL, after_fork_in_child);
    record_pair(EVENT_WOKEN, object_of_process(OBJECT_EXEC, getpid()) | BY_START,
                object_of_process(OBJECT_SPAWN, getppid()));
}

/* The child of a vfork records on its parent's thread, which is just where its start belongs. */
void preload_before_start(bool spawns)
{
    if (waits_wanted())
        record_wake(object_of_process(spawns ? OBJECT_SPAWN : OBJECT_EXEC, getpid()));
}

WRAP(FILE *, popen, const char *command, const char *mode)
{
    preload_before_start(true);
    FILE *file = NEXT(popen)(command, mode);
    if (file && waits_wanted())
        wrap_streams_like(file);
    return file;
}

/* ---- Ending ---- */

__attribute__((destructor(102))) static void record_end(void)
{
    if (!waits_wanted())
        return;
    /* The child of a vfork has its parent's memory, but not its descriptors. */
    if ((uint32_t)getpid() == own_process())
        forget_all_descriptors();
    record_wake(object_of_process(OBJECT_CHILD_END, getppid()));
    record_wake(object_of_process(OBJECT_PROCESS_END, getpid()));
}

WRAP(void, _exit, int status)
{
    record_end();
    preload_note_end();
    NEXT(_exit)(status);
}

WRAP(void, _Exit, int status)
{
    record_end();
    preload_note_end();
    NEXT(_Exit)(status);
}

/* ---- Waiting ---- */

/* A child announces its end some time before its parent can see that. */
static uint64_t end_of_child(pid_t pid)
{
    return pid > 0 ? object_of_process(OBJECT_PROCESS_END, pid) | BY_TRANSFER : WOKEN_BY_UNKNOWN;
}

WRAP(int, waitid, idtype_t kind, id_t id, siginfo_t *about, int flags)
{
    THIS_CALL(waitid);
    if (!(flags & WNOHANG))
        begin_wait(&call, NULL, 0);
    int result = NEXT(waitid)(kind, id, about, flags);
    end_wait(&call, end_of_child(result == 0 && about ? about->si_pid : 0));
    return result;
}

uint64_t object_of_signal(void)
{
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    siginfo_t about = {0};
    NEXT(waitid)(P_ALL, 0, &about, WEXITED | WNOHANG | WNOWAIT);
    ztk_os_cancel_restore(held);
    errno = saved_errno;
    return about.si_pid > 0 ? object_of_process(OBJECT_PROCESS_END, about.si_pid) | BY_LAST_WAKE : WOKEN_BY_UNKNOWN;
}

static pid_t wait_for_child(wrapped_call *call, pid_t pid, int *status, int flags, void *usage);

WRAP(pid_t, wait4, pid_t pid, int *status, int flags, void *usage)
{
    THIS_CALL(wait4);
    return wait_for_child(&call, pid, status, flags, usage);
}

WRAP(pid_t, wait3, int *status, int flags, void *usage)
{
    THIS_CALL(wait3);
    return wait_for_child(&call, -1, status, flags, usage);
}

WRAP(pid_t, waitpid, pid_t pid, int *status, int flags)
{
    THIS_CALL(waitpid);
    return wait_for_child(&call, pid, status, flags, NULL);
}

WRAP(pid_t, wait, int *status)
{
    THIS_CALL(wait);
    return wait_for_child(&call, -1, status, 0, NULL);
}

static pid_t wait_for_child(wrapped_call *call, pid_t pid, int *status, int flags, void *usage)
{
    if (waits_wanted() && !(flags & WNOHANG)) {
        pid_t ended = NEXT(wait4)(pid, status, flags | WNOHANG, usage);
        if (ended != 0)
            return ended;
        begin_wait(call, NULL, 0);
    }
    pid_t ended = NEXT(wait4)(pid, status, flags, usage);
    end_wait(call, end_of_child(ended));
    return ended;
}

WRAP(int, system, const char *command)
{
    THIS_CALL(system);
    preload_before_start(true);
    begin_wait(&call, NULL, 0);
    int result = NEXT(system)(command);
    end_wait(&call, object_of_process(OBJECT_CHILD_END, getpid()) | BY_LAST_WAKE);
    return result;
}

WRAP(int, pclose, FILE *file)
{
    THIS_CALL(pclose);
    int fd = fileno(file);
    forget_descriptor(fd);
    begin_wait(&call, NULL, 0);
    int result = NEXT(pclose)(file);
    end_wait(&call, object_of_process(OBJECT_CHILD_END, getpid()) | BY_LAST_WAKE);
    /* Its last write has made it known again. */
    forget_descriptor(fd);
    return result;
}
