/* The recorder is the reaper of orphans, so each descendant becomes its child in turn, whatever group or session it has
 * moved to. Only children are killed: until they are waited for, their ids cannot have passed to another process. */
#include "record/session/limited.h"

#include "base/map.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "record/session/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define GIVE_UP_AFTER_NS MILLISECONDS(10000)

static map inherited;

/* Returns how many of them were alive. */
static unsigned each_child(void (*act)(pid_t child))
{
    unsigned living = 0;
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t child = (pid_t)strtol(entry->d_name, NULL, 10);
        process_status status;
        if (child > 0 && !map_get(&inherited, (uint64_t)child) && read_process_status(child, &status) &&
            status.parent == getpid()) {
            act(child);
            living += status.alive;
        }
    }
    if (all)
        closedir(all);
    return living;
}

static void spare(pid_t child)
{
    map_set(&inherited, (uint64_t)child, 1);
}

void spare_present_children(void)
{
    each_child(spare);
}

static void end(pid_t child)
{
    kill(child, SIGKILL);
}

void kill_descendants(void)
{
    uint64_t start_ns = ztk_os_monotonic_ns();
    /* Twice none, since one may have become ours just after it was looked at. */
    for (int none = 0; none < 2 && ztk_os_monotonic_ns() - start_ns < GIVE_UP_AFTER_NS;) {
        none = each_child(end) == 0 ? none + 1 : 0;
        ztk_os_nap(MILLISECONDS(1));
    }
}
