#include "trace/writer.h"

#include "platform/os.h"
#include "trace/checkpoints.h"
#include "trace/index/indexer.h"

#include <assert.h>

enum { WRITE_AT_BYTES = 256 << 10 };

/* With no more sites than this, a tag takes one byte anyway, and blocks stand alone. */
enum { FEW_SITES = 256 };

/* Batches wait for at most two rounds' worth of events, or until there are so many. */
enum { MOST_QUEUED = 1024 };

/* A batch on its way to becoming a block. */
typedef struct {
    batch copy; /* if it has to wait */
    bool of_frames;
    bytes block;
    call_list missed;
    batch_summary summary;
} job;

typedef struct {
    packer packer;
    summariser summariser;
} workspace;

struct trace_writer {
    int fd, error;
    block_output out;
    uint64_t metadata_bytes;
    indexer indexer;
    checkpointer *checkpointer;
    map frame_tracks;
    trace_totals totals;

    bool many_sites;
    callee_table callees;
    callee_learner learner;
    bool callees_outgrown;
    bytes callees_to_repeat; /* the latest table, until its second copy is written */

    team *team; /* NULL while each batch is done as it comes */
    VEC(job) jobs;
    uint32_t queued;
    uint64_t queued_events;
    workspace workspaces[TEAM_LIMIT];
};

trace_writer *trace_writer_open(int fd, index_shape shape)
{
    trace_writer *w = NEW(trace_writer);
    w->fd = fd;
    w->indexer.shape = shape;
    w->checkpointer = checkpointer_open();
    preamble start = ztk_preamble(PREAMBLE_INDEXED, 0);
    ztk_bytes_append(&w->out.waiting, &start, sizeof start);
    return w;
}

static int write_out(trace_writer *w)
{
    if (!w->error)
        w->error = ztk_os_write_all(w->fd, w->out.waiting.data, w->out.waiting.size);
    w->out.written += w->out.waiting.size;
    w->out.waiting.size = 0;
    return w->error;
}

/* ---- Tables of callees. Many blocks depend on one, so it is written twice, some way apart. ---- */

static void append_callees(trace_writer *w)
{
    if (w->callees_to_repeat.size > 0)
        append_block(&w->out, (block_header){.kind = BLOCK_CALLEES},
                     &(columns){{bytes_text(&w->callees_to_repeat)}, 1});
}

static void repeat_callees(trace_writer *w)
{
    append_callees(w);
    ztk_bytes_free(&w->callees_to_repeat);
}

static void renew_callees(trace_writer *w)
{
    repeat_callees(w);
    callee_table_encode(&w->callees_to_repeat, next_offset(&w->out), &w->callees, &w->learner);
    callee_table_decode(bytes_text(&w->callees_to_repeat), &w->callees);
    append_callees(w);
    w->callees_outgrown = false;
}

/* ---- Batches ---- */

/* The part of the work that any thread may do. */
static void prepare(trace_writer *w, uint32_t worker, const batch *b, job *j)
{
    assert(b->count > 0 && b->count <= BATCH_LIMIT_EVENTS && b->times_ns[0] <= b->times_ns[b->count - 1]);
    workspace *space = &w->workspaces[worker];
    j->missed.count = 0;
    if (j->block.size == 0 && w->many_sites)
        pack_batch_by_callees(&space->packer, &j->block, b, &w->callees, &j->missed);
    else if (j->block.size == 0)
        pack_batch(&space->packer, &j->block, b);
    summarise_batch(&space->summariser, b, &w->indexer.gathered[worker], &j->summary);
}

