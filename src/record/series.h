/* The files of a flight recorder's snapshots: NAME.1.ztk, NAME.2.ztk and so on, for the path NAME.ztk. */
#ifndef ZTK_RECORD_SERIES_H
#define ZTK_RECORD_SERIES_H

#include "base/vec.h"

/* How the note of a snapshot begins, which tells it from another trace with such a name. */
#define SNAPSHOT_NOTE "snapshot: "

typedef struct {
    const char *path;
    uint64_t number;   /* the last one that was given out */
    VEC(uint64_t) old; /* those of an earlier run's snapshots that are yet to be replaced */
} series;

bool series_exists(const char *path);

/* The numbers go on after those of an earlier run, unless its snapshots are to be replaced. */
void series_open(series *s, const char *path, bool replace);

/* Gives the next name, and returns whether the file there is to be replaced. */
bool series_next(series *s, bytes *path);

/* Removes the rest of the earlier run's snapshots. Call it once this run has one of its own. */
void series_remove_old(series *s);
void series_free(series *s);

#endif
