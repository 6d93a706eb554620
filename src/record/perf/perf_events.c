#include "record/perf/perf_events.h"

#include "platform/linux/recorder.h"
#include "platform/os.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#endif

enum {
    WAKE_SHARE = 4,     /* of a ring, at which the kernel wakes its reader */
    READ_LOST = 1 << 4, /* PERF_FORMAT_LOST, from Linux 6.0 */
    CORE_LIMIT = 8192,  /* the kernel's own */
};

bool kernel_setting(const char *name, long *value)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/sys/kernel/%s", name);
    FILE *file = fopen(line, "re");
    bool found = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    *value = found ? strtol(line, NULL, 10) : 0;
    return found;
}

bool explain_refused_event(int code, error *e)
{
    /* First, since no setting can be read then either. */
    if (code == EMFILE)
        return fail(e, "it takes %d descriptors for each core, which is more than `ulimit -n` allows", RING_KINDS);
    long paranoid;
    if (!kernel_setting("perf_event_paranoid", &paranoid))
        return fail(e,
                    "perf_event_open failed (%s), and there is no setting kernel.perf_event_paranoid: the kernel lacks "
                    "CONFIG_PERF_EVENTS, or a sandbox hides it",
                    strerror(code));
    if ((code == EACCES || code == EPERM) && paranoid > 2)
        return fail(
            e, "kernel.perf_event_paranoid is %ld, and must be 2 or less: sudo sysctl kernel.perf_event_paranoid=2",
            paranoid);
    if (code == EACCES || code == EPERM || code == ENOSYS)
        return fail(e,
                    "perf_event_open was refused (%s), though kernel.perf_event_paranoid is %ld: a container's seccomp "
                    "profile or a security module forbids it; in Docker, add --cap-add PERFMON",
                    strerror(code), paranoid);
    return fail(e,
                "perf_event_open failed (%s); sampling needs Linux 4.17 or later, and kernel.perf_event_paranoid, now "
                "%ld, at 2 or less",
                strerror(code), paranoid);
}

long status_number(const char *status, const char *field)
{
    char label[32];
    int size = snprintf(label, sizeof label, "\n%s:", field);
    const char *line = strstr(status, label);
    return line ? strtol(line + size, NULL, 10) : -1;
}

uint32_t innermost_id(const char *status, uint32_t otherwise)
{
    const char *line = strstr(status, "\nNSpid:\t");
    return line ? (uint32_t)strtoul(memrchr(line, '\t', 1 + strcspn(line + 1, "\n")), NULL, 10) : otherwise;
}

/* The kernel's rule is the one for reading a process through ptrace. */
bool explain_refused_process(int code, pid_t pid, pid_t thread, error *e)
{
    if (code != EACCES && code != EPERM)
        return explain_refused_event(code, e);
    char path[64];
    char status[OS_PAGE_BYTES];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/task/%d/status", pid, thread);
    if (!ztk_linux_read_file(path, status, sizeof status) || stat(path, &file) != 0)
        return fail(e, "the kernel hides process %d from this user", pid);
    if (status_number(status, "Uid") != (long)getuid())
        return fail(e, "process %d belongs to another user (id %ld): record as that user, or as root", pid,
                    status_number(status, "Uid"));
    if (status_number(status, "Gid") != (long)getgid())
        return fail(e, "process %d runs in another group (id %ld): record in that group, or as root", pid,
                    status_number(status, "Gid"));
    /* The files of such a process belong to root. */
    if (file.st_uid != getuid())
        return fail(e,
                    "process %d is not dumpable, because it is setuid, has changed its user or has cleared "
                    "PR_SET_DUMPABLE: only root may record it",
                    pid);
    return fail(e,
                "the kernel refuses access to process %d (%s): it has capabilities that this user lacks, or a "
                "security module protects it",
                pid, strerror(code));
}

static struct perf_event_attr attributes_of(const event_settings *settings, ring_kind kind, event_start start)
{
    struct perf_event_attr a = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof a,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | (settings->with_ids ? PERF_SAMPLE_ID : 0),
        .read_format = settings->old_kernel ? 0 : READ_LOST,
        .disabled = start != START_NOW,
        .inherit = start != START_NEVER,
        .enable_on_exec = start == START_AT_EXEC,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .sample_id_all = 1,
        .watermark = 1,
        .wakeup_watermark = settings->ring_bytes[kind] / WAKE_SHARE,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .context_switch = kind == RING_SWITCHES,
    };
    if (kind == RING_TASKS) {
        a.mmap = a.mmap2 = a.comm = a.comm_exec = a.task = 1;
        a.build_id = !settings->old_kernel;
    } else if (kind == RING_SAMPLES) {
        a.config = PERF_COUNT_SW_CPU_CLOCK;
        a.sample_period = settings->period_ns;
        a.sample_type |= PERF_SAMPLE_CALLCHAIN;
#if defined(__x86_64__)
        a.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        /* The general registers, and the instruction pointer. */
        a.sample_regs_user = ((2U << PERF_REG_X86_IP) - 1) | 0xFFU << PERF_REG_X86_R8;
        a.sample_stack_user = settings->copied_bytes;
#endif
    }
    return a;
}

int perf_event_start(event_settings *settings, ring_kind kind, event_start start, pid_t thread, uint32_t core)
{
    for (;;) {
        struct perf_event_attr a = attributes_of(settings, kind, start);
        int fd = (int)syscall(SYS_perf_event_open, &a, thread, (int)core, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0 || errno != EINVAL || settings->old_kernel)
            return fd;
        settings->old_kernel = true;
    }
}

id_list online_cores(void)
{
    /* A container may show a list of its own making, so the cores that we may run on count too. */
    cpu_set_t set[CORE_LIMIT / CPU_SETSIZE] = {0};
    sched_getaffinity(0, sizeof set, set);
    char list[OS_PAGE_BYTES];
    if (!ztk_linux_read_file("/sys/devices/system/cpu/online", list, sizeof list))
        snprintf(list, sizeof list, "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
    for (char *at = list; *at >= '0' && *at <= '9'; at += *at == ',') {
        size_t core = strtoul(at, &at, 10);
        for (size_t last = *at == '-' ? strtoul(at + 1, &at, 10) : core; core <= last && core < CORE_LIMIT; core++)
            CPU_SET_S(core, sizeof set, set);
    }
    id_list cores = {0};
    for (uint32_t core = 0; core < CORE_LIMIT; core++) {
        if (CPU_ISSET_S(core, sizeof set, set))
            *vec_add(&cores) = core;
    }
    return cores;
}
