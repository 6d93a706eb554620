/* A command is data: its options drive the parser and the help. Adding one is a file and a row in main.c. */
#ifndef ZTK_CLI_COMMAND_H
#define ZTK_CLI_COMMAND_H

#include "base/vec.h"

enum { EXIT_DONE = 0, EXIT_CHECK_FAILED = 1, EXIT_USAGE = 2, EXIT_INPUT = 3 };

typedef struct {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what the help calls it; NULL for an option that takes none; "[=NAME]" if it may be left out */
    const char *help;
} option;

static inline bool value_is_optional(const option *o)
{
    return o->value && *o->value == '[' && o->value[1] == '=';
}

typedef struct {
    const option *option;
    const char *value;
    size_t operands_before;
} given_option;

typedef struct {
    const struct command *command;
    VEC(given_option) options;
    char **operands; /* ends in NULL */
    size_t operand_count;
    size_t operands_before_dashes; /* SIZE_MAX if there is no "--" */
} arguments;

typedef struct command {
    const char *name, *operands, *summary, *description, *example;
    const option *options; /* ends in one with no name */
    size_t fewest_operands, most_operands;
    const char *needs; /* what the operands are, for when they are missing */
    bool runs_program; /* then all from the first operand on is the program's */
    int (*run)(const arguments *given);
} command;

extern const command record_command, capture_command, info_command, stats_command, messages_command, export_command,
    trim_command, merge_command, view_command, symbolize_command;

extern const command import_command, sql_command;
extern const command explain_command, check_command, diff_command, history_command;
extern const command cc_command, doctor_command, manual_command, completions_command;

extern const command *const commands[];
extern const size_t command_count;

/* Fills in the options of `stats` from the registry of reports. Call it once, before any command is looked at. */
void complete_stats_command(void);

/* NULL if there is none. */
const command *command_named(const char *name);

#define PRODUCT_SUMMARY "zonetick records the zones that a program marks, and tells where its time went."

/* Runs the command, or prints its help. argv[0] is its name. */
int command_main(const command *c, int argc, char **argv);

/* The last value given for the option: "" for one that takes none, NULL if it was not given. */
const char *option_value(const arguments *given, const char *name);

/* Each prints one line on standard error, with any control characters in it spelt out. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
int usage_error(const arguments *given, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* From then on it gets each such line too, on the thread that says it. NULL for nobody. */
typedef void line_listener(const char *line);
void say_also_to(line_listener *hear);

/* These leave the result as it is if the option was not given. On false they have printed a usage error. */
bool option_duration(const arguments *given, const char *name, int64_t *ns);
bool option_seconds(const arguments *given, const char *name, uint64_t *ns); /* the unit may be left out */
bool option_choice(const arguments *given, const char *name, const char *const *choices, size_t count, size_t *chosen);

#define OUTPUT_OPTION(what) {"output", 'o', "FILE", what}
#define FORCE_OPTION {"force", 'f', NULL, "replace the output if it exists"}

#endif
