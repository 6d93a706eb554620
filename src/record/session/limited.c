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

/* An observer has no context. */
static struct {
    uint64_t limit_ns;
    bool passed;
    map inherited; /* children that we had before the program, as from a shell that called exec */
} watch;

/* Returns how many of them were alive. */
static unsigned each_child(void (*act)(pid_t child))
{
    unsigned living = 0;
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t child = (pid_t)strtol(entry->d_name, NULL, 10);
        process_status status;
        if (child > 0 && !map_get(&watch.inherited, (uint64_t)child) && read_process_status(child, &status) &&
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
    map_set(&watch.inherited, (uint64_t)child, 1);
}

static void end(pid_t child)
{
    kill(child, SIGKILL);
}

static void end_descendants(void)
{
    uint64_t start_ns = ztk_os_monotonic_ns();
    /* Twice none, since one may have become ours just after it was looked at. */
    for (int none = 0; none < 2 && ztk_os_monotonic_ns() - start_ns < GIVE_UP_AFTER_NS;) {
        none = each_child(end) == 0 ? none + 1 : 0;
        ztk_os_nap(MILLISECONDS(1));
    }
}

static void look_at_the_time(const trace_totals *so_far, uint64_t elapsed_ns)
{
    (void)so_far;
    if (elapsed_ns < watch.limit_ns)
        return;
    watch.passed = true;
    end_descendants();
}

bool record_within(const record_options *options, uint64_t limit_ns, record_result *result)
{
    watch.limit_ns = limit_ns;
    watch.passed = false;
    each_child(spare);
    observer tell = *options->tell;
    tell.progress = look_at_the_time;
    record_options limited = *options;
    limited.tell = &tell;
    record_program(&limited, result);
    if (result->interrupted_by != 0)
        end_descendants();
    map_free(&watch.inherited);
    return watch.passed;
}
