#include "cli/check_report.h"
#include "cli/gate_options.h"
#include "cli/progress.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "format/block.h"
#include "platform/clock.h"
#include "platform/tools/files.h"
#include "record/function_names.h"
#include "record/session/limited.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_LIMIT_NS MILLISECONDS(60000)

#define FAIL(failure, unusable, subject, ...) \
    check_note(result, failure, (unusable) ? BLAME_INPUT : BLAME_PROGRAM, text_of(subject), __VA_ARGS__)

/* ---- Rules ---- */

typedef struct {
    rule_set *set;
    check_result *result;
} gathering;

static bool take_rule(void *context, const char *word, const char *value, bool from_file, error *e)
{
    rule_kind kind = 0;
    while (strcmp(word, rule_kind_names[kind]) != 0)
        kind++;
    return rule_add(((gathering *)context)->set, kind, text_of(value), from_file, e);
}

static void complain(void *context, const char *failure, bool from_file, const char *message)
{
    check_note(((gathering *)context)->result, failure, from_file ? BLAME_INPUT : BLAME_USAGE, text_of("rules"), "%s",
               message);
}

/* A program that does nothing never runs a zone either. */
static bool shows_that_it_ran(const rule *r)
{
    return r->kind != RULE_NEVER &&
           (r->kind != RULE_COUNTER || !comparison_holds(r->comparison, 0, (long double)r->limit));
}

static void gather_rules(const arguments *given, rule_set *set, check_result *result)
{
    static const rule_word words[] = {{"zone", true},    {"never", true},   {"counter", false},
                                      {"budget", false}, SHARED_RULE_WORDS, {0}};
    gathering g = {set, result};
    read_rules(given, &(rule_reader){words, take_rule, complain, &g, &set->range, &set->accepted, &set->texts});
    bool has_never = false;
    bool has_proof = false;
    vec_each (const rule, r, &set->rules) {
        has_never |= r->kind == RULE_NEVER;
        has_proof |= shows_that_it_ran(r);
    }
    if (set->rules.count + result->failures == 0)
        complain(&g, "nothing_asked", false, "nothing to check: give --zone, --counter, --budget or --rules");
    else if (has_never && !has_proof && result->failures == 0)
        complain(&g, "nothing_asked", false,
                 "--never also holds for a program that does nothing; add a rule on something that must run, such as "
                 "--zone");
}

static bool needs_sampling(const rule_set *set)
{
    vec_each (const rule, r, &set->rules) {
        if (r->statistic == STAT_CPU)
            return true;
    }
    return false;
}

/* ---- A trace, or a program ---- */

static void check_file(const char *path, const char *name, const rule_set *set, check_result *result)
{
    trace *t = open_input(path, NULL);
    if (t) {
        check_trace(t, name, set, result);
        trace_close(t);
        return;
    }
    error e;
    if ((t = trace_open(path, &e))) {
        fail(&e, "%s changed while it was read", path);
        trace_close(t);
    }
    FAIL("unreadable_trace", true, "trace", "%s", e.message);
    check_nothing(set, result);
}

static void judge_program(const arguments *given, const record_result *ran, uint64_t passed_limit_ns,
                          check_result *result)
{
    const char *program = given->operands[0];
    uint32_t status = ran->end.status;
    if (ran->launch_error != 0)
        FAIL("cannot_start", true, "program", "cannot start %s: %s%s", program, strerror(ran->launch_error),
             ran->launch_error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0
                 ? "; it is not on PATH, so put ./ before it"
                 : "");
    else if (load_failure(ran->end))
        FAIL("cannot_start", true, "program", "cannot start %s: %s", program, load_failure(ran->end));
    else if (passed_limit_ns != 0)
        FAIL("timed_out", false, "program",
             "%s timed out: it or a child did not exit within %s, and all were killed; --timeout sets the limit",
             program, format_duration((double)passed_limit_ns).chars);
    else if (ran->interrupted_by != 0)
        FAIL("interrupted", true, "program", "the check was interrupted by %s",
             format_signal((uint64_t)ran->interrupted_by).chars);
    else if (ran->end.how == ENDING_SIGNALLED)
        FAIL("killed", false, "program", "%s was killed by %s", program, format_signal(status).chars);
    else if (ran->launched)
        FAIL(status ? "exit_status" : NULL, false, "program",
             status > UINT16_MAX ? "%s exited with status 0x%X" : "%s exited with status %u", program, status);

    /* A program that was cut off may just not have got as far as recording. */
    bool had_its_chance = ran->launched && !load_failure(ran->end) && passed_limit_ns == 0 && ran->interrupted_by == 0;
    if (ran->failed)
        FAIL("recording_failed", true, "trace", "the recording failed; standard error has the cause");
    else if (had_its_chance && option_value(given, "functions") && !has_named_functions())
        FAIL("not_enabled", true, "trace", NO_FUNCTION_FORMAT, program);
    else if (had_its_chance && ran->processes == 0)
        FAIL("not_enabled", true, "trace",
             "nothing was recorded: %s was built without ZONETICK_ENABLE; --functions, --waits and --heap work without "
             "it",
             program);
    else if (had_its_chance && !ran->has_file)
        FAIL("no_zones", false, "trace", "%s has zonetick's library, but ran no zones", program);
}

