/* host ROUNDS PLUGIN...: loads, runs and unloads each plug-in in turn. Prints how many KiB it grew by after the start.
 * With BUSY set, another thread marks zones meanwhile, and it prints how many. */
#include <zonetick.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long resident_kib(void)
{
    char line[256] = "";
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && strncmp(line, "VmRSS:", 6) != 0) {
    }
    if (status)
        fclose(status);
    return strtol(line + 6, NULL, 10);
}

static int run_plugin(const char *path)
{
    ZTK_ZONE("host");
    void *plugin = dlopen(path, RTLD_NOW);
    void *symbol = plugin ? dlsym(plugin, "plugin_run") : NULL;
    if (!symbol) {
        fprintf(stderr, "host: %s\n", dlerror());
        return 1;
    }
    void (*run)(void);
    memcpy((void *)&run, (void *)&symbol, sizeof run);
    run();
    dlclose(plugin);
    return dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? 2 : 0;
}

static _Atomic int stop;

static void *stay_busy(void *zones)
{
    for (; !stop; ++*(long *)zones) {
        ZTK_ZONE("busy");
    }
    return NULL;
}

int main(int argc, char **argv)
{
    long early_kib = 0;
    static long zones;
    pthread_t busy;
    int is_busy = getenv("BUSY") && pthread_create(&busy, NULL, stay_busy, &zones) == 0;
    for (long round = 0, rounds = strtol(argv[1], NULL, 10); round < rounds; round++) {
        for (int i = 2; i < argc; i++) {
            int status = run_plugin(argv[i]);
            if (status != 0)
                return status;
        }
        if (round == rounds / 10)
            early_kib = resident_kib();
    }
    printf("%ld\n", resident_kib() - early_kib);
    stop = 1;
    if (is_busy && pthread_join(busy, NULL) == 0)
        printf("%ld\n", zones);
    return 0;
}
