#include "cli/recording.h"

#include "format/zone_patterns.h"
#include "record/function_chooser.h"
#include "record/preloading.h"

const char *given_recording_option(const arguments *given)
{
    static const option all[] = {RECORDING_OPTIONS};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (option_value(given, all[i].name))
            return all[i].name;
    }
    return NULL;
}

bool prepare_recording(const arguments *given, error *e)
{
    static const struct {
        const char *option, *variable, *without_value;
    } passed[] = {
        {"functions", FUNCTIONS_VARIABLE, "*"},
        {"no-cull", CULL_VARIABLE, "0"},
        {"only", ONLY_VARIABLE, ""},
        {"skip", SKIP_VARIABLE, ""},
    };
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        const char *value = option_value(given, passed[i].option);
        if (value)
            setenv(passed[i].variable, *value ? value : passed[i].without_value, 1);
    }
    preload_options asked = {.heap = option_value(given, "heap") != NULL,
                             .waits = option_value(given, "waits") != NULL,
                             .functions = option_value(given, "functions") != NULL};
    return !preloads_anything(asked) ||
           (preloading_prepare(given->operands[0], asked, e) && (!asked.functions || function_chooser_start(e)));
}
