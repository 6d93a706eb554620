/* For the systems on which the libraries of loaded_library.h are linked like any other. */
#include "base/loaded_library.h"

#include <string.h>

bool load_library(const char *file, const loaded_function *functions, const char *need, error *e)
{
    (void)file, (void)need, (void)e;
    for (const loaded_function *each = functions; each->name; each++)
        memcpy(each->pointer, (const void *)&each->linked, sizeof each->linked);
    return true;
}
