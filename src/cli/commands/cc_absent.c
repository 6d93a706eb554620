/* The command `cc`, on the systems that cannot record what it compiles. */
#include "cli/command.h"

static int run(const arguments *given)
{
    return usage_error(given, "cc needs Linux, as `record --functions` does");
}

const command cc_command = {
    .name = "cc",
    .operands = "COMPILER [ARGUMENTS]",
    .summary = "compile for `record --functions`; only on Linux",
    .description = "On Linux, it runs a compiler so that `zonetick record --functions` sees every function.",
    .example = "zonetick cc gcc -O2 program.c -o program",
    .options = (const option[]){{0}},
    .most_operands = SIZE_MAX,
    .runs_program = true,
    .run = run,
};