static void append_prepared(trace_writer *w, const job *j)
{
    uint64_t offset = next_offset(&w->out);
    block_header header;
    memcpy(&header, j->block.data, sizeof header);
    bytes_add(&w->out.waiting, bytes_text(&j->block));
    const batch_facts *facts = &j->summary.facts;
    indexer_add(&w->indexer,
                (extent){offset, offset, facts->reach_ns, header.first_ns, header.last_ns, header.kinds, header.track,
                         BLOCK_EVENTS},
                &j->summary);
    w->callees_outgrown |= callees_learn(&w->learner, &w->callees, &j->missed);

    trace_totals *totals = &w->totals;
    *(j->of_frames ? &totals->frames : &totals->zones) += facts->zones;
    totals->events += j->summary.load.events;
    totals->unfinished += j->of_frames ? 0 : facts->unfinished;
    totals->lost += facts->lost;
    totals->problems += facts->problems;
    totals->stall_ns += facts->stall_ns;
    if (w->out.waiting.size >= WRITE_AT_BYTES)
        write_out(w);
}

/* For when no prepared batch is left to be appended. */
static void settle(trace_writer *w)
{
    if (indexer_close_full_nodes(&w->indexer, &w->out))
        repeat_callees(w);
    if (w->callees_outgrown)
        renew_callees(w);
    if (w->out.waiting.size >= WRITE_AT_BYTES)
        write_out(w);
}

static void prepare_queued(void *context, uint32_t item, uint32_t worker)
{
    trace_writer *w = context;
    prepare(w, worker, &w->jobs.items[item].copy, &w->jobs.items[item]);
}

static void free_job(job *j)
{
    ztk_batch_free(&j->copy);
    ztk_bytes_free(&j->block);
    vec_free(&j->missed);
    vec_free(&j->summary.spans);
    vec_free(&j->summary.marks);
}

static void write_queued(trace_writer *w)
{
    if (w->queued == 0)
        return;
    team_run(w->team, w->queued, prepare_queued, w);
    for (uint32_t i = 0; i < w->queued; i++)
        append_prepared(w, &w->jobs.items[i]);
    w->queued = 0;
    w->queued_events = 0;
    settle(w);

    /* Each job keeps the room of the largest batch that it has held, up to a limit for all. */
    size_t memory = 0;
    vec_each (job, j, &w->jobs) {
        memory += batch_memory(&j->copy);
        if (memory > team_size(w->team) * (size_t)ROUND_EVENTS * 32)
            free_job(j);
    }
}

static void batch_copy(batch *to, const batch *from)
{
    batch_clear_events(to);
    ztk_batch_reserve(to, from->count);
    to->track = from->track;
    to->sequence = from->sequence;
    to->count = from->count;
    memcpy(to->tags, from->tags, from->count * sizeof *to->tags);
    memcpy(to->times_ns, from->times_ns, from->count * sizeof *to->times_ns);
    bytes_add(&to->numbers, bytes_text(&from->numbers));
    bytes_add(&to->payload, bytes_text(&from->payload));
    to->opening_depth = from->opening_depth;
    if (from->opening_depth > 0 && ARRAY_RESERVE(to->opening, to->opening_capacity, from->opening_depth))
        memcpy(to->opening, from->opening, from->opening_depth * sizeof *to->opening);
}

/* The job after those that wait. */
static job *next_job(trace_writer *w, const batch *b, text block)
{
    if (w->queued == w->jobs.count)
        *vec_add(&w->jobs) = (job){0};
    job *j = &w->jobs.items[w->queued];
    j->of_frames = map_get(&w->frame_tracks, b->track);
    j->block.size = 0;
    bytes_add(&j->block, block);
    return j;
}

static void write_or_queue(trace_writer *w, const batch *b, text block)
{
    job *j = next_job(w, b, block);
    if (!w->team) {
        prepare(w, 0, b, j);
        append_prepared(w, j);
        settle(w);
        return;
    }
    batch_copy(&j->copy, b);
    w->queued_events += b->count + b->payload.size / 16;
    if (++w->queued == MOST_QUEUED || w->queued_events >= 2 * (uint64_t)team_size(w->team) * ROUND_EVENTS)
        write_queued(w);
}

