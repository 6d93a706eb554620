/* Makes the trace that a back end writes or sends. */
#include "client/output/service.h"

#include "client/session/state.h"

/* With the longest rest, this keeps what a killed process can lose well under 100 ms. */
#define FLUSH_EVERY_NS MILLISECONDS(40)

enum { SPILL_BYTES = 256 << 10 };

static void append_block(client_state *state, block_header header, const columns *body)
{
    service *s = &state->service;
    ztk_block_append(&s->out, header, body);
    s->drain.stream.failed |= s->out.failed;
    if (s->out.size >= SPILL_BYTES && s->spill)
        s->spill(state);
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

void ztk_service_connect(client_state *state, void (*spill)(client_state *state))
{
    state->service.spill = spill;
    state->service.drain.stream.sink = (stream_sink){take_metadata, take_events, NULL, state};
}

void ztk_service_begin_trace(client_state *state, uint64_t start_ns)
{
    service *s = &state->service;
    preamble start = ztk_preamble(0, state->settings.mode == MODE_FILE ? ztk_os_process_identity() : 0);
    ztk_bytes_append(&s->out, &start, sizeof start);
    ztk_drain_open(&s->drain, (stream_sink){0}, start_ns, state->clock == CLOCK_KIND_COUNTER);
    ztk_service_connect(state, s->spill);
    s->source.process = 0;
    s->out_offset = 0;
    s->has_trace = true;
    s->has_events = false;
}

void ztk_service_begin_session(client_state *state, bool is_late)
{
    service *s = &state->service;
    const pool_facts *facts = &state->pool.header->facts;
    if (state->settings.mode == MODE_LISTEN)
        ztk_forks_lead(state);
    bool from_first_event = state->settings.from_environment && !is_late && !s->source.process && !facts->forked;
    source_options options = {.session = ztk_session_next(state),
                              .process = s->source.process,
                              .reuses_pool = true,
                              .joined_late = !from_first_event,
                              .ids_are_local = true};
    ztk_source_open(&s->source, &s->drain, &state->pool, facts, options);
    s->has_session = true;
    s->next_flush_ns = 0;
    if (state->settings.mode == MODE_LISTEN)
        ztk_forks_begin_session(state);
    ztk_session_publish(state, options.session);
}

pass_result ztk_service_pass(client_state *state)
{
    service *s = &state->service;
    pass_result result = ztk_source_pass(&s->source);
    uint64_t now_ns = ztk_os_monotonic_ns();
    bool flush = s->next_flush_ns - now_ns > FLUSH_EVERY_NS;
    if (flush)
        s->source.ids_are_local = !is_confined(s);
    pass_result of_forks = state->settings.mode == MODE_LISTEN ? ztk_forks_pass(state, flush) : PASS_IDLE;
    if (flush) {
        ztk_source_flush(&s->source);
        s->next_flush_ns = now_ns + FLUSH_EVERY_NS;
    }
    /* Forks record until the trace ends, which so cannot wait for them to fall silent. */
    return of_forks > result && !s->network.stopping ? of_forks : result;
}

void ztk_service_end_trace(client_state *state)
{
    service *s = &state->service;
    ztk_drain_end(&s->drain, ztk_os_monotonic_ns());
    if (s->drain.stream.failed)
        return;
    end_record end = {.offset = s->out_offset + s->out.size};
    append_block(state, (block_header){.kind = BLOCK_END}, &(columns){{{(const char *)&end, sizeof end}}, 1});
}

void ztk_service_end_session(client_state *state)
{
    service *s = &state->service;
    if (!s->has_session)
        return;
    ztk_session_publish(state, 0);
    finish_source(&s->source, s->suspended ? ENDING_UNKNOWN : ENDING_RUNNING);
    if (state->settings.mode == MODE_LISTEN)
        ztk_forks_end_session(state);
    s->has_session = false;
    ztk_service_end_trace(state);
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
