#include "record/preloading.h"

#include "base/paths.h"
#include "record/session/binary.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define PRELOAD_NAME "libzonetick-preload.so"

/* It lies beside the command in a build folder, and among the libraries in an installation. */
static bool find_library(char path[PATH_MAX], error *e)
{
    char command[PATH_MAX] = "";
    text folder = folder_of_path(text_of(realpath("/proc/self/exe", command) ? command : "./"));
    static const char *const places[] = {".", BIN_TO_PRELOAD};
    char candidate[2 * PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        snprintf(candidate, sizeof candidate, "%.*s/%s/" PRELOAD_NAME, (int)folder.size, folder.data, places[i]);
        if (realpath(candidate, path))
            return true;
    }
    return fail(e, "%s is missing; install zonetick again", candidate);
}

bool preloading_prepare(const char *program, preload_options asked, error *e)
{
    char path[PATH_MAX];
    (void)program;
    if (!find_library(path, e))
        return false;
    const char *others = getenv("LD_PRELOAD");
    bytes value = {0};
    bytes_printf(&value, "%s%s%s", path, others && *others ? ":" : "", others ? others : "");
    setenv("LD_PRELOAD", bytes_c_string(&value), 1);
    value.size = 0;
    bytes_printf(&value, "%s%s%s", asked.heap ? "heap," : "", asked.waits ? "waits," : "",
                 asked.functions ? "functions," : "");
    setenv("ZONETICK_PRELOAD", bytes_c_string(&value), 1);
    ztk_bytes_free(&value);
    return true;
}
