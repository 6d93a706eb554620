#include "cli/command.h"
#include "cli/generating.h"
#include "format/block.h"

#include <zonetick.h>

#include <errno.h>
#include <locale.h>
#include <stdio.h>

const command *const commands[] = {
    &record_command,  &capture_command, &view_command,   &info_command,        &stats_command, &messages_command,
    &explain_command, &check_command,   &diff_command,   &history_command,     &sql_command,   &import_command,
    &export_command,  &trim_command,    &merge_command,  &symbolize_command,   &cc_command,    &gen_command,
    &scan_command,    &doctor_command,  &manual_command, &completions_command,
};

const size_t command_count = COUNT_OF(commands);

const command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    }
    return NULL;
}

static void print_overview(FILE *to)
{
    fputs(PRODUCT_SUMMARY "\n\nUsage: zonetick COMMAND [OPTIONS]\n\nCommands:\n", to);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(to, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n  zonetick record -o t.ztk -- ./program\n  zonetick stats t.ztk\n  zonetick view t.ztk\n\n"
          "`zonetick COMMAND --help` describes a command.\n",
          to);
}

static bool is_any(const char *word, const char *a, const char *b, const char *c)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0 || strcmp(word, c) == 0;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (is_any(argv[1], "version", "--version", "-V")) {
        printf("zonetick %d.%d.%d\nreads trace formats up to version %d\n", ZTK_VERSION_MAJOR, ZTK_VERSION_MINOR,
               ZTK_VERSION_PATCH, FORMAT_VERSION);
        return EXIT_DONE;
    }
    bool help = is_any(argv[1], "help", "--help", "-h");
    if (help && argc == 2) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    char *name = argv[help ? 2 : 1];
    const command *c = command_named(name);
    if (c)
        return help ? command_main(c, 2, (char *[]){name, "--help", NULL}) : command_main(c, argc - 1, argv + 1);
    say("there is no command \"%s\"; `zonetick --help` lists them", name);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* For the widths of characters alone. Numbers are spelt the same everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");
    complete_stats_command();
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        say("cannot write the report: %s", strerror(errno));
        return EXIT_INPUT;
    }
    return status;
}
