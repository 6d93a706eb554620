/* The parts of os.h and clock.h that POSIX covers. */
#include "platform/posix.h"

#include "platform/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <link.h>
#endif

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

/* Below 64, so that the kernel need not grow the descriptor table, which takes milliseconds once there are threads. */
enum { FIRST_PRIVATE_FD = 44 };

const char *ztk_error_text(int error)
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
    const char *description = strerrordesc_np(error);
    return description ? description : "unknown error";
#else
    return strerror(error);
#endif
}

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

const int64_t *_Atomic ztk_posix_clock_offset_ns;

uint64_t ztk_os_monotonic_ns(void)
{
#ifdef CLOCK_UPTIME_RAW /* where this is, CLOCK_MONOTONIC steps a microsecond at a time */
    return read_clock_ns(CLOCK_UPTIME_RAW);
#else
    const int64_t *offset_ns = atomic_load_explicit(&ztk_posix_clock_offset_ns, memory_order_acquire);
    return read_clock_ns(CLOCK_MONOTONIC) - (offset_ns ? (uint64_t)*offset_ns : 0);
#endif
}

uint64_t ztk_os_wall_ns(void)
{
    return read_clock_ns(CLOCK_REALTIME);
}

void *ztk_os_allocate(size_t size)
{
    return calloc(size, 1);
}

void ztk_os_free(void *block)
{
    free(block);
}

void *ztk_os_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *ztk_os_map_shared(size_t size, size_t mapped_size)
{
    /* Closed at first, since after mlockall all of it would be filled. */
    char *pages = mmap(NULL, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (size > mapped_size)
        munmap(pages + mapped_size, size - mapped_size);
    if (mprotect(pages, mapped_size, PROT_READ | PROT_WRITE) == 0)
        return pages;
    munmap(pages, mapped_size);
    return NULL;
}

void ztk_os_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

static int start_with(const pthread_attr_t *attributes, os_thread *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t started;
    int error = pthread_create(&started, attributes, run, argument);
    *thread = error ? 0 : (os_thread)started;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int ztk_os_thread_start(os_thread *thread, void *(*run)(void *), void *argument)
{
    return start_with(NULL, thread, run, argument);
}

#ifdef __GLIBC__
static int add_thread_variables(struct dl_phdr_info *module, size_t size, void *total)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        *(size_t *)total += module->dlpi_phdr[i].p_type == PT_TLS ? module->dlpi_phdr[i].p_memsz : 0;
    return 0;
}
#endif

int ztk_os_small_thread_start(os_thread *thread, void *(*run)(void *), void *argument)
{
    /* Worked out once, since the child of a fork may find the loader locked. */
    static size_t stack_bytes;
    if (stack_bytes == 0) {
        stack_bytes = 1 << 20;
#ifdef __GLIBC__ /* which takes a thread's variables out of its stack */
        dl_iterate_phdr(add_thread_variables, &stack_bytes);
#endif
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    int error = start_with(&attributes, thread, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

bool ztk_os_fork_needs_one_thread(void)
{
#ifdef __ELF__
    extern void __tsan_init(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
    return __tsan_init != NULL;
#else
    return false;
#endif
}

void ztk_os_thread_join(os_thread thread)
{
    pthread_join((pthread_t)thread, NULL);
}

bool ztk_os_thread_is_self(os_thread thread)
{
    return pthread_equal((pthread_t)thread, pthread_self()) != 0;
}

int ztk_os_key_create(os_key *key, void (*at_thread_exit)(void *))
{
    pthread_key_t made = 0;
    int error = pthread_key_create(&made, at_thread_exit);
    *key = (os_key)made;
    return error;
}

void ztk_os_key_delete(os_key key)
{
    pthread_key_delete((pthread_key_t)key);
}

void *ztk_os_key_get(os_key key)
{
    return pthread_getspecific((pthread_key_t)key);
}

void ztk_os_key_set(os_key key, void *value)
{
    pthread_setspecific((pthread_key_t)key, value);
}

bool ztk_os_on_signal_stack(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK) != 0;
}

void ztk_os_nap(uint64_t duration_ns)
{
    _Atomic uint32_t never_woken = 0;
    ztk_os_wait(&never_woken, 0, duration_ns);
}

/* Android's threads cannot be cancelled. */
#if defined(__ANDROID__)
#define PTHREAD_CANCEL_ENABLE 0
#define PTHREAD_CANCEL_DISABLE 1
#define pthread_setcancelstate(state, before) ((void)(state), (void)(before))
#endif

int ztk_os_cancel_hold(void)
{
    int before = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

void ztk_os_cancel_restore(int held)
{
    pthread_setcancelstate(held, NULL);
}

uint32_t ztk_os_process_id(void)
{
    return (uint32_t)getpid();
}

uint32_t ztk_os_parent_id(void)
{
    return (uint32_t)getppid();
}

void ztk_os_host_name(char *name, size_t capacity)
{
    if (gethostname(name, capacity) != 0)
        name[0] = '\0';
    name[capacity - 1] = '\0';
}

void ztk_os_set_variable(const char *name, const char *value)
{
    setenv(name, value, 1);
}

void ztk_os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}

void ztk_os_before_threads_are_killed(void (*handler)(void))
{
    (void)handler;
}

void ztk_posix_adopt(os_handle *handle, int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_PRIVATE_FD);
    if (moved >= 0) {
        close(fd);
        fd = moved;
    }
    struct stat status = {0};
    fstat(fd, &status);
    *handle = (os_handle){
        fd, true, S_ISREG(status.st_mode), S_ISSOCK(status.st_mode), (uint64_t)status.st_dev, status.st_ino};
}

bool ztk_os_handle_intact(const os_handle *handle)
{
    struct stat status;
    return handle->open && fstat(handle->fd, &status) == 0 && (uint64_t)status.st_dev == handle->device &&
           status.st_ino == handle->inode;
}

void ztk_os_handle_close(os_handle *handle)
{
    if (ztk_os_handle_intact(handle))
        close(handle->fd);
    handle->open = false;
}

static bool is_at(const struct stat *file, const char *path)
{
    struct stat there;
    return stat(path, &there) == 0 && there.st_dev == file->st_dev && there.st_ino == file->st_ino;
}

static int claim_with_mode(os_handle *file, const char *path, mode_t mode)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_CREAT, mode);
    if (fd < 0)
        return errno;
    /* If it is no longer at the path, the process that had it a moment ago has set it aside. */
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        ((flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || !is_at(&status, path))) {
        close(fd);
        return EWOULDBLOCK;
    }
    ztk_posix_adopt(file, fd);
    return 0;
}

int ztk_os_file_claim(os_handle *file, const char *path, const char *model)
{
    struct stat status;
    bool has_model = stat(model, &status) == 0 && S_ISREG(status.st_mode);
    return claim_with_mode(file, path, has_model ? (status.st_mode & 0666) | S_IRUSR | S_IWUSR : 0666);
}

int ztk_os_file_set_aside(os_handle *file, const char *path, const char *new_name)
{
    /* A link is to lead to the new file. */
    char target[OS_PATH_BYTES];
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && realpath(path, target))
        path = target;
    int error = fstat(file->fd, &status) == 0 && rename(path, new_name) == 0 ? 0 : errno;
    ztk_os_handle_close(file);
    return error ? error : claim_with_mode(file, path, status.st_mode & 0777);
}

