#include "record/flight/history.h"

#include "base/map.h"
#include "platform/clock.h"
#include "trace/packing.h"

/* A quarter of the room is for sparing, and one track may be spared an eighth of that, within these bounds. */
enum { SPARED_SHARE = 4, TRACK_SHARE = 8, LEAST_TRACK_BYTES = 4 << 10, MOST_TRACK_BYTES = 256 << 10 };

/* Each use of a name is charged such a share of the room that those in use never take up half of the ids. */
enum { MOST_NAME_USES = SITE_LIMIT / 2 };

typedef struct kept_block {
    struct kept_block *older, *newer; /* in its queue */
    struct kept_block *next_of_track;
    struct kept_track *track;
    bool spared;
    uint64_t cost; /* in bytes, with its names */
    site_ids names;
    shared_block *packed;
} kept_block;

typedef struct {
    kept_block *oldest, *newest;
    uint64_t bytes;
} block_queue;

typedef struct {
    bytes record;
    uint64_t tracks;
    bool ended;
    uint64_t missed_ns; /* when it was last known not to be recorded; or 0 */
} kept_process;

typedef struct kept_track {
    uint32_t id;
    uint64_t process;
    bytes record;
    kept_block *first, *last;
    uint64_t bytes;
    bool in_zone, ended;
} kept_track;

struct history {
    uint64_t keep_bytes, track_bytes;
    block_queue recent, spared;
    uint64_t serial;
    uint64_t from_ns; /* all since then is still here */
    map tracks, processes;
    kept_sites sites;
    bytes symbols;
    recording_record recording;
    bytes labels;
    packer packer;
    bytes packed, fields;
};

history *history_open(uint64_t keep_bytes)
{
    history *h = NEW(history);
    h->keep_bytes = keep_bytes;
    h->track_bytes = min_u64(max_u64(keep_bytes / SPARED_SHARE / TRACK_SHARE, LEAST_TRACK_BYTES), MOST_TRACK_BYTES);
    return h;
}

/* ---- Metadata. Records of tracks and processes go when those have ended and none of their blocks is left. ---- */

static void append_record(bytes *out, bytes *fields, const meta_record *record)
{
    fields->size = 0;
    ztk_meta_fields(fields, record);
    ztk_meta_append(out, record->kind, record->id, bytes_text(fields));
}

static kept_process *process_for(history *h, uint64_t id)
{
    kept_process *process = map_find(&h->processes, id);
    if (!process)
        map_put(&h->processes, id, process = NEW(kept_process));
    return process;
}

static kept_track *track_for(history *h, uint32_t id, uint64_t process)
{
    kept_track *track = map_find(&h->tracks, id);
    if (!track) {
        map_put(&h->tracks, id, track = NEW(kept_track));
        *track = (kept_track){.id = id, .process = process};
        process_for(h, process)->tracks++;
    }
    return track;
}

static void forget_process_if_done(history *h, uint64_t id)
{
    kept_process *process = process_for(h, id);
    if (!process->ended || process->tracks > 0 || id == 1 || process->missed_ns > h->from_ns)
        return;
    map_remove(&h->processes, id);
    ztk_bytes_free(&process->record);
    free(process);
}

static void forget_track_if_done(history *h, kept_track *track)
{
    if (!track->ended || track->first)
        return;
    process_for(h, track->process)->tracks--;
    forget_process_if_done(h, track->process);
    map_remove(&h->tracks, track->id);
    ztk_bytes_free(&track->record);
    free(track);
}

static void keep_process(history *h, const meta_record *record)
{
    kept_process *process = process_for(h, record->id);
    process->ended = record->process.ending != ENDING_UNKNOWN;
    process->missed_ns = record->process.unrecorded ? ztk_os_monotonic_ns() : 0;
    process->record.size = 0;
    append_record(&process->record, &h->fields, record);
    forget_process_if_done(h, record->id);
}

void history_add_metadata(history *h, text records)
{
    scanner in = scanner_of(records);
    for (meta_record record; ztk_meta_next(&in, &record);) {
        if (record.kind == META_RECORDING) {
            h->recording = record.recording;
            h->labels.size = 0;
            bytes_add(&h->labels, record.recording.labels);
            h->recording.labels = bytes_text(&h->labels);
        } else if (record.kind == META_PROCESS) {
            keep_process(h, &record);
        } else if (record.kind == META_TRACK) {
            kept_track *track = track_for(h, record.id, record.track.process);
            track->record.size = 0;
            append_record(&track->record, &h->fields, &record);
        } else if (record.kind == META_SITE) {
            kept_sites_add(&h->sites, record.id, &record.site);
        } else {
            append_record(&h->symbols, &h->fields, &record);
        }
    }
}

void history_end_track(history *h, uint32_t track)
{
    kept_track *kept = map_find(&h->tracks, track);
    if (kept) {
        kept->ended = true;
        forget_track_if_done(h, kept);
    }
}

/* ---- Blocks ---- */

static void enqueue(block_queue *queue, kept_block *block)
{
    block->older = queue->newest;
    block->newer = NULL;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = block;
    queue->newest = block;
    queue->bytes += block->cost;
}

static void dequeue(block_queue *queue, kept_block *block)
{
    *(block->older ? &block->older->newer : &queue->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &queue->newest) = block->older;
    queue->bytes -= block->cost;
}

static block_header header_of(const kept_block *block)
{
    block_header header;
    memcpy(&header, block->packed->data, sizeof header);
    return header;
}

