#include "query/scan/nameless.h"

#include <dirent.h>
#include <stdio.h>

#define DEBIAN_FILE_LISTS "/var/lib/dpkg/info"
#define LOOK_AGAIN "`zonetick symbolize`"

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

static bool was_made_at_run_time(const site_record *module)
{
    return text_equal(module->name, text_of(ANONYMOUS_NAME));
}

const char *nameless_reason(const site_record *module, symbol_state state)
{
    static const char *const reasons[] = {[SYMBOL_NAMED] = "has split DWARF, and its .dwo or .dwp file was not found",
                                          [SYMBOL_NONE] = "has no symbols there",
                                          [SYMBOL_MISSING] = "was not found",
                                          [SYMBOL_MISMATCHED] = "is not the build that ran"};
    return was_made_at_run_time(module) ? "does not list this code, which was made at run time" : reasons[state];
}

/* A package may list /lib/x for what runs as /usr/lib/x, and the other way round. */
static uint64_t key_of_path(const char *path)
{
    path += starts_with(path, "/usr/") ? strlen("/usr") : 0;
    return ztk_hash((text){path, strcspn(path, "\n")});
}

static bool is_of_the_system(const char *path)
{
    return (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) || starts_with(path, "/lib") ||
           starts_with(path, "/bin/") || starts_with(path, "/sbin/");
}

/* Puts the name of its Debian package in the text of each wanted path. */
static void find_packages(const map *wanted, arena *texts)
{
    DIR *lists = wanted->count > 0 ? opendir(DEBIAN_FILE_LISTS) : NULL;
    for (const struct dirent *entry; lists && (entry = readdir(lists));) {
        const char *ending = strrchr(entry->d_name, '.');
        char line[1024];
        snprintf(line, sizeof line, DEBIAN_FILE_LISTS "/%s", entry->d_name);
        FILE *list = ending && strcmp(ending, ".list") == 0 ? fopen(line, "r") : NULL;
        if (!list)
            continue;
        text package = {entry->d_name, (size_t)min_u64(strcspn(entry->d_name, ":"), (size_t)(ending - entry->d_name))};
        while (fgets(line, sizeof line, list)) {
            text *found = map_find(wanted, key_of_path(line));
            if (found)
                *found = arena_copy(texts, package);
        }
        fclose(list);
    }
    if (lists)
        closedir(lists);
}

static void add_remedy(bytes *out, const site_record *module, symbol_state state, text package)
{
    const char *path = text_of(module->file.data).data;
    if (was_made_at_run_time(module))
        bytes_printf(out, "Have the program list it: node --perf-basic-prof, python -X perf, java "
                          "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or DOTNET_PerfMapEnabled=1.");
    else if (state == SYMBOL_NAMED)
        bytes_printf(out, "Put the .dwo files back, or the .dwp file beside it, and run " LOOK_AGAIN ".");
    else if (state != SYMBOL_NONE && module->function.size > 0)
        bytes_printf(out, "Give `zonetick symbolize --debug-dir` a folder with the build %s.", module->function.data);
    else if (state != SYMBOL_NONE || *path == '[')
        return;
    else if (package.size > 0)
        bytes_printf(out, "Install %s-%s and run " LOOK_AGAIN ", or run that with --debuginfod.", package.data,
                     strcmp(package.data, "libc6") == 0 ? "dbg" : "dbgsym");
    else if (is_of_the_system(path))
        bytes_printf(out, "Install its package's -dbgsym or -debuginfo package and run " LOOK_AGAIN
                          ", or run that with --debuginfod.");
    else
        bytes_printf(
            out, "Build it with -g and do not strip it, or give its debug file to `zonetick symbolize --debug-dir`.");
}

remedies remedies_for(const stack_table *stacks)
{
    const catalog *c = &stacks->trace->catalog;
    remedies r = {.items = ztk_heap_zeroed((stacks->nameless.count + 1) * sizeof(text))};
    map wanted = {0};
    for (uint32_t i = 0; i < stacks->nameless.count; i++) {
        const char *path = text_of(catalog_site(c, stacks->nameless.items[i].module)->file.data).data;
        if (stacks->nameless.items[i].state == SYMBOL_NONE && is_of_the_system(path))
            map_put(&wanted, key_of_path(path), &r.items[i]);
    }
    find_packages(&wanted, &r.texts);
    for (uint32_t i = 0; i < stacks->nameless.count; i++) {
        const nameless_module *each = &stacks->nameless.items[i];
        bytes sentence = {0};
        add_remedy(&sentence, catalog_site(c, each->module), each->state, r.items[i]);
        r.items[i] = arena_copy(&r.texts, bytes_text(&sentence));
        ztk_bytes_free(&sentence);
    }
    map_free(&wanted);
    return r;
}

void remedies_free(remedies *r)
{
    free(r->items);
    arena_free(&r->texts);
}
