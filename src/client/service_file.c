/* The service's file back end, for ZONETICK_OUTPUT. */
#include "client/state.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_NAMES_TRIED = 1000 };

/* Puts the addition before ".ztk", which it adds if need be. */
static bool add_to_name(char path[OS_PATH_BYTES], const char *addition)
{
    size_t size = strlen(path);
    if (size >= 4 && strcmp(path + size - 4, ".ztk") == 0)
        size -= 4;
    return (size_t)snprintf(path + size, OS_PATH_BYTES - size, ".%s.ztk", addition) < OS_PATH_BYTES - size;
}

static bool expand(const char *pattern, unsigned attempt, char path[OS_PATH_BYTES])
{
    size_t size = 0;
    for (; *pattern && size < OS_PATH_BYTES - 16; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            size += (size_t)snprintf(path + size, 16, "%u", ztk_os_process_id());
            pattern++;
        } else {
            path[size++] = *pattern;
        }
    }
    path[size] = '\0';
    char number[16];
    snprintf(number, sizeof number, "%u", attempt);
    return !*pattern && (attempt == 1 || add_to_name(path, number));
}

/* What this process recorded before it called exec is not an old trace to be replaced. */
static bool written_by_this_process(const char *path)
{
    preamble start;
    return ztk_os_file_read_start(path, &start, sizeof start) && ztk_preamble_check(&start) == PREAMBLE_SOUND &&
           start.writer == ztk_os_process_identity();
}

static int claim_file(settings *asked, file_output *f)
{
    for (unsigned attempt = 1; attempt < MOST_NAMES_TRIED;) {
        if (!expand(asked->output, attempt, f->path))
            return ENAMETOOLONG;
        bool ours = asked->from_environment && written_by_this_process(f->path);
        int error = ours ? EWOULDBLOCK : ztk_os_file_claim(&f->file, f->path);
        if (error != EWOULDBLOCK)
            return error ? error : ztk_os_file_empty(&f->file);
        if (strstr(asked->output, "%p"))
            attempt++;
        else if (!add_to_name(asked->output, "%p"))
            return ENAMETOOLONG;
    }
    return EEXIST;
}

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
    return claim_file(&state->settings, f);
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
    /* From here on the setting is the one for descendants. Beside a pipe or a device they have no place to write. */
    if (!f->file.regular || (!strstr(asked->output, "%p") && !add_to_name(asked->output, "%p")))
        asked->output[0] = '\0';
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
    write_from_program(state, ztk_service_end_session);
}

const service_backend ztk_file_backend = {open_file, fork_file, resume_file, step_file, write_out, suspend_file};
