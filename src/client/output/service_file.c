/* The service's file back end, for ZONETICK_OUTPUT. */
#include "client/session/state.h"

#include <errno.h>

static void give_up_file(client_state *state, const char *cause)
{
    service *s = &state->service;
    if (!s->failed)
        ztk_complain("%s: cannot write %s: %s", s->out_offset ? "recording stopped" : "not recording", s->file.path,
                     cause);
    if (!s->failed && s->out_offset == 0)
        ztk_forks_note_missed(state);
    ztk_forks_leave_parent(state);
    s->failed = true;
    s->out.size = 0;
    ztk_session_publish(state, 0);
}

static int need_file(client_state *state)
{
    file_output *f = &state->service.file;
    if (f->claimed)
        return ztk_os_handle_intact(&f->file) ? 0 : ztk_os_file_reclaim(&f->file, f->path);
    f->claimed = true;
    return ztk_file_claim(&state->settings, f);
}

static void write_out(client_state *state)
{
    service *s = &state->service;
    if (s->failed || s->drain.stream.failed) {
        give_up_file(state, "out of memory");
        return;
    }
    if (s->out.size == 0 || !(s->file.claimed || s->has_events))
        return;
    int error = need_file(state);
    if (!error)
        error = ztk_os_write_quietly(s->file.file.fd, s->out.data, s->out.size);
    /* The program closed the descriptor between our check and our write. */
    if (error == EBADF && need_file(state) == 0)
        error = ztk_os_write_quietly(s->file.file.fd, s->out.data, s->out.size);
    if (error)
        give_up_file(state, ztk_error_text(error));
    else
        ztk_service_consume(s, s->out.size);
}

/* At once, so that even a process which is killed in its first moment leaves a file that opens. */
static void begin_file(client_state *state)
{
    ztk_service_begin_trace(state, ztk_os_monotonic_ns());
    ztk_service_begin_session(state, false);
    ztk_stream_flush_metadata(&state->service.drain.stream);
}

static bool open_file(client_state *state)
{
    settings *asked = &state->settings;
    file_output *f = &state->service.file;
    int error = need_file(state);
    if (error) {
        give_up_file(state, ztk_error_text(error));
        ztk_os_handle_close(&f->file);
        return false;
    }
    ztk_file_name_for_descendants(asked, f);
    f->tell_descendants = asked->from_environment;
    begin_file(state);
    write_out(state);
    return true;
}

static bool fork_file(client_state *state)
{
    if (!*state->settings.output)
        return false;
    begin_file(state);
    state->pool.header->facts.session = state->last_session;
    const fork_link *link = state->forks.to_parent;
    state->service.source.keeps_chunks = link && atomic_load(&link->stage) == LINK_IN_USE;
    return true;
}

static void resume_file(client_state *state)
{
    if (!state->service.failed)
        ztk_service_begin_session(state, false);
}

/* ---- Forks: see forks.h ---- */

/* The preamble stays, since it tells what the fork has become by exec that the file is taken. */
static void rewrite_file(client_state *state, client_state *child, const pool_facts *facts)
{
    service *s = &child->service;
    child->clock = state->clock;
    ztk_service_begin_trace(child, facts->start_ns);
    ztk_service_consume(s, s->out.size);
    s->drain.timebase = state->service.drain.timebase;
    ztk_source_open(&s->source, &s->drain, &child->pool, facts,
                    (source_options){.session = facts->session, .joined_late = true});
    finish_source(&s->source, ENDING_GONE);
    ztk_service_end_trace(child);
    os_handle *file = &s->file.file;
    if (!s->drain.stream.failed && file->regular && ztk_os_file_reclaim(file, s->file.path) == 0) {
        if (ztk_os_file_truncate(file, sizeof(preamble)) == 0)
            write_out(child);
        ztk_os_handle_close(file);
    }
    ztk_service_free_trace(s);
}

static bool finish_fork(client_state *state, fork_link *link, bool has_ended)
{
    if (!has_ended || atomic_load(&link->stage) != LINK_IN_USE || !atomic_load(&link->has_file))
        return true;
    client_state *child = ztk_heap_zeroed(sizeof *child);
    pool_facts facts = {0};
    if (child && ztk_fork_map_pool(state, link, &child->pool, &facts)) {
        child->service.file = link->file;
        rewrite_file(state, child, &facts);
        ztk_fork_unmap_pool(state, link);
    }
    ztk_heap_free(child, sizeof *child);
    return true;
}

static void finish_duty(client_state *state)
{
    fork_link *link = state->forks.to_parent;
    if (link && !state->service.failed) {
        link->file = state->service.file;
        atomic_store(&link->has_file, 1);
    }
    atomic_store(&state->forks.duty, DUTY_NONE);
    ztk_os_wake(&state->forks.duty);
}

/* Threads take the lowest free chunk, so while none is freed, one bit tells how many are taken. */
static bool has_kept_enough(const pool *p)
{
    enum { KEPT_SHARE = 8 };
    uint32_t small = p->shape.spare_chunks / KEPT_SHARE;
    _Atomic uint32_t *small_bits = pool_at(p, p->layout.small_bits);
    return PEEK(p->header->large_used) > p->shape.large_chunks / KEPT_SHARE ||
           PEEK(small_bits[small / 32]) >> small % 32 & 1;
}

/* ---- The thread's work ---- */

static pass_result step_file(client_state *state)
{
    service *s = &state->service;
    ztk_forks_review(state, false, finish_fork);
    bool file_is_awaited = atomic_load(&state->forks.duty) == DUTY_FILE_ASKED;
    if (s->source.keeps_chunks && has_kept_enough(&state->pool)) {
        ztk_forks_leave_parent(state);
        ztk_source_free_kept_chunks(&s->source);
    }
    pass_result result = s->failed ? PASS_IDLE : ztk_service_pass(state);
    s->has_events |= file_is_awaited;
    write_out(state);
    if (file_is_awaited)
        finish_duty(state);
    return result;
}

static void suspend_file(client_state *state)
{
    service *s = &state->service;
    atomic_store(&state->forks.duty, DUTY_NONE);
    ztk_forks_review(state, true, finish_fork);
    ztk_service_end_session(state);
    write_out(state);
    ztk_forks_leave_parent(state);
    s->source.keeps_chunks = false;
    if (!s->failed && ztk_os_file_lost(&s->file.file, s->out_offset))
        give_up_file(state, "it was removed, replaced or emptied during the recording, which is lost");
}

const service_backend ztk_file_backend = {open_file, fork_file, resume_file, step_file, write_out, suspend_file};
