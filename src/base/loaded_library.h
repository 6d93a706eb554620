/* A library that few commands need, and that would take longer to load than all the rest of a command's start. */
#ifndef ZTK_BASE_LOADED_LIBRARY_H
#define ZTK_BASE_LOADED_LIBRARY_H

#include "base/error.h"

typedef struct {
    const char *name;
    void *pointer; /* where its address goes */
#ifdef LIBRARIES_ARE_LINKED
    void (*linked)(void);
#endif
} loaded_function;

/* On the other systems the build defines LIBRARIES_ARE_LINKED, and a package then needs no library beside the command.
 */
#ifdef LIBRARIES_ARE_LINKED
#define LOADED_FUNCTION(function, pointer) {#function, (void *)&(pointer), (void (*)(void))(function)},
#else
#define LOADED_FUNCTION(function, pointer) {#function, (void *)&(pointer)},
#endif

/* Loads it for good. The list ends in a function with no name. `need` starts the message: "X needs libY". */
bool load_library(const char *file, const loaded_function *functions, const char *need, error *e);

#endif
