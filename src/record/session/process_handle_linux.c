#include "record/session/process_handle.h"

#include "record/session/lifeline.h"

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

struct process_handle {
    pid_t pid;
    int pid_fd, lock_fd; /* either may be -1 */
    lifeline *lifeline;
    void *pages;
    size_t size;
};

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

static void map_pool(process_handle *h, int fd)
{
    /* Were it not sealed, the program could shrink it under us. */
    struct stat status;
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0 || status.st_size > UINT32_MAX)
        return;
    h->size = (size_t)status.st_size;
    void *mapping = mmap(NULL, h->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    h->pages = mapping == MAP_FAILED ? NULL : mapping;
}

process_handle *process_handle_open(const arrival *from, void **pages, size_t *size)
{
    int received = from->pool_fd;
    process_handle *h = NEW(process_handle);
    *h = (process_handle){.pid = from->pid, .pid_fd = from->pid_fd, .lock_fd = reopen(received)};
    map_pool(h, h->lock_fd >= 0 ? h->lock_fd : received);
    close_if_open(&received);
    *pages = h->pages;
    *size = h->size;
    return h;
}

void process_handle_begin(process_handle *h)
{
    h->lifeline = h->lock_fd >= 0 ? lifeline_open(h->lock_fd) : NULL;
}

void process_handle_unmap(process_handle *h, size_t discard_from)
{
    if (discard_from < h->size)
        madvise((char *)h->pages + discard_from, h->size - discard_from, MADV_REMOVE);
    if (h->pages)
        munmap(h->pages, h->size);
    lifeline_close(h->lifeline);
    close_if_open(&h->lock_fd);
    h->pages = NULL;
    h->lifeline = NULL;
}

bool process_handle_ended(const process_handle *h)
{
    if (h->pid_fd >= 0)
        return poll(&(struct pollfd){.fd = h->pid_fd, .events = POLLIN}, 1, 0) > 0;
    return kill(h->pid, 0) != 0 && errno == ESRCH;
}

pool_hold process_handle_hold(const process_handle *h)
{
    if ((h->lock_fd >= 0 && flock(h->lock_fd, LOCK_EX | LOCK_NB) == 0) || process_handle_ended(h))
        return POOL_LEFT;
    return h->lock_fd >= 0 ? POOL_HELD : POOL_MAYBE_HELD;
}

/* Works once the process has been waited for. */
static int status_from_handle(const process_handle *h)
{
    pidfd_answer answer = {.mask = PIDFD_ASK_EXIT};
    return h->pid_fd >= 0 && ioctl(h->pid_fd, PIDFD_ASK, &answer) == 0 && answer.mask & PIDFD_ASK_EXIT
               ? answer.exit_code
               : -1;
}

/* Works until then. The system shows 0 for another user's process, so only what is not 0 is believed of one. */
static int status_of_zombie(const process_handle *h)
{
    char line[2048];
    snprintf(line, sizeof line, "/proc/%d/stat", (int)h->pid);
    FILE *file = fopen(line, "re");
    const char *at = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        fclose(file);
    if (!at || strncmp(at, ") Z", 3) != 0)
        return -1;
    for (int i = 0; at && i <= STAT_EXIT_CODE; i++)
        at = strchr(at + 1, ' ');
    int status = at ? (int)strtol(at, NULL, 10) : -1;
    return status != 0 || kill(h->pid, 0) == 0 ? status : -1;
}

process_end process_handle_end(const process_handle *h)
{
    int status = status_from_handle(h);
    if (status < 0)
        status = status_of_zombie(h);
    if (status < 0)
        status = status_from_handle(h);
    return status < 0 ? (process_end){.how = ENDING_GONE} : process_end_of(status);
}

void process_handle_close(process_handle *h)
{
    process_handle_unmap(h, SIZE_MAX);
    close_if_open(&h->pid_fd);
    free(h);
}
