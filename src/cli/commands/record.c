#include "base/units.h"
#include "check/rules.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/viewing.h"
#include "format/invitation.h"
#include "format/zone_patterns.h"
#include "record/attach/attach.h"
#include "record/destination.h"
#include "record/function_names.h"
#include "record/session/recorder.h"
#include "trace/labels.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* As timeout has them. */
enum { EXIT_NOT_RECORDED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };
enum { LEAST_KEEP_BYTES = 64 << 10, LEAST_POOL_BYTES = 8 << 10, MOST_POOL_BYTES = 1 << 30 };

typedef VEC(save_rule) rule_list;

static int parse_flight(const arguments *given, flight_options *asked, rule_list *rules)
{
    const char *keep = option_value(given, "keep");
    if (keep && (!parse_size(keep, &asked->keep_bytes) || asked->keep_bytes < LEAST_KEEP_BYTES))
        return usage_error(given, "--keep \"%s\" is not a size of 64K or more, such as 32M%s", keep,
                           ztk_quantity_hint(keep));
    vec_each (const given_option, each, &given->options) {
        save_rule *added = strcmp(each->option->name, "save-if") == 0 ? vec_add(rules) : NULL;
        error e;
        if (added && !parse_slowness(each->value, &added->name, &added->longer_than_ns, &e))
            return usage_error(given, "--save-if \"%s\" is not ZONE>DURATION, such as 'frame>50ms': %s", each->value,
                               e.message);
    }
    if (rules->count > 0 && !keep)
        return usage_error(given, "--save-if needs --keep");
    asked->rules = rules->items;
    asked->rule_count = rules->count;
    return EXIT_DONE;
}

static int parse_system_observer(const arguments *given, system_observer_options *asked)
{
    const char *rate = option_value(given, "sample");
    uint64_t hz = rate || option_value(given, "pid") ? USUAL_SAMPLE_HZ : 0;
    if (rate && *rate && (!ztk_parse_quantity(QUANTITY_RATE, rate, &hz) || hz < 1 || hz > MOST_SAMPLE_HZ))
        return usage_error(given, "--sample=%s is not a number of samples a second, from 1 to %d%s", rate,
                           MOST_SAMPLE_HZ, ztk_quantity_hint(rate));
    const char *program = given->operands[0];
    if (rate && !*rate && given->operand_count > 1 && strcmp(given->operands[1], "--") == 0 &&
        ztk_parse_quantity(QUANTITY_RATE, program, &hz))
        return usage_error(given, "--sample takes its rate after an equals sign: --sample=%s", program);
    *asked =
        (system_observer_options){(uint32_t)hz, option_value(given, "unwind") != NULL,
                                  option_value(given, "crash-stack") != NULL, option_value(given, "waits") != NULL};
    return EXIT_DONE;
}

static int parse_process(const arguments *given, attach_options *asked, char name[PROCESS_NAME_BYTES])
{
    const char *pid = option_value(given, "pid");
    if (!pid && option_value(given, "seconds"))
        return usage_error(given,
                           "--seconds needs --pid; to limit a program that record starts, put `timeout` before it");
    if (!pid)
        return given->operand_count > 0 ? EXIT_DONE : usage_error(given, "record needs a program to run, or --pid");
    if (given->operand_count > 0)
        return usage_error(given, "give either --pid with one process, or a program to run, but not \"%s\" as well",
                           given->operands[0]);
    if (!parse_count(pid, &asked->pid) || asked->pid == 0)
        return usage_error(given, "--pid \"%s\" is not the id of one process", pid);
    const char *only_at_start = option_value(given, "crash-stack") ? "crash-stack" : given_recording_option(given);
    if (only_at_start)
        return usage_error(given,
                           "--%s must be there when a program starts, so it cannot go with --pid; start the "
                           "program under `zonetick record --%s`",
                           only_at_start, only_at_start);
    if (!option_seconds(given, "seconds", &asked->duration_ns))
        return EXIT_USAGE;
    asked->tracepoints = option_value(given, "tracepoints");
    if (asked->tracepoints && strlen(asked->tracepoints) >= TRACEPOINT_PATTERN_BYTES)
        return usage_error(given, "--tracepoints is longer than %d bytes", TRACEPOINT_PATTERN_BYTES - 1);
    error e;
    if (find_running_process(asked->pid, name, &e))
        return EXIT_DONE;
    say("%s", e.message);
    return EXIT_NOT_RECORDED;
}

