#include "cli/progress.h"

#include "base/units.h"
#include "cli/command.h"
#include "platform/tools/process.h"

#include <stdatomic.h>
#include <stdio.h>

#define ERASE_LINE "\033[K"

static atomic_bool line_showing;

void progress_clear(void)
{
    if (line_showing)
        fputs(ERASE_LINE, stderr);
    line_showing = false;
}

bool progress_can_show(void)
{
    const char *terminal = getenv("TERM");
    return terminal_is_ours() && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool progress_show(const char *format, ...)
{
    if (!progress_can_show())
        return false;
    char line[200];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    /* The cursor goes back to where it was, so that a recorded program's own output writes over the line. */
    fprintf(stderr, "\0337" ERASE_LINE "%s\0338", line);
    line_showing = true;
    return true;
}

static void show_progress(const trace_totals *so_far, uint64_t elapsed_ns)
{
    progress_show("recording: %.1f s, %s zones, %s, %s lost", (double)elapsed_ns / 1e9,
                  format_count(so_far->zones).chars, format_size(so_far->bytes).chars,
                  format_count(so_far->lost).chars);
}

static void add_shell_word(bytes *out, const char *word)
{
    const char *start = *word == '-' ? "./" : "";
    if (word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-")] == '\0') {
        bytes_printf(out, "%s%s", start, word);
        return;
    }
    bytes_printf(out, "'%s", start);
    for (; *word; word++)
        bytes_printf(out, *word == '\'' ? "'\\'%c" : "%c", *word);
    bytes_printf(out, "'");
}

static void add_if_any(bytes *line, uint64_t count, const char *what)
{
    if (count > 0)
        bytes_printf(line, ", %s %s%s", format_count(count).chars, what, plural(count));
}

void say_written(const char *done, const char *path, const trace_totals *totals)
{
    bytes line = {0};
    bytes_printf(&line, "%s %s zone%s", done, format_count(totals->zones).chars, plural(totals->zones));
    if (totals->zones == 0 && totals->events > 0)
        bytes_printf(&line, " and %s other event%s", format_count(totals->events).chars, plural(totals->events));
    bytes_printf(&line, " to %s (%s), %s event%s lost", path, format_size(totals->bytes).chars,
                 format_count(totals->lost).chars, plural(totals->lost));
    add_if_any(&line, totals->unfinished, "unfinished zone");
    add_if_any(&line, totals->problems, "problem");
    if (totals->stall_ns > 0)
        bytes_printf(&line, ", %s spent waiting for the recorder", format_duration((double)totals->stall_ns).chars);
    bytes_printf(&line, "; next: zonetick %s ", totals->problems ? "info" : totals->zones == 0 ? "view" : "stats");
    add_shell_word(&line, path);
    say("%s", bytes_c_string(&line));
    ztk_bytes_free(&line);
}

static void say_saved(const char *path, const char *reason, const trace_totals *totals)
{
    char done[400];
    snprintf(done, sizeof done, "%s: saved", reason);
    say_written(done, path, totals);
}

const observer terminal_observer = {show_progress, say, say_saved};
