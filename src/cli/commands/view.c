#include "base/output.h"
#include "cli/capturing.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "cli/runs.h"
#include "cli/viewing.h"
#include "format/wire.h"
#include "platform/clock.h"
#include "platform/socket.h"
#include "record/net/capture.h"
#include "trace/trace.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int announce(const viewing *v, int status)
{
    if (status == EXIT_DONE) {
        puts(server_address(v->server));
        fflush(stdout);
    }
    return status;
}

/* -1 if it cannot be read, and so too if it needed no import. */
static int open_imported(const char *path, bool *readable)
{
    bool imported = false;
    trace *t = open_input(path, &imported);
    int fd = t && imported ? fcntl(t->file.fd, F_DUPFD_CLOEXEC, 0) : -1;
    *readable = t != NULL;
    trace_close(t);
    return fd;
}

static int import_again(const char *path)
{
    return open_imported(path, &(bool){false});
}

static bool open_feed(feed *out, file_feed *file, const char *path)
{
    bool readable;
    *out = file_feed_open(file, path, false);
    file->import = import_again;
    file->imported_fd = open_imported(path, &readable);
    return readable;
}

static int serve_until_stopped(viewing *v, const arguments *given, server_options options)
{
    int status = announce(v, viewing_serve(v, given, options));
    if (status == EXIT_DONE)
        viewing_end(v, true);
    return status;
}

static int view_file(const arguments *given, const char *path)
{
    if (option_value(given, "output"))
        return usage_error(given, "-o is for a running program, and %s is not [HOST:]PORT", path);
    viewing v;
    server_options options = {0};
    return open_feed(&options.feed, &v.file, path) ? serve_until_stopped(&v, given, options) : EXIT_INPUT;
}

typedef struct {
    const arguments *given;
    int status;
} comparing;

static diff *add_runs(void *context)
{
    comparing *work = context;
    diff *d = diff_open(DIFF_MEAN);
    work->status = add_given_runs(work->given, d);
    if (work->status == EXIT_DONE)
        return d;
    diff_close(d);
    return NULL;
}

static int view_comparison(const arguments *given)
{
    if (option_value(given, "output"))
        return usage_error(given, "-o is for a running program, and cannot go with --vs");
    VEC(const char *) paths = {0};
    *vec_add(&paths) = option_value(given, "vs");
    for (size_t i = 0; i < given->operand_count; i++)
        *vec_add(&paths) = given->operands[i];
    comparing work = {given, EXIT_DONE};
    comparison runs = {add_runs, .context = &work};
    int status = comparison_open(&runs, paths.items, paths.count) ? EXIT_INPUT : work.status;
    viewing v;
    file_feed base;
    server_options options = {.comparison = &runs};
    if (runs.result && open_feed(&options.feed, &v.file, paths.items[0]) &&
        open_feed(&options.base, &base, given->operands[0])) {
        status = serve_until_stopped(&v, given, options);
        file_feed_close(&base);
    }
    comparison_close(&runs);
    vec_free(&paths);
    return status;
}

static int follow(const arguments *given, const capture_options *options)
{
    viewing v;
    server_options serving = {file_feed_open(&v.file, options->path, true), .program_address = given->operands[0]};
    int status = announce(&v, viewing_serve(&v, given, serving));
    if (status != EXIT_DONE)
        return status;
    capture_result result;
    error e;
    bool done = capture_program(options, &result, &e);
    if (!done)
        say("%s", e.message);
    if (result.has_file && !result.whole)
        say("warning: %s is incomplete, and opens as far as it goes", result.path);
    if (done)
        say_written("captured", result.path, &result.totals);
    viewing_end(&v, result.has_file && (result.interrupted_by == 0 || result.interrupted_by == SIGINT));
    return done ? EXIT_DONE : EXIT_INPUT;
}

static int run(const arguments *given)
{
    if (option_value(given, "vs"))
        return view_comparison(given);
    if (given->operand_count > 1)
        return usage_error(given, "view shows one trace; to compare, put --vs between the base runs and the new ones");
    const char *operand = given->operands[0];
    char host[OS_HOST_BYTES];
    capture_options options = capture_options_of(given, host);
    if (access(operand, F_OK) == 0 || strpbrk(operand, "/\\") ||
        !ztk_os_split_address(operand, host, &options.dial.port))
        return view_file(given, operand);
    if (options.dial.token && strlen(options.dial.token) >= WIRE_TOKEN_BYTES)
        return usage_error(given, "ZONETICK_TOKEN is longer than %d bytes", WIRE_TOKEN_BYTES - 1);
    if (options.path && strcmp(options.path, "-") == 0)
        return usage_error(given, "the viewer reads the trace back, so -o must name a file");
    if (!option_seconds(given, "timeout", &options.dial.timeout_ns))
        return EXIT_USAGE;

    bytes path = {0};
    bytes_printf(&path, "live.ztk");
    for (uint64_t number = 2; !options.replace && access(bytes_c_string(&path), F_OK) == 0; number++)
        numbered_path(&path, "live", number);
    options.path = options.path ? options.path : bytes_c_string(&path);
    int status = follow(given, &options);
    ztk_bytes_free(&path);
    return status;
}

const command view_command = {
    .name = "view",
    .operands = "FILE | [HOST:]PORT | BASE... --vs NEW... [OPTIONS]",
    .summary = "show a trace, or a running program, in the browser",
    .description = "Serves the viewer on 127.0.0.1, prints its address and opens a browser, until you press Ctrl-C.\n"
                   "It follows a file that is still growing.\n\n"
                   "Given the port of a program that was started with ZONETICK_LISTEN, it captures that program to a\n"
                   "file and follows it. The first Ctrl-C then ends the capture, and the second the viewer.",
    .example = "zonetick view t.ztk",
    .options =
        (const option[]){
            VIEWER_OPTIONS,
            {"vs", 0, "FILE", "compare, as diff does: the new runs, from here on"},
            OUTPUT_OPTION("the trace to write of a running program (default: live.ztk)"),
            FORCE_OPTION,
            {"timeout", 0, "SECONDS", "how long to keep trying to reach a running program (default: 30)"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "a trace, or a program's port",
    .run = run,
};
