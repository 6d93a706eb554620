/* The service's life: its thread, and the back end that it runs. */
#include "client/session/state.h"

#define CHECK_IF_LAST_THREAD_NS MILLISECONDS(100)

static const service_backend *backend(const client_state *state)
{
    return state->settings.mode == MODE_FILE ? &ztk_file_backend : &ztk_network_backend;
}

/* Afresh in each call from outside, since the copy of the client that set it last may have been unloaded. */
static void connect_sink(client_state *state)
{
    ztk_service_connect(state, backend(state)->spill);
}

/* The calling thread does the service's work for a while, and an instrumented write or close must not wait for it. */
static void finish_here(client_state *state)
{
    if (state->service.finished)
        return;
    state->service.finished = true;
    bool was_muted = ztk_thread.muted;
    ztk_thread.muted = true;
    connect_sink(state);
    backend(state)->suspend(state);
    fork_board *board = atomic_load(&state->forks.board);
    if (board)
        atomic_compare_exchange_strong(&board->leader, &(uint32_t){state->process_id}, 0);
    ztk_thread.muted = was_muted;
}

static void *run(void *context)
{
    client_state *state = context;
    service *s = &state->service;
    ztk_thread.muted = true;
    ztk_os_name_own_thread(state->settings.mode == MODE_FILE ? "zonetick-file" : "zonetick-listen");
    ztk_forks_name_thread(state, ztk_os_thread_id());
    uint64_t rest_ns = 0;
    uint64_t rested_ns = 0;
    while (!atomic_load(&s->stop)) {
        s->stepping = true;
        rest_ns = ztk_rest_after(backend(state)->step(state), rest_ns);
        s->stepping = false;
        if (rest_ns > 0)
            ztk_os_wait(&s->stop, 0, s->has_session ? rest_ns : 4 * rest_ns);
        /* A process ends when its last thread does, and ours must not keep it alive. */
        rested_ns += rest_ns;
        if (rested_ns >= CHECK_IF_LAST_THREAD_NS) {
            rested_ns = 0;
            if (!is_confined(s) && ztk_os_last_thread()) {
                /* This thread is about to run the program's exit handlers. */
                POKE(state->may_wait, false);
                ztk_thread.muted = false;
                break;
            }
        }
    }
    if (atomic_load(&s->stop) >= SERVICE_SUSPENDS) {
        s->suspended = atomic_load(&s->stop) == SERVICE_SUSPENDS;
        finish_here(state);
    }
    ztk_forks_name_thread(state, state->process_id);
    return NULL;
}

bool ztk_service_start_thread(client_state *state)
{
    service *s = &state->service;
    connect_sink(state);
    if (s->file.tell_descendants)
        ztk_os_set_variable("ZONETICK_OUTPUT", state->settings.output);
    s->file.tell_descendants = false;
    atomic_store(&s->stop, SERVICE_RUNS);
    bool leader_decides = state->forks.followed_session != 0;
    int error = ztk_os_small_thread_start(&s->thread, run, state);
    if (error)
        ztk_complain("not recording: cannot start a thread: %s", ztk_error_text(error));
    if (error || !leader_decides)
        POKE(state->may_wait, !error && state->settings.wait_when_full);
    return !error;
}

void ztk_service_stop_thread(client_state *state, service_order order)
{
    service *s = &state->service;
    atomic_store(&s->stop, order);
    ztk_os_wake(&s->stop);
    if (!ztk_os_thread_is_self(s->thread))
        ztk_os_thread_join(s->thread);
}

bool ztk_service_open(client_state *state)
{
    memset(&state->service, 0, sizeof state->service);
    POKE(state->may_wait, false);
    state->service.sandbox = ztk_os_sandbox();
    ztk_forks_open(state);
    bool opened = backend(state)->open(state);
    if (!opened)
        ztk_forks_close(state);
    return opened;
}

static void close_descriptors(service *s)
{
    ztk_os_handle_close(&s->file.file);
    ztk_os_handle_close(&s->network.listener);
    ztk_os_handle_close(&s->network.capture);
    for (size_t i = 0; i < CALLER_LIMIT; i++)
        ztk_os_handle_close(&s->network.callers[i].socket);
}

bool ztk_service_fork(client_state *state)
{
    /* The parent's thread may have been anywhere, so its memory is left as it is rather than freed. */
    close_descriptors(&state->service);
    uint64_t sandbox = state->service.sandbox;
    memset(&state->service, 0, sizeof state->service);
    state->service.sandbox = sandbox;
    return backend(state)->fork(state);
}

void ztk_service_suspend(client_state *state)
{
    state->service.suspended = true;
    if (!state->service.stepping)
        finish_here(state);
}

/* A file is ended by the last destructor, so that it has the events of all before. A capture cannot wait for that,
 * since it may run inside DllMain, where sockets are not safe. */
void ztk_service_prepare_for_exit(client_state *state)
{
    state->service.process_exits = true;
    POKE(state->may_wait, false);
    if (state->settings.mode == MODE_LISTEN)
        ztk_service_suspend(state);
}

void ztk_service_resume(client_state *state)
{
    if (!state->service.suspended)
        return;
    state->service.suspended = state->service.finished = false;
    connect_sink(state);
    backend(state)->resume(state);
}

bool ztk_service_close(client_state *state)
{
    finish_here(state);
    ztk_forks_stop_following(state);
    ztk_forks_close(state);
    close_descriptors(&state->service);
    ztk_service_free_trace(&state->service);
    return !state->service.failed;
}
