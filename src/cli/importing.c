#include "cli/importing.h"

#include "base/units.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "platform/clock.h"

#include <stdio.h>

/* A terminal's line is written over; a log gets a new one now and then. */
enum { TERMINAL_EVERY_MS = 100, LOG_EVERY_MS = 2000 };

static void show(void *context, import_stage stage, uint64_t done, uint64_t total)
{
    static const char *const doing[] = {"reading", "pairing begins and ends", "writing"};
    import_progress *p = context;
    uint64_t now_ns = ztk_os_monotonic_ns();
    if (now_ns < p->next_ns)
        return;
    char line[160];
    spelling (*spell)(uint64_t) = stage == STAGE_READING ? format_size : format_count;
    if (total > 0)
        snprintf(line, sizeof line, "%s, %.0f%% of %s%s", doing[stage], 100 * (double)done / (double)total,
                 spell(total).chars, stage == STAGE_READING ? "" : " events");
    else
        snprintf(line, sizeof line, "%s, %s so far", doing[stage], spell(done).chars);
    bool shown = progress_show("importing: %s", line);
    if (!shown)
        say("importing %s: %s", p->path, line);
    p->next_ns = now_ns + MILLISECONDS(shown ? TERMINAL_EVERY_MS : LOG_EVERY_MS);
}

import_options showing_progress(import_progress *p, const char *path)
{
    *p = (import_progress){path, ztk_os_monotonic_ns() + (progress_can_show() ? 0 : MILLISECONDS(LOG_EVERY_MS))};
    return (import_options){.progress = show, .context = p};
}

void say_changes(const char *path, const import_report *changes)
{
    progress_clear();
    for (import_change change = 0; change < IMPORT_CHANGE_COUNT; change++) {
        if (changes->changes[change] > 0)
            say("%s: %s %s: %s", path, import_action_names[action_of(change)],
                format_count(changes->changes[change]).chars, import_change_names[change].what);
    }
    if (*changes->first_unreadable)
        say("%s: %s", path, changes->first_unreadable);
}
