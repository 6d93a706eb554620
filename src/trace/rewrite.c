#include "trace/rewrite.h"

#include "trace/copier.h"

typedef struct {
    const catalog *old;
    stream *out;
    map processes, tracks;
    map active; /* the processes that have events in the range */
    map later;  /* those that have events after it, if any process was killed */
} trimming;

bool made_from_incomplete(const trace *t)
{
    return text_equal(t->catalog.recording.note, text_of(INCOMPLETE_NOTE));
}

/* Only tracks that have events are carried over. */
static void send_batch(void *context, batch *b)
{
    trimming *t = context;
    uint32_t id = (uint32_t)map_get(&t->tracks, b->track);
    if (id == 0 && (id = ztk_stream_new_track(t->out)) != 0) {
        meta_record copy = {META_TRACK, id, .track = *catalog_track(t->old, b->track)};
        map_set(&t->active, copy.track.process, 1);
        copy.track.process = map_get(&t->processes, copy.track.process);
        ztk_stream_describe(t->out, &copy);
        map_set(&t->tracks, b->track, id);
    }
    b->track = id;
    ztk_stream_events(t->out, b);
}

static bool note_later_block(void *context, const extent *block)
{
    trimming *t = context;
    map_set(&t->later, catalog_track(t->old, block->track)->process, 1);
    return false;
}

/* A death has no time of its own. A lone process's is the trace's end, and another's follows its last event. */
static bool dies_later(const trimming *t, const copy_job *job, const meta_record *record)
{
    return record->process.ending == ENDING_SIGNALLED && job->to_ns <= job->trace->end_ns &&
           (t->old->processes.records.count == 1 || map_get(&t->later, record->id));
}

/* A process that did nothing in the range may have said its own lines at any other time. */
static void describe_processes(trimming *t, const copy_job *job)
{
    vec_each (const meta_record, record, &t->old->processes.records) {
        meta_record copy = *record;
        copy.id = (uint32_t)map_get(&t->processes, record->id);
        copy.process.joined_late |= job->trace->from_ns != job->trace->start_ns;
        if (dies_later(t, job, record)) {
            copy.process.ending = ENDING_UNKNOWN;
            copy.process.status = 0;
        }
        if (!copies_whole_trace(job) && !map_get(&t->active, record->id))
            copy.process.info = text_of("");
        if (copy.id != 0 && (copy.process.start_ns < job->to_ns || map_get(&t->active, record->id)))
            ztk_stream_describe(t->out, &copy);
    }
}

int trace_trim(trace *t, uint64_t from_ns, uint64_t to_ns, trace_writer *out)
{
    return trace_trim_tracks(t, from_ns, to_ns, NULL, out);
}

int trace_trim_tracks(trace *t, uint64_t from_ns, uint64_t to_ns, const map *tracks, trace_writer *out)
{
    copy_target target = {.stream.sink = trace_writer_sink(out)};
    trimming work = {.old = &t->catalog, .out = &target.stream};
    bool any_killed = false;
    vec_each (const meta_record, record, &t->catalog.processes.records) {
        map_set(&work.processes, record->id, ztk_stream_new_process(work.out));
        any_killed |= record->process.ending == ENDING_SIGNALLED;
    }
    if (any_killed && to_ns <= t->end_ns)
        trace_visit(t, &(selection){to_ns, UINT64_MAX, KINDS_ALL_EVENTS, NULL, false},
                    &(visitor){NULL, note_later_block, NULL, &work});
    copy_job job = {.trace = t,
                    .out = &target,
                    .from_ns = from_ns,
                    .to_ns = to_ns,
                    .tracks = tracks,
                    .stands_alone = true,
                    .send = send_batch,
                    .context = &work};
    /* Before the events, for a file that is cut short; and again once it is known which have some. */
    describe_processes(&work, &job);
    copy_events(&job);
    if (!copies_whole_trace(&job))
        describe_processes(&work, &job);
    map_free(&work.processes);
    map_free(&work.tracks);
    map_free(&work.active);
    map_free(&work.later);

    recording_record recording = t->catalog.recording;
    recording.start_ns = t->start_ns;
    recording.end_ns = min_u64(t->end_ns, to_ns);
    recording.from_ns = min_u64(max_u64(t->from_ns, from_ns), recording.end_ns);
    recording.ends_early |= to_ns <= t->end_ns;
    /* A snapshot's note quotes its cause, which lies at its end. */
    if (to_ns <= t->end_ns && recording.note.size > 0 && strncmp(recording.note.data, "snapshot: ", 10) == 0)
        recording.note = text_of("part of a snapshot");
    if (t->file.damage.count > 0 || (!t->clean_end && to_ns > t->end_ns))
        recording.note = text_of(INCOMPLETE_NOTE);
    return copy_target_end(&target, recording, t->file.damage.count > 0, out);
}
