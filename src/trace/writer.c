#include "trace/writer.h"

#include "platform/os.h"
#include "trace/node.h"
#include "trace/packing.h"
#include "trace/summary.h"

enum { WRITE_AT_BYTES = 256 << 10 };

typedef struct {
    index_node node;
    summary summary;
} open_node;

struct trace_writer {
    int fd, error;
    index_shape shape;
    bytes out;
    uint64_t written, metadata_bytes;
    packer packer;
    summariser tools;
    bytes encoded, encoded_marks;
    open_node levels[NODE_LEVEL_LIMIT];
    uint64_t last_root;
    map frame_tracks;
    trace_totals totals;
};

trace_writer *trace_writer_open(int fd, index_shape shape)
{
    trace_writer *w = NEW(trace_writer);
    w->fd = fd;
    w->shape = shape;
    preamble start = ztk_preamble(PREAMBLE_INDEXED, 0);
    ztk_bytes_append(&w->out, &start, sizeof start);
    return w;
}

static uint64_t next_offset(const trace_writer *w)
{
    return w->written + w->out.size;
}

int trace_writer_flush(trace_writer *w)
{
    if (!w->error)
        w->error = ztk_os_write_all(w->fd, w->out.data, w->out.size);
    w->written += w->out.size;
    w->out.size = 0;
    return w->error;
}

static uint64_t write_one_column(trace_writer *w, block_header header, text column)
{
    uint64_t offset = next_offset(w);
    pack_block(&w->packer, &w->out, header, &(columns){{column}, 1});
    return offset;
}

static void write_summaries(trace_writer *w, open_node *level)
{
    summary *s = &level->summary;
    size_t budget =
        (size_t)min_u64((uint64_t)((double)s->events * w->shape.summary_bytes_per_event), BLOCK_LIMIT_BYTES / 2);
    level->node.statistics = level->node.timeline = 0;
    if (summary_encode_statistics(s, &w->encoded, budget))
        level->node.statistics = write_one_column(w, (block_header){.kind = BLOCK_STATISTICS}, bytes_text(&w->encoded));
    if (summary_encode_timeline(s, &w->encoded, budget, level->node.level > 0)) {
        size_t count = summary_encode_marks(s, &w->encoded_marks, budget - w->encoded.size) ? 2 : 1;
        level->node.timeline = next_offset(w);
        pack_block(&w->packer, &w->out, (block_header){.kind = BLOCK_TIMELINE},
                   &(columns){{bytes_text(&w->encoded), bytes_text(&w->encoded_marks)}, count});
    }
}

/* The node takes the place of its children in the chain of roots, and becomes a child of the level above. */
static void close_node(trace_writer *w, uint32_t height)
{
    open_node *level = &w->levels[height];
    open_node *above = level + 1;
    level->node.level = height;
    if (height == 0)
        level->node.previous = w->last_root;
    write_summaries(w, level);
    level->node.offset = w->last_root = next_offset(w);
    w->encoded.size = 0;
    node_encode(&w->encoded, &level->node);
    write_one_column(w, (block_header){.kind = BLOCK_NODE}, bytes_text(&w->encoded));

    if (above->node.children.count == 0)
        above->node.previous = level->node.previous;
    *vec_add(&above->node.children) = node_extent(&level->node);
    summary_pass_up(&above->summary, &level->summary);
    level->node.children.count = 0;
}

static void add_to_index(trace_writer *w, extent block)
{
    open_node *lowest = &w->levels[0];
    *vec_add(&lowest->node.children) = block;
    if (lowest->summary.events >= w->shape.node_events || lowest->node.children.count >= w->shape.node_blocks) {
        close_node(w, 0);
        for (uint32_t i = 1; i + 1 < NODE_LEVEL_LIMIT && w->levels[i].node.children.count == w->shape.fan_out; i++)
            close_node(w, i);
    }
    if (w->out.size >= WRITE_AT_BYTES)
        trace_writer_flush(w);
}

