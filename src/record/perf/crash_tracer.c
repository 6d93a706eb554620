#include "record/perf/crash_tracer.h"

#include "base/map.h"
#include "platform/clock.h"
#include "record/perf/perf_rings.h"

#include <dirent.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- The tracer's process ---- */

/* The kernel backs up this far, at most, to repeat a system call that a signal has interrupted. */
enum { SYSTEM_CALL_BYTES = 4 };

typedef struct {
    crash_report report;
    uint64_t faulted_at, signalled_at; /* where its last fault and its last signal of a crash found it */
} suspect;

typedef struct {
    int socket;
    map suspects; /* each thread that has had the signal of a crash */
    map latest;   /* for each process, the last thread that became one */
} tracing;

typedef struct {
    suspect *thread;
    uint32_t interrupted; /* the place of the frame that the signal of the crash interrupted, or 0 */
    bool last_was_exact;
} unwinding;

static bool is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT ||
           number == SIGTRAP || number == SIGSYS;
}

static long trace(int request, pid_t tid, uintptr_t data)
{
    return syscall(SYS_ptrace, (long)request, (long)tid, 0L, data);
}

static uint32_t process_of(pid_t tid)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)tid);
    FILE *file = fopen(line, "re");
    uint32_t pid = (uint32_t)tid;
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "Tgid:", 5) == 0)
            pid = (uint32_t)strtoul(line + 5, NULL, 10);
    }
    if (file)
        fclose(file);
    return pid;
}

/* Where a stopped thread is, or 0. On every processor the line ends with it. */
static uint64_t instruction_of(pid_t tid)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/syscall", (int)tid);
    FILE *file = fopen(line, "re");
    const char *last = file && fgets(line, sizeof line, file) ? strrchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return last ? strtoull(last, NULL, 16) : 0;
}

static void clear_suspect(tracing *t, pid_t tid)
{
    suspect *s = map_find(&t->suspects, (uint64_t)tid);
    if (s && map_get(&t->latest, s->report.pid) == (uint64_t)tid)
        map_remove(&t->latest, s->report.pid);
    map_remove(&t->suspects, (uint64_t)tid);
    free(s);
}

/* The program may yet handle it and carry on, as runtimes do all the time. So nothing is unwound until a thread ends.
 */
static void note_signal(tracing *t, pid_t tid, int number)
{
    siginfo_t info;
    if (!is_crash(number) || trace(PTRACE_GETSIGINFO, tid, (uintptr_t)&info) != 0)
        return;
    suspect *s = map_find(&t->suspects, (uint64_t)tid);
    if (!s) {
        map_put(&t->suspects, (uint64_t)tid, s = NEW(suspect));
        s->report.pid = process_of(tid);
        s->report.tid = (uint32_t)tid;
    }
    crash_report *report = &s->report;
    s->signalled_at = instruction_of(tid);
    if (info.si_code > 0)
        s->faulted_at = s->signalled_at;
    /* A handler that raises its signal again does not change where the fault was. */
    if (info.si_code > 0 || report->signal != (uint32_t)number)
        report->fault_address = info.si_code > 0 ? (uintptr_t)info.si_addr : 0;
    report->signal = (uint32_t)number;
    report->time_ns = ztk_os_monotonic_ns();
    map_set(&t->latest, report->pid, (uint64_t)tid);
}

/* A handler may itself be interrupted, as by the end of a child that it has started. */
static bool is_where_it_crashed(const suspect *s, uint64_t address)
{
    return s->signalled_at == 0 || s->signalled_at - address <= SYSTEM_CALL_BYTES || address == s->faulted_at;
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    unwinding *u = context;
    crash_report *report = &u->thread->report;
    Dwarf_Addr address;
    bool exact;
    if (!dwfl_frame_pc(frame, &address, &exact))
        return DWARF_CB_ABORT;
    /* Besides the first, that is so of the code that a handler returns to, and then of the code that it interrupted. */
    if (exact && u->last_was_exact && report->count > 1 && u->interrupted == 0 &&
        is_where_it_crashed(u->thread, address))
        u->interrupted = report->count;
    u->last_was_exact = exact;
    report->addresses[report->count++] = address - !exact;
    return report->count < STACK_LIMIT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* libdw's own would ask the network. The unwinding tables are in the binaries themselves. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *path,
                              const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

static void unwind(pid_t tid, unwinding *u)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    Dwfl *modules = dwfl_begin(&callbacks);
    if (modules && dwfl_linux_proc_report(modules, tid) == 0 && dwfl_report_end(modules, NULL, NULL) == 0 &&
        dwfl_linux_proc_attach(modules, tid, true) == 0)
        dwfl_getthread_frames(modules, tid, add_frame, u);
    dwfl_end(modules);
}

/* A call through a bad pointer leads where no table says how to go on, but has just pushed its return address. The
 * thread will not run again, and its core has been dumped, so it is put back in that call. */
