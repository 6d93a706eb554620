/* The library zonetick-serve. It has the program listen on loopback under a token of its own, and captures it. */
#include <zonetick/serve.h>

#include "platform/clock.h"
#include "record/net/dial.h"
#include "serve/guard.h"
#include "serve/recent.h"
#include "serve/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

enum { LEAST_KEEP_BYTES = 64 << 10, USUAL_KEEP_BYTES = 8 << 20 };

#define FIRST_OPTIONS_SIZE (offsetof(ztk_serve_options, port) + sizeof(unsigned))

static bool find_free_port(uint16_t *port, error *e)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool found = (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                  getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0) ||
                 fail(e, "cannot find a free port: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    *port = ntohs(address.sin_port);
    return found;
}

static void stay_quiet(const char *format, ...)
{
    (void)format;
}

static ztk_status capture_self(recent *history, ztk_status (*start)(const ztk_options *), error *e)
{
    char token[TOKEN_CHARS + 1];
    dial_options self = {.host = "127.0.0.1", .token = token, .timeout_ns = MILLISECONDS(10000)};
    if (!token_make(token, e) || !find_free_port(&self.port, e))
        return ZTK_ERROR_SYSTEM;
    char listen[32];
    snprintf(listen, sizeof listen, "127.0.0.1:%u", self.port);
    ztk_options options = ZTK_OPTIONS_INIT;
    options.listen = listen;
    options.token = token;
    ztk_status status = start(&options);
    if (status != ZTK_OK)
        return status;
    int socket = dial(&self, NULL, &(observer){.notice = stay_quiet}, e);
    if (socket < 0 || !recent_follow(history, socket, e))
        return ZTK_ERROR_SYSTEM;
    *e->message = '\0';
    return ZTK_OK;
}

__attribute__((visibility("default"))) ztk_status ztk_serve_with(const ztk_serve_options *options, const char **address,
                                                                 ztk_status (*start)(const ztk_options *))
{
    /* What an older header's struct lacks has its default. A zeroed one is taken to be of the first size. */
    ztk_serve_options asked = ZTK_SERVE_OPTIONS_INIT;
    if (options)
        memcpy(&asked, options, min_u64(options->size ? options->size : FIRST_OPTIONS_SIZE, sizeof asked));
    if (!address || asked.port > UINT16_MAX || (asked.keep_bytes != 0 && asked.keep_bytes < LEAST_KEEP_BYTES))
        return ZTK_ERROR_OPTIONS;
    int saved_errno = errno;
    error e = {""};
    recent *history = recent_open(asked.keep_bytes ? asked.keep_bytes : USUAL_KEEP_BYTES);
    server_options serving = {recent_feed(history, program_invocation_short_name), (uint16_t)asked.port,
                              .source_root = asked.source_root};
    server *s = server_start(&serving, &e);
    ztk_status status = s ? capture_self(history, start, &e) : ZTK_ERROR_SYSTEM;
    if (status == ZTK_OK) {
        *address = server_address(s);
    } else {
        if (*e.message)
            fprintf(stderr, "zonetick: not serving: %s\n", e.message);
        if (s)
            server_stop(s);
        recent_free(history);
    }
    errno = saved_errno;
    return status;
}
