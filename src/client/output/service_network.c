/* The service's network back end, for ZONETICK_LISTEN. Nothing here waits on a peer, but for a bounded time at exit. */
#include "client/session/state.h"

#include <errno.h>

#define REQUEST_WITHIN_NS MILLISECONDS(5000)
#define BIND_EVERY_NS MILLISECONDS(250)
#define SILENT_AFTER_NS MILLISECONDS(4 * WIRE_ALIVE_EVERY_MS)
#define SLOW_AFTER_NS MILLISECONDS(2000)
#define GONE_AFTER_NS MILLISECONDS(60000)
#define SILENT_AT_EXIT_NS MILLISECONDS(3 * WIRE_ALIVE_EVERY_MS)
#define SEND_AT_EXIT_NS MILLISECONDS(5000)

/* Unless told otherwise, threads wait for a capture that takes 16 MB a second, as one on the same machine does. The
 * time for which it holds them up is set against what it takes. */
enum { MOST_PATIENCE_NS = 250 * NS_PER_MS, PATIENCE_NS_A_BYTE = 60 };

static void drop_capture(client_state *state)
{
    service *s = &state->service;
    ztk_os_handle_close(&s->network.capture);
    s->network.stopping = false;
    POKE(state->may_wait, PEEK(state->may_wait) && state->settings.wait_when_full);
    s->drain.stream.failed = true;
    ztk_service_end_session(state);
    ztk_service_free_trace(s);
}

/* A peer that is gone shows at the next hear_capture, outside the pass that may be calling this. */
static void send_some(client_state *state)
{
    service *s = &state->service;
    network_output *n = &s->network;
    ptrdiff_t sent = s->out.size && n->capture.open ? ztk_os_send(&n->capture, s->out.data, s->out.size) : 0;
    if (sent < 0)
        s->drain.stream.failed = true;
    else
        ztk_service_consume(s, (size_t)sent);
    if (sent > 0 && n->patience_ns > 0)
        n->patience_ns =
            (int64_t)min_u64((uint64_t)n->patience_ns + (uint64_t)sent * PATIENCE_NS_A_BYTE, MOST_PATIENCE_NS);
    if (s->out.size == 0)
        n->caught_up_ns = ztk_os_monotonic_ns();
}

static void begin_stopping(client_state *state)
{
    state->service.network.stopping = true;
    ztk_session_publish(state, 0);
}

static void hear_capture(client_state *state, uint64_t now_ns)
{
    network_output *n = &state->service.network;
    char said[64];
    ptrdiff_t size = ztk_os_receive(&n->capture, said, sizeof said);
    if (size > 0)
        n->heard_ns = now_ns;
    if (size > 0 && memchr(said, WIRE_STOP, (size_t)size))
        begin_stopping(state);
    if (size < 0 || state->service.drain.stream.failed || now_ns - n->heard_ns > GONE_AFTER_NS)
        drop_capture(state);
}

/* Takes the same time wherever the tokens differ. */
static bool tokens_equal(const char *a, const char *b)
{
    unsigned difference = 0;
    for (size_t i = 0; i < WIRE_TOKEN_BYTES; i++)
        difference |= (unsigned)(a[i] ^ b[i]) & 0xFF;
    return difference == 0;
}

static wire_answer answer_to(const client_state *state, const caller *c, uint64_t now_ns)
{
    const wire_request *request = &c->request;
    const network_output *n = &state->service.network;
    if (*state->settings.token && !tokens_equal(request->token, state->settings.token))
        return WIRE_WRONG_TOKEN;
    if (!*state->settings.token && !ztk_os_peer_is_owner(&c->socket))
        return WIRE_NOT_OWNER;
    if (request->version < FORMAT_VERSION)
        return WIRE_TOO_OLD;
    bool in_good_health =
        now_ns - n->heard_ns < SILENT_AFTER_NS && now_ns - min_u64(now_ns, n->caught_up_ns) < SLOW_AFTER_NS;
    return n->capture.open && in_good_health ? WIRE_BUSY : WIRE_ACCEPTED;
}

