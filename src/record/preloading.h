/* Has the programs that we start load the library of src/preload/. */
#ifndef ZTK_RECORD_PRELOADING_H
#define ZTK_RECORD_PRELOADING_H

#include "base/error.h"

typedef struct {
    bool heap, waits, functions;
} preload_options;

static inline bool preloads_anything(preload_options asked)
{
    return asked.heap || asked.waits || asked.functions;
}

/* Sets the environment that the program will inherit. Fails if the library is missing, or cannot serve that program. */
bool preloading_prepare(const char *program, preload_options asked, error *e);

#endif
