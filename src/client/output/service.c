#include "client/output/service.h"

#include "client/session/state.h"

/* With the longest rest, this keeps what a killed process can lose well under 100 ms. */
#define FLUSH_EVERY_NS MILLISECONDS(40)
#define CHECK_IF_LAST_THREAD_NS MILLISECONDS(100)

enum { SPILL_BYTES = 256 << 10 };

static const service_backend *backend(const client_state *state)
{
    return state->settings.mode == MODE_FILE ? &ztk_file_backend : &ztk_network_backend;
}

static void append_block(client_state *state, block_header header, const columns *body)
{
    service *s = &state->service;
    ztk_block_append(&s->out, header, body);
    s->drain.stream.failed |= s->out.failed;
    if (s->out.size >= SPILL_BYTES)
        backend(state)->spill(state);
}

static void take_metadata(void *state, text records)
{
    append_block(state, (block_header){.kind = BLOCK_METADATA, .kinds = KINDS_METADATA}, &(columns){{records}, 1});
}

static void take_events(void *context, const batch *b)
{
    client_state *state = context;
    block_header header;
    columns body;
    state->service.has_events = true;
    if (ztk_columns_encode(&state->service.encoder, b, &header, &body))
        append_block(state, header, &body);
    else
        state->service.drain.stream.failed = true;
}

/* Afresh in each call from outside, since the copy of the client that set it last may have been unloaded. */
static void connect_sink(client_state *state)
{
    state->service.drain.stream.sink = (stream_sink){take_metadata, take_events, NULL, state};
}

void ztk_service_begin_trace(client_state *state)
{
    service *s = &state->service;
    preamble start = ztk_preamble(0, state->settings.mode == MODE_FILE ? ztk_os_process_identity() : 0);
    ztk_bytes_append(&s->out, &start, sizeof start);
    ztk_drain_open(&s->drain, (stream_sink){0}, ztk_os_monotonic_ns(), state->clock == CLOCK_KIND_COUNTER);
    connect_sink(state);
    s->source.process = 0;
    s->out_offset = 0;
    s->has_trace = true;
    s->has_events = false;
}

void ztk_service_begin_session(client_state *state, bool mid_frame)
{
    service *s = &state->service;
    const pool_facts *facts = &state->pool.header->facts;
    bool from_first_event = state->settings.from_environment && !mid_frame && !s->source.process && !facts->forked;
    source_options options = {.session = ztk_session_next(state),
                              .process = s->source.process,
                              .reuses_pool = true,
                              .joined_late = !from_first_event,
                              .mid_frame = mid_frame,
                              .ids_are_local = true};
    ztk_source_open(&s->source, &s->drain, &state->pool, facts, options);
    s->has_session = true;
    s->next_flush_ns = 0;
    ztk_session_publish(state, options.session);
}

pass_result ztk_service_pass(client_state *state)
{
    service *s = &state->service;
    pass_result result = ztk_source_pass(&s->source);
    uint64_t now_ns = ztk_os_monotonic_ns();
    if (s->next_flush_ns - now_ns > FLUSH_EVERY_NS) {
        ztk_source_flush(&s->source);
        s->next_flush_ns = now_ns + FLUSH_EVERY_NS;
    }
    return result;
}

void ztk_service_end_session(client_state *state)
{
    service *s = &state->service;
    if (!s->has_session)
        return;
    s->has_session = false;
    ztk_session_publish(state, 0);
    ztk_source_finish(&s->source);
    uint32_t status = PEEK(state->pool.header->exit_status);
    process_ending ending = s->suspended ? ENDING_UNKNOWN : ENDING_RUNNING;
    ztk_source_describe(&s->source, status & EXIT_STATUS_KNOWN ? ENDING_EXITED : ending, status & 0xFF);
    ztk_drain_end(&s->drain);
    if (s->drain.stream.failed)
        return;
    end_record end = {.offset = s->out_offset + s->out.size};
    append_block(state, (block_header){.kind = BLOCK_END}, &(columns){{{(const char *)&end, sizeof end}}, 1});
}

void ztk_service_consume(service *s, size_t size)
{
    ztk_bytes_discard(&s->out, size);
    s->out_offset += size;
}

void ztk_service_free_trace(service *s)
{
    ztk_drain_free(&s->drain);
    ztk_column_encoder_free(&s->encoder);
    ztk_bytes_free(&s->out);
    s->has_trace = false;
}

static void *run(void *context)
{
    client_state *state = context;
    service *s = &state->service;
    ztk_thread.muted = true;
    ztk_os_name_own_thread(state->settings.mode == MODE_FILE ? "zonetick-file" : "zonetick-listen");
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
            if (ztk_os_last_thread()) {
                /* This thread is about to run the program's exit handlers. */
                POKE(state->may_wait, false);
                ztk_thread.muted = false;
                break;
            }
        }
    }
    return NULL;
}

bool ztk_service_start_thread(client_state *state)
{
    service *s = &state->service;
    connect_sink(state);
    if (s->file.tell_descendants)
        ztk_os_set_variable("ZONETICK_OUTPUT", state->settings.output);
    s->file.tell_descendants = false;
    atomic_store(&s->stop, 0);
    int error = ztk_os_small_thread_start(&s->thread, run, state);
    if (error)
        ztk_complain("not recording: cannot start a thread: %s", ztk_error_text(error));
    POKE(state->may_wait, !error && state->settings.wait_when_full);
    return !error;
}

void ztk_service_stop_thread(client_state *state)
{
    service *s = &state->service;
    atomic_store(&s->stop, 1);
    ztk_os_wake(&s->stop);
    if (!ztk_os_thread_is_self(s->thread))
        ztk_os_thread_join(s->thread);
}

bool ztk_service_open(client_state *state)
{
    memset(&state->service, 0, sizeof state->service);
    POKE(state->may_wait, false);
    return backend(state)->open(state);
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
    memset(&state->service, 0, sizeof state->service);
    return backend(state)->fork(state);
}

/* The calling thread does the service's work for a while, and an instrumented write or close must not wait for it. */
static void finish_here(client_state *state)
{
    bool was_muted = ztk_thread.muted;
    ztk_thread.muted = true;
    connect_sink(state);
    backend(state)->suspend(state);
    ztk_thread.muted = was_muted;
}

void ztk_service_suspend(client_state *state)
{
    state->service.suspended = true;
    if (!state->service.stepping)
        finish_here(state);
}

void ztk_service_resume(client_state *state)
{
    if (!state->service.suspended)
        return;
    state->service.suspended = false;
    connect_sink(state);
    backend(state)->resume(state);
}

bool ztk_service_close(client_state *state)
{
    finish_here(state);
    close_descriptors(&state->service);
    ztk_service_free_trace(&state->service);
    return !state->service.failed;
}
