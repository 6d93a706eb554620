#include "record/net/capture.h"
#include "base/units.h"
#include "cli/capturing.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "format/wire.h"
#include "platform/clock.h"
#include "platform/socket.h"

/* As tracy-capture takes it: -a and -p, each with its default. */
static int address_from_options(const arguments *given, char host[OS_HOST_BYTES], uint16_t *port)
{
    const char *address = option_value(given, "address");
    const char *number = option_value(given, "port");
    uint64_t value = 8086;
    if (number && (!parse_count(number, &value) || value < 1 || value > UINT16_MAX))
        return usage_error(given, "--port \"%s\" is not a port from 1 to 65535", number);
    text name = text_of(address ? address : "127.0.0.1");
    if (name.size > 2 && name.data[0] == '[' && name.data[name.size - 1] == ']')
        name = (text){name.data + 1, name.size - 2};
    if (name.size == 0 || name.size >= OS_HOST_BYTES)
        return usage_error(given, "--address \"%s\" is not a host", address);
    memcpy(host, name.data, name.size);
    host[name.size] = '\0';
    *port = (uint16_t)value;
    return EXIT_DONE;
}

static int find_address(const arguments *given, char host[OS_HOST_BYTES], uint16_t *port)
{
    if (given->operand_count == 0)
        return address_from_options(given, host, port);
    if (option_value(given, "address") || option_value(given, "port"))
        return usage_error(given, "give either [HOST:]PORT, or -a and -p");
    if (!ztk_os_split_address(given->operands[0], host, port))
        return usage_error(given, "\"%s\" is not PORT, HOST:PORT or [IPv6]:PORT, with a port from 1 to 65535",
                           given->operands[0]);
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    char host[OS_HOST_BYTES];
    capture_options options = capture_options_of(given, host);
    if (find_address(given, host, &options.dial.port) != EXIT_DONE)
        return EXIT_USAGE;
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
        say("warning: %s is incomplete, and opens as far as it goes", result.path);
    if (done)
        say_written("captured", result.path, &result.totals);
    return done ? EXIT_DONE : EXIT_INPUT;
}

const command capture_command = {
    .name = "capture",
    .operands = "[[HOST:]PORT] -o FILE [OPTIONS]",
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
            {"address", 'a', "HOST", "without [HOST:]PORT, the host (default: 127.0.0.1)"},
            {"port", 'p', "PORT", "without [HOST:]PORT, the port (default: 8086)"},
            {"seconds", 's', "SECONDS", "stop after this long"},
            {"timeout", 0, "SECONDS", "how long to keep trying to connect (default: 30)"},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