static void answer_caller(client_state *state, caller *c, uint64_t now_ns)
{
    service *s = &state->service;
    network_output *n = &s->network;
    wire_reply reply = {.answer = answer_to(state, c, now_ns), .version = FORMAT_VERSION};
    memcpy(reply.magic, WIRE_REPLY_MAGIC, sizeof reply.magic);
    bool accepted = reply.answer == WIRE_ACCEPTED;
    if (accepted && n->capture.open)
        drop_capture(state);
    /* Before the reply, so that whoever has that knows that every later event is recorded. */
    bool begins = accepted && !s->has_trace;
    if (begins) {
        ztk_service_begin_trace(state, ztk_os_monotonic_ns());
        ztk_service_begin_session(state, true);
    }
    if (ztk_os_send(&c->socket, &reply, sizeof reply) != sizeof reply || !accepted) {
        ztk_os_handle_close(&c->socket);
        if (begins)
            drop_capture(state);
        return;
    }
    n->capture = c->socket;
    c->socket.open = false;
    n->heard_ns = n->caught_up_ns = now_ns;
    n->had_capture = true;
    n->patience_ns = MOST_PATIENCE_NS;
}

static void hear_caller(client_state *state, caller *c, uint64_t now_ns)
{
    ptrdiff_t size = ztk_os_receive(&c->socket, (char *)&c->request + c->received, sizeof c->request - c->received);
    c->received += size > 0 ? (size_t)size : 0;
    if (size < 0 || now_ns - c->since_ns > REQUEST_WITHIN_NS ||
        memcmp(c->request.magic, WIRE_REQUEST_MAGIC, (size_t)min_u64(c->received, sizeof c->request.magic)) != 0)
        ztk_os_handle_close(&c->socket);
    else if (c->received == sizeof c->request)
        answer_caller(state, c, now_ns);
}

/* A free place, or else that of the caller who has been silent longest. */
static caller *place_for_caller(network_output *n)
{
    caller *place = &n->callers[0];
    for (size_t i = 0; i < CALLER_LIMIT && place->socket.open; i++) {
        if (!n->callers[i].socket.open || n->callers[i].since_ns < place->since_ns)
            place = &n->callers[i];
    }
    ztk_os_handle_close(&place->socket);
    return place;
}

static bool begin_listening(client_state *state)
{
    network_output *n = &state->service.network;
    int error = ztk_os_listen(&n->listener, &state->settings.address);
    n->put_off = error == EINPROGRESS;
    n->refused = error && !n->put_off;
    if (n->refused)
        ztk_complain("not recording: cannot listen on %s: %s", state->settings.listen,
                     error == EADDRINUSE ? "the port is in use by another program" : ztk_error_text(error));
    return !n->refused;
}

/* The program may have closed the socket; or this is a fork, which gets the port once its parent has ended. */
static bool need_listener(client_state *state, uint64_t now_ns)
{
    network_output *n = &state->service.network;
    if (n->put_off && !begin_listening(state)) {
        state->service.failed = true;
        drop_capture(state);
    }
    if (n->put_off || n->refused)
        return false;
    if (ztk_os_handle_intact(&n->listener))
        return true;
    n->listener.open = false;
    const fork_board *board = atomic_load(&state->forks.board);
    bool leads = board && atomic_load(&board->leader) == state->process_id;
    if ((!leads && ztk_forks_follow(state)) || n->next_bind_ns - now_ns <= BIND_EVERY_NS)
        return false;
    n->next_bind_ns = now_ns + BIND_EVERY_NS;
    return !is_confined(&state->service) && ztk_os_listen(&n->listener, &state->settings.address) == 0;
}

/* Neither accepting nor looking up the caller is safe in a sandbox, unless the user has said so by giving a token. */
static bool accept_caller(client_state *state, os_handle *socket)
{
    os_handle *listener = &state->service.network.listener;
    if (!listener->open || !ztk_os_has_caller(listener))
        return false;
    if (*state->settings.token || !is_confined(&state->service))
        return ztk_os_accept(listener, socket);
    ztk_complain("no longer listening: a program with a seccomp filter on all its threads needs ZONETICK_TOKEN, and "
                 "must allow accept4, sendto, recvfrom, setsockopt, fcntl and shutdown");
    ztk_os_handle_close(listener);
    return false;
}

static void admit_callers(client_state *state, uint64_t now_ns)
{
    network_output *n = &state->service.network;
    ztk_forks_review(state, false, ztk_forks_finish_captured);
    bool listens = need_listener(state, now_ns);
    if (listens || state->service.has_session)
        ztk_forks_lead(state);
    if (!listens)
        return;
    os_handle socket;
    for (size_t i = 0; i < CALLER_LIMIT / 2 && accept_caller(state, &socket); i++)
        *place_for_caller(n) = (caller){.socket = socket, .since_ns = now_ns};
    for (size_t i = 0; i < CALLER_LIMIT; i++) {
        if (n->callers[i].socket.open)
            hear_caller(state, &n->callers[i], now_ns);
    }
}

