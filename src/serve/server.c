#include "serve/server.h"

#include "platform/clock.h"
#include "platform/os.h"
#include "serve/guard.h"
#include "serve/http.h"
#include "serve/page.h"
#include "serve/readers.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define AS_JSON "application/json"
#define AS_DOUBLES "application/octet-stream"
#define LOOK_EVERY_NS MILLISECONDS(10)
#define WAIT_FOR_CHANGE_NS MILLISECONDS(1000)

enum { CONNECTION_LIMIT = 64, IDLE_SECONDS = 60, HEADER_LIMIT_BYTES = 256 << 10 };

/* The base of a comparison has a page of its own, in this folder. */
#define BASE_FOLDER "base/"

typedef struct {
    readers readers;
    replays replays;
} shown_trace;

struct server {
    struct MHD_Daemon *daemon;
    shown_trace traces[2]; /* the second is a comparison's base */
    size_t trace_count;
    const diff_result *comparison;
    source_roots roots;
    atomic_bool stopping;
    guard_tokens tokens;
    char address[80], entrance[80];
};

typedef struct {
    const char *path, *type;
    void (*answer)(page_request *r);
    const text *file;
} route;

static const route routes[] = {
    {"", "text/html; charset=utf-8", NULL, &page_index_html},
    {"main.js", "text/javascript; charset=utf-8", NULL, &page_main_js},
    {"main.css", "text/css; charset=utf-8", NULL, &page_main_css},
    {"icon.svg", "image/svg+xml", NULL, &page_icon_svg},
    {"api/trace", AS_JSON, answer_trace, NULL},
    {"api/activity", AS_JSON, answer_activity, NULL},
    {"api/check", AS_JSON, answer_check, NULL},
    {"api/spans", AS_DOUBLES, answer_spans, NULL},
    {"api/marks", AS_DOUBLES, answer_marks, NULL},
    {"api/zone", AS_JSON, answer_zone, NULL},
    {"api/source", AS_JSON, answer_source, NULL},
    {"api/stats", AS_JSON, answer_stats, NULL},
    {"api/durations", AS_JSON, answer_durations, NULL},
    {"api/slowest", AS_JSON, answer_slowest, NULL},
    {"api/tree", AS_JSON, answer_tree, NULL},
    {"api/messages", AS_JSON, answer_messages, NULL},
    {"api/replay", AS_JSON, answer_replay, NULL},
    {"api/ties", AS_JSON, answer_ties, NULL},
    {"api/firings", AS_JSON, answer_firings, NULL},
    {"api/stack", AS_JSON, answer_stack, NULL},
    {"api/crashes", AS_JSON, answer_crashes, NULL},
    {"api/sampleTree", AS_JSON, answer_sample_tree, NULL},
    {"api/explain", AS_JSON, answer_explain, NULL},
    {"api/diff", AS_JSON, answer_diff, NULL},
    {"api/diffDurations", AS_JSON, answer_diff_durations, NULL},
    {"api/sql", AS_JSON, answer_sql, NULL},
};

static const char *const headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

/* Holds the page's question for a while, until the trace is no longer the version that it knows. */
static bool wait_for_change(server *s, readers *of, const page_request *r)
{
    uint64_t start_ns = ztk_os_monotonic_ns();
    for (;;) {
        edition now = readers_refresh(of);
        char version[32];
        snprintf(version, sizeof version, "%" PRIu64 "-%d", now.version, now.live);
        if ((now.fd >= 0 || !now.live) && !text_equal(request_text(r, "known"), text_of(version)))
            return true;
        if (atomic_load(&s->stopping) || ztk_os_monotonic_ns() - start_ns > WAIT_FOR_CHANGE_NS)
            return false;
        ztk_os_nap(LOOK_EVERY_NS);
    }
}

/* A question is about the trace itself, unless it says that it is about its replay. */
static readers *readers_for(shown_trace *shown, const page_request *r, const route *to)
{
    bool of_timeline = to->answer == answer_spans || to->answer == answer_marks || to->answer == answer_zone;
    return of_timeline && text_equal(request_text(r, "in"), text_of("replay")) ? &shown->replays.readers
                                                                               : &shown->readers;
}

