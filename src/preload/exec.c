/* A program that the library would harm is started without it, as if nothing were being recorded. */
#include "preload/exec.h"

#include "client/events/writer.h"
#include "format/stacks.h"
#include "preload/obstacles.h"
#include "preload/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define LIST_VARIABLE "LD_PRELOAD="

typedef int spawn_function(pid_t *, const char *, const posix_spawn_file_actions_t *, const posix_spawnattr_t *,
                           char *const *, char *const *);

static struct {
    int (*execve)(const char *, char *const *, char *const *);
    int (*execvpe)(const char *, char *const *, char *const *);
    int (*fexecve)(int, char *const *, char *const *);
    int (*execveat)(int, const char *, char *const *, char *const *, int);
    spawn_function *posix_spawn, *posix_spawnp;
} next;

static const char *library_path = "";

/* Not later, since the child of a vfork may not call dlsym. */
__attribute__((constructor(101))) static void find_next_functions(void)
{
    Dl_info ours;
    if (dladdr((const void *)&library_path, &ours))
        library_path = ours.dli_fname;
    *(void **)&next.execveat = preload_find_next("execveat");
    *(void **)&next.execvpe = preload_find_next("execvpe");
    *(void **)&next.fexecve = preload_find_next("fexecve");
    *(void **)&next.posix_spawn = preload_find_next("posix_spawn");
    *(void **)&next.posix_spawnp = preload_find_next("posix_spawnp");
    *(void **)&next.execve = preload_find_next("execve");
}

void preload_note_unserved(const char *path, uint32_t pid, unrecorded_cause cause)
{
    if (ztk_current_session() == 0)
        return;
    uint32_t name = ztk_site_register(client(), &(ztk_site){.name = ztk_module_name(path)});
    pool_note_missed_fork(client()->pool.header, pid, name | cause);
}

/* The heap's wrappers, where they are linked, have their own. */
__attribute__((weak)) void preload_note_end(void) {}

/* ---- The environment ---- */

static const char *value_in(char *const *variables, const char *name_and_sign)
{
    for (; variables && *variables; variables++) {
        if (strncmp(*variables, name_and_sign, strlen(name_and_sign)) == 0)
            return *variables + strlen(name_and_sign);
    }
    return "";
}

/* Copies the variables, and into `list` the one of LD_PRELOAD, without our library. */
static void copy_without_library(char *const *variables, const char *libraries, char **copy, char *list)
{
    char *others = stpcpy(list, LIST_VARIABLE);
    copy_other_libraries(libraries, others);
    for (; *variables; variables++) {
        if (*variables + strlen(LIST_VARIABLE) != libraries)
            *copy++ = *variables;
        else if (*others)
            *copy++ = list;
    }
    *copy = NULL;
}

/* ---- Starting ---- */

typedef struct {
    const char *program;
    char *const *words;
    bool searches; /* for the program on PATH */
    bool by_descriptor, at_folder;
    int fd, flags;
    bool spawns;
    pid_t pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} start_request;

static bool find_program(const start_request *r, char path[PATH_MAX])
{
    if (r->searches)
        return find_on_path(r->program, path);
    bool from_fd = r->by_descriptor || (r->at_folder && r->fd != AT_FDCWD && *r->program != '/');
    size_t size = strlen(r->program);
    char *rest = path;
    if (from_fd)
        rest += snprintf(path, PATH_MAX, "/proc/self/fd/%d%s", r->fd, size > 0 ? "/" : "");
    if (size >= (size_t)(path + PATH_MAX - rest))
        return false;
    memcpy(rest, r->program, size + 1);
    return access(path, X_OK) == 0;
}

static int call_next(start_request *r, char *const *variables)
{
    preload_before_start(r->spawns);
    if (r->spawns)
        return (r->searches ? next.posix_spawnp : next.posix_spawn)(&r->pid, r->program, r->actions, r->attributes,
                                                                    r->words, variables);
    preload_note_end();
    if (r->by_descriptor)
        return next.fexecve(r->fd, r->words, variables);
    if (r->at_folder)
        return next.execveat ? next.execveat(r->fd, r->program, r->words, variables, r->flags) : (errno = ENOSYS, -1);
    return (r->searches ? next.execvpe : next.execve)(r->program, r->words, variables);
}