/* Always a track's oldest, so that what is left of it has no holes. */
static void drop_first_block(history *h, kept_track *track)
{
    kept_block *block = track->first;
    dequeue(block->spared ? &h->spared : &h->recent, block);
    track->first = block->next_of_track;
    track->bytes -= block->cost;
    h->from_ns = max_u64(h->from_ns, header_of(block).last_ns);
    kept_sites_release(&h->sites, &block->names);
    vec_free(&block->names);
    shared_block_release(block->packed);
    free(block);
}

static bool is_pinned(const kept_track *track)
{
    return track->first == track->last && track->in_zone;
}

static void age_oldest_recent(history *h)
{
    kept_block *block = h->recent.oldest;
    kept_track *track = block->track;
    dequeue(&h->recent, block);
    enqueue(&h->spared, block);
    block->spared = true;
    while (track->first != track->last && track->first->spared && track->bytes > h->track_bytes)
        drop_first_block(h, track);
}

void history_make_room(history *h)
{
    uint64_t spared_room = h->keep_bytes / SPARED_SHARE;
    while (h->recent.oldest != h->recent.newest &&
           h->recent.bytes + min_u64(h->spared.bytes, spared_room) > h->keep_bytes)
        age_oldest_recent(h);

    /* Pinned blocks go to the back. Meeting the first of them again means that no others are left. */
    for (const kept_block *first_pinned = NULL; h->spared.bytes > spared_room && h->spared.oldest != first_pinned;) {
        kept_block *block = h->spared.oldest;
        kept_track *track = block->track;
        if (is_pinned(track)) {
            dequeue(&h->spared, block);
            enqueue(&h->spared, block);
            first_pinned = first_pinned ? first_pinned : block;
        } else {
            drop_first_block(h, track);
            forget_track_if_done(h, track);
        }
    }
}

void history_add_batch(history *h, const batch *b, bool leaves_zones_open)
{
    h->packed.size = 0;
    pack_batch(&h->packer, &h->packed, b);
    kept_track *track = track_for(h, b->track, 0);
    shared_block *packed = ztk_heap_resize(NULL, 0, sizeof *packed + h->packed.size);
    *packed = (shared_block){.holders = 1, .serial = h->serial++, .size = h->packed.size};
    memcpy(packed->data, h->packed.data, packed->size);
    kept_block *block = NEW(kept_block);
    *block = (kept_block){.track = track, .packed = packed};
    block->cost = sizeof *block + sizeof *packed + packed->size + kept_sites_use(&h->sites, b, &block->names);
    block->cost += block->names.count * max_u64(sizeof *block->names.items, h->keep_bytes / MOST_NAME_USES);

    *(track->first ? &track->last->next_of_track : &track->first) = block;
    track->last = block;
    track->bytes += block->cost;
    track->in_zone = leaves_zones_open;
    enqueue(&h->recent, block);
}

uint64_t history_bytes(const history *h)
{
    return h->recent.bytes + h->spared.bytes;
}

kept_sites *history_sites(history *h)
{
    return &h->sites;
}

void history_free(history *h)
{
    ztk_bytes_free(&h->labels);
    map_each (entry, &h->tracks) {
        kept_track *track = entry->value.pointer;
        while (track->first)
            drop_first_block(h, track);
        ztk_bytes_free(&track->record);
        free(track);
    }
    map_each (entry, &h->processes) {
        ztk_bytes_free(&((kept_process *)entry->value.pointer)->record);
        free(entry->value.pointer);
    }
    map_free(&h->tracks);
    map_free(&h->processes);
    kept_sites_free(&h->sites);
    ztk_bytes_free(&h->symbols);
    ztk_bytes_free(&h->packed);
    ztk_bytes_free(&h->fields);
    packer_free(&h->packer);
    free(h);
}

/* ---- Snapshots ---- */

static int by_key(const void *a, const void *b)
{
    return COMPARE(((const map_entry *)a)->key, ((const map_entry *)b)->key);
}

static void add_records_in_order(bytes *out, const map *kept, size_t record_offset)
{
    VEC(map_entry) entries = {0};
    map_each (entry, kept)
        *vec_add(&entries) = *entry;
    vec_sort(&entries, by_key);
    vec_each (const map_entry, entry, &entries)
        bytes_add(out, bytes_text((const void *)((const char *)entry->value.pointer + record_offset)));
    vec_free(&entries);
}

/* Once the history begins after a process that was not recorded had ended, nothing is missing from it. */
static void forget_missed_processes(history *h)
{
    VEC(uint64_t) ids = {0};
    map_each (entry, &h->processes)
        *vec_add(&ids) = entry->key;
    vec_each (const uint64_t, id, &ids)
        forget_process_if_done(h, *id);
    vec_free(&ids);
}

snapshot *snapshot_take(history *h)
{
    snapshot *s = NEW(snapshot);
    s->recording = h->recording;
    s->recording.end_ns = ztk_os_monotonic_ns();
    s->recording.from_ns = h->from_ns;
    forget_missed_processes(h);
    add_records_in_order(&s->metadata, &h->processes, offsetof(kept_process, record));
    add_records_in_order(&s->metadata, &h->tracks, offsetof(kept_track, record));
    bytes_add(&s->metadata, bytes_text(&h->symbols));
    kept_sites_copy(&h->sites, &s->sites);
    for (int spared = 0; spared < 2; spared++) {
        for (kept_block *block = spared ? h->spared.oldest : h->recent.oldest; block; block = block->newer) {
            atomic_fetch_add(&block->packed->holders, 1);
            *vec_add(&s->blocks) = block->packed;
        }
    }
    return s;
}
