/* On the other systems, what only Linux can do says so. */
#include "record/function_chooser.h"
#include "record/perf/sampling.h"
#include "record/preloading.h"
#include "record/session/binary.h"

bool sampling_allowed(error *e)
{
    return fail(e, "sampling needs Linux");
}

bool preloading_prepare(const char *program, preload_options asked, error *e)
{
    (void)program;
    return fail(e, "--%s needs Linux", asked.heap ? "heap" : asked.waits ? "waits" : "functions");
}

bool function_chooser_start(error *e)
{
    return fail(e, "--functions needs Linux");
}

bool binary_inspect(const char *program, binary_facts *facts, error *e)
{
    (void)facts;
    return fail(e, "looking into a program needs Linux; `zonetick record -- %s` tells whether it has the client",
                program);
}

void binary_facts_free(binary_facts *facts)
{
    (void)facts;
}
