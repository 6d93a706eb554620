#include "record/capture.h"
#include "cli/capturing.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "format/wire.h"
#include "platform/clock.h"
#include "platform/socket.h"

static int run(const arguments *given)
{
    char host[OS_HOST_BYTES];
    capture_options options = capture_options_of(given, host);
    if (!ztk_os_split_address(given->operands[0], host, &options.dial.port))
        return usage_error(given, "\"%s\" is not PORT, HOST:PORT or [IPv6]:PORT, with a port from 1 to 65535",
                           given->operands[0]);
    if (!options.path)
        return usage_error(given, "capture needs -o FILE");
    if (options.dial.token && strlen(options.dial.token) >= WIRE_TOKEN_BYTES)
        return usage_error(given, "ZONETICK_TOKEN is longer than %d bytes", WIRE_TOKEN_BYTES - 1);
    if (!option_seconds(given, "seconds", &options.duration_ns) ||
        !option_seconds(given, "timeout", &options.dial.timeout_ns))
        return EXIT_USAGE;

    capture_result result;
    error e;
    bool done = capture_program(&options, &result, &e);
    if (!done)
        say("%s", e.message);
    if (result.has_file && !result.whole)
        say("warning: %s is incomplete, and opens as far as it goes", options.path);
    if (done)
        say_written("captured", options.path, &result.totals);
    return done ? EXIT_DONE : EXIT_INPUT;
}

const command capture_command = {
    .name = "capture",
    .operands = "[HOST:]PORT -o FILE [OPTIONS]",
    .summary = "record a running program over the network",
    .description =
        "Connects to a program that was started with ZONETICK_LISTEN, and records it until it ends, the time\n"
        "is up, or you press Ctrl-C. The program runs on, and can be captured again.\n\n"
        "If the program was given a token, set ZONETICK_TOKEN to it. The stream is not encrypted.",
    .example = "zonetick capture 8086 -o t.ztk -s 10",
    .options =
        (const option[]){
            OUTPUT_OPTION("the trace to write"),
            FORCE_OPTION,
            {"seconds", 's', "SECONDS", "stop after this long"},
            {"timeout", 0, "SECONDS", "how long to keep trying to connect (default: 30)"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "the program's port",
    .run = run,
};