static void check_program(const arguments *given, uint64_t limit_ns, bool keep_output_clean, const rule_set *set,
                          check_result *result)
{
    error e;
    if (!prepare_recording(given, &e)) {
        FAIL("recording_failed", true, "trace", "%s", e.message);
        check_nothing(set, result);
        return;
    }
    const char *kept = option_value(given, "output");
    bytes folder = {0};
    bytes path = {0};
    bytes_printf(&folder, "%s/zonetick-check-XXXXXX", temporary_folder(false));
    if (!kept && !mkdtemp(folder.data))
        say("cannot make %s: %s", folder.data, strerror(errno));
    bytes_printf(&path, "%s%s", kept ? kept : folder.data, kept ? "" : "/t.ztk");

    int own_output = keep_output_clean ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (own_output >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    record_result ran;
    record_options options = {.program = given->operands,
                              .path = path.data,
                              .replace = option_value(given, "force") != NULL,
                              .system_observer.sample_hz = needs_sampling(set) ? USUAL_SAMPLE_HZ : 0,
                              .system_observer.switches = option_value(given, "waits") != NULL,
                              .tell = &terminal_observer};
    bool late = record_within(&options, limit_ns, &ran);
    if (own_output >= 0) {
        dup2(own_output, STDOUT_FILENO);
        close(own_output);
    }
    judge_program(given, &ran, late ? limit_ns : 0, result);
    if (ran.has_file)
        check_file(ran.path, kept ? ran.path : "the recording", set, result);
    else
        check_nothing(set, result);
    if (!kept) {
        unlink(path.data);
        rmdir(folder.data);
    }
    ztk_bytes_free(&folder);
    ztk_bytes_free(&path);
}

static bool same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    if (stat(a, &first) != 0)
        return strcmp(a, b) == 0;
    return stat(b, &second) == 0 && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool begins_as_a_trace(const char *path)
{
    struct stat status;
    char start[sizeof PREAMBLE_MAGIC - 1];
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool found = file && fread(start, sizeof start, 1, file) == 1 && memcmp(start, PREAMBLE_MAGIC, sizeof start) == 0;
    if (file)
        fclose(file);
    return found;
}

/* The report replaces a file unasked, so a slip must not cost a trace, the rules or the program. */
static bool junit_would_destroy(const arguments *given, const char *path)
{
    bool found = begins_as_a_trace(path) || same_file(path, given->operands[0]);
    vec_each (const given_option, each, &given->options) {
        if (strcmp(each->option->name, "rules") == 0 || strcmp(each->option->name, "output") == 0)
            found |= same_file(path, each->value);
    }
    return found;
}

static int check_usage(const arguments *given, bool runs, uint64_t *limit_ns)
{
    const char *output = option_value(given, "output");
    if (runs ? given->operands_before_dashes > 0 : given->operand_count > 1)
        return usage_error(given, "check takes one trace, or -- and then a program");
    if (!runs && (output || option_value(given, "timeout")))
        return usage_error(given, "--timeout and -o go with -- PROGRAM");
    if (!runs && given_recording_option(given))
        return usage_error(given, "--%s chooses what is recorded, so it goes with -- PROGRAM",
                           given_recording_option(given));
    if (output && strcmp(output, "-") == 0)
        return usage_error(given, "the trace is read again, so -o must be a file");
    const char *junit = option_value(given, "junit");
    if (junit && strcmp(junit, "-") != 0 && junit_would_destroy(given, junit))
        return usage_error(given, "--junit would replace %s, which is a trace or one of this check's own files", junit);
    if (!option_seconds(given, "timeout", limit_ns))
        return EXIT_USAGE;
    return *limit_ns > 0 ? EXIT_DONE : usage_error(given, "--timeout must be longer than 0");
}

static int run(const arguments *given)
{
    bool runs = given->operands_before_dashes != SIZE_MAX;
    uint64_t limit_ns = USUAL_LIMIT_NS;
    int status = check_usage(given, runs, &limit_ns);
    if (status != EXIT_DONE)
        return status;
    report_format format;
    if (!option_format(given, &format))
        return EXIT_USAGE;
    const char *junit_path = option_value(given, "junit");
    bool junit_on_output = junit_path && strcmp(junit_path, "-") == 0;
    output_file junit = {0};
    error e;
    /* An old report is replaced, since one that says "passed" must not outlive a run that fails. */
    if (junit_path && !output_open_from(&junit, junit_path, true, runs ? NULL : given->operands, &e)) {
        say("%s", e.message);
        output_close(&junit);
        return EXIT_INPUT;
    }

    rule_set set = {.range = WHOLE_RUN};
    check_result result = {0};
    gather_rules(given, &set, &result);
    if (result.failures > 0)
        check_nothing(&set, &result);
    else if (runs)
        check_program(given, limit_ns, format != REPORT_TEXT || junit_on_output, &set, &result);
    else
        check_file(given->operands[0], given->operands[0], &set, &result);

    vec_each (const check_outcome, each, &result.outcomes) {
        /* Opening a trace says for itself why it could not. */
        if (each->blame != BLAME_PROGRAM && strcmp(each->failure, "unreadable_trace") != 0)
            say("%s", each->message.data);
        if (each->failure && (status < EXIT_USAGE || each->blame == BLAME_USAGE))
            status = each->blame == BLAME_USAGE   ? EXIT_USAGE
                     : each->blame == BLAME_INPUT ? EXIT_INPUT
                                                  : EXIT_CHECK_FAILED;
    }
    if (!junit_on_output)
        report_outcomes(&result, format);
    if (junit_path && !write_junit(&result, &junit, &e)) {
        say("%s", e.message);
        status = EXIT_INPUT;
    }
    output_close(&junit);
    check_result_free(&result);
    rule_set_free(&set);
    return status;
}

const command check_command = {
    .name = "check",
    .operands = "FILE RULES | RULES -- PROGRAM [ARGUMENTS]",
    .summary = "fail unless zones ran, counters were reached and budgets were kept",
    .description =
        "A gate for CI, which fails unless the trace shows that every rule holds. It reads a trace, or runs a\n"
        "program. Exits with 1 if a rule or the program failed, with 2 for a rule that makes no sense or none at\n"
        "all, and with 3 if there is no whole trace to judge by.",
    .example = "zonetick check --zone load --counter fast_path --budget 'draw:p99<2ms' -- ./program",
    .options =
        (const option[]){
            {"zone", 0, "NAME", "a zone or frame of this name must have finished; all rules may be repeated"},
            {"never", 0, "NAME", "no zone or frame of this name may have run"},
            {"counter", 0, "NAME", "this counter must have been reached, or meet a comparison: 'misses<10'"},
            {"budget", 0, "RULE",
             "a limit on a statistic of a zone, frame, lock, memory pool, plot or value: 'draw:p99<2ms'"},
            {"rules", 0, "FILE", "more rules and options, one a line: budget draw:p99 < 2ms"},
            RANGE_OPTIONS,
            THREAD_OPTION,
            ACCEPT_OPTION,
            RECORDING_OPTIONS,
            {"timeout", 0, "SECONDS", "then the program and its descendants are killed (default: 60)"},
            {"junit", 0, "FILE", "also write JUnit XML, replacing an old file"},
            OUTPUT_OPTION("keep the program's trace"),
            FORCE_OPTION,
            FORMAT_OPTIONS,
            MARKDOWN_OPTION,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "a trace, or -- and a program",
    .run = run,
};
