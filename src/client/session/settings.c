#include "client/session/settings.h"

#include "format/quantity.h"
#include "format/tracepoint.h"
#include "platform/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_POOL_BYTES = 32 << 20, SMALLEST_POOL_BYTES = 8 << 10, LONGEST_TIMEOUT_S = 1000000 };

/* The size of the first ztk_options, which is also what a zeroed one is taken to be. */
#define FIRST_OPTIONS_SIZE (offsetof(ztk_options, tracepoints) + sizeof(const char *))

void ztk_complain(const char *format, ...)
{
    char line[1024] = "zonetick: ";
    size_t size = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + size, sizeof line - size - 1, format, arguments);
    va_end(arguments);
    for (; line[size]; size++) {
        if ((unsigned char)line[size] < ' ' || line[size] == 0x7F)
            line[size] = '?';
    }
    line[size++] = '\n';
    ztk_os_print_error(line, size);
}

static bool refuse(const char *what, const char *value, const char *why)
{
    ztk_complain("not recording: %s \"%s\" %s", what, value, why);
    return false;
}

static bool copy_whole(char *to, size_t capacity, const char *from)
{
    size_t size = strlen(from) + 1;
    if (size <= capacity)
        memcpy(to, from, size);
    return size <= capacity;
}

static bool take_listen(settings *s, const char *listen, const char *token)
{
    char host[OS_HOST_BYTES];
    uint16_t port;
    if (!ztk_os_split_address(listen, host, &port) || !copy_whole(s->listen, sizeof s->listen, listen))
        return refuse("the address", listen, "is not PORT, HOST:PORT or [IPv6]:PORT, with a port from 1 to 65535");
    if (!ztk_os_numeric_address(!*host || strcmp(host, "localhost") == 0 ? "127.0.0.1" : host, port, &s->address))
        return refuse("the address", listen, "needs a numeric host, such as 0.0.0.0 or [::], or localhost");
    if (token && !copy_whole(s->token, sizeof s->token, token))
        return refuse("the token for", listen, "is longer than 243 bytes");
    if (!*s->token && !ztk_os_address_is_loopback(&s->address))
        return refuse("the address", listen, "is open to other machines, so it needs a token: set ZONETICK_TOKEN");
    return true;
}

static bool take_patterns(char to[PATTERNS_BYTES], const char *variable)
{
    const char *patterns = ztk_os_variable(variable);
    if (!patterns || copy_whole(to, PATTERNS_BYTES, patterns))
        return true;
    ztk_complain("not recording: %s is longer than 2,047 bytes", variable);
    return false;
}

static bool take_limits(settings *s, const ztk_options *options)
{
    s->pool_bytes = options->pool_bytes ? options->pool_bytes : DEFAULT_POOL_BYTES;
    s->wait_when_full =
        options->when_full == ZTK_WHEN_FULL_DEFAULT ? s->mode != MODE_LISTEN : options->when_full == ZTK_WHEN_FULL_WAIT;
    s->wait_for_fast_capture = options->when_full == ZTK_WHEN_FULL_DEFAULT;
    double timeout_s = options->connect_timeout_seconds;
    if (s->pool_bytes < SMALLEST_POOL_BYTES || s->pool_bytes > POOL_LIMIT_BYTES) {
        ztk_complain("not recording: the pool's size must be from 8K to 1G");
        return false;
    }
    if (!(timeout_s >= 0 && timeout_s <= (double)LONGEST_TIMEOUT_S)) {
        ztk_complain("not recording: the connect timeout must be from 0 to %d seconds", LONGEST_TIMEOUT_S);
        return false;
    }
    if (options->tracepoints && !copy_whole(s->tracepoints, sizeof s->tracepoints, options->tracepoints)) {
        ztk_complain("not recording: the patterns of tracepoints are longer than 2,047 bytes");
        return false;
    }
    s->connect_timeout_ns = (uint64_t)(timeout_s * 1e9);
    s->keeps_short_zones = text_equal(text_of(ztk_os_variable(CULL_VARIABLE)), text_of("0"));
    return take_patterns(s->only, ONLY_VARIABLE) && take_patterns(s->skip, SKIP_VARIABLE);
}

/* What an older header's struct lacks has its default. */
static ztk_options whole_options(const ztk_options *given)
{
    ztk_options whole = ZTK_OPTIONS_INIT;
    if (given)
        memcpy(&whole, given, (size_t)min_u64(max_u64(given->size, FIRST_OPTIONS_SIZE), sizeof whole));
    whole.size = sizeof whole;
    return whole;
}

bool ztk_settings_from_options(settings *s, const ztk_options *options)
{
    memset(s, 0, sizeof *s);
    ztk_options known = whole_options(options);
    if (!known.output == !known.listen) {
        ztk_complain("not recording: give an output file or an address to listen on%s",
                     known.output ? ", not both" : "");
        return false;
    }
    s->mode = known.output ? MODE_FILE : MODE_LISTEN;
    if (known.output && !ztk_os_absolute_path(known.output, s->output))
        return refuse("the path", known.output, "is too long");
    return (!known.listen || take_listen(s, known.listen, known.token)) && take_limits(s, &known);
}

