#include "cli/generating.h"
#include "tracegen/generate.h"

#include <sys/stat.h>

static const char *default_path(workspace *w, const char *input)
{
    const char *name = strrchr(input, '/') ? strrchr(input, '/') + 1 : input;
    return keep_printf(w, "%.*s_tracepoints.h", (int)strcspn(name, "."), name).data;
}

/* An empty file is replaced too, as mktemp leaves one. */
static bool may_replace(const arguments *given, const char *path)
{
    struct stat about;
    if (option_value(given, "force") || !is_foreign_file(path, GENERATED_HEADER_MARK) ||
        (stat(path, &about) == 0 && about.st_size == 0))
        return true;
    say("%s was not written by `zonetick gen`; -f replaces it", path);
    return false;
}

static int generate(const arguments *given, workspace *w, const backend *to)
{
    const char *input = given->operands[0];
    const char *path = option_value(given, "output") ? option_value(given, "output") : default_path(w, input);
    const char *name = provider_name_of(w, input);
    error e;
    const source_file *file = source_load(w, input, &e);
    if (file && !name)
        fail(&e, "%s must be named PROVIDER.tracepoints, with a name of 1 to %d characters", input,
             PROVIDER_NAME_LIMIT - 1);
    if (!file || !name) {
        say("%s", e.message);
        return EXIT_INPUT;
    }
    provider p;
    bytes header = {0};
    int status = EXIT_INPUT;
    provider_parse(w, file, name, option_value(given, "lenient") != NULL, &p);
    if (print_remarks(w) && may_replace(given, path)) {
        generate_header(&header, &p, to);
        status = write_generated(path, bytes_text(&header));
    }
    provider_free(&p);
    ztk_bytes_free(&header);
    return status;
}

static int run(const arguments *given)
{
    const char *names[BACKEND_COUNT];
    for (size_t i = 0; i < BACKEND_COUNT; i++)
        names[i] = backends[i]->name;
    size_t chosen = 0;
    if (!option_choice(given, "backend", names, BACKEND_COUNT, &chosen))
        return EXIT_USAGE;
    workspace w = {0};
    int status = generate(given, &w, backends[chosen]);
    workspace_free(&w);
    return status;
}

const command gen_command = {
    .name = "gen",
    .operands = "PROVIDER.tracepoints [OPTIONS]",
    .summary = "write the header of a provider of typed tracepoints",
    .description = "Writes one header for C and C++, whose tracepoints go to the back end that you choose; by default\n"
                   "native, the zonetick trace. Exactly one source file defines ZTK_TRACE_DEFINE before including it.",
    .example = "zonetick gen shop.tracepoints --backend native -o shop_tracepoints.h",
    .options =
        (const option[]){
            {"backend", 0, "NAME", "native, lttng, ctf, etw or usdt"},
            {"lenient", 0, NULL, "only warn of values that are not unique, and of flags that are no power of two"},
            OUTPUT_OPTION("the header to write (default: PROVIDER_tracepoints.h)"),
            {"force", 'f', NULL, "replace the output even if this command did not write it"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a provider file",
    .run = run,
};
