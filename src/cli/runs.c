#include "cli/runs.h"

#include "cli/reading.h"
#include "convert/import/summary.h"

#include <sys/stat.h>

bool read_run(const char *path, const asked_range *range, bool with_paths, run_figures *out)
{
    error e;
    bool is_stored = is_summary(path);
    trace *t = is_stored ? NULL : open_input(path, NULL);
    if (!t && !is_stored)
        return false;
    bool sound = t ? figures_of_trace(t, path, range, with_paths, out, &e) : read_summary(path, out, &e);
    if (!sound)
        say("%s", e.message);
    trace_close(t);
    return sound;
}

static bool add_runs(diff *d, const arguments *given, size_t base_count, const char **paths)
{
    bool sound = true;
    for (size_t i = 0; i <= given->operand_count; i++) {
        run_figures run = {0};
        error e;
        bool added = read_run(paths[i], &diff_choice_of(d)->range, true, &run);
        if (added && !(added = diff_add_figures(d, i < base_count ? SIDE_BASE : SIDE_NEW, &run, paths[i], &e)))
            say("cannot compare: %s", e.message);
        run_figures_free(&run);
        sound &= added;
    }
    return sound;
}

/* One run given twice would pass for two that agree. */
static const char *given_twice(const char **paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stat first;
        struct stat second;
        for (size_t j = i + 1; j < count && stat(paths[i], &first) == 0; j++) {
            if (stat(paths[j], &second) == 0 && first.st_dev == second.st_dev && first.st_ino == second.st_ino)
                return paths[j];
        }
    }
    return NULL;
}

int add_given_runs(const arguments *given, diff *d)
{
    size_t separators = 0;
    size_t base_count = 0;
    vec_each (const given_option, each, &given->options) {
        if (strcmp(each->option->name, "vs") == 0) {
            separators++;
            base_count = each->operands_before;
        }
    }
    if (separators != 1 || base_count == 0)
        return usage_error(given, "%s needs the base runs, then --vs once, then the new runs", given->command->name);

    /* The value of --vs is the first new run. */
    const char **paths = (const char **)ztk_heap_zeroed((given->operand_count + 1) * sizeof *paths);
    for (size_t i = 0; i < given->operand_count; i++)
        paths[i + (i >= base_count)] = given->operands[i];
    paths[base_count] = option_value(given, "vs");
    const char *twice = given_twice(paths, base_count);
    twice = twice ? twice : given_twice(paths + base_count, given->operand_count + 1 - base_count);
    int status = EXIT_DONE;
    if (twice)
        status = usage_error(given, "%s is given twice on one side, which would hide the noise", twice);
    else if (!add_runs(d, given, base_count, paths))
        status = EXIT_INPUT;
    free((void *)paths);
    return status;
}
