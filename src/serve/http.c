#include "serve/http.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

http_functions http;

static bool loaded;
static error why_not;

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

static void load(void)
{
    void *library = dlopen(HTTP_LIBRARY, RTLD_NOW | RTLD_LOCAL);
#define HTTP_FIND(name) &&find(library, "MHD_" #name, (void *)&http.name)
    loaded = library HTTP_FUNCTIONS(HTTP_FIND);
    if (!loaded)
        fail(&why_not, "the viewer needs libmicrohttpd, which cannot be loaded: %s", dlerror());
}

bool http_load(error *e)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded || fail(e, "%s", why_not.message);
}
