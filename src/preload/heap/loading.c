/* A library that is loaded with RTLD_DEEPBIND, or into a namespace of its own, finds the C library's malloc before
 * ours. Its blocks cannot be seen, so the trace must not pass for whole. */
#include "preload/exec.h"
#include "preload/preload.h"

#include <dlfcn.h>
#include <errno.h>

#ifdef __GLIBC__

static void note_if_apart(Lmid_t space, const char *path, int flags)
{
    bool apart = space != LM_ID_BASE || flags & RTLD_DEEPBIND;
    if (!apart || !path || flags & RTLD_NOLOAD || !preload_wants(PRELOAD_HEAP))
        return;
    int saved_errno = errno;
    bool was_inside = preload_inside;
    preload_inside = true;
    preload_note_unserved(program_invocation_name, ztk_os_process_id(), UNRECORDED_LIBRARY_APART);
    preload_inside = was_inside;
    errno = saved_errno;
}

typedef union {
    void *address;
    void *(*open)(const char *, int);
    void *(*open_in)(Lmid_t, const char *, int);
} opener;

static __attribute__((noinline)) opener next_opener(const char *name)
{
    return (opener){preload_find_next(name)};
}

/* The loader searches along its caller's paths, so these two must end in a jump, and keep nothing on the stack. */
PRELOAD_EXPORT void *dlopen(const char *path, int flags)
{
    note_if_apart(LM_ID_BASE, path, flags);
    return next_opener("dlopen").open(path, flags);
}

PRELOAD_EXPORT void *dlmopen(Lmid_t space, const char *path, int flags)
{
    note_if_apart(space, path, flags);
    return next_opener("dlmopen").open_in(space, path, flags);
}

#endif
