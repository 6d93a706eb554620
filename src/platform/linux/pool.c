/* The memory of a pool and its drain: where it is mapped, how it is shared, and how it grows.
 *
 * After mlockall, whatever we add stays unlocked, so that the program's limit on locked memory is left to the program.
 */
#include "platform/clock.h"
#include "platform/os.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { REMOTE_PLACES = 4, ADVICE_COLD = 20 };

/* ThreadSanitizer's, if the program has it. */
void AnnotateBenignRaceSized(const char *file, int line, const volatile void *start, size_t size, const char *why)
    __attribute__((weak));

/* A sandbox may kill for munlock, so it is called only where locked pages have refused a piece of advice. */
static void unlock_pages(void *pages, size_t size, int harmless_advice)
{
    if (madvise(pages, size, harmless_advice) != 0 && errno == EINVAL)
        munlock(pages, size);
}

void *ztk_os_map_unlocked(size_t size)
{
    void *pages = ztk_os_map(size);
    size_t mapped = size;
    if (!pages && errno == EAGAIN)
        pages = ztk_os_map(mapped = 1);
    if (!pages)
        return NULL;
    unlock_pages(pages, mapped, MADV_DONTNEED);
    void *whole = mapped == size ? pages : mremap(pages, mapped, size, MREMAP_MAYMOVE);
    if (whole == MAP_FAILED)
        munmap(pages, mapped);
    return whole == MAP_FAILED ? NULL : whole;
}

/* Unless the client is built with it too, ThreadSanitizer sees our calls of memcpy but not the atomics that order them.
 */
static void hide_from_sanitizer(const void *pages, size_t size)
{
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define CLIENT_IS_SANITIZED
#endif
#endif
#if defined(__SANITIZE_THREAD__) || defined(CLIENT_IS_SANITIZED)
    (void)pages, (void)size;
#else
    if (AnnotateBenignRaceSized)
        AnnotateBenignRaceSized(__FILE__, __LINE__, pages, size, "zonetick's pool");
#endif
}

/* The kernel hands out addresses next to those in use. Terabytes away from them, a gap in a mapping stays free. Places
 * are further apart than a pool is large, and each process has its own random offset. A 32-bit one has no room. */
static void *remote_place(unsigned number)
{
    enum { PLACE_BITS = 32, RANDOM_MASK = 0x0FFF0000 };
    void *usual = sizeof(void *) < 8 ? NULL : ztk_os_map(1);
    if (!usual)
        return NULL;
    ztk_os_unmap(usual, 1);
    uint64_t place = (((uintptr_t)usual - (uint64_t)(uintptr_t)usual / 8) >> PLACE_BITS) - number;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)(uintptr_t)(place << PLACE_BITS | (getauxval(AT_RANDOM) & RANDOM_MASK));
}

static void *map_remotely(size_t size, int flags, int fd, bool *remote)
{
    for (unsigned number = 1;; number++) {
        void *wanted = remote_place(number);
        void *pages = mmap(wanted, size, PROT_READ | PROT_WRITE, flags, fd, 0);
        *remote = pages == wanted;
        if (pages == MAP_FAILED)
            return NULL;
        if (*remote || !wanted || number == REMOTE_PLACES) {
            hide_from_sanitizer(pages, size);
            return pages;
        }
        munmap(pages, size);
    }
}

void *ztk_os_map_pool(size_t size, int *fd, bool *can_grow)
{
    if (!fd)
        return map_remotely(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, can_grow);
    /* A memfd counts as a file: growing it past the limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        errno = EFBIG;
        return NULL;
    }
    *fd = memfd_create("zonetick", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0)
        return NULL;
    void *pages = NULL;
    if (ftruncate(*fd, (off_t)size) == 0 && fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        pages = map_remotely(size, MAP_SHARED, *fd, can_grow);
    if (!pages) {
        int error = errno;
        close(*fd);
        errno = error;
        return NULL;
    }
    /* The lock belongs to the open file, which the mapping keeps alive after the descriptor is closed. */
    flock(*fd, LOCK_SH | LOCK_NB);
    return pages;
}

bool ztk_os_can_extend_shared(void)
{
    return true;
}

void *ztk_os_extend_shared(void *granule, size_t size, void *place)
{
    unlock_pages(granule, OS_GRANULE_BYTES, ADVICE_COLD);
    void *whole =
        mremap(granule, OS_GRANULE_BYTES, size, place ? MREMAP_MAYMOVE | MREMAP_FIXED : MREMAP_MAYMOVE, place);
    return whole == MAP_FAILED ? NULL : whole;
}

bool ztk_os_move_pages(void *pages, size_t size, void *place)
{
    return mremap(pages, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place;
}

void ztk_os_keep_from_forks(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTFORK);
    madvise(pages, size, MADV_DONTDUMP);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the built-ins write through both */
void ztk_os_grow_pool(void *pages, uint32_t *end, uint32_t new_end, uint32_t *lock)
{
    int saved_errno = errno;
    /* No handler may wait for the lock on the thread that holds it, or jump away with it. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        ztk_os_nap(20 * (uint64_t)NS_PER_US);
    uint32_t last_page = *end - OS_GRANULE_BYTES;
    unlock_pages((char *)pages + last_page, OS_GRANULE_BYTES, ADVICE_COLD);
    if (new_end > *end && mremap((char *)pages + last_page, OS_GRANULE_BYTES, new_end - last_page, 0) != MAP_FAILED)
        __atomic_store_n(end, new_end, __ATOMIC_RELEASE);
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved_errno;
}
