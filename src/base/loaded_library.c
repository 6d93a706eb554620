#include "base/loaded_library.h"

#include <dlfcn.h>
#include <string.h>

bool load_library(const char *file, const loaded_function *functions, const char *need, error *e)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    void *address = library;
    for (const loaded_function *each = functions; address && each->name; each++) {
        address = dlsym(library, each->name);
        memcpy(each->pointer, (const void *)&address, sizeof address);
    }
    return address || fail(e, "%s, which cannot be loaded: %s", need, dlerror());
}
