/* All that a history held at one moment. It shares the blocks, and may be written and freed by another thread. */
#ifndef ZTK_RECORD_FLIGHT_SNAPSHOT_H
#define ZTK_RECORD_FLIGHT_SNAPSHOT_H

#include "base/vec.h"
#include "trace/writer.h"

#include <stdatomic.h>

typedef struct {
    _Atomic uint32_t holders;
    uint64_t serial;
    size_t size;
    char data[];
} shared_block;

void shared_block_release(shared_block *block);

typedef struct {
    recording_record recording;
    bytes metadata, sites;
    VEC(shared_block *) blocks;
} snapshot;

typedef enum {
    SITES_IN_USE, /* so that no name from outside the snapshot is in it */
    SITES_ALL     /* for a reader that asks each edition only for the sites that are new */
} snapshot_sites;

/* Returns the errno value of a failed write, or 0. */
int snapshot_write(snapshot *s, const char *note, snapshot_sites which, trace_writer *out);
void snapshot_free(snapshot *s);

#endif