static pass_result serve_capture(client_state *state)
{
    service *s = &state->service;
    network_output *n = &s->network;
    pass_result result = s->out.size >= SERVICE_BACKLOG_BYTES ? PASS_BEHIND : PASS_BUSY;
    if (state->settings.wait_for_fast_capture && !n->stopping)
        POKE(state->may_wait, state->settings.wait_when_full || n->patience_ns > 0);
    if (s->out.size >= SERVICE_BACKLOG_BYTES) {
        uint64_t start_ns = ztk_os_monotonic_ns();
        ztk_os_wait_writable(&n->capture, MILLISECONDS(4));
        if (PEEK(state->pool.header->waiting) || ztk_forks_are_waiting(state))
            n->patience_ns -= (int64_t)(ztk_os_monotonic_ns() - start_ns);
    } else if (s->has_session) {
        result = ztk_service_pass(state);
        if (n->stopping && result != PASS_BEHIND)
            ztk_service_end_session(state);
    }
    bool was_unsent = s->out.size > 0;
    send_some(state);
    /* The capture closes first: closing a socket with unread input would throw away what is still on its way. */
    if (!s->has_session && was_unsent && s->out.size == 0)
        ztk_os_stop_sending(&n->capture);
    return result;
}

static pass_result step_network(client_state *state)
{
    network_output *n = &state->service.network;
    uint64_t now_ns = ztk_os_monotonic_ns();
    if (n->capture.open)
        hear_capture(state, now_ns);
    admit_callers(state, now_ns);
    return n->capture.open ? serve_capture(state) : PASS_IDLE;
}

static bool open_network(client_state *state)
{
    if (!begin_listening(state))
        return false;
    if (state->settings.connect_timeout_ns > 0) {
        ztk_service_begin_trace(state, ztk_os_monotonic_ns());
        ztk_service_begin_session(state, false);
    }
    return true;
}

static bool fork_network(client_state *state)
{
    state->settings.connect_timeout_ns = 0;
    ztk_forks_follow(state);
    return true;
}

static void resume_network(client_state *state)
{
    state->service.network.next_bind_ns = 0;
    state->forks.followed_session = 0;
}

static void hold_for_first_capture(client_state *state)
{
    network_output *n = &state->service.network;
    uint64_t start_ns = ztk_os_monotonic_ns();
    uint64_t timeout_ns = state->settings.connect_timeout_ns;
    for (uint64_t now_ns = start_ns; !n->had_capture && !n->refused && now_ns - start_ns < timeout_ns;
         now_ns = ztk_os_monotonic_ns()) {
        admit_callers(state, now_ns);
        if (n->put_off)
            break;
        ztk_os_nap(MILLISECONDS(2));
    }
    if (!n->had_capture && !n->refused && timeout_ns > 0) {
        ztk_complain("nothing recorded: no capture came to %s within the connect timeout", state->settings.listen);
        state->service.failed = true;
    }
    state->settings.connect_timeout_ns = 0;
}

static void suspend_network(client_state *state)
{
    service *s = &state->service;
    network_output *n = &s->network;
    ztk_session_publish(state, 0);
    hold_for_first_capture(state);
    ztk_os_handle_close(&n->listener);
    n->stopping = true;
    uint64_t start_ns = ztk_os_monotonic_ns();
    uint64_t progress_ns = start_ns;
    for (uint64_t now_ns = start_ns; n->capture.open && now_ns - progress_ns < SEND_AT_EXIT_NS;
         now_ns = ztk_os_monotonic_ns()) {
        /* A capture that is alive speaks twice in this time. What the system has taken, it sends without us. */
        if (now_ns - n->heard_ns > SILENT_AT_EXIT_NS && now_ns - start_ns > SILENT_AT_EXIT_NS / 10)
            break;
        ztk_forks_review(state, false, ztk_forks_finish_captured);
        ztk_forks_lead(state);
        uint64_t sent = s->out_offset;
        if (serve_capture(state) != PASS_BEHIND)
            ztk_os_nap(MILLISECONDS(1) / 4);
        progress_ns = s->out_offset != sent ? now_ns : progress_ns;
        hear_capture(state, now_ns);
    }
    s->failed |= n->capture.open;
    drop_capture(state);
}

const service_backend ztk_network_backend = {open_network, fork_network, resume_network,
                                             step_network, send_some,    suspend_network};
