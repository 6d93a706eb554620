/* The comparison of several runs, made again whenever one of their files has changed. */
#ifndef ZTK_SERVE_COMPARISON_H
#define ZTK_SERVE_COMPARISON_H

#include "query/diff/diff.h"
#include "serve/feed.h"

#include <pthread.h>

typedef struct {
    file_feed file;
    feed feed;
    edition edition;
} compared_run;

typedef struct {
    /* Gives a diff that has all the runs; or NULL, having said why. */
    diff *(*add_runs)(void *context);
    void *context;

    pthread_mutex_t looking; /* over the runs */
    compared_run *runs;
    size_t run_count;

    pthread_mutex_t making; /* over all below */
    diff *made;
    const diff_result *result;
    uint64_t made_version;
} comparison;

/* The first two members are set, and the rest zeroed. False if the runs cannot be compared; close it anyway. */
bool comparison_open(comparison *c, const char *const *paths, size_t count);

/* Changes with the files, but not while one is being recorded. */
uint64_t comparison_version(comparison *c);

/* NULL if they can no longer be compared. The caller holds `making` for as long as it uses the result. */
const diff_result *comparison_result(comparison *c);
void comparison_close(comparison *c);

#endif
