/* Completions for bash, zsh and fish, from the table of commands. */
#include "cli/command.h"

#include <stdio.h>

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static const char *past(const char *at, const char *prefix)
{
    return strncmp(at, prefix, strlen(prefix)) == 0 ? at + strlen(prefix) : at;
}

/* The words of "a|b" or of "a (the default), b or c", parted by spaces. False if it is anything else. */
static bool add_listed(bytes *words, const char *list)
{
    words->size = 0;
    for (size_t count = 1, size; (size = strspn(list, WORD_LETTERS)) > 0; count++) {
        bytes_printf(words, "%s%.*s", count > 1 ? " " : "", (int)size, list);
        const char *end = past(list + size, " (the default)");
        if (*end == '\0' || *end == ';' || *end == ':')
            return count > 1;
        list = past(past(past(end, "|"), ", "), *end == ' ' ? " or " : "or ");
        if (list == end)
            break;
    }
    return false;
}

typedef enum { TAKES_NOTHING, TAKES_ANYTHING, TAKES_FILE, TAKES_CHOICE } value_kind;

static value_kind kind_of_value(const option *o, bytes *choices)
{
    if (!o->value || value_is_optional(o))
        return TAKES_NOTHING;
    if (add_listed(choices, o->value) || add_listed(choices, o->help))
        return TAKES_CHOICE;
    static const char *const paths[] = {"FILE", "PATH", "FOLDER", "DIR", "HEADER"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (strstr(o->value, paths[i]))
            return TAKES_FILE;
    }
    return TAKES_ANYTHING;
}

/* For the inside of single quotes. A backslash goes before each of `special`. */
static void print_quoted(const char *words, const char *special)
{
    for (; *words; words++) {
        if (*words == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *words) ? "\\" : "", *words);
    }
}

/* ---- bash ---- */

static void print_bash_command(const command *c, bytes *choices)
{
    printf("    %s)\n        case $before in\n", c->name);
    for (const option *o = c->options; o->name; o++) {
        value_kind kind = kind_of_value(o, choices);
        if (kind == TAKES_NOTHING)
            continue;
        printf("        --%s", o->name);
        if (o->letter)
            printf(" | -%c", o->letter);
        if (kind == TAKES_CHOICE)
            printf(") words='%s' ;;\n", bytes_c_string(choices));
        else
            printf(") %sreturn ;;\n", kind == TAKES_FILE ? "" : "compopt +o default 2>/dev/null; ");
    }
    printf("        *)\n");
    if (add_listed(choices, c->operands))
        printf("            words='%s'\n", bytes_c_string(choices));
    printf("            [[ $word != -* ]] || words='--help");
    for (const option *o = c->options; o->name; o++)
        printf(" --%s", o->name);
    printf("'\n            ;;\n        esac\n        ;;\n");
}

static void print_bash(bytes *choices)
{
    printf("# Made by `zonetick completions bash`.\n_zonetick() {\n"
           "    local word=$2 before=$3 words='' i\n"
           "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
           "        if [[ ${COMP_WORDS[i]} == -- ]]; then\n"
           "            ((i + 1 < COMP_CWORD)) || [[ $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "
           "\"$word\")\n"
           "            return 0\n"
           "        fi\n"
           "    done\n"
           "    local command=${COMP_WORDS[1]}\n"
           "    ((COMP_CWORD > 1)) || command=help\n"
           "    case $command in\n    help) words='");
    for (size_t i = 0; i < command_count; i++)
        printf("%s ", commands[i]->name);
    printf("--help --version' ;;\n");
    for (size_t i = 0; i < command_count; i++)
        print_bash_command(commands[i], choices);
    printf("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
           "complete -o default -F _zonetick zonetick\n");
}

/* ---- zsh ---- */