static int call_without_library(start_request *r, char *const *variables, const char *libraries)
{
    size_t count = 0;
    while (variables[count])
        count++;
    char **copy = __builtin_alloca((count + 1) * sizeof *copy);
    copy_without_library(variables, libraries, copy, __builtin_alloca(sizeof LIST_VARIABLE + strlen(libraries)));
    return call_next(r, copy);
}

static int start(start_request *r, char *const *variables)
{
    if (!next.execve)
        find_next_functions();
    int saved_errno = errno;
    char path[PATH_MAX];
    const char *libraries = value_in(variables, LIST_VARIABLE);
    bool is_listed = strstr(libraries, PRELOAD_LIBRARY_STEM) != NULL;
    unrecorded_cause cause = UNRECORDED_NO;
    if (preload_wants(PRELOAD_HEAP | PRELOAD_WAITS | PRELOAD_FUNCTIONS) && r->program && find_program(r, path)) {
        cause = obstacle_to_preloading(path);
        if (!is_listed || !*value_in(variables, PRELOAD_VARIABLE "="))
            cause = cause ? cause : UNRECORDED_LOST_VARIABLES;
        else if (access(library_path, R_OK) != 0)
            cause = UNRECORDED_LIBRARY_UNREADABLE;
    }
    if (cause && !r->spawns)
        preload_note_unserved(path, ztk_os_process_id(), cause);
    errno = saved_errno;
    /* The others pass it over, and may start programs that it can serve. */
    bool would_harm = cause == UNRECORDED_OTHER_PROCESSOR || cause == UNRECORDED_OTHER_LIBC ||
                      cause == UNRECORDED_SANITIZED || cause == UNRECORDED_LIBRARY_UNREADABLE;
    int result = would_harm && is_listed ? call_without_library(r, variables, libraries) : call_next(r, variables);
    if (cause && r->spawns && result == 0)
        preload_note_unserved(path, (uint32_t)r->pid, cause);
    return result;
}

#define WRAPPER PRELOAD_EXPORT int

WRAPPER execve(const char *path, char *const words[], char *const variables[])
{
    return start(&(start_request){path, words, .searches = false}, variables);
}

WRAPPER execv(const char *path, char *const words[])
{
    return start(&(start_request){path, words, .searches = false}, environ);
}

WRAPPER execvpe(const char *program, char *const words[], char *const variables[])
{
    return start(&(start_request){program, words, .searches = true}, variables);
}

WRAPPER execvp(const char *program, char *const words[])
{
    return start(&(start_request){program, words, .searches = true}, environ);
}

WRAPPER fexecve(int fd, char *const words[], char *const variables[])
{
    return start(&(start_request){"", words, .by_descriptor = true, .fd = fd}, variables);
}

WRAPPER execveat(int fd, const char *path, char *const words[], char *const variables[], int flags)
{
    return start(&(start_request){path, words, .at_folder = true, .fd = fd, .flags = flags}, variables);
}

static int start_with_list(start_request r, const char *first, va_list rest, bool has_variables)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    while (first && va_arg(counting, char *))
        count++;
    va_end(counting);
    char **words = __builtin_alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; first && i <= count; i++)
        words[i] = va_arg(rest, char *);
    r.words = words;
    return start(&r, has_variables ? va_arg(rest, char *const *) : environ);
}

#define WRAP_WITH_LIST(name, on_path, has_variables) \
    WRAPPER name(const char *program, const char *first, ...) \
    { \
        va_list rest; \
        va_start(rest, first); \
        int result = start_with_list((start_request){program, .searches = (on_path)}, first, rest, has_variables); \
        va_end(rest); \
        return result; \
    }

WRAP_WITH_LIST(execl, false, false)
WRAP_WITH_LIST(execlp, true, false)
WRAP_WITH_LIST(execle, false, true)

#define WRAP_SPAWN(name, on_path) \
    WRAPPER name(pid_t *pid, const char *program, const posix_spawn_file_actions_t *actions, \
                 const posix_spawnattr_t *attributes, char *const words[], char *const variables[]) \
    { \
        start_request r = {program, words, on_path, .spawns = true, .actions = actions, .attributes = attributes}; \
        int code = start(&r, variables); \
        if (code == 0 && pid) \
            *pid = r.pid; \
        return code; \
    }

WRAP_SPAWN(posix_spawn, false)
WRAP_SPAWN(posix_spawnp, true)
