#include "trace/unrecorded.h"

#include "base/units.h"

#include <inttypes.h>

const char *unrecorded_reason(uint64_t cause)
{
    static const char *const reasons[] = {
        [UNRECORDED_NO_POOL] = "it had no memory or descriptor left for its events",
        [UNRECORDED_UNREACHABLE] = "it has zonetick, but its events did not reach the recorder",
        [UNRECORDED_UNREADABLE] = "the recorder could not read its events",
        [UNRECORDED_LEFT_SCRIPT] = "this script outlived the recording, and may have started more programs",
        [UNRECORDED_NOT_FOLLOWED] = "it is a fork that its parent could not follow; `zonetick record` follows all",
    };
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
