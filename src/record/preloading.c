#include "record/preloading.h"

#include "base/paths.h"
#include "base/vec.h"
#include "preload/obstacles.h"
#include "trace/unrecorded.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* It lies beside the command in a build folder, and among the libraries in an installation. */
static bool find_library(bool with_heap, char path[PATH_MAX], error *e)
{
    char command[PATH_MAX] = "";
    text folder = folder_of_path(text_of(realpath("/proc/self/exe", command) ? command : "./"));
    static const char *const places[] = {".", BIN_TO_PRELOAD};
    char candidate[2 * PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(candidate, sizeof candidate, "%.*s/%s/" PRELOAD_LIBRARY_STEM "%s.so", (int)folder.size, folder.data,
                 places[i], with_heap ? "-heap" : "");
        if (realpath(candidate, path))
            return true;
    }
    return fail(e, "%s is missing; install zonetick again", candidate);
}

/* One that is not found is left for the launch to tell of. */
static bool can_serve(const char *program, preload_options asked, error *e)
{
    char path[PATH_MAX];
    unrecorded_cause cause = find_on_path(program, path) ? obstacle_to_preloading(path) : UNRECORDED_NO;
    const char *option = asked.heap ? "--heap" : asked.waits ? "--waits" : "--functions";
    return cause == UNRECORDED_NO || fail(e, "%s cannot record %s: %s", option, path, unrecorded_reason(cause));
}

bool preloading_prepare(const char *program, preload_options asked, error *e)
{
    char path[PATH_MAX];
    if (!find_library(asked.heap, path, e) || !can_serve(program, asked, e))
        return false;
    if (strpbrk(path, " :$"))
        return fail(e,
                    "cannot preload %s, since LD_PRELOAD cannot hold a path with a space, a colon or a $; install "
                    "zonetick in another folder",
                    path);
    /* An outer recording may have listed one of ours, which would record each call again. */
    const char *listed = getenv("LD_PRELOAD");
    listed = listed ? listed : "";
    char *others = ztk_heap_zeroed(strlen(listed) + 1);
    copy_other_libraries(listed, others);
    bytes value = {0};
    bytes_printf(&value, "%s%s%s", path, *others ? ":" : "", others);
    free(others);
    setenv("LD_PRELOAD", bytes_c_string(&value), 1);
    value.size = 0;
    bytes_printf(&value, "%s%s%s", asked.heap ? "heap," : "", asked.waits ? "waits," : "",
                 asked.functions ? "functions," : "");
    setenv(PRELOAD_VARIABLE, bytes_c_string(&value), 1);
    ztk_bytes_free(&value);
    return true;
}
