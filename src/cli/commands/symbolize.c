#include "cli/reading.h"
#include "cli/writing.h"
#include "platform/tools/files.h"
#include "query/scan/nameless.h"
#include "trace/rewrite.h"

typedef struct {
    symbol_search search;
    trace *trace;
    naming_totals totals;
} naming;

static int write_named(trace_writer *out, void *context)
{
    naming *n = context;
    n->totals = name_addresses(n->trace, n->search, true);
    return trace_trim(n->trace, 0, UINT64_MAX, out);
}

static void say_nameless(const trace *t)
{
    map said = {0};
    map_each (entry, &t->catalog.symbols.symbols) {
        const symbol *found = entry->value.pointer;
        const site_record *module = catalog_site(&t->catalog, address_module(entry->key));
        if (found->state < SYMBOL_MISSING || map_get(&said, address_module(entry->key)))
            continue;
        map_set(&said, address_module(entry->key), 1);
        say("%s %s%s%s", module->file.data, nameless_reason(module, found->state),
            module->function.size ? "; look for build " : "", module->function.data);
    }
    map_free(&said);
}

static int symbolize(const arguments *given, reading *in, void *context)
{
    naming *n = context;
    n->trace = in->trace;
    int status = write_trace(given, write_named, n);
    if (status == EXIT_DONE) {
        say_nameless(in->trace);
        say("%s of %s addresses have names", format_count(n->totals.named).chars,
            format_count(n->totals.addresses).chars);
    }
    return status;
}

static int run(const arguments *given)
{
    if (!option_value(given, "output"))
        return usage_error(given, "symbolize needs -o FILE");
    naming n = {.search.debuginfod = option_value(given, "debuginfod") != NULL};
    error e;
    if (n.search.debuginfod && !debuginfod_usable(&e))
        return usage_error(given, "--debuginfod: %s", e.message);
    bytes folders = {0};
    vec_each (const given_option, each, &given->options) {
        if (strcmp(each->option->name, "debug-dir") == 0)
            bytes_printf(&folders, "%s" LIST_SEPARATOR, each->value);
    }
    n.search.folders = bytes_c_string(&folders);
    int status = with_reading(given, symbolize, &n);
    ztk_bytes_free(&folders);
    return status;
}

const command symbolize_command = {
    .name = "symbolize",
    .operands = "FILE -o FILE [OPTIONS]",
    .summary = "store the names of a trace's functions in it",
    .description =
        "Looks up the addresses of a trace's call stacks and samples, and writes the trace with their names.\n"
        "It is for a file that a program wrote itself, or one that was recorded without the debug files at\n"
        "hand. Only files of the build that ran are used, and no name that the trace has is lost.",
    .example = "zonetick symbolize t.ztk --debug-dir build/symbols -o named.ztk",
    .options =
        (const option[]){
            OUTPUT_OPTION("the trace to write"),
            FORCE_OPTION,
            {"debug-dir", 0, "FOLDER", "look here too for binaries and debug files; may be repeated"},
            {"debuginfod", 0, NULL, "ask the servers in DEBUGINFOD_URLS for what is not found here"},
            {0},
        },
    .fewest_operands = 1,
    .most_operands = 1,
    .needs = "a trace",
    .run = run,
};
