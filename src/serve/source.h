/* Source files, which a trace may name but never reach outside the folders that the user gave. */
#ifndef ZTK_SERVE_SOURCE_H
#define ZTK_SERVE_SOURCE_H

#include "base/error.h"
#include "base/vec.h"

/* Real paths. Either may be NULL. */
typedef struct {
    char *working, *given;
} source_roots;

bool source_roots_open(source_roots *roots, const char *given, error *e);
void source_roots_free(source_roots *roots);

/* Starts zeroed. */
typedef struct {
    bytes content;
    uint64_t modified_wall_ns;
} source_file;

/* Under the given root it also tries the path without its first folders, for a program that was built elsewhere. */
bool source_read(const source_roots *roots, text path, source_file *out);

#endif
