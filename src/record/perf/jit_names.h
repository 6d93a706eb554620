/* Names for code that was made at run time, from the file /tmp/perf-PID.map in which its compiler lists it. A compiler
 * uses addresses again, so they are named while they are sampled. */
#ifndef ZTK_RECORD_PERF_JIT_NAMES_H
#define ZTK_RECORD_PERF_JIT_NAMES_H

#include "base/map.h"
#include "format/stacks.h"
#include "format/stream.h"

/* What the processes of one recording share. Starts zeroed. */
typedef struct {
    uint32_t module;    /* its offsets are the numbers of the names */
    intern_table names; /* those that were sampled */
    uint64_t round;     /* add one whenever the files may have grown */
} jit_book;

typedef struct jit_map jit_map;

/* A file that is older than `start_ns` is of an earlier process with that id. */
jit_map *jit_map_open(uint32_t pid, uint64_t start_ns);

/* In the book's module if the file names the address, and else in one of this process's own. */
code_address jit_map_place(jit_map *m, jit_book *book, stream *out, uint64_t address);

/* Names what the file lists only by now, as Java's does, and frees the map. */
void jit_map_close(jit_map *m, jit_book *book, stream *out);

bool is_python_stub(const jit_book *book, code_address address);

#endif
