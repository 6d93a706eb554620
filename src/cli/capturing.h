/* What the commands that capture a listening program share. */
#ifndef ZTK_CLI_CAPTURING_H
#define ZTK_CLI_CAPTURING_H

#include "cli/command.h"
#include "cli/progress.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "record/net/capture.h"

/* With -o, -f, the token and the default timeout. The caller fills in the host's text and the port. */
static inline capture_options capture_options_of(const arguments *given, const char *host)
{
    return (capture_options){
        .dial = {.host = host, .token = ztk_os_variable("ZONETICK_TOKEN"), .timeout_ns = MILLISECONDS(30000)},
        .path = option_value(given, "output"),
        .replace = option_value(given, "force") != NULL,
        .tell = &terminal_observer};
}

#endif