static void follow_route(server *s, page_request *r, const route *to)
{
    shown_trace *shown = &s->traces[r->of_base];
    readers *from = readers_for(shown, r, to);
    r->trace_name = shown->readers.feed.name;
    r->replays = &shown->replays;
    if (to->file) {
        bytes_add(&r->body, *to->file);
    } else if (to->answer == answer_trace && !wait_for_change(s, from, r)) {
        json_put(&r->json, NULL, NO_CELL);
    } else if ((r->trace = readers_borrow(from, &r->edition, &r->why))) {
        r->trace->canceller = (trace_canceller){request_abandoned, r};
        to->answer(r);
        r->trace->canceller = (trace_canceller){0};
        if (r->abandoned)
            refuse(r, MHD_HTTP_BAD_REQUEST, "the connection was closed before the answer was whole");
        readers_return(from, r->trace, &r->edition);
    } else {
        r->status = MHD_HTTP_CONFLICT;
    }
}

static enum MHD_Result send_answer(const server *s, page_request *r, const char *type)
{
    if (r->status) {
        r->body.size = 0;
        bytes_printf(&r->body, "%s\n", r->why.message);
    }
    struct MHD_Response *response = http.create_response_from_buffer(r->body.size, r->body.data, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        ztk_bytes_free(&r->body);
        return MHD_NO;
    }
    http.add_response_header(response, "Content-Type", r->status ? "text/plain; charset=utf-8" : type);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        http.add_response_header(response, headers[i][0], headers[i][1]);
    if (r->status == MHD_HTTP_SEE_OTHER) {
        /* Without the host, whose port a tunnel may have changed. */
        char page[TOKEN_CHARS + 3];
        snprintf(page, sizeof page, "/%s/", s->tokens.page);
        http.add_response_header(response, "Location", page);
    }
    enum MHD_Result result = http.queue_response(r->connection, r->status ? r->status : MHD_HTTP_OK, response);
    http.destroy_response(response);
    return result;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **seen)
{
    (void)version;
    (void)upload;
    server *s = context;
    page_request r = {.connection = connection, .roots = &s->roots, .comparison = s->comparison};
    r.json.out = &r.body;
    const char *rest = guard_admit(&r, &s->tokens, method, path);
    /* An answer to the first call, which has only the headers, would close the connection. */
    if (rest && (!*seen || *upload_size > 0)) {
        *seen = s;
        *upload_size = 0;
        return MHD_YES;
    }
    r.of_base = rest && s->comparison && strncmp(rest, BASE_FOLDER, strlen(BASE_FOLDER)) == 0;
    rest = r.of_base ? rest + strlen(BASE_FOLDER) : rest;
    const route *found = NULL;
    for (size_t i = 0; rest && i < COUNT_OF(routes); i++)
        found = strcmp(rest, routes[i].path) == 0 ? &routes[i] : found;
    if (found)
        follow_route(s, &r, found);
    else
        refuse(&r, MHD_HTTP_NOT_FOUND, "the viewer has no such page");
    map_free(&r.tracks);
    return send_answer(s, &r, found ? found->type : "");
}

static bool listen_on(server *s, uint16_t port, error *e)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return fail(e, "cannot open a socket for the viewer: %s", strerror(errno));
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&address, sizeof address) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        fail(e, "cannot serve the viewer on port %u: %s; port 0 picks a free one", port, strerror(errno));
        close(fd);
        return false;
    }
    snprintf(s->address, sizeof s->address, "http://127.0.0.1:%u/%s/", ntohs(address.sin_port), s->tokens.page);
    snprintf(s->entrance, sizeof s->entrance, "http://127.0.0.1:%u/%s/", ntohs(address.sin_port), s->tokens.entrance);

    /* Its threads inherit the mask, and so never take a signal that was meant for the program. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    s->daemon = http.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL,
                                  NULL, handle, s, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                                  CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                                  MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_LIMIT_BYTES, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return s->daemon || fail(e, "cannot start the viewer's threads");
}

server *server_start(const server_options *options, error *e)
{
    server *s = NEW(server);
    s->comparison = options->comparison;
    s->trace_count = s->comparison ? 2 : 1;
    for (size_t i = 0; i < s->trace_count; i++) {
        readers_open(&s->traces[i].readers, i == 0 ? options->feed : options->base);
        replays_open(&s->traces[i].replays);
    }
    if (http_load(e) && source_roots_open(&s->roots, options->source_root, e) && token_make(s->tokens.page, e) &&
        token_make(s->tokens.entrance, e) && listen_on(s, options->port, e))
        return s;
    server_stop(s);
    return NULL;
}

const char *server_address(const server *s)
{
    return s->address;
}

const char *server_entrance(const server *s)
{
    return s->entrance;
}

void server_stop(server *s)
{
    atomic_store(&s->stopping, true);
    if (s->daemon)
        http.stop_daemon(s->daemon);
    for (size_t i = 0; i < s->trace_count; i++) {
        replays_close(&s->traces[i].replays);
        readers_close(&s->traces[i].readers);
    }
    source_roots_free(&s->roots);
    free(s);
}
