/* gen and scan alone, for a project that builds zonetick without its tools and the libraries that they need. */
#include "cli/generating.h"

int main(int argc, char **argv)
{
    const command *const own[] = {&gen_command, &scan_command};
    for (size_t i = 0; argc > 1 && i < COUNT_OF(own); i++) {
        if (strcmp(argv[1], own[i]->name) == 0)
            return command_main(own[i], argc - 1, argv + 1);
    }
    say("this program has only the commands gen and scan");
    return EXIT_USAGE;
}