static void print_zsh_option(const option *o, const char *spelling, bytes *choices)
{
    value_kind kind = kind_of_value(o, choices);
    const char *joined = spelling[1] == '-' ? "=" : "+";
    printf(" \\\n        '*%s%s[", spelling, kind == TAKES_NOTHING ? "" : joined);
    print_quoted(o->help, "[]:\\");
    if (kind == TAKES_CHOICE)
        printf("]:%s:(%s)'", o->name, bytes_c_string(choices));
    else if (kind != TAKES_NOTHING)
        printf("]:%s:%s'", o->name, kind == TAKES_FILE ? "_files" : " ");
    else
        printf("]'");
}

static void print_zsh(bytes *choices)
{
    printf("#compdef zonetick\n# Made by `zonetick completions zsh`.\n"
           "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n    local -a commands=(\n");
    for (size_t i = 0; i < command_count; i++) {
        printf("        '%s:", commands[i]->name);
        print_quoted(commands[i]->summary, "\\");
        printf("'\n");
    }
    printf("    )\n    _describe command commands\n    return\nfi\n"
           "local dashes=${words[(i)--]}\n"
           "if ((dashes < CURRENT)); then\n    shift $dashes words\n    ((CURRENT -= dashes))\n    _normal\n    "
           "return\nfi\n"
           "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (size_t i = 0; i < command_count; i++) {
        printf("%s)\n    _arguments '--help[show the help]'", commands[i]->name);
        for (const option *o = commands[i]->options; o->name; o++) {
            char spelling[64];
            snprintf(spelling, sizeof spelling, "--%s", o->name);
            print_zsh_option(o, spelling, choices);
            if (o->letter)
                print_zsh_option(o, (char[]){'-', o->letter, '\0'}, choices);
        }
        if (add_listed(choices, commands[i]->operands))
            printf(" \\\n        ':choice:(%s)'\n    ;;\n", bytes_c_string(choices));
        else
            printf(" \\\n        '*:file:_files'\n    ;;\n");
    }
    printf("esac\n");
}

/* ---- fish ---- */

static void print_fish_command(const command *c, bytes *choices)
{
    printf("\ncomplete -c zonetick -f -n '__fish_use_subcommand; or __zonetick_in help' -a %s -d '", c->name);
    print_quoted(c->summary, "\\");
    printf("'\n");
    if (add_listed(choices, c->operands))
        printf("complete -c zonetick -f -n '__zonetick_in %s' -a '%s'\n", c->name, bytes_c_string(choices));
    for (const option *o = c->options; o->name; o++) {
        printf("complete -c zonetick -n '__zonetick_in %s' -l %s", c->name, o->name);
        if (o->letter)
            printf(" -s %c", o->letter);
        value_kind kind = kind_of_value(o, choices);
        if (kind == TAKES_CHOICE)
            printf(" -a '%s'", bytes_c_string(choices));
        printf("%s -d '", (const char *[]){"", " -x", " -r", " -x"}[kind]);
        print_quoted(o->help, "\\");
        printf("'\n");
    }
}

static void print_fish(bytes *choices)
{
    printf("# Made by `zonetick completions fish`.\n"
           "function __zonetick_in\n    set -l words (commandline -opc)\n"
           "    test \"$words[2]\" = $argv[1]; and not contains -- -- $words\nend\n"
           "complete -c zonetick -s h -l help -d 'show the help'\n"
           "complete -c zonetick -n __fish_use_subcommand -l version -d 'show the version'\n");
    for (size_t i = 0; i < command_count; i++)
        print_fish_command(commands[i], choices);
}

static int run(const arguments *given)
{
    static const struct {
        const char *name;
        void (*print)(bytes *choices);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (strcmp(given->operands[0], shells[i].name) == 0) {
            bytes choices = {0};
            shells[i].print(&choices);
            ztk_bytes_free(&choices);
            return EXIT_DONE;
        }
    }
    return usage_error(given, "\"%s\" is not one of: bash, zsh, fish", given->operands[0]);
}

const command completions_command = {
    .name = "completions",
    .operands = "bash|zsh|fish",
    .summary = "write a shell's completions",
    .description = "Prints a shell's completions for commands, options and their values. Installing zonetick installs "
                   "them.",
    .example = "source <(zonetick completions bash)",
    .options = (const option[]){{0}},
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a shell",
    .run = run,
};
