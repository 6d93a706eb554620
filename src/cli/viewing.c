#include "cli/viewing.h"

#include "base/units.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "platform/tools/process.h"

#define HOW_TO_STOP "press Ctrl-C to stop"

static server *told;

static void tell_page(const char *line)
{
    if (!strstr(line, server_address(told)) && !strstr(line, HOW_TO_STOP))
        server_tell(told, line);
}

int viewing_start(viewing *v, const arguments *given, const char *path, bool recording)
{
    return viewing_serve(v, given, (server_options){.feed = file_feed_open(&v->file, path, recording)});
}

int viewing_serve(viewing *v, const arguments *given, server_options options)
{
    const char *port_given = option_value(given, "port");
    uint64_t port = 0;
    if (port_given && (!parse_count(port_given, &port) || port > UINT16_MAX))
        return usage_error(given, "--port \"%s\" is not a number from 0 to 65535", port_given);
    error e;
    options.port = (uint16_t)port;
    options.source_root = option_value(given, "source-root");
    v->server = server_start(&options, &e);
    if (!v->server) {
        say("%s", e.message);
        return EXIT_INPUT;
    }
    told = v->server;
    say_also_to(tell_page);
    if (!option_value(given, "no-open"))
        open_browser(server_entrance(v->server));
    return EXIT_DONE;
}

void viewing_end(viewing *v, bool linger)
{
    atomic_store(&v->file.recording, false);
    if (linger) {
        hold_stop_signals();
        say("showing %s; " HOW_TO_STOP, v->file.path);
        while (next_stop_signal() == 0)
            ztk_os_nap(MILLISECONDS(50));
    }
    say_also_to(NULL);
    server_stop(v->server);
    file_feed_close(&v->file);
}
