#include "cli/viewing.h"

#include "base/units.h"
#include "record/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOW_TO_STOP "press Ctrl-C to stop"

/* As a grandchild in a session of its own, so that neither a recording nor Ctrl-C takes it for ours. */
static void open_browser(const char *address)
{
    const char *browser = getenv("BROWSER");
    if (!browser || !*browser)
        browser = getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
    pid_t child = browser ? fork() : -1;
    if (child == 0) {
        int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
        for (int fd = 0; fd <= STDERR_FILENO && nothing >= 0; fd++)
            dup2(nothing, fd);
        if (setsid() >= 0 && fork() == 0)
            execlp(browser, browser, address, (char *)NULL);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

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
        signal_watch signals;
        signals_watch(&signals);
        say("showing %s; " HOW_TO_STOP, v->file.path);
        while (!asks_to_stop(signals_next(&signals)))
            poll(&(struct pollfd){.fd = signals.fd, .events = POLLIN}, 1, -1);
        close(signals.fd);
    }
    say_also_to(NULL);
    server_stop(v->server);
    file_feed_close(&v->file);
}
