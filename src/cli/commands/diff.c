#include "cli/diff_report.h"
#include "cli/gate_options.h"
#include "cli/reading.h"
#include "cli/runs.h"

typedef struct {
    int status;
    diff *diff;
    arena texts;
} gathering;

static bool take_limit(gathering *g, bool is_counter, const char *value, error *e)
{
    diff_limit limit = {.is_counter = is_counter, .figure = DIFF_FIGURES, .above_percent = NAN};
    text name;
    text statistic_name;
    error cause;
    bool sound = parse_growth(value, &name, &statistic_name, &limit.above_percent, &cause);
    if (sound && statistic_name.size > 0 &&
        (is_counter || (limit.figure = figure_named(statistic_name)) == DIFF_FIGURES))
        sound = fail(&cause, "runs cannot be compared by its \"%.*s\"", (int)statistic_name.size, statistic_name.data);
    if (!sound)
        return fail(e, "cannot read the %s rule \"%.200s\": %.500s", is_counter ? "counter" : "zone", value,
                    cause.message);
    limit.pattern = arena_copy(&g->texts, name).data;
    *vec_add(&diff_rules_of(g->diff)->limits) = limit;
    return true;
}

static bool take_least(diff_rules *rules, const char *value, error *e)
{
    int64_t ns = 0;
    rules->least_percent = 0;
    bool sound =
        strchr(value, '%') ? parse_percent(value, &rules->least_percent) : parse_duration(value, &ns) && ns >= 0;
    rules->least_ns = (double)ns;
    return sound ||
           fail(e, "--ignore-below \"%.200s\" is not a share of the run or a time, such as 0.5%% or 2ms", value);
}

static bool take_rule(void *context, const char *word, const char *value, bool from_file, error *e)
{
    (void)from_file;
    gathering *g = context;
    diff_rules *rules = diff_rules_of(g->diff);
    if (strcmp(word, "zone") == 0 || strcmp(word, "counter") == 0)
        return take_limit(g, *word == 'c', value, e);
    if (strcmp(word, "ignore-below") == 0)
        return take_least(rules, value, e);
    if (strcmp(word, "fail-above") == 0)
        return parse_percent(value + (*value == '+'), &rules->above_percent) ||
               fail(e, "--fail-above \"%.200s\" is not a percentage, such as 10", value);
    return take_choice(diff_choice_of(g->diff), &rules->figure, word, value, e);
}

static int gather_rules(const arguments *given, gathering *g)
{
    static const rule_word words[] = {{"fail-above", true},   {"zone", false},   {"counter", false},
                                      {"name", true},         {"skip", true},    {"stat", true},
                                      {"ignore-below", true}, SHARED_RULE_WORDS, {0}};
    run_choice *choice = diff_choice_of(g->diff);
    const diff_rules *rules = diff_rules_of(g->diff);
    read_rules(given, &(rule_reader){words, take_rule, say_complaint, g, &choice->range, &choice->accepted, &g->texts});
    vec_each (const diff_limit, limit, &rules->limits) {
        if (g->status == EXIT_DONE && isnan(limit->above_percent) && !isfinite(rules->above_percent))
            return usage_error(given, "\"%s\" has no limit; give --fail-above, or one of its own: '%s <= +5%%'",
                               limit->pattern, limit->pattern);
    }
    if (g->status == EXIT_DONE && option_value(given, "rules") && !isfinite(rules->above_percent) &&
        rules->limits.count == 0)
        return usage_error(given,
                           "the rules set no limit, so nothing could fail; add a line such as `fail-above 10%%`");
    return g->status;
}

static int status_of(const diff_result *result)
{
    vec_each (const text, doubt, &result->doubts)
        say("%s", doubt->data);
    if (result->doubts.count > 0)
        return EXIT_INPUT;
    if (result->compared > 0)
        return result->regressions ? EXIT_CHECK_FAILED : EXIT_DONE;
    bool counted = false;
    vec_each (const diff_counter, counter, &result->counters)
        counted |= counter->side[SIDE_BASE].reached + counter->side[SIDE_NEW].reached > 0;
    say("%s was compared: no zone or frame finished on both sides", counted ? "no time" : "nothing");
    return result->rows.count == 0 && !counted ? EXIT_INPUT : EXIT_DONE;
}

static int run(const arguments *given)
{
    report_format format;
    uint64_t limit = UINT64_MAX;
    const char *rows = option_value(given, "limit");
    if (!option_format(given, &format))
        return EXIT_USAGE;
    if (rows && !parse_count(rows, &limit))
        return usage_error(given, "--limit \"%s\" is not a number of rows", rows);
    gathering g = {EXIT_DONE, .diff = diff_open(DIFF_MEAN)};
    int status = gather_rules(given, &g);
    if (status == EXIT_DONE)
        status = add_given_runs(given, g.diff);
    if (status == EXIT_DONE) {
        const diff_result *result = diff_compare(g.diff);
        report_comparison(result, diff_rules_of(g.diff), format, limit);
        status = status_of(result);
    }
    diff_close(g.diff);
    arena_free(&g.texts);
    return status;
}

const command diff_command = {
    .name = "diff",
    .operands = "BASE... --vs NEW... [OPTIONS]",
    .summary = "compare runs, and tell real changes from noise",
    .description =
        "Compares the zones, frames and counters of two sides, each of traces or summaries, and names the call\n"
        "paths whose self time changed. With several runs a side it tests each change against the spread across\n"
        "runs. Exits with 1 for a regression, and with 3 if the runs cannot be judged.",
    .example = "zonetick diff base-*.ztk --vs new-*.ztk --fail-above 10",
    .options =
        (const option[]){
            {"vs", 0, "FILE", "the new runs, from here on"},
            {"fail-above", 0, "PERCENT", "fail if a zone or the run is slower by more than this, and beyond its noise"},
            {"ignore-below", 0, "TIME",
             "ignore changes that add less than this time or share to a run (default: 0.1%)"},
            CHOICE_OPTIONS,
            {"zone", 0, "RULE", "a zone's own limit: 'query <= +25%', 'query:count <= 0%'; may be repeated"},
            {"counter", 0, "NAME", "gate this counter or value too, perhaps with its own limit; may be repeated"},
            RANGE_OPTIONS,
            THREAD_OPTION,
            ACCEPT_OPTION,
            {"rules", 0, "FILE", "the options above, one a line: zone query <= +25%"},
            {"limit", 'n', "ROWS", "how many paths to show, and zones of each verdict but slower and faster"},
            FORMAT_OPTIONS,
            MARKDOWN_OPTION,
            {0},
        },
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "the base runs, then --vs and the new runs",
    .run = run,
};
