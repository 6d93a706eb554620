#include "serve/server.h"

#include "platform/clock.h"
#include "platform/os.h"
#include "platform/tools/network.h"
#include "platform/tools/process.h"
#include "serve/guard.h"
#include "serve/http.h"
#include "serve/notes.h"
#include "serve/routes.h"

#include <stdio.h>

#define LOOK_EVERY_NS MILLISECONDS(10)
#define WAIT_FOR_CHANGE_NS MILLISECONDS(1000)
/* A page that has not asked for news for this long is taken to be closed. */
#define PAGE_SILENCE_NS MILLISECONDS(5000)

enum { CONNECTION_LIMIT = 64, IDLE_SECONDS = 60, HEADER_LIMIT_BYTES = 256 << 10, TOLD_LINES = 8 };

/* The base of a comparison has a page of its own, in this folder. */
#define BASE_FOLDER "base/"

typedef struct {
    readers readers;
    replays replays;
} shown_trace;

struct server {
    struct MHD_Daemon *daemon;
    int listener;
    shown_trace traces[2]; /* the second is a comparison's base */
    size_t trace_count;
    comparison *comparison;
    const char *program_address;
    source_roots roots;
    atomic_bool stopping;
    guard_tokens tokens;
    char address[80], entrance[80];

    pthread_mutex_t telling; /* over all below */
    error told[TOLD_LINES];  /* the newest, in a ring */
    uint64_t told_count, heard_count, asked_ns;
};

static const char *const headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

void server_tell(server *s, const char *line)
{
    pthread_mutex_lock(&s->telling);
    fail(&s->told[s->told_count++ % TOLD_LINES], "%s", line);
    pthread_mutex_unlock(&s->telling);
}

static void reply_news(server *s, page_request *r, const edition *now)
{
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("version", edition_name(now).chars), JSON("identity", exact_digits(now->identity).chars),
              JSON("live", now->live), JSON("ready", (bool)(now->fd >= 0 || !now->live)),
              JSON("path", text_if_any(text_of(r->trace_path))),
              JSON("programAddress", text_if_any(text_of(s->program_address))),
              JSON("notes", exact_digits(notes_version(r->trace_path)).chars),
              JSON("comparison", exact_digits(s->comparison ? comparison_version(s->comparison) : 0).chars));
    json_begin_array(j, "said");
    pthread_mutex_lock(&s->telling);
    for (uint64_t i = max_u64(s->told_count, TOLD_LINES) - TOLD_LINES; i < s->told_count; i++)
        json_put(j, NULL, WORD_CELL(s->told[i % TOLD_LINES].message));
    /* A page that asks again has shown the answer before. */
    s->heard_count = min_u64(strtoull(request_text(r, "heard").data, NULL, 10), s->told_count);
    s->asked_ns = ztk_os_monotonic_ns();
    json_end(j);
    json_members(j, JSON("saidCount", s->told_count));
    pthread_mutex_unlock(&s->telling);
}

/* Holds the page's question for a while, until there is something that it does not know. */
static void answer_news(server *s, page_request *r)
{
    for (uint64_t start_ns = ztk_os_monotonic_ns();; ztk_os_nap(LOOK_EVERY_NS)) {
        r->body.size = 0;
        r->json = (json_writer){.out = &r->body};
        edition now = readers_refresh(&s->traces[r->of_base].readers, request_text(r, "hold").size > 0);
        reply_news(s, r, &now);
        spelling digest = exact_digits(ztk_hash(bytes_text(&r->body)));
        json_members(&r->json, JSON("digest", digest.chars));
        json_end(&r->json);
        if (!text_equal(request_text(r, "known"), text_of(digest.chars)) || atomic_load(&s->stopping) ||
            ztk_os_monotonic_ns() - start_ns > WAIT_FOR_CHANGE_NS)
            return;
    }
}

static bool page_has_more_to_hear(server *s)
{
    pthread_mutex_lock(&s->telling);
    bool has = s->heard_count < s->told_count && s->asked_ns && ztk_os_monotonic_ns() - s->asked_ns < PAGE_SILENCE_NS;
    pthread_mutex_unlock(&s->telling);
    return has;
}

static void follow_route(server *s, page_request *r, const route *to)
{
    shown_trace *shown = &s->traces[r->of_base];
    readers *from = asks_of_replay(r, to) ? &shown->replays.readers : &shown->readers;
    r->replays = &shown->replays;
    if (to->answer == answer_trace)
        readers_refresh(from, request_text(r, "hold").size > 0);
    if (to->file) {
        bytes_add(&r->body, *to->file);
    } else if (to->answer == answer_set_note) {
        to->answer(r);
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
    const char *rest = guard_admit(&r, &s->tokens, path);
    /* An answer to the first call, which has only the headers, would close the connection. */
    if (rest && (!*seen || *upload_size > 0)) {
        *seen = s;
        *upload_size = 0;
        return MHD_YES;
    }
    r.of_base = rest && s->comparison && strncmp(rest, BASE_FOLDER, strlen(BASE_FOLDER)) == 0;
    rest = r.of_base ? rest + strlen(BASE_FOLDER) : rest;
    r.trace_name = s->traces[r.of_base].readers.feed.name;
    r.trace_path = s->traces[r.of_base].readers.feed.path;
    const route *found = rest ? route_at(rest) : NULL;
    const char *its_method = found && strcmp(found->path, CHANGING_ROUTE) == 0 ? "POST" : "GET";
    if (strcmp(method, its_method) != 0)
        refuse(&r, MHD_HTTP_METHOD_NOT_ALLOWED, "the viewer takes only %s here", its_method);
    else if (found)
        follow_route(s, &r, found);
    else if (rest && strcmp(rest, "api/news") == 0)
        answer_news(s, &r);
    else
        refuse(&r, MHD_HTTP_NOT_FOUND, "the viewer has no such page");
    map_free(&r.tracks);
    return send_answer(s, &r, found ? found->type : AS_JSON);
}

static void start_threads(void *context)
{
    server *s = context;
    s->daemon =
        http.start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
                          handle, s, MHD_OPTION_LISTEN_SOCKET, (MHD_socket)s->listener, MHD_OPTION_CONNECTION_LIMIT,
                          CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                          MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_LIMIT_BYTES, MHD_OPTION_END);
}

static bool listen_on(server *s, uint16_t port, error *e)
{
    int code = socket_listen_on_loopback(&port, &s->listener);
    if (code != 0)
        return fail(e, "cannot serve the viewer on port %u: %s; port 0 picks a free one", port, strerror(code));
    snprintf(s->address, sizeof s->address, "http://127.0.0.1:%u/%s/", port, s->tokens.page);
    snprintf(s->entrance, sizeof s->entrance, "http://127.0.0.1:%u/%s/", port, s->tokens.entrance);
    call_without_signals(start_threads, s);
    return s->daemon || fail(e, "cannot start the viewer's threads");
}

server *server_start(const server_options *options, error *e)
{
    server *s = NEW(server);
    s->comparison = options->comparison;
    s->program_address = options->program_address;
    pthread_mutex_init(&s->telling, NULL);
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
    while (page_has_more_to_hear(s))
        ztk_os_nap(LOOK_EVERY_NS);
    atomic_store(&s->stopping, true);
    if (s->daemon)
        http.stop_daemon(s->daemon);
    for (size_t i = 0; i < s->trace_count; i++) {
        replays_close(&s->traces[i].replays);
        readers_close(&s->traces[i].readers);
    }
    source_roots_free(&s->roots);
    pthread_mutex_destroy(&s->telling);
    free(s);
}
