/* Runs stacks.c as a plug-in. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    union {
        void *found;
        int (*run)(int, char **);
    } entry = {plugin ? dlsym(plugin, "main") : NULL};
    if (entry.found)
        return entry.run(argc, argv);
    fprintf(stderr, "%s\n", dlerror());
    return 1;
}
