#include "trace/unrecorded.h"

#include "base/units.h"

#include <inttypes.h>

const char *unrecorded_reason(uint64_t cause)
{
    /* NOLINTBEGIN(bugprone-suspicious-missing-comma): each has its index, and the long ones take two lines */
    static const char *const reasons[] = {
        [UNRECORDED_NO_POOL] = "it had no memory or descriptor left for its events",
        [UNRECORDED_UNREACHABLE] = "it has zonetick, but its events did not reach the recorder",
        [UNRECORDED_UNREADABLE] = "the recorder could not read its events",
        [UNRECORDED_LEFT_SCRIPT] = "this script outlived the recording, and may have started more programs",
        [UNRECORDED_NOT_FOLLOWED] = "it is a fork that its parent could not follow; `zonetick record` follows all",
        [UNRECORDED_STATIC] = "it is linked statically, so no library can be preloaded into it; link it dynamically",
        [UNRECORDED_PRIVILEGED] = "it is setuid or setgid, or has capabilities, so no library can be preloaded into "
                                  "it; run a plain copy of it",
        [UNRECORDED_OTHER_PROCESSOR] =
            "it is built for another word size or processor than zonetick's preloaded library",
        [UNRECORDED_OTHER_LIBC] =
            "it uses another C library than zonetick's preloaded library (one musl, the other glibc)",
        [UNRECORDED_SANITIZED] =
            "it is built with a sanitizer, which does not go with a preloaded library; build it without",
        [UNRECORDED_LOST_VARIABLES] = "it was started without the variables LD_PRELOAD and ZONETICK_PRELOAD",
        [UNRECORDED_LIBRARY_UNREADABLE] =
            "it was started as a user, or in a root folder, that cannot read zonetick's preloaded library",
        [UNRECORDED_OWN_ALLOCATOR] = "it has an allocator of its own, whose blocks --heap cannot see; use the C "
                                     "library's malloc, or jemalloc or tcmalloc as a shared library",
        [UNRECORDED_LIBRARY_APART] = "it loads a library with RTLD_DEEPBIND or dlmopen, and --heap cannot see that "
                                     "library's blocks; load it with a plain dlopen",
    };
    /* NOLINTEND(bugprone-suspicious-missing-comma) */
    return cause > 0 && cause < COUNT_OF(reasons) ? reasons[cause] : "a later version of zonetick can explain this";
}

bool lacks_processes(const catalog *c, const char *name, error *e)
{
    vec_each (const meta_record, record, &c->processes.records) {
        const process_record *p = &record->process;
        if (p->unrecorded)
            return !fail(e, "%s is incomplete: %s not recorded, %s%.*s (pid %" PRIu64 "): %s", name,
                         c->unrecorded == 1 ? "a process was" : "some processes were",
                         c->unrecorded == 1 ? "" : "such as ", (int)min_u64(p->name.size, 100), p->name.data, p->pid,
                         unrecorded_reason(p->unrecorded));
    }
    return false;
}
