/* What check, diff and history have in common: options that may also stand in a file of rules, a range that suits any
 * trace, and the doubts to accept. */
#ifndef ZTK_CLI_GATE_OPTIONS_H
#define ZTK_CLI_GATE_OPTIONS_H

#include "check/rules.h"
#include "cli/command.h"
#include "query/diff/series.h"

/* clang-format off */
#define SHARED_RULE_WORDS {"from", true}, {"to", true}, {"thread", true}, {"accept", true}
#define ACCEPT_OPTION {"accept", 0, "DOUBT", "pass despite this omission, such as flagged_zones or killed_processes; may be repeated"}
#define CHOICE_OPTIONS \
    {"stat", 0, "STATISTIC", "mean (the default), self, total, outermost, cpu, count, p50, p90 or p99"}, \
    {"name", 0, "NAME", "only the zones of this name, in which * and ? stand for any; may be repeated"}, \
    {"skip", 0, "NAME", "leave out the zones of this name; may be repeated"}
/* clang-format on */

typedef struct {
    const rule_word *words;
    /* Takes a rule other than the shared ones. The value lasts as long as `texts`. */
    bool (*take)(void *context, const char *word, const char *value, bool from_file, error *e);
    void (*complain)(void *context, const char *failure, bool from_file, const char *message);
    void *context;
    asked_range *range;
    omission_set *accepted;
    arena *texts;
} rule_reader;

/* Takes the lines of each --rules FILE, and then the options that have those words, which so override them. */
void read_rules(const arguments *given, const rule_reader *reader);

/* For a rule_reader: takes `stat`, `name` or `skip`, or fails. */
bool take_choice(run_choice *choice, diff_figure *figure, const char *word, const char *value, error *e);

/* Also takes "median". DIFF_FIGURES if it is none. */
diff_figure figure_named(text name);

/* For a rule_reader whose context starts with an int: says the message, and makes that an exit status. */
void say_complaint(void *status, const char *failure, bool from_file, const char *message);

#endif
