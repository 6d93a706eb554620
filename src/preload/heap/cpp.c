/* C++'s new and delete, by their mangled names.
 *
 * Those of a C++ library call malloc and free, so ours only pass the call on. Those of jemalloc and tcmalloc do not,
 * and ours record them. An operator new may run the program's handler and may throw, so it is not entered as the C
 * functions are: its block is recorded unless that was just done by a function which it called. */
#include "preload/heap/heap.h"

#include <dlfcn.h>
#include <stdlib.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE_T "m"
#else
#define SIZE_T "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* Every argument is passed as a word, so one type serves for all forms of each. */
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

/* Our name, the mangled one, and whether the second argument is an alignment. */
#define NEW_FORMS(FORM, name, start) \
    FORM(name, start SIZE_T, false) \
    FORM(name##_nothrow, start SIZE_T NOTHROW, false) \
    FORM(name##_aligned, start SIZE_T ALIGNED, true) \
    FORM(name##_aligned_nothrow, start SIZE_T ALIGNED NOTHROW, true)
#define DELETE_FORMS(FORM, name, start) \
    FORM(name, start, false) \
    FORM(name##_nothrow, start NOTHROW, false) \
    FORM(name##_sized, start SIZE_T, false) \
    FORM(name##_aligned, start ALIGNED, true) \
    FORM(name##_aligned_nothrow, start ALIGNED NOTHROW, true) \
    FORM(name##_sized_aligned, start SIZE_T ALIGNED, false)
#define EVERY_NEW(FORM) NEW_FORMS(FORM, new_one, "_Znw") NEW_FORMS(FORM, new_array, "_Zna")
#define EVERY_DELETE(FORM) DELETE_FORMS(FORM, delete_one, "_ZdlPv") DELETE_FORMS(FORM, delete_array, "_ZdaPv")

typedef struct {
    union {
        new_function *allocate;
        delete_function *release;
    };
    bool is_allocators; /* it lies in the same library as malloc */
} next_operator;

#define DECLARE_NEXT(name, mangled, aligned) static next_operator next_##name;
EVERY_NEW(DECLARE_NEXT)
EVERY_DELETE(DECLARE_NEXT)

static const void *library_of(const void *code)
{
    Dl_info found;
    return code && dladdr(code, &found) ? found.dli_fbase : NULL;
}

void heap_find_next_cpp(const void *next_malloc)
{
    const void *first = preload_find_next("_Znw" SIZE_T);
    if (!first)
        return;
    /* dladdr is slow, and the C++ library's operators are all alike. */
    const void *allocator = library_of(next_malloc);
    bool any_is_allocators = library_of(first) == allocator;
#define FIND_OPERATOR(name, mangled, aligned) \
    first = FIND_NEXT(next_##name.allocate, mangled); \
    next_##name.is_allocators = any_is_allocators && library_of(first) == allocator;
    EVERY_NEW(FIND_OPERATOR)
    EVERY_DELETE(FIND_OPERATOR)
}

/* A C program may load C++ later, out of our sight. If memory runs out, the caller's own C++ library is asked in turn,
 * since only it can run the handler and throw. */
static void *new_without_next(const char *mangled, const void *caller, size_t size, size_t second, size_t third)
{
    Dl_info found;
    void *library = dladdr(caller, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    new_function *allocate = NULL;
    if (library) {
        *(void **)&allocate = dlsym(library, mangled);
        dlclose(library);
    }
    if (!allocate && !strstr(mangled, NOTHROW))
        abort();
    return allocate ? allocate(size, second, third) : NULL;
}

static void *allocate_as_new(size_t size, size_t alignment)
{
    void *block = NULL;
    size += size == 0;
    if (alignment <= sizeof block)
        return malloc(size);
    return posix_memalign(&block, alignment, size) == 0 ? block : NULL;
}

#define DEFINE_NEW(name, mangled, aligned) \
    PRELOAD_EXPORT new_function name __asm__(mangled); \
    void *name(size_t size, size_t second, size_t third) \
    { \
        heap_ready(); \
        if (!next_##name.allocate) { \
            void *block = allocate_as_new(size, (aligned) ? second : 0); \
            return block ? block : new_without_next(mangled, __builtin_return_address(0), size, second, third); \
        } \
        if (!next_##name.is_allocators) \
            return next_##name.allocate(size, second, third); \
        heap_this_thread.last_block = NULL; \
        void *block = next_##name.allocate(size, second, third); \
        const void *frame = __builtin_frame_address(0); \
        if (block && block != heap_this_thread.last_block && heap_enter(frame)) { \
            heap_note_block(EVENT_ALLOC, block, size, frame); \
            heap_leave(); \
        } \
        return block; \
    }
EVERY_NEW(DEFINE_NEW)

static void delete_through(const next_operator *next, void *block, size_t second, size_t third)
{
    heap_ready();
    if (!next->release) {
        free(block);
    } else if (!next->is_allocators) {
        next->release(block, second, third);
    } else {
        FREE_BY(next->release(block, second, third), block);
    }
}

#define DEFINE_DELETE(name, mangled, aligned) \
    PRELOAD_EXPORT delete_function name __asm__(mangled); \
    void name(void *block, size_t second, size_t third) \
    { \
        delete_through(&next_##name, block, second, third); \
    }
EVERY_DELETE(DEFINE_DELETE)
