#include "cli/command.h"

#include "base/escape.h"
#include "base/units.h"
#include "cli/progress.h"
#include "platform/tools/files.h"

#include <getopt.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>

enum { OPTION_LIMIT = 32, FIRST_LONG_CODE = 256 };

static const option help_option = {"help", 'h', NULL, "show this help"};

static _Atomic(line_listener *) listener;

void say_also_to(line_listener *hear)
{
    atomic_store(&listener, hear);
}

__attribute__((format(printf, 1, 0))) static void say_with(const char *format, va_list values)
{
    bytes line = {0};
    bytes escaped = {0};
    bytes_vprintf(&line, format, values);
    escape_terminal(&escaped, bytes_text(&line));
    progress_clear();
    fprintf(stderr, "zonetick: %s\n", bytes_c_string(&escaped));
    line_listener *hear = atomic_load(&listener);
    if (hear)
        hear(bytes_c_string(&escaped));
    ztk_bytes_free(&line);
    ztk_bytes_free(&escaped);
}

void say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say_with(format, values);
    va_end(values);
}

int usage_error(const arguments *given, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    say_with(format, values);
    va_end(values);
    const command *c = given->command;
    fprintf(stderr, "Usage: zonetick %s %s\nMore:  zonetick %s --help\n", c->name, c->operands, c->name);
    return EXIT_USAGE;
}

static void print_option(const option *o)
{
    char spelt[64];
    snprintf(spelt, sizeof spelt, "%c%c%c --%s%s%s", o->letter ? '-' : ' ', o->letter ? o->letter : ' ',
             o->letter ? ',' : ' ', o->name, value_is_optional(o) ? "" : " ", o->value ? o->value : "");
    printf("  %-30s %s\n", spelt, o->help);
}

static int print_help(const command *c)
{
    printf("Usage: zonetick %s %s\n\n%s\n\nOptions:\n", c->name, c->operands, c->description);
    for (const option *o = c->options; o->name; o++)
        print_option(o);
    print_option(&help_option);
    printf("\nExample:\n  %s\n", c->example);
    return EXIT_DONE;
}

typedef struct {
    const option *known[OPTION_LIMIT];
    size_t count;
    struct option long_options[OPTION_LIMIT + 1];
    char letters[2 * OPTION_LIMIT + 3];
} parser;

static void add_option(parser *p, const option *o)
{
    int takes = value_is_optional(o) ? optional_argument : required_argument;
    p->long_options[p->count] =
        (struct option){o->name, o->value ? takes : no_argument, NULL, FIRST_LONG_CODE + (int)p->count};
    p->known[p->count++] = o;
    char *end = strchr(p->letters, '\0');
    end[0] = o->letter;
    end[1] = o->letter && o->value ? ':' : '\0';
}

static const option *option_for(const parser *p, int code)
{
    for (size_t i = 0; i < p->count; i++) {
        if (code == FIRST_LONG_CODE + (int)i || (p->known[i]->letter && code == p->known[i]->letter))
            return p->known[i];
    }
    return NULL;
}

typedef VEC(char *) word_list;

/* Adds the word to the operands, or the files that it stands for if the command takes many. */
static void add_operands(const command *c, word_list *operands, char *word)
{
    char **files = c->most_operands == SIZE_MAX ? files_matching(word) : NULL;
    for (char **each = files ? files : (char *[]){word, NULL}; *each; each++)
        *vec_add(operands) = *each;
}

/* Returns an exit status, or -1 if the command should run. */
static int parse(arguments *given, word_list *operands, int argc, char **argv)
{
    const command *c = given->command;
    parser p = {0};
    snprintf(p.letters, sizeof p.letters, "%s", c->runs_program ? "+:" : "-:");
    add_option(&p, &help_option);
    for (const option *o = c->options; o->name; o++)
        add_option(&p, o);

    opterr = 0;
    /* Operands come in their turn, with the code 1. */
    int parsed = optind;
    for (int code; (code = getopt_long(argc, argv, p.letters, p.long_options, NULL)) != -1; parsed = optind) {
        if (code == 1) {
            add_operands(c, operands, optarg);
            continue;
        }
        const option *o = option_for(&p, code);
        const option *misused = option_for(&p, optopt);
        if (o == &help_option)
            return print_help(c);
        if (!o && misused)
            return usage_error(given, "--%s %s", misused->name, misused->value ? "needs a value" : "takes no value");
        if (!o && optopt)
            return usage_error(given, "%s has no option -%c", c->name, optopt);
        if (!o)
            return usage_error(given, "%s has no option %s", c->name, argv[optind - 1]);
        /* The value of --vs is the first of a list of files, and the rest are operands. */
        char **files = optarg && strcmp(o->name, "vs") == 0 ? files_matching(optarg) : NULL;
        const char *value = files ? *files++ : optarg;
        *vec_add(&given->options) = (given_option){o, o->value && value ? value : "", operands->count};
        while (files && *files)
            *vec_add(operands) = *files++;
    }
    given->operands_before_dashes = optind > parsed ? operands->count : SIZE_MAX;
    for (int i = optind; i < argc; i++)
        *vec_add(operands) = argv[i];
    given->operand_count = operands->count;
    *vec_add(operands) = NULL;
    given->operands = operands->items;
    if (given->operand_count < c->fewest_operands)
        return usage_error(given, "%s needs %s", c->name, c->needs);
    if (given->operand_count > c->most_operands)
        return usage_error(given, "%s does not expect \"%s\"", c->name, given->operands[c->most_operands]);
    return -1;
}

int command_main(const command *c, int argc, char **argv)
{
    arguments given = {.command = c};
    word_list operands = {0};
    int status = parse(&given, &operands, argc, argv);
    if (status < 0)
        status = c->run(&given);
    vec_free(&given.options);
    vec_free(&operands);
    return status;
}

const char *option_value(const arguments *given, const char *name)
{
    const char *value = NULL;
    vec_each (const given_option, each, &given->options) {
        if (strcmp(each->option->name, name) == 0)
            value = each->value;
    }
    return value;
}

bool option_duration(const arguments *given, const char *name, int64_t *ns)
{
    const char *value = option_value(given, name);
    if (!value || parse_duration(value, ns))
        return true;
    usage_error(given, "--%s \"%s\" is not a time with a unit, such as 250us, 1.5ms or 2s%s", name, value,
                ztk_quantity_hint(value));
    return false;
}

bool option_seconds(const arguments *given, const char *name, uint64_t *ns)
{
    const char *value = option_value(given, name);
    if (!value || ztk_parse_quantity(QUANTITY_SECONDS, value, ns))
        return true;
    usage_error(given, "--%s \"%s\" is not a number of seconds%s", name, value, ztk_quantity_hint(value));
    return false;
}

bool option_choice(const arguments *given, const char *name, const char *const *choices, size_t count, size_t *chosen)
{
    const char *value = option_value(given, name);
    if (!value)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(value, choices[i]) == 0) {
            *chosen = i;
            return true;
        }
    }
    bytes list = {0};
    for (size_t i = 0; i < count; i++)
        bytes_printf(&list, "%s%s", i ? ", " : "", choices[i]);
    usage_error(given, "--%s \"%s\" is not one of: %s", name, value, bytes_c_string(&list));
    ztk_bytes_free(&list);
    return false;
}