bool ztk_os_file_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool ztk_os_file_lost(const os_handle *file, uint64_t written_bytes)
{
    struct stat status;
    return file->regular && ztk_os_handle_intact(file) && fstat(file->fd, &status) == 0 &&
           (status.st_nlink == 0 || (uint64_t)status.st_size != written_bytes);
}

int ztk_os_file_reclaim(os_handle *file, const char *path)
{
    /* No lock this time: a child that inherited the closed descriptor may hold it. */
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return errno;
    os_handle again;
    ztk_posix_adopt(&again, fd);
    if (again.device != file->device || again.inode != file->inode) {
        ztk_os_handle_close(&again);
        return ESTALE;
    }
    *file = again;
    return 0;
}

bool ztk_os_file_read_start(const char *path, void *data, size_t size)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool whole = read(fd, data, size) == (ssize_t)size;
    close(fd);
    return whole;
}

int ztk_os_file_truncate(const os_handle *file, uint32_t size)
{
    return !file->regular || ftruncate(file->fd, (off_t)size) == 0 ? 0 : errno;
}

int ztk_os_write_all(int fd, const void *data, size_t size)
{
    for (const char *at = data; size > 0;) {
        ssize_t written = write(fd, at, size);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0) {
            at += written;
            size -= (size_t)written;
        }
    }
    return 0;
}

bool ztk_os_absolute_path(const char *path, char absolute[OS_PATH_BYTES])
{
    size_t used = 0;
    if (path[0] != '/' && getcwd(absolute, OS_PATH_BYTES - 1)) {
        used = strlen(absolute);
        absolute[used++] = '/';
    }
    size_t size = strlen(path) + 1;
    if (size > OS_PATH_BYTES - used)
        return false;
    memcpy(absolute + used, path, size);
    return true;
}

int ztk_os_write_quietly(int fd, const void *data, size_t size)
{
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    int error = ztk_os_write_all(fd, data, size);
    if (error == EPIPE || error == EFBIG) {
        sigdelset(&held, error == EPIPE ? SIGXFSZ : SIGPIPE);
        ztk_posix_discard_signal(&held);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

void ztk_os_print_error(const char *line, size_t size)
{
    ztk_os_write_quietly(STDERR_FILENO, line, size);
}