/* These are the program's to act on, so they go by its environment, or with the invitation to a running process. */
static int pass_on_pool_options(const arguments *given, attach_options *attach)
{
    static const char *const ways[] = {"wait", "drop"};
    size_t way = SIZE_MAX;
    if (!option_choice(given, "when-full", ways, COUNT_OF(ways), &way))
        return EXIT_USAGE;
    if (way != SIZE_MAX)
        setenv("ZONETICK_WHEN_FULL", ways[way], 1);

    if (option_value(given, "tracepoints"))
        setenv("ZONETICK_TRACEPOINTS", option_value(given, "tracepoints"), 1);
    if (option_value(given, "unwind"))
        setenv("ZONETICK_UNWIND", "1", 1);

    const char *pool_size = option_value(given, "pool-size");
    uint64_t size = 0;
    if (pool_size && (!parse_size(pool_size, &size) || size < LEAST_POOL_BYTES || size > MOST_POOL_BYTES))
        return usage_error(given, "--pool-size \"%s\" is not a size from 8K to 1G%s", pool_size,
                           ztk_quantity_hint(pool_size));
    if (pool_size)
        setenv("ZONETICK_POOL_SIZE", pool_size, 1);
    attach->pool_bytes = (uint32_t)size;
    attach->drop_when_full = way == 1;
    return EXIT_DONE;
}

static int parse_labels(const arguments *given, bytes *labels)
{
    vec_each (const given_option, each, &given->options) {
        error e;
        if (strcmp(each->option->name, "label") == 0 && !add_given_label(labels, each->value, &e))
            return usage_error(given, "%s", e.message);
    }
    return EXIT_DONE;
}

static int status_of_program(const char *program, process_end end)
{
    if (end.how != ENDING_SIGNALLED)
        return (int)end.status;
    say("%s was killed by %s%s", program, format_signal(end.status).chars, end.dumped_core ? " (core dumped)" : "");
    return EXIT_SIGNAL_BASE + (int)end.status;
}

static void say_seen(const system_observer_totals *seen)
{
    const sample_totals *samples = &seen->samples;
    if (seen->sampled)
        say("took %s sample%s, and lost %s; `zonetick stats` shows them with --of samples or --of scheduling",
            format_count(samples->samples).chars, plural(samples->samples), format_count(samples->lost_samples).chars);
    if (samples->lost_switches > 0)
        say("lost %s record%s of scheduling; that time shows as unknown", format_count(samples->lost_switches).chars,
            plural(samples->lost_switches));
    if (samples->throttled)
        say("the kernel held the samples back to kernel.perf_event_max_sample_rate, so they stand for too little time");
    if (seen->crashes > 0)
        say("stored the stack%s of %s crash%s; `zonetick info` shows %s", plural(seen->crashes),
            format_count(seen->crashes).chars, seen->crashes == 1 ? "" : "es", seen->crashes == 1 ? "it" : "them");
}

static void say_nothing_preloaded(const char *program, const char *parts, uint64_t processes)
{
    if (processes == 0)
        say("nothing was recorded: %s did not load zonetick's preloaded library, or could not reach the recorder",
            program);
    else
        say("nothing was recorded: %s reached no zone%s%s", program,
            strstr(parts, "heap") ? ", and made no allocation that --heap can see" : "",
            strstr(parts, "waits") ? ", and no call that --waits knows had to wait" : "");
}

