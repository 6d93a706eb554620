/* POSIX tells only a parent how a process ended, and nobody that it has called exec. */
#include "record/session/process_handle.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct process_handle {
    pid_t pid;
    void *pages;
    size_t size;
};

process_handle *process_handle_open(const arrival *from, void **pages, size_t *size)
{
    process_handle *h = NEW(process_handle);
    struct stat status;
    h->pid = from->pid;
    h->size = fstat(from->pool_fd, &status) == 0 && status.st_size <= UINT32_MAX ? (size_t)status.st_size : 0;
    void *mapping = h->size > 0 ? mmap(NULL, h->size, PROT_READ | PROT_WRITE, MAP_SHARED, from->pool_fd, 0) : NULL;
    close(from->pool_fd);
    *pages = h->pages = mapping == MAP_FAILED ? NULL : mapping;
    *size = h->size;
    return h;
}

void process_handle_begin(process_handle *h)
{
    (void)h;
}

void process_handle_unmap(process_handle *h, size_t discard_from)
{
    (void)discard_from;
    if (h->pages)
        munmap(h->pages, h->size);
    h->pages = NULL;
}

bool process_handle_ended(const process_handle *h)
{
    return kill(h->pid, 0) != 0 && errno == ESRCH;
}

pool_hold process_handle_hold(const process_handle *h)
{
    return process_handle_ended(h) ? POOL_LEFT : POOL_MAYBE_HELD;
}

process_end process_handle_end(const process_handle *h)
{
    (void)h;
    return (process_end){.how = ENDING_GONE};
}

void process_handle_close(process_handle *h)
{
    process_handle_unmap(h, SIZE_MAX);
    free(h);
}
