#include "record/history.h"

#include "base/map.h"
#include "platform/clock.h"
#include "trace/packing.h"

#include <stdatomic.h>

/* A quarter of the room is for sparing, and one track may be spared an eighth of that, within these bounds. */
enum {
    SPARED_SHARE = 4,
    TRACK_SHARE = 8,
    LEAST_TRACK_BYTES = 4 << 10,
    MOST_TRACK_BYTES = 256 << 10,
    METADATA_BLOCK_BYTES = 256 << 10
};

typedef struct kept_block {
    struct kept_block *older, *newer; /* in its queue */
    struct kept_block *next_of_track;
    struct kept_track *track;
    _Atomic uint32_t holders;
    bool spared;
    uint64_t serial;
    size_t size;
    char data[];
} kept_block;

typedef struct {
    kept_block *oldest, *newest;
    uint64_t bytes;
} block_queue;

typedef struct {
    bytes record;
    uint64_t tracks;
    bool ended;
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
    bytes sites;
    recording_record recording;
    packer packer;
    bytes packed, fields;
};

struct snapshot {
    bytes metadata;
    VEC(kept_block *) blocks;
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
    if (!process->ended || process->tracks > 0 || id == 1)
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

static void take_process(history *h, const meta_record *record)
{
    kept_process *process = process_for(h, record->id);
    process->ended = record->process.ending != ENDING_UNKNOWN;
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
        } else if (record.kind == META_PROCESS) {
            take_process(h, &record);
        } else if (record.kind == META_TRACK) {
            kept_track *track = track_for(h, record.id, record.track.process);
            track->record.size = 0;
            append_record(&track->record, &h->fields, &record);
        } else {
            append_record(&h->sites, &h->fields, &record);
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

static uint64_t cost_of(const kept_block *block)
{
    return sizeof *block + block->size;
}

static void enqueue(block_queue *queue, kept_block *block)
{
    block->older = queue->newest;
    block->newer = NULL;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = block;
    queue->newest = block;
    queue->bytes += cost_of(block);
}

static void dequeue(block_queue *queue, kept_block *block)
{
    *(block->older ? &block->older->newer : &queue->oldest) = block->newer;
    *(block->newer ? &block->newer->older : &queue->newest) = block->older;
    queue->bytes -= cost_of(block);
}

static void release(kept_block *block)
{
    if (atomic_fetch_sub(&block->holders, 1) == 1)
        free(block);
}

static block_header header_of(const kept_block *block)
{
    block_header header;
    memcpy(&header, block->data, sizeof header);
    return header;
}

/* Always a track's oldest, so that what is left of it has no holes. */
static void drop_first_block(history *h, kept_track *track)
{
    kept_block *block = track->first;
    dequeue(block->spared ? &h->spared : &h->recent, block);
    track->first = block->next_of_track;
    track->bytes -= cost_of(block);
    h->from_ns = max_u64(h->from_ns, header_of(block).last_ns);
    release(block);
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

static void make_room(history *h)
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
    kept_block *block = ztk_heap_resize(NULL, 0, sizeof *block + h->packed.size);
    *block = (kept_block){.track = track, .holders = 1, .serial = h->serial++, .size = h->packed.size};
    memcpy(block->data, h->packed.data, block->size);

    *(track->first ? &track->last->next_of_track : &track->first) = block;
    track->last = block;
    track->bytes += cost_of(block);
    track->in_zone = leaves_zones_open;
    enqueue(&h->recent, block);
    make_room(h);
}

uint64_t history_bytes(const history *h)
{
    return h->recent.bytes + h->spared.bytes;
}

void history_free(history *h)
{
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
    ztk_bytes_free(&h->sites);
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

static int by_serial(const void *a, const void *b)
{
    return COMPARE((*(kept_block *const *)a)->serial, (*(kept_block *const *)b)->serial);
}

snapshot *snapshot_take(const history *h, const char *note)
{
    snapshot *s = NEW(snapshot);
    meta_record recording = {META_RECORDING, 0, .recording = h->recording};
    recording.recording.end_ns = ztk_os_monotonic_ns();
    recording.recording.from_ns = h->from_ns;
    recording.recording.note = text_of(note);
    bytes fields = {0};
    append_record(&s->metadata, &fields, &recording);
    ztk_bytes_free(&fields);
    add_records_in_order(&s->metadata, &h->processes, offsetof(kept_process, record));
    add_records_in_order(&s->metadata, &h->tracks, offsetof(kept_track, record));
    bytes_add(&s->metadata, bytes_text(&h->sites));

    for (int spared = 0; spared < 2; spared++) {
        for (kept_block *block = spared ? h->spared.oldest : h->recent.oldest; block; block = block->newer) {
            atomic_fetch_add(&block->holders, 1);
            *vec_add(&s->blocks) = block;
        }
    }
    vec_sort(&s->blocks, by_serial);
    return s;
}

static void write_metadata(text records, trace_writer *out)
{
    scanner in = scanner_of(records);
    const char *start = in.at;
    for (meta_record record; ztk_meta_next(&in, &record);) {
        if (in.at - start >= METADATA_BLOCK_BYTES || !scanner_more(&in)) {
            trace_write_metadata(out, (text){start, (size_t)(in.at - start)});
            start = in.at;
        }
    }
}

int snapshot_write(const snapshot *s, trace_writer *out)
{
    write_metadata(bytes_text(&s->metadata), out);
    unpacker u = {0};
    batch b = {0};
    bool whole = true;
    vec_each (kept_block *, each, &s->blocks) {
        const kept_block *block = *each;
        block_header header = header_of(block);
        if (unpack_batch(&u, &header, block->data + sizeof header, &b))
            trace_write_packed(out, &b, (text){block->data, block->size});
        else
            whole = false;
    }
    unpacker_free(&u);
    ztk_batch_free(&b);
    return trace_writer_end(out, whole ? TRACE_WHOLE_WITH_OPEN_ZONES : TRACE_CUT_SHORT);
}

void snapshot_free(snapshot *s)
{
    vec_each (kept_block *, block, &s->blocks)
        release(*block);
    vec_free(&s->blocks);
    ztk_bytes_free(&s->metadata);
    free(s);
}