static void write_checkpoint(trace_writer *w)
{
    write_queued(w);
    meta_record record = {META_CHECKPOINT, 0, .checkpoint = checkpointer_write(w->checkpointer, &w->out)};
    bytes fields = {0};
    bytes records = {0};
    ztk_meta_fields(&fields, &record);
    ztk_meta_append(&records, record.kind, record.id, bytes_text(&fields));
    trace_write_metadata(w, bytes_text(&records));
    ztk_bytes_free(&fields);
    ztk_bytes_free(&records);
}

void trace_write_packed(trace_writer *w, const batch *b, text block)
{
    write_or_queue(w, b, block);
    if (checkpointer_add(w->checkpointer, b))
        write_checkpoint(w);
}

void trace_write_batch(trace_writer *w, const batch *b)
{
    trace_write_packed(w, b, text_of(""));
}

void trace_writer_share(trace_writer *w, team *helpers)
{
    if (helpers != w->team || w->queued_events >= (uint64_t)team_size(helpers) * ROUND_EVENTS / 2)
        write_queued(w);
    w->team = helpers;
}

/* ---- All else ---- */

void trace_write_metadata(trace_writer *w, text records)
{
    meta_record record;
    for (scanner in = scanner_of(records); ztk_meta_next(&in, &record);) {
        if (record.kind == META_TRACK && record.track.kind == TRACK_FRAMES)
            map_set(&w->frame_tracks, record.id, 1);
        checkpointer_describe(w->checkpointer, &record);
        w->many_sites |= record.kind == META_SITE && record.id > FEW_SITES;
    }
    /* Names that are long and alike can pack so well that a reader would refuse them. */
    block_header header = {.kind = BLOCK_METADATA, .kinds = KINDS_METADATA};
    uint64_t offset = next_offset(&w->out);
    w->metadata_bytes += records.size;
    if (w->metadata_bytes > metadata_limit(offset))
        ztk_block_append(&w->out.waiting, header, &(columns){{records}, 1});
    else
        append_block(&w->out, header, &(columns){{records}, 1});
    indexer_add(&w->indexer,
                (extent){.offset = offset, .start = offset, .kinds = KINDS_METADATA, .kind = BLOCK_METADATA}, NULL);
    settle(w);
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
    checkpointer_end_track(((trace_writer *)w)->checkpointer, track);
}

stream_sink trace_writer_sink(trace_writer *w)
{
    return (stream_sink){sink_metadata, sink_events, sink_track_ended, w};
}

int trace_writer_flush(trace_writer *w)
{
    write_queued(w);
    return write_out(w);
}

int trace_writer_end(trace_writer *w, trace_ending ending)
{
    write_queued(w);
    indexer_close_all(&w->indexer, &w->out);
    repeat_callees(w);
    if (ending != TRACE_CUT_SHORT) {
        end_record end = {next_offset(&w->out), w->indexer.last_root,
                          (ending != TRACE_WHOLE ? END_LEAVES_ZONES_OPEN : 0U) |
                              (ending == TRACE_FROM_DAMAGED ? END_FROM_DAMAGED : 0U)};
        append_block(&w->out, (block_header){.kind = BLOCK_END}, &(columns){{{(const char *)&end, sizeof end}}, 1});
    }
    return write_out(w);
}

trace_totals trace_writer_totals(const trace_writer *w)
{
    trace_totals totals = w->totals;
    totals.bytes = next_offset(&w->out);
    return totals;
}

void trace_writer_free(trace_writer *w)
{
    if (!w)
        return;
    for (size_t i = 0; i < TEAM_LIMIT; i++) {
        packer_free(&w->workspaces[i].packer);
        summariser_free(&w->workspaces[i].summariser);
    }
    vec_each (job, j, &w->jobs)
        free_job(j);
    vec_free(&w->jobs);
    callee_table_free(&w->callees);
    map_free(&w->learner.counts);
    ztk_bytes_free(&w->callees_to_repeat);
    checkpointer_close(w->checkpointer);
    indexer_free(&w->indexer);
    ztk_bytes_free(&w->out.waiting);
    packer_free(&w->out.packer);
    map_free(&w->frame_tracks);
    free(w);
}