static bool undo_call(pid_t tid)
{
#if defined(__x86_64__)
    enum { CODE_SEGMENT_32_BIT = 0x23 };
    struct user_regs_struct registers;
    uint64_t pushed;
    if (trace(PTRACE_GETREGS, tid, (uintptr_t)&registers) != 0 ||
        syscall(SYS_ptrace, (long)PTRACE_PEEKDATA, (long)tid, registers.rsp, &pushed) != 0)
        return false;
    bool narrow = registers.cs == CODE_SEGMENT_32_BIT;
    registers.rip = (narrow ? (uint32_t)pushed : pushed) - 1;
    registers.rsp += narrow ? sizeof(uint32_t) : sizeof pushed;
    return trace(PTRACE_SETREGS, tid, (uintptr_t)&registers) == 0;
#else
    (void)tid;
    return false;
#endif
}

/* It has crashed if its signal is killing it, or if it is ending inside that signal's handler. */
static void note_exit(tracing *t, pid_t tid)
{
    suspect *s = map_find(&t->suspects, (uint64_t)tid);
    crash_report *report = s ? &s->report : NULL;
    unsigned long status = 0;
    if (report && map_get(&t->latest, report->pid) == (uint64_t)tid &&
        trace(PTRACE_GETEVENTMSG, tid, (uintptr_t)&status) == 0) {
        unwinding u = {.thread = s};
        unwind(tid, &u);
        bool killed = WIFSIGNALED((int)status) && (uint32_t)WTERMSIG((int)status) == report->signal;
        if (killed && report->count > 0 && report->signal == SIGSEGV && report->addresses[0] == report->fault_address &&
            undo_call(tid)) {
            report->count = 1;
            unwind(tid, &u);
        }
        bool in_handler = u.interrupted > 0;
        if (!killed && in_handler) {
            report->count -= u.interrupted;
            memmove(report->addresses, report->addresses + u.interrupted, report->count * sizeof *report->addresses);
        }
        if ((killed || in_handler) && send(t->socket, report, sizeof *report, MSG_NOSIGNAL) > 0)
            recv(t->socket, &(char){0}, 1, 0);
    }
    clear_suspect(t, tid);
}

static void follow(tracing *t)
{
    int status;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status))
            continue;
        int happening = status >> 16;
        int number = WSTOPSIG(status);
        if (happening == 0)
            note_signal(t, tid, number);
        else if (happening == PTRACE_EVENT_EXIT)
            note_exit(t, tid);
        /* A process that job control has stopped stays so. */
        bool stopped = happening == PTRACE_EVENT_STOP && number != SIGTRAP;
        trace(stopped ? PTRACE_LISTEN : PTRACE_CONT, tid, happening == 0 ? (uintptr_t)number : 0);
    }
}

static void close_all_but(int kept)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (*entry->d_name != '.' && fd != kept && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}

static _Noreturn void be_tracer(int socket, pid_t child)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "zonetick-crash");
    close_all_but(socket);
    uintptr_t options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXIT;
    int code = trace(PTRACE_SEIZE, child, options) == 0 ? 0 : errno;
    if (send(socket, &code, sizeof code, MSG_NOSIGNAL) > 0 && code == 0)
        follow(&(tracing){.socket = socket});
    _exit(0);
}

/* ---- The recorder's side ---- */

static bool explain_refusal(int code, error *e)
{
    long scope;
    if (code == EPERM && kernel_setting("yama/ptrace_scope", &scope) && scope > 1)
        return fail(e, "kernel.yama.ptrace_scope is %ld, and must be 1 or less", scope);
    return fail(e, "ptrace failed (%s): something else traces the program, or a container's seccomp profile forbids it",
                strerror(code));
}

bool crash_tracer_open(crash_tracer *t, pid_t child, error *e)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(e, "cannot make a socket: %s", strerror(errno));
    pid_t pid = fork();
    if (pid == 0)
        be_tracer(ends[1], child);
    int code = errno;
    close(ends[1]);
    *t = (crash_tracer){pid > 0 ? pid : 0, ends[0], true};
    if (pid > 0 && recv(t->socket, &code, sizeof code, 0) != sizeof code)
        code = EPERM;
    if (pid > 0 && code == 0)
        return true;
    crash_tracer_close(t);
    return pid > 0 ? explain_refusal(code, e) : fail(e, "cannot start a process: %s", strerror(code));
}

bool crash_tracer_next(const crash_tracer *t, crash_report *report)
{
    return t->open && recv(t->socket, report, sizeof *report, MSG_DONTWAIT) == sizeof *report;
}

void crash_tracer_release(const crash_tracer *t)
{
    send(t->socket, "", 1, MSG_NOSIGNAL);
}

void crash_tracer_close(crash_tracer *t)
{
    if (t->pid > 0) {
        kill(t->pid, SIGKILL);
        waitpid(t->pid, NULL, 0);
    }
    if (t->open)
        close(t->socket);
    *t = (crash_tracer){0};
}
