/* The files that gen and scan read, their tokens, and what is said about places in them. */
#ifndef ZTK_TRACEGEN_SOURCE_H
#define ZTK_TRACEGEN_SOURCE_H

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *path;
    text body;       /* UTF-8 with plain line feeds and no byte-order mark; a NUL follows it */
    uint32_t *lines; /* where each begins */
    uint32_t line_count;
    uint32_t number; /* in the order of loading */
} source_file;

typedef struct {
    const source_file *file;
    uint32_t offset;
} place;

typedef struct {
    place at;
    bool is_error;
    uint32_t number;
    text message;
} remark;

/* Owns all that is read, and all that is made of it but vectors. Starts zeroed. */
typedef struct {
    VEC(source_file *) files;
    VEC(remark) remarks;
    uint32_t errors;
    arena texts;
} workspace;

const source_file *source_add(workspace *w, const char *path, text body);

/* Takes UTF-8 or UTF-16, with any kind of line ending. NULL on failure. */
const source_file *source_load(workspace *w, const char *path, error *e);

/* From 1. */
uint32_t line_of(place at);

void remark_on(workspace *w, place at, bool is_error, const char *format, ...) __attribute__((format(printf, 4, 5)));
#define error_at(w, at, ...) remark_on(w, at, true, __VA_ARGS__)
#define warning_at(w, at, ...) remark_on(w, at, false, __VA_ARGS__)

/* FILE:LINE:COLUMN: error: CAUSE, a line each, in order of place and fit for a terminal. */
void format_remarks(workspace *w, bytes *out);

text keep_printf(workspace *w, const char *format, ...) __attribute__((format(printf, 2, 3)));
void workspace_free(workspace *w);

/* For "%.*s". */
#define SPELT(t) (int)(t).size, (t).data

#endif
