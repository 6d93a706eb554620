/* Opening a trace: its index's roots, its metadata, and whatever it left open. */
#include "trace/trace.h"

#include "trace/walker.h"

#include <errno.h>
#include <fcntl.h>

/* Limits on what a small file can make a reader hold. */
enum { ROOT_LIMIT = 4096, OPEN_ZONE_LIMIT = 1 << 20 };

typedef struct {
    trace *trace;
    uint64_t metadata_bytes;
    uint64_t first_ns, last_ns;
    trace_bookmark *bookmark;
} opening;

/* Follows the chain of roots back from the last. Where it breaks, all before is scanned instead. */
static void find_parts(trace *t, uint64_t root)
{
    trace_file *f = &t->file;
    *vec_add(&t->parts) = (extent){.start = root ? root : sizeof(preamble), .offset = f->size};
    index_node node = {0};
    for (uint64_t later_start = root; root != 0; root = node.previous) {
        if (t->parts.count == ROOT_LIMIT || !trace_file_read_node(f, root, &node)) {
            *vec_add(&t->parts) = (extent){.start = sizeof(preamble), .offset = later_start};
            break;
        }
        *vec_add(&t->parts) = node_extent(&node);
        later_start = node.children.items[0].start;
    }
    vec_free(&node.children);
    for (uint32_t i = 0, j = t->parts.count - 1; i < j; i++, j--) {
        extent swapped = t->parts.items[i];
        t->parts.items[i] = t->parts.items[j];
        t->parts.items[j] = swapped;
    }
}

static void note_times(opening *o, const extent *e)
{
    if (e->kinds & KINDS_ALL_EVENTS) {
        o->trace->kinds |= e->kinds;
        o->first_ns = min_u64(o->first_ns, e->first_ns);
        o->last_ns = max_u64(o->last_ns, e->last_ns);
    }
}

static bool enter_for_metadata(void *context, const index_node *node, const extent *whole)
{
    (void)node;
    note_times(context, whole);
    return (whole->kinds & KINDS_METADATA) != 0;
}

static bool read_metadata(void *context, const extent *block)
{
    opening *o = context;
    trace_file *f = &o->trace->file;
    block_header header;
    columns body;
    note_times(o, block);
    if (block->kind != BLOCK_METADATA || o->metadata_bytes > metadata_limit(f->size) ||
        !trace_file_read(f, block->offset, BLOCK_METADATA, &header, &body)) {
        if (block->kind == BLOCK_METADATA)
            trace_file_note_damage(f, block->offset);
        return false;
    }
    o->metadata_bytes += body.column[0].size;
    if (!catalog_add(&o->trace->catalog, body.column[0]))
        trace_file_note_damage(f, block->offset);
    return false;
}

static bool enter_if_new(void *context, const index_node *node, const extent *whole)
{
    (void)node;
    return whole->offset > ((trace_bookmark *)context)->last_block;
}

static bool note_last_block(void *context, const extent *block)
{
    trace_bookmark *bookmark = context;
    if (block->offset > bookmark->last_block)
        map_set(&bookmark->open_blocks, block->track, bookmark->last_block = block->offset);
    return false;
}

static int by_track(const void *a, const void *b)
{
    return COMPARE(((const batch *)a)->track, ((const batch *)b)->track);
}

static void close_open_zones(opening *o)
{
    trace *t = o->trace;
    trace_visit(t, &EVERYTHING, &(visitor){enter_if_new, note_last_block, NULL, o->bookmark});
    map still_open = {0};
    walker w = {0};
    uint64_t open = 0;
    map_each (last, &o->bookmark->open_blocks) {
        if (!trace_file_read_batch(&t->file, last->value.number, &t->scratch))
            continue;
        walker_start(&w, &t->scratch);
        for (event e; walker_next(&w, &e);) {
        }
        open += w.depth;
        if (open > OPEN_ZONE_LIMIT) {
            trace_file_note_damage(&t->file, last->value.number);
            break;
        }
        if (w.depth > 0) {
            walker_close_zones(&w, max_u64(t->end_ns, t->scratch.times_ns[t->scratch.count - 1]), vec_add(&t->closers));
            map_set(&still_open, last->key, last->value.number);
        }
    }
    vec_sort(&t->closers, by_track);
    walker_free(&w);
    map_free(&o->bookmark->open_blocks);
    o->bookmark->open_blocks = still_open;
}

trace *trace_open_again(int fd, const char *name, trace_bookmark *bookmark, error *e)
{
    trace *t = NEW(trace);
    if (!trace_file_open(&t->file, fd, name, e)) {
        trace_close(t);
        return NULL;
    }
    end_record end = {0};
    t->clean_end = trace_file_end(&t->file, &end);
    if (!t->clean_end)
        end.root = t->file.preamble.flags & PREAMBLE_INDEXED ? trace_file_last_node(&t->file) : 0;
    if (t->clean_end && end.flags & END_FROM_DAMAGED)
        trace_file_note_damage(&t->file, end.offset);
    find_parts(t, end.root);

    opening o = {.trace = t, .first_ns = UINT64_MAX, .bookmark = bookmark};
    selection all = EVERYTHING;
    all.kinds |= KINDS_METADATA;
    trace_visit(t, &all, &(visitor){enter_for_metadata, read_metadata, NULL, &o});
    const recording_record *recording = &t->catalog.recording;
    t->start_ns = t->catalog.has_recording ? recording->start_ns : min_u64(o.first_ns, o.last_ns);
    t->from_ns = recording->from_ns ? recording->from_ns : t->start_ns;
    t->end_ns = max_u64(max_u64(recording->end_ns, o.last_ns), t->from_ns);
    if (!t->clean_end && t->file.size == bookmark->quiet_size)
        t->end_ns += bookmark->quiet_ns;
    if (!t->clean_end || end.flags & END_LEAVES_ZONES_OPEN)
        close_open_zones(&o);
    return t;
}

trace *trace_open_descriptor(int fd, const char *name, error *e)
{
    trace_bookmark none = {0};
    trace *t = trace_open_again(fd, name, &none, e);
    map_free(&none.open_blocks);
    return t;
}

trace *trace_open(const char *path, error *e)
{
    /* Without waiting, in case it is a pipe that nobody writes to. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd >= 0)
        return trace_open_descriptor(fd, path, e);
    fail(e, "cannot open %s: %s", path, strerror(errno));
    return NULL;
}

bool trace_complete(const trace *t)
{
    return t->clean_end && t->file.damage.count == 0 && t->catalog.unrecorded == 0;
}

trace *trace_new_reader(const trace *t)
{
    trace *reader = NEW(trace);
    *reader = *t;
    reader->file = trace_file_share(&t->file);
    reader->scratch = (batch){0};
    reader->canceller = (trace_canceller){0};
    return reader;
}

void trace_end_reader(trace *t, trace *reader)
{
    map_each (place, &reader->file.damage)
        trace_file_note_damage(&t->file, place->key);
    trace_file_close(&reader->file);
    ztk_batch_free(&reader->scratch);
    free(reader);
}

void trace_close(trace *t)
{
    if (!t)
        return;
    trace_file_close(&t->file);
    catalog_free(&t->catalog);
    vec_free(&t->parts);
    vec_each (batch, closer, &t->closers)
        ztk_batch_free(closer);
    vec_free(&t->closers);
    ztk_batch_free(&t->scratch);
    ztk_bytes_free(&t->lock_names);
    free(t);
}
