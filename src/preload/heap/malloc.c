/* The C library's allocation functions. Its strdup and the like call these. */
#include "preload/heap/heap.h"

#include "client/events/adapting.h"
#include "client/session/state.h"
#include "format/heap.h"
#include "preload/exec.h"
#include "preload/obstacles.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

OS_THREAD_LOCAL heap_thread heap_this_thread;
ztk_site heap_site = {.name = HEAP_POOL_NAME, .function = HEAP_POOL_FUNCTION, .file = ""};
_Atomic bool heap_next_found;

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
} next;

static void *own_malloc(size_t size) __attribute__((alias("malloc"), malloc, alloc_size(1), nothrow));

/* A process has one thread until it has called malloc, so nothing else can be here meanwhile. */
bool heap_find_next(void)
{
    static volatile bool finding;
    if (finding)
        return false;
    finding = true;
    FIND_NEXT(next.free, "free");
    FIND_NEXT(next.calloc, "calloc");
    FIND_NEXT(next.realloc, "realloc");
    FIND_NEXT(next.posix_memalign, "posix_memalign");
    FIND_NEXT(next.aligned_alloc, "aligned_alloc");
    FIND_NEXT(next.memalign, "memalign");
    FIND_NEXT(next.valloc, "valloc");
    FIND_NEXT(next.pvalloc, "pvalloc");
    const void *next_malloc = FIND_NEXT(next.malloc, "malloc");
    atomic_store_explicit(&heap_next_found, true, memory_order_release);

    /* These may be missing. The C library allocates its message about that, and frees it at the next that is found. */
    int saved_errno = errno;
    bool was_inside = preload_inside;
    preload_inside = true;
    heap_find_next_cpp(next_malloc);
    heap_find_next_allocators();
    preload_find_next("malloc");
    preload_inside = was_inside;
    errno = saved_errno;
    return true;
}

/* The executable's own malloc comes before ours. It may yet lead here, as a wrapper does, and as the stub does that
 * stands for malloc in a program which is not position-independent. So it is tried. */
static bool is_ours_in_use(void)
{
    void *(*first_malloc)(size_t);
    void (*first_free)(void *);
    *(void **)&first_malloc = dlsym(RTLD_DEFAULT, "malloc");
    *(void **)&first_free = dlsym(RTLD_DEFAULT, "free");
    if (first_malloc == own_malloc)
        return true;
    preload_inside = true;
    heap_this_thread.passed_on = false;
    first_free(first_malloc(1));
    preload_inside = false;
    return heap_this_thread.passed_on;
}

__attribute__((constructor(103))) static void check_at_load(void)
{
    static const char program[] = "/proc/self/exe";
    int saved_errno = errno;
    heap_ready();
    if (preload_wants(PRELOAD_HEAP) && (!is_ours_in_use() || has_renamed_allocator(program)))
        preload_note_unserved(program_invocation_name, ztk_os_process_id(), UNRECORDED_OWN_ALLOCATOR);
    errno = saved_errno;
}

/* The child of a vfork has its parent's heap. */
void preload_note_end(void)
{
    if (!heap_this_thread.last_block || !client() || client()->process_id != ztk_os_process_id() || preload_inside)
        return;
    preload_inside = true;
    ztk_free_at_zero(&heap_site);
    preload_inside = false;
}

static void note_end_at_last(int status, void *unused)
{
    (void)status, (void)unused;
    preload_note_end();
}

/* glibc calls a handler that is added now after all destructors. */
__attribute__((destructor(103))) static void note_exit(void)
{
#ifdef __GLIBC__
    if (preload_wants(PRELOAD_HEAP) && on_exit(note_end_at_last, NULL) == 0)
        return;
#endif
    note_end_at_last(0, NULL);
}

/* Before glibc 2.34, dlsym asks for a little memory, and does without if there is none. */
PRELOAD_EXPORT void *malloc(size_t size)
{
    if (!heap_ready())
        return NULL;
    RETURN_ALLOCATED(next.malloc(size), size);
}

PRELOAD_EXPORT void *calloc(size_t count, size_t size)
{
    if (!heap_ready())
        return NULL;
    RETURN_ALLOCATED(next.calloc(count, size), count * size);
}

PRELOAD_EXPORT void *realloc(void *block, size_t size)
{
    if (!heap_ready())
        return NULL;
    RETURN_MOVED(next.realloc(block, size), block, size);
}

PRELOAD_EXPORT void free(void *block)
{
    if (!heap_ready())
        return;
    FREE_BY(next.free(block), block);
}

PRELOAD_EXPORT int posix_memalign(void **out, size_t alignment, size_t size)
{
    heap_ready();
    RETURN_ALLOCATED_THROUGH(next.posix_memalign(out, alignment, size), out, size);
}

PRELOAD_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    heap_ready();
    RETURN_ALLOCATED(next.aligned_alloc(alignment, size), size);
}

PRELOAD_EXPORT void *memalign(size_t alignment, size_t size)
{
    heap_ready();
    RETURN_ALLOCATED(next.memalign(alignment, size), size);
}

PRELOAD_EXPORT void *valloc(size_t size)
{
    heap_ready();
    RETURN_ALLOCATED(next.valloc(size), size);
}

PRELOAD_EXPORT void *pvalloc(size_t size)
{
    heap_ready();
    RETURN_ALLOCATED(next.pvalloc(size), size);
}
