/* A trace's metadata, as it stands after its last record. Starts zeroed. */
#ifndef ZTK_TRACE_CATALOG_H
#define ZTK_TRACE_CATALOG_H

#include "base/map.h"
#include "base/vec.h"
#include "format/meta.h"
#include "trace/symbol_store.h"

typedef struct {
    VEC(meta_record) records; /* in the order of first mention */
    map places;               /* one more than each id's place among them */
} record_list;

typedef struct {
    bool has_recording;
    recording_record recording;
    record_list processes, tracks, sites;
    map sites_by_place;
    uint32_t unrecorded; /* how many of the processes are */
    VEC(checkpoint_record) checkpoints;
    symbol_store symbols;
    arena texts;
} catalog;

/* Sites are stored with all that they take from their base filled in. False if the records are not sound. */
bool catalog_add(catalog *c, text records);

/* For an id that has no record, as after damage, these give one that says so. */
const site_record *catalog_site(const catalog *c, uint32_t id);
const track_record *catalog_track(const catalog *c, uint32_t id);
const process_record *catalog_process(const catalog *c, uint64_t id);

/* Maps each process to its first track, which can then stand for it. */
void first_tracks_of_processes(const catalog *c, map *out);

/* That of the first process which knows its own; or empty. */
text catalog_processor(const catalog *c);

void catalog_free(catalog *c);

#endif
