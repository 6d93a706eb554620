/* The service's file back end, for ZONETICK_OUTPUT. */
#include "client/session/state.h"

#include <errno.h>

static void give_up_file(client_state *state, const char *cause)
{
    service *s = &state->service;
    if (!s->failed)
        ztk_complain("%s: cannot write %s: %s", s->out_offset ? "recording stopped" : "not recording", s->file.path,
                     cause);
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
        error = ztk_os_write_all(s->file.file.fd, s->out.data, s->out.size);
    /* The program closed the descriptor between our check and our write. */
    if (error == EBADF && need_file(state) == 0)
        error = ztk_os_write_all(s->file.file.fd, s->out.data, s->out.size);
    if (error)
        give_up_file(state, ztk_error_text(error));
    else
        ztk_service_consume(s, s->out.size);
}

/* On the program's thread, a write past the limit on file size, or to a closed pipe, would raise a signal. */
static void write_from_program(client_state *state, void (*make_blocks)(client_state *))
{
    os_signals held;
    ztk_os_hold_write_signals(&held);
    make_blocks(state);
    write_out(state);
    ztk_os_release_write_signals(&held);
}

/* At once, so that even a process which is killed in its first moment leaves a file that opens. */
static void begin_file(client_state *state)
{
    ztk_service_begin_trace(state);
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
    write_from_program(state, begin_file);
    return true;
}

static bool fork_file(client_state *state)
{
    if (!*state->settings.output)
        return false;
    begin_file(state);
    return true;
}

static void resume_file(client_state *state)
{
    if (!state->service.failed)
        ztk_service_begin_session(state, false);
}

static pass_result step_file(client_state *state)
{
    if (state->service.failed)
        return PASS_IDLE;
    pass_result result = ztk_service_pass(state);
    write_out(state);
    return result;
}

static void suspend_file(client_state *state)
{
    service *s = &state->service;
    write_from_program(state, ztk_service_end_session);
    if (!s->failed && ztk_os_file_lost(&s->file.file, s->out_offset))
        give_up_file(state, "it was removed, replaced or emptied during the recording, which is lost");
}

const service_backend ztk_file_backend = {open_file, fork_file, resume_file, step_file, write_out, suspend_file};