/* Leaves the value as it is if the variable is not set. */
static bool quantity_in_variable(const char *name, quantity kind, const char *what, uint64_t *value)
{
    const char *given = ztk_os_variable(name);
    if (!given || ztk_parse_quantity(kind, given, value))
        return true;
    ztk_complain("not recording: %s \"%s\" is not %s%s", name, given, what, ztk_quantity_hint(given));
    return false;
}

static bool options_from_environment(ztk_options *options)
{
    options->output = ztk_os_variable("ZONETICK_OUTPUT");
    options->listen = ztk_os_variable("ZONETICK_LISTEN");
    options->token = ztk_os_variable("ZONETICK_TOKEN");
    options->tracepoints = ztk_os_variable(TRACEPOINTS_VARIABLE);

    const char *when_full = ztk_os_variable("ZONETICK_WHEN_FULL");
    if (when_full && strcasecmp(when_full, "wait") != 0 && strcasecmp(when_full, "drop") != 0)
        return refuse("ZONETICK_WHEN_FULL", when_full, "is neither wait nor drop");
    if (when_full)
        options->when_full = strcasecmp(when_full, "wait") == 0 ? ZTK_WHEN_FULL_WAIT : ZTK_WHEN_FULL_DROP;

    const char *clock = ztk_os_variable("ZONETICK_CLOCK");
    if (clock && strcasecmp(clock, "counter") != 0 && strcasecmp(clock, "monotonic") != 0)
        return refuse("ZONETICK_CLOCK", clock, "is neither counter nor monotonic");

    uint64_t size = UINT64_MAX;
    uint64_t timeout_ns = UINT64_MAX;
    if (!quantity_in_variable("ZONETICK_POOL_SIZE", QUANTITY_SIZE, "a size such as 64M", &size) ||
        !quantity_in_variable("ZONETICK_CONNECT_TIMEOUT", QUANTITY_SECONDS, "a number of seconds", &timeout_ns))
        return false;
    if (size != UINT64_MAX)
        options->pool_bytes = size >= 1 && size <= POOL_LIMIT_BYTES ? (size_t)size : SIZE_MAX;
    if (timeout_ns != UINT64_MAX)
        options->connect_timeout_seconds = (double)timeout_ns / 1e9;
    return true;
}

static bool has_variables(void)
{
    return ztk_os_variable(RECORDER_VARIABLE) || ztk_os_variable("ZONETICK_OUTPUT") ||
           ztk_os_variable("ZONETICK_LISTEN");
}

/* What the variable would be, had the environment not been cleared. Set to nothing, it says not to record. */
static bool find_recorder(char variable[RECORDER_VARIABLE_BYTES])
{
    memcpy(variable, RECORDER_NO_KEY, sizeof RECORDER_NO_KEY);
    return !has_variables() && ztk_os_recorder_of_ancestor(variable, RECORDER_KEY_BYTES, RECORDER_VARIABLE_BYTES) &&
           !getenv(RECORDER_VARIABLE);
}

bool ztk_settings_in_environment(void)
{
    return has_variables() || find_recorder((char[RECORDER_VARIABLE_BYTES]){0});
}

bool ztk_settings_from_environment(settings *s, const ztk_options *defaults)
{
    ztk_options options = whole_options(defaults);
    if (!options_from_environment(&options))
        return false;
    if (!options.output && !options.listen)
        options.listen = defaults->listen;
    char found[sizeof s->recorder];
    const char *recorder = find_recorder(found) ? found : ztk_os_variable(RECORDER_VARIABLE);
    if (!recorder) {
        bool taken = ztk_settings_from_options(s, &options);
        s->from_environment = true;
        return taken;
    }
    memset(s, 0, sizeof *s);
    s->mode = MODE_RECORDER;
    s->unasked = recorder == found;
    if (strlen(recorder) <= RECORDER_KEY_BYTES || !copy_whole(s->recorder, sizeof s->recorder, recorder))
        return refuse(RECORDER_VARIABLE, recorder, "was not set by `zonetick record`");
    return take_limits(s, &options);
}

void ztk_settings_from_invitation(settings *s, const invitation_terms *terms)
{
    memset(s, 0, sizeof *s);
    s->mode = MODE_RECORDER;
    s->invited = true;
    s->wait_when_full = !terms->drop_when_full;
    s->pool_bytes = terms->pool_bytes ? terms->pool_bytes : DEFAULT_POOL_BYTES;
    memcpy(s->recorder, terms->recorder, sizeof s->recorder - 1);
    memcpy(s->tracepoints, terms->tracepoints, sizeof s->tracepoints - 1);
}