void trace_write_metadata(trace_writer *w, text records)
{
    meta_record record;
    for (scanner in = scanner_of(records); ztk_meta_next(&in, &record);) {
        if (record.kind == META_TRACK && record.track.kind == TRACK_FRAMES)
            map_set(&w->frame_tracks, record.id, 1);
    }
    /* Names that are long and alike can pack so well that a reader would refuse them. */
    block_header header = {.kind = BLOCK_METADATA, .kinds = KINDS_METADATA};
    uint64_t offset = next_offset(w);
    w->metadata_bytes += records.size;
    if (w->metadata_bytes > metadata_limit(offset))
        ztk_block_append(&w->out, header, &(columns){{records}, 1});
    else
        write_one_column(w, header, records);
    add_to_index(w, (extent){.offset = offset, .start = offset, .kinds = KINDS_METADATA, .kind = BLOCK_METADATA});
}

static void index_batch(trace_writer *w, const batch *b, uint64_t offset, const block_header *header)
{
    batch_facts facts = summary_add_batch(&w->levels[0].summary, &w->tools, b);
    trace_totals *totals = &w->totals;
    *(map_get(&w->frame_tracks, b->track) ? &totals->frames : &totals->zones) += facts.zones;
    totals->events += b->count;
    totals->unfinished += facts.unfinished;
    totals->lost += facts.lost;
    totals->problems += facts.problems;
    totals->stall_ns += facts.stall_ns;
    add_to_index(w, (extent){offset, offset, facts.reach_ns, header->first_ns, header->last_ns, header->kinds, b->track,
                             BLOCK_EVENTS});
}

void trace_write_batch(trace_writer *w, const batch *b)
{
    uint64_t offset = next_offset(w);
    block_header header = pack_batch(&w->packer, &w->out, b);
    index_batch(w, b, offset, &header);
}

void trace_write_packed(trace_writer *w, const batch *b, text block)
{
    uint64_t offset = next_offset(w);
    block_header header;
    memcpy(&header, block.data, sizeof header);
    bytes_add(&w->out, block);
    index_batch(w, b, offset, &header);
}

static void sink_metadata(void *w, text records)
{
    trace_write_metadata(w, records);
}

static void sink_events(void *w, const batch *b)
{
    trace_write_batch(w, b);
}

static void sink_track_ended(void *w, uint32_t track)
{
    map_remove(&((trace_writer *)w)->frame_tracks, track);
}

stream_sink trace_writer_sink(trace_writer *w)
{
    return (stream_sink){sink_metadata, sink_events, sink_track_ended, w};
}

int trace_writer_end(trace_writer *w, trace_ending ending)
{
    if (w->levels[0].node.children.count > 0)
        close_node(w, 0);
    if (ending != TRACE_CUT_SHORT) {
        end_record end = {next_offset(w), w->last_root,
                          (ending != TRACE_WHOLE ? END_LEAVES_ZONES_OPEN : 0U) |
                              (ending == TRACE_FROM_DAMAGED ? END_FROM_DAMAGED : 0U)};
        write_one_column(w, (block_header){.kind = BLOCK_END}, (text){(const char *)&end, sizeof end});
    }
    return trace_writer_flush(w);
}

trace_totals trace_writer_totals(const trace_writer *w)
{
    trace_totals totals = w->totals;
    totals.bytes = next_offset(w);
    return totals;
}

void trace_writer_free(trace_writer *w)
{
    if (!w)
        return;
    for (size_t i = 0; i < NODE_LEVEL_LIMIT; i++) {
        vec_free(&w->levels[i].node.children);
        summary_free(&w->levels[i].summary);
    }
    ztk_bytes_free(&w->out);
    ztk_bytes_free(&w->encoded);
    ztk_bytes_free(&w->encoded_marks);
    packer_free(&w->packer);
    summariser_free(&w->tools);
    map_free(&w->frame_tracks);
    free(w);
}
