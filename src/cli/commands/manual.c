/* Man pages, from the table of commands. */
#include "base/output.h"
#include "cli/command.h"
#include "platform/os.h"

#include <zonetick.h>

#include <stdio.h>

static const char *const variables[][2] = {
    {"ZONETICK_OUTPUT=FILE", "The program writes the trace itself; %p is its process id."},
    {"ZONETICK_LISTEN=[HOST:]PORT", "The program records while zonetick capture is connected."},
    {"ZONETICK_TOKEN=TEXT", "What a capture must show. Any host but loopback needs one."},
    {"ZONETICK_CONNECT_TIMEOUT=SECONDS", "Keeps events from the first, and holds exit that long for a capture."},
    {"ZONETICK_WHEN_FULL=wait|drop", "What a thread does when its events are not drained in time."},
    {"ZONETICK_POOL_SIZE=SIZE", "The memory for events that are not yet drained."},
    {"ZONETICK_CLOCK=counter|monotonic", "Overrides the choice of clock."},
};

static const char *const statuses[][2] = {
    {"0", "Done."},
    {"1", "A check failed, or diff found a regression."},
    {"2", "Wrong usage."},
    {"3", "An input could not be used, or an output not written."},
    {"125, 126, 127", "Of record, which otherwise passes on the program's: the recording failed; the program cannot be "
                      "run; it was not found."},
};

static void add_line(bytes *page, text line)
{
    if (line.size > 0 && (line.data[0] == '.' || line.data[0] == '\''))
        bytes_printf(page, "\\&");
    for (size_t i = 0; i < line.size; i++) {
        static const char special[] = "\\-'`";
        static const char *const spelt[] = {"\\e", "\\-", "\\(aq", "\\(ga"};
        const char *found = strchr(special, line.data[i]);
        bytes_add(page, found ? text_of(spelt[found - special]) : (text){line.data + i, 1});
    }
    bytes_printf(page, "\n");
}

/* An empty line parts paragraphs, and indented lines stay as they are laid out. */
static void add_prose(bytes *page, const char *prose)
{
    bool laid_out = false;
    for (const char *end; *prose; prose = *end ? end + 1 : end) {
        end = strchrnul(prose, '\n');
        if ((*prose == ' ') != laid_out)
            bytes_printf(page, (laid_out = !laid_out) ? ".nf\n" : ".fi\n");
        if (end == prose)
            bytes_printf(page, ".PP\n");
        else
            add_line(page, (text){prose, (size_t)(end - prose)});
    }
    if (laid_out)
        bytes_printf(page, ".fi\n");
}

static void add_item(bytes *page, const char *term, const char *meaning)
{
    bytes_printf(page, ".TP\n.B\n");
    add_line(page, text_of(term));
    add_prose(page, meaning);
}

static void add_head(bytes *page, const char *name, const char *summary, const char *synopsis, const char *description)
{
    bytes_printf(page, ".TH %s 1 \"\" \"zonetick %d.%d.%d\"\n.nh\n.ad l\n.SH NAME\n%s \\- ", name, ZTK_VERSION_MAJOR,
                 ZTK_VERSION_MINOR, ZTK_VERSION_PATCH, name);
    add_line(page, text_of(summary));
    bytes_printf(page, ".SH SYNOPSIS\n");
    add_line(page, text_of(synopsis));
    bytes_printf(page, ".SH DESCRIPTION\n");
    add_prose(page, description);
}

static void make_overview(bytes *page)
{
    add_head(page, "zonetick", "an instrumenting profiler", "zonetick COMMAND [OPTIONS]", PRODUCT_SUMMARY);
    bytes_printf(page, ".SH COMMANDS\n");
    for (size_t i = 0; i < command_count; i++) {
        bytes_printf(page, ".TP\n.BR zonetick\\-%s (1)\n", commands[i]->name);
        add_prose(page, commands[i]->summary);
    }
    bytes_printf(page, ".SH ENVIRONMENT\nA program built with ZONETICK_ENABLE reads these.\n");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        add_item(page, variables[i][0], variables[i][1]);
    bytes_printf(page, ".SH EXIT STATUS\n");
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        add_item(page, statuses[i][0], statuses[i][1]);
}

static void make_page(bytes *page, const command *c)
{
    bytes name = {0};
    bytes line = {0};
    bytes_printf(&name, "zonetick-%s", c->name);
    bytes_printf(&line, "zonetick %s %s", c->name, c->operands);
    add_head(page, bytes_c_string(&name), c->summary, bytes_c_string(&line), c->description);
    if (c->options->name)
        bytes_printf(page, ".SH OPTIONS\n");
    for (const option *o = c->options; o->name; o++) {
        line.size = 0;
        if (o->letter)
            bytes_printf(&line, "-%c, ", o->letter);
        bytes_printf(&line, "--%s%s%s", o->name, o->value && !value_is_optional(o) ? " " : "",
                     o->value ? o->value : "");
        add_item(page, bytes_c_string(&line), o->help);
    }
    line.size = 0;
    bytes_printf(&line, "  %s", c->example);
    bytes_printf(page, ".SH EXAMPLE\n");
    add_prose(page, bytes_c_string(&line));
    bytes_printf(page, ".SH SEE ALSO\n.BR zonetick (1)\n");
    ztk_bytes_free(&name);
    ztk_bytes_free(&line);
}

/* The command's page, or the overview, into the folder or to standard output. */
static bool write_page(const char *folder, const command *c)
{
    bytes page = {0};
    bytes path = {0};
    if (c)
        make_page(&page, c);
    else
        make_overview(&page);
    if (folder)
        bytes_printf(&path, "%s/zonetick%s%s.1", folder, c ? "-" : "", c ? c->name : "");
    output_file file = {0};
    error e;
    bool written = output_open(&file, folder ? bytes_c_string(&path) : "-", true, &e);
    int code = written ? ztk_os_write_all(file.fd, page.data, page.size) : 0;
    written = written && (code ? output_failed(&file, code, &e) : output_commit(&file, &e));
    if (!written)
        say("%s", e.message);
    output_close(&file);
    ztk_bytes_free(&page);
    ztk_bytes_free(&path);
    return written;
}

static int run(const arguments *given)
{
    const char *folder = option_value(given, "output");
    const command *named = given->operand_count ? command_named(given->operands[0]) : NULL;
    if (given->operand_count && !named)
        return usage_error(given, "there is no command \"%s\"", given->operands[0]);
    bool written = write_page(folder, named);
    for (size_t i = 0; written && folder && !named && i < command_count; i++)
        written = write_page(folder, commands[i]);
    return written ? EXIT_DONE : EXIT_INPUT;
}

const command manual_command = {
    .name = "manual",
    .operands = "[COMMAND] [-o FOLDER]",
    .summary = "write man pages",
    .description = "Prints a command's man page, or the one that lists them all. Installing zonetick installs them.",
    .example = "zonetick manual stats | man -l -",
    .options = (const option[]){{"output", 'o', "FOLDER", "write the pages there, replacing older ones"}, {0}},
    .most_operands = 1,
    .run = run,
};