static int conclude(const record_options *options, const record_result *result)
{
    const char *program = options->program[0];
    if (result->launch_error != 0) {
        bool is_here = result->launch_error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0;
        say("cannot run %s: %s%s", program, strerror(result->launch_error),
            is_here ? "; it is not on PATH, so put ./ before it" : "");
        return result->launch_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    if (!result->launched)
        return EXIT_NOT_RECORDED;

    int status = options->attach.pid ? EXIT_DONE : status_of_program(program, result->end);
    if (result->failed) {
        if (result->has_file)
            say("the recording failed; %s is incomplete, and opens as far as it goes", result->path);
        return EXIT_NOT_RECORDED;
    }
    say_seen(&result->seen);
    const char *preloaded = getenv("ZONETICK_PRELOAD");
    if (preloaded && strstr(preloaded, "heap") && result->totals.events > 0)
        say("`zonetick stats` shows the heap with --of memory");
    if (result->has_file)
        say_written("recorded", result->path, &result->totals);
    bool chooses_zones = getenv(FUNCTIONS_VARIABLE) || getenv(ONLY_VARIABLE) || getenv(SKIP_VARIABLE);
    if (getenv(FUNCTIONS_VARIABLE) && !has_named_functions())
        say(NO_FUNCTION_FORMAT, program);
    else if (result->totals.events == 0 && chooses_zones)
        say("nothing was recorded: %s reached no zone that the patterns choose; `zonetick info` lists those that they "
            "skipped",
            program);
    if (result->totals.events > 0)
        return status;
    if (chooses_zones)
        return status == 0 ? EXIT_NOT_RECORDED : status;
    if (load_failure(result->end)) {
        say("cannot run %s: %s", program, load_failure(result->end));
        return status;
    }
    const char *patterns = getenv("ZONETICK_TRACEPOINTS");
    const char *file_name = strchr(program, '/') ? strrchr(program, '/') + 1 : program;
    if (options->attach.pid)
        say("nothing was recorded: %s did not run in that time", program);
    else if (preloaded && *preloaded)
        say_nothing_preloaded(program, preloaded, result->processes);
    else if (result->processes == 0 && options->system_observer.crash_stack)
        say("nothing was recorded: no crash of %s was seen, and it has no zonetick to record zones", program);
    else if (strncmp(file_name, "python", strlen("python")) == 0)
        say("nothing was recorded: the script reached no zone; to trace its functions, run `%s -m zonetick SCRIPT`",
            program);
    else if (result->processes == 0)
        say("nothing was recorded: %s was built without zonetick; compile it with -DZONETICK_ENABLE and link it with "
            "-lzonetick (in CMake, link zonetick::zonetick and set ZONETICK_ENABLE=ON). If it only starts your "
            "program, "
            "as su does, it must pass on the variable ZONETICK_RECORDER",
            program);
    else if (patterns && *patterns)
        say("nothing was recorded: %s reached no zone, and no tracepoint that matches \"%s\"", program, patterns);
    else
        say("nothing was recorded: %s has zonetick's library, but reached no zone; are the files that mark zones "
            "compiled with -DZONETICK_ENABLE?",
            program);
    return status == 0 ? EXIT_NOT_RECORDED : status;
}

static int record(const record_options *options, record_result *result)
{
    (options->attach.pid ? record_running_process : record_program)(options, result);
    return conclude(options, result);
}

static int record_only(const record_options *options)
{
    record_result result;
    int status = record(options, &result);
    if (result.end.how == ENDING_SIGNALLED && status == EXIT_SIGNAL_BASE + (int)result.end.status)
        die_as(result.end);
    return status;
}

static int record_and_view(const arguments *given, const record_options *options)
{
    if (options->flight.keep_bytes > 0 || strcmp(options->path, "-") == 0)
        return usage_error(given, "--view follows one trace file, so it cannot go with --keep or -o -");
    viewing v;
    int status = viewing_start(&v, given, options->path, true);
    if (status != EXIT_DONE)
        return status == EXIT_USAGE ? status : EXIT_NOT_RECORDED;
    /* On standard error, since standard output is the program's. */
    say("the viewer is at %s", server_address(v.server));
    record_result result;
    status = record(options, &result);
    viewing_end(&v, result.has_file && (result.interrupted_by == 0 || result.interrupted_by == SIGINT));
    return status;
}

static int run(const arguments *given)
{
    record_options options = {.program = given->operands,
                              .path = option_value(given, "output"),
                              .replace = option_value(given, "force") != NULL,
                              .leaves_streams = true,
                              .tell = &terminal_observer};
    rule_list rules = {0};
    bytes path = {0};
    bytes labels = {0};
    char name[PROCESS_NAME_BYTES];
    char *const running[] = {name, NULL};
    int status = parse_process(given, &options.attach, name);
    if (options.attach.pid)
        options.program = running;
    if (status == EXIT_DONE)
        status = parse_flight(given, &options.flight, &rules);
    if (status == EXIT_DONE && !option_value(given, "view") &&
        (option_value(given, "port") || option_value(given, "no-open") || option_value(given, "source-root")))
        status = usage_error(given, "--port, --no-open and --source-root need --view");
    if (status == EXIT_DONE)
        status = parse_system_observer(given, &options.system_observer);
    if (status == EXIT_DONE)
        status = pass_on_pool_options(given, &options.attach);
    if (status == EXIT_DONE)
        status = parse_labels(given, &labels);
    error e;
    if (status == EXIT_DONE && !prepare_recording(given, &e)) {
        say("%s", e.message);
        status = EXIT_NOT_RECORDED;
    }
    options.labels = bytes_text(&labels);
    if (status == EXIT_DONE) {
        if (!options.path)
            options.path =
                destination_default(options.program[0], options.replace, options.flight.keep_bytes > 0, &path);
        status = option_value(given, "view") ? record_and_view(given, &options) : record_only(&options);
    }
    vec_free(&rules);
    ztk_bytes_free(&path);
    ztk_bytes_free(&labels);
    return status;
}

const command record_command = {
    .name = "record",
    .operands = "[OPTIONS] (-- PROGRAM [ARGUMENTS] | --pid PID)",
    .summary = "run a program and record it",
    .description = "Runs a program built with ZONETICK_ENABLE, and records it and its descendants into one trace,\n"
                   "until the last of them has ended. Signals, Ctrl-C among them, reach the program. Exits with the\n"
                   "program's status; or with 125 if the recording failed or holds nothing, and 126 or 127 if the\n"
                   "program cannot be run.\n\n"
                   "With --sample it records any program, built with zonetick or not.\n\n"
                   "With --keep it holds only the newest events, and saves them as NAME.1.ztk, NAME.2.ztk and so on:\n"
                   "on --save-if, on ZTK_SNAPSHOT, on SIGUSR1, when a process is killed, and at the end.",
    .example = "zonetick record -o t.ztk -- ./program input.txt",
    .options =
        (const option[]){
            OUTPUT_OPTION("the trace to write (default: PROGRAM.ztk)"),
            FORCE_OPTION,
            {"pid", 'p', "PID", "attach to a running process: its samples, and its zones if it has the library"},
            {"seconds", 's', "SECONDS", "with --pid, stop after this long (default: at Ctrl-C or the process's end)"},
            {"label", 0, "KEY=VALUE", "store a label, such as the commit; may be repeated"},
            {"when-full", 0, "wait|drop", "what a thread does if the recorder falls behind (default: wait)"},
            {"pool-size", 0, "SIZE", "the size of each process's buffer for events (default: 32M)"},
            {"tracepoints", 0, "PATTERNS", "enable only these tracepoints: 'shop:order_*,-*_packed' (default: all)"},
            {"sample", 0, "[=HZ]", "take samples of any program, and record its scheduling (default: 1000)"},
            RECORDING_OPTIONS,
            {"crash-stack", 0, NULL, "store the stack of a thread that crashes"},
            {"unwind", 0, NULL, "take call stacks and samples without frame pointers, which costs more"},
            {"keep", 0, "SIZE", "be a flight recorder, with this much history: 32M"},
            {"save-if", 0, "ZONE>DURATION", "save the history after a slower zone or frame; may be repeated"},
            {"view", 0, NULL, "follow the recording in the browser, and show it until Ctrl-C once it has ended"},
            VIEWER_OPTIONS,
            {0},
        },
    .most_operands = SIZE_MAX,
    .runs_program = true,
    .run = run,
};
