#include "record/session/recorded_process.h"

#include "platform/clock.h"
#include "record/session/host.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* struct pidfd_info of <linux/pidfd.h>, which has the exit status from Linux 6.15 on. */
typedef struct {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_code;
} pidfd_answer;

#define PIDFD_ASK _IOWR(0xFF, 11, pidfd_answer)
enum { PIDFD_ASK_EXIT = 1 << 3, STAT_EXIT_CODE = 49 /* counted from the state */ };

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* The descriptor that came shares the program's lock. One opened afresh does not, and so can tell when it is gone. */
static int reopen(int fd)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, O_RDWR | O_CLOEXEC);
}

static bool map_pool(int fd, pool *mapped_pool, pool_facts *facts)
{
    /* Were it not sealed, the program could shrink it under us. */
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 || status.st_size > UINT32_MAX)
        return false;
    size_t size = (size_t)status.st_size;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    if (ztk_pool_open(mapped_pool, facts, mapping, size) && mapped_pool->layout.size == size)
        return true;
    munmap(mapping, size);
    return false;
}

bool recorded_process_open(recorded_process *p, drain *d, host *h, const arrival *from, error *e)
{
    int received = from->pool_fd;
    *p = (recorded_process){.pid = from->pid, .pid_fd = from->pid_fd, .lock_fd = reopen(received), .recording = true};
    pool mapped_pool;
    pool_facts facts;
    bool mapped =
        from->pool_version == POOL_VERSION && map_pool(p->lock_fd >= 0 ? p->lock_fd : received, &mapped_pool, &facts);
    close_if_open(&received);
    if (!mapped) {
        close_if_open(&p->pid_fd);
        close_if_open(&p->lock_fd);
        if (from->pool_version != POOL_VERSION)
            return fail(e,
                        "process %d was built with a client of pool version %u, and this zonetick reads version %d; "
                        "%s",
                        (int)from->pid, from->pool_version, POOL_VERSION,
                        from->pool_version < POOL_VERSION ? "rebuild it with this zonetick" : "upgrade zonetick");
        return fail(e, "cannot map the events of process %d: it has overwritten them, or memory or descriptors ran out",
                    (int)from->pid);
    }
    p->lifeline = p->lock_fd >= 0 ? lifeline_open(p->lock_fd) : NULL;
    source_options options = {.session = facts.session,
                              .process = host_claim(h, from->pid, &facts),
                              .joined_late = facts.forked != 0,
                              .ids_are_local = facts.pid == (uint32_t)from->pid};
    ztk_source_open(&p->source, d, &mapped_pool, &facts, options);
    p->backlog.source = &p->source;
    return true;
}

bool recorded_process_has_ended(const recorded_process *p)
{
    if (p->pid_fd >= 0)
        return poll(&(struct pollfd){.fd = p->pid_fd, .events = POLLIN}, 1, 0) > 0;
    return kill(p->pid, 0) != 0 && errno == ESRCH;
}

bool recorded_process_left_pool(const recorded_process *p)
{
    return (p->lock_fd >= 0 && flock(p->lock_fd, LOCK_EX | LOCK_NB) == 0) || recorded_process_has_ended(p);
}

bool recorded_process_holds_pool(const recorded_process *p)
{
    return p->recording && p->lock_fd >= 0 && !recorded_process_left_pool(p);
}

void recorded_process_read_forks(recorded_process *p)
{
    const pool_header *header = p->source.pool.header;
    p->forks.missed = atomic_load(&header->forks_missed);
    p->forks.offering = PEEK(header->forks_offering);
    p->forks.missed_pid = PEEK(header->missed_pid);
    p->forks.missed_cause = PEEK(header->missed_cause);
}

void recorded_process_dismiss(recorded_process *p)
{
    if (p->recording)
        POKE(p->source.pool.header->recorder_left, 1);
    recorded_process_stop_recording(p);
}

bool recorded_process_await_backlog(recorded_process *p)
{
    if (!p->recording || !backlog_has_rounds(&p->backlog))
        return false;
    p->source.ended_ns = p->source.ended_ns ? p->source.ended_ns : ztk_os_monotonic_ns();
    return true;
}

void recorded_process_stop_recording(recorded_process *p)
{
    if (!p->recording)
        return;
    pool *mapped_pool = &p->source.pool;
    POKE(mapped_pool->header->closed, 1);
    for (; recorded_process_await_backlog(p); backlog_advance(&p->backlog))
        ztk_source_pass(&p->source);
    p->recording = false;
    ztk_source_finish(&p->source);
    backlog_free(&p->backlog);
    p->exit_status = PEEK(mapped_pool->header->exit_status);
    recorded_process_read_forks(p);
    munmap(mapped_pool->header, mapped_pool->layout.size);
    lifeline_close(p->lifeline);
    close_if_open(&p->lock_fd);
}

/* Works once the process has been waited for. */
static int status_from_handle(const recorded_process *p)
{
    pidfd_answer answer = {.mask = PIDFD_ASK_EXIT};
    return p->pid_fd >= 0 && ioctl(p->pid_fd, PIDFD_ASK, &answer) == 0 && answer.mask & PIDFD_ASK_EXIT
               ? answer.exit_code
               : -1;
}

/* Works until then. The system shows 0 for another user's process, so only what is not 0 is believed of one. */
static int status_of_zombie(const recorded_process *p)
{
    char line[2048];
    snprintf(line, sizeof line, "/proc/%d/stat", (int)p->pid);
    FILE *file = fopen(line, "re");
    const char *at = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        fclose(file);
    if (!at || strncmp(at, ") Z", 3) != 0)
        return -1;
    for (int i = 0; at && i <= STAT_EXIT_CODE; i++)
        at = strchr(at + 1, ' ');
    int status = at ? (int)strtol(at, NULL, 10) : -1;
    return status != 0 || kill(p->pid, 0) == 0 ? status : -1;
}

process_end recorded_process_end(const recorded_process *p)
{
    int status = status_from_handle(p);
    if (status < 0)
        status = status_of_zombie(p);
    if (status < 0)
        status = status_from_handle(p);
    if (status < 0 && p->exit_status & EXIT_STATUS_KNOWN)
        status = W_EXITCODE((int)(p->exit_status & 0xFF), 0);
    return status < 0 ? (process_end){.how = ENDING_GONE} : process_end_of(status);
}

void recorded_process_close(recorded_process *p)
{
    recorded_process_stop_recording(p);
    ztk_source_describe(&p->source, p->end.how, p->end.status);
    close_if_open(&p->pid_fd);
}
