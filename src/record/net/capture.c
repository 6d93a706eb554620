#include "record/net/capture.h"

#include "format/wire.h"
#include "platform/clock.h"
#include "platform/tools/network.h"
#include "platform/tools/process.h"
#include "record/destination.h"
#include "record/net/intake.h"
#include "trace/unrecorded.h"

#include <stdio.h>

#define TICK_NS MILLISECONDS(40)

/* Once asked to stop, a program has this long between blocks, and this long in all, to end its trace. */
#define STOP_SILENCE_NS MILLISECONDS(2000)
#define STOP_LIMIT_NS MILLISECONDS(15000)

enum { RECEIVE_BYTES = 256 << 10, BEHIND_BYTES = 2 << 20, UNREACHABLE_AFTER_MS = 30000 };

typedef struct {
    const capture_options *options;
    int socket;
    output_file file;
    intake intake;
    team *team;
    uint64_t full_reads; /* in a row */
    uint64_t start_ns, heard_ns, stop_ns, next_tick_ns, next_alive_ns;
    bool disconnected, failed;
    int interrupted_by;
    error *error;
    char received[RECEIVE_BYTES];
} capture;

static void say(const capture *c, char word)
{
    socket_send_whole(c->socket, &word, 1);
}

static void ask_to_stop(capture *c, uint64_t now_ns)
{
    if (c->stop_ns == 0) {
        c->stop_ns = c->heard_ns = now_ns;
        say(c, WIRE_STOP);
    }
}

static void receive(capture *c, uint64_t now_ns)
{
    ptrdiff_t size = socket_receive(c->socket, c->received, sizeof c->received);
    c->disconnected = size < 0;
    if (size > 0) {
        c->heard_ns = now_ns;
        /* While the buffer keeps being filled, one core is not enough. */
        c->full_reads = (size_t)size == sizeof c->received ? c->full_reads + 1 : 0;
        trace_writer_share(c->intake.writer, c->full_reads * sizeof c->received > BEHIND_BYTES ? c->team : NULL);
        c->failed = !intake_add(&c->intake, (text){c->received, (size_t)size}, c->error);
    }
}

/* The file takes its name with its first event, so that a capture which fails at once replaces nothing. */
static void check_file(capture *c, int code, bool publish)
{
    error cause;
    bool sound = code == 0 ? !publish || destination_publish(&c->file, c->options->tell, &cause)
                           : output_failed(&c->file, code, &cause);
    if (!sound && !c->failed)
        *c->error = cause;
    c->failed |= !sound;
}

static void tick(capture *c, uint64_t now_ns)
{
    trace_totals so_far = trace_writer_totals(c->intake.writer);
    check_file(c, trace_writer_flush(c->intake.writer), so_far.events > 0);
    c->options->tell->progress(&so_far, now_ns - c->start_ns);
    c->next_tick_ns = now_ns + TICK_NS;
    if (now_ns >= c->next_alive_ns) {
        say(c, WIRE_ALIVE);
        c->next_alive_ns = now_ns + MILLISECONDS(WIRE_ALIVE_EVERY_MS) - TICK_NS / 2;
    }
}

static void run(capture *c)
{
    socket_limit_silence(c->socket, UNREACHABLE_AFTER_MS);
    c->start_ns = ztk_os_monotonic_ns();
    while (!c->intake.ended && !c->disconnected && !c->failed) {
        bool readable = socket_wait(c->socket, false, 10);
        uint64_t now_ns = ztk_os_monotonic_ns();
        for (int number; (number = next_stop_signal()) != 0;) {
            c->interrupted_by = number;
            ask_to_stop(c, now_ns);
        }
        if (c->options->duration_ns > 0 && now_ns - c->start_ns >= c->options->duration_ns)
            ask_to_stop(c, now_ns);
        if (readable)
            receive(c, now_ns);
        if (now_ns >= c->next_tick_ns)
            tick(c, now_ns);
        if (c->stop_ns != 0 && (now_ns - c->heard_ns > STOP_SILENCE_NS || now_ns - c->stop_ns > STOP_LIMIT_NS))
            break;
    }
}

static void finish(capture *c, capture_result *result)
{
    trace_ending ending = c->intake.ended ? TRACE_WHOLE : TRACE_CUT_SHORT;
    if (!c->intake.ended && !c->failed && c->disconnected) {
        c->options->tell->notice(
            "the connection ended before the trace did: the program was killed, the network failed, "
            "or another capture took over");
    } else if (!c->intake.ended && !c->failed) {
        c->options->tell->notice(
            "the program did not answer the request to stop; the trace ends with what it had sent");
        ending = TRACE_WHOLE_WITH_OPEN_ZONES;
    }
    if (c->intake.unrecorded)
        c->options->tell->notice("a process was not recorded: %s", unrecorded_reason(c->intake.unrecorded));
    intake_settle(&c->intake);
    int code = trace_writer_end(c->intake.writer, ending);
    result->totals = trace_writer_totals(c->intake.writer);
    check_file(c, code, result->totals.events > 0 || c->intake.ended);
    bool vanished = !c->failed && !destination_verify(&c->file, result->totals.bytes, c->error);
    c->failed |= vanished;
    result->has_file = c->file.published && !vanished;
    snprintf(result->path, sizeof result->path, "%s", destination_name(&c->file, c->options->path));
    result->interrupted_by = c->interrupted_by;
    result->whole = ending != TRACE_CUT_SHORT && code == 0 && !vanished && !c->intake.unrecorded;
    if (result->whole)
        output_now_whole(&c->file);
    else if (c->file.old.size > 0)
        c->options->tell->notice("the trace that was there before is kept as %s", c->file.old.data);
    if (!result->has_file && !c->failed)
        c->failed = !fail(c->error, "nothing was captured, and %s was not written", c->options->path);
}

bool capture_program(const capture_options *options, capture_result *result, error *e)
{
    *result = (capture_result){0};
    capture *c = NEW(capture);
    c->options = options;
    c->error = e;
    hold_stop_signals();
    c->socket = destination_open(&c->file, options->path, options->replace, e)
                    ? dial(&options->dial, next_stop_signal, options->tell, e)
                    : -1;
    if (c->socket >= 0) {
        c->intake.writer = trace_writer_open(c->file.fd, USUAL_INDEX_SHAPE);
        c->team = team_open(usable_cores());
        run(c);
        socket_close(c->socket);
        finish(c, result);
    }
    bool done = c->socket >= 0 && !c->failed;
    trace_writer_free(c->intake.writer);
    team_close(c->team);
    intake_free(&c->intake);
    output_close(&c->file);
    free(c);
    return done;
}
