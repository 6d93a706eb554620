#include "serve/http.h"

#include "base/loaded_library.h"

#include <pthread.h>

http_functions http;

static bool loaded;
static error why_not;

static void load(void)
{
#define HTTP_ROW(name) LOADED_FUNCTION(MHD_##name, http.name)
    loaded = load_library(HTTP_LIBRARY, (const loaded_function[]){HTTP_FUNCTIONS(HTTP_ROW){0}},
                          "the viewer needs libmicrohttpd", &why_not);
}

bool http_load(error *e)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded || fail(e, "%s", why_not.message);
}
