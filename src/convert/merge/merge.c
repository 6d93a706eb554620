/* Each source's parts are copied in order of time, each up to where the next one starts, onto the same tracks. */
#include "convert/merge/merger.h"

#include "base/scratch_file.h"
#include "trace/copier.h"
#include "trace/labels.h"
#include "trace/rewrite.h"

#include <errno.h>

#define GAPS_NOTE "made from parts of a recording, with gaps between them"

typedef struct merged_track {
    meta_record record;
    struct merged_track *alike; /* an earlier one of its source that cannot be told from it but by its zones */
    struct merged_track *lane;  /* of a recorded thread: the imported one that is to be woven into it */
    bool set_aside;             /* to be woven */

    /* As the last part that had it left it. */
    const merge_input *part;
    uint64_t next_sequence, sequence_shift, part_end_ns;
    batch closer; /* for the zones that are open */
} merged_track;

typedef struct {
    const merge_input *inputs;
    size_t count;
    copy_target out;
    flow_survey flows;
    map processes;                  /* by source and identity, their records */
    map tracks;                     /* by track_key, the latest */
    VEC(merged_track *) all_tracks; /* by id, less 1 */
    map joined_threads; /* by the key of a recorded process and a thread's id, those that an import has too */
    int scratch_fd;
    trace_writer *scratch; /* for those */
    arena texts;
    bytes labels;
    bool has_gaps;

    /* Of the part at hand. */
    const merge_input *part;
    uint64_t end_ns; /* of what is taken from it, on the wall clock */
    bool is_last, follows_gap;
    map process_keys, own_tracks;
    walker walker;
} merger;

/* ---- Processes ---- */

static uint64_t key_of_process(const merge_input *input, const process_record *p)
{
    return HASH_OF(input->source, process_identity(p));
}

/* 0 if it is no recorded process. */
static uint64_t key_as_recorded(const merger *m, const merge_input *input, const process_record *p)
{
    const merge_input *recording;
    const process_record *recorded = recorded_as(m->inputs, m->count, input, p, &recording);
    return recorded ? key_of_process(recording, recorded) : 0;
}

static void find_joined_threads(merger *m, const merge_input *input)
{
    const catalog *c = &input->trace->catalog;
    map keys = {0};
    vec_each (const meta_record, record, &c->processes.records) {
        uint64_t key = key_as_recorded(m, input, &record->process);
        if (key != 0)
            map_set(&keys, record->id, key);
    }
    vec_each (const meta_record, record, &c->tracks.records) {
        if (record->track.kind == TRACK_THREAD && map_get(&keys, record->track.process))
            map_set(&m->joined_threads, HASH_OF(map_get(&keys, record->track.process), record->track.system_id), 1);
    }
    map_free(&keys);
}

static void add_info(merger *m, process_record *p, text more)
{
    if (more.size == 0 || memmem(p->info.data, p->info.size, more.data, more.size))
        return;
    bytes both = {0};
    bytes_add(&both, p->info);
    bytes_add(&both, more);
    p->info = arena_copy(&m->texts, bytes_text(&both));
    ztk_bytes_free(&both);
}

/* A later part knows more of a process than an earlier one, such as how it ended. */
static void update_process(const merger *m, process_record *known, bool is_new, process_record given)
{
    const trace *t = m->part->trace;
    given.start_ns += m->part->shift_ns;
    given.joined_late |= is_new ? t->from_ns != t->start_ns : known->joined_late || m->follows_gap;
    given.info = is_new || given.info.size > 0 ? given.info : known->info;
    *known = given;
}

static void take_processes(merger *m)
{
    map taken = {0};
    vec_each (const meta_record, record, &m->part->trace->catalog.processes.records) {
        uint64_t key = key_as_recorded(m, m->part, &record->process);
        meta_record *known = map_find(&m->processes, key);
        if (known) {
            add_info(m, &known->process, record->process.info);
        } else {
            /* A merged trace may have several that look alike. */
            key = key_of_process(m->part, &record->process);
            map_set(&taken, key, map_get(&taken, key) + 1);
            key += map_get(&taken, key) - 1;
            bool is_new = !(known = map_find(&m->processes, key));
            if (is_new) {
                map_put(&m->processes, key, known = NEW(meta_record));
                *known = (meta_record){.kind = META_PROCESS, .id = ztk_stream_new_process(&m->out.stream)};
            }
            update_process(m, &known->process, is_new, record->process);
        }
        map_set(&m->process_keys, record->id, key);
        ztk_stream_describe(&m->out.stream, known);
    }
    map_free(&taken);
}

/* ---- Tracks ---- */

/* A thread may be renamed. */
static uint64_t track_key(const track_record *t, uint64_t source)
{
    bool by_id = t->system_id != 0 && t->kind != TRACK_FRAMES && t->kind != TRACK_GPU;
    return HASH_OF(t->process, source, t->kind, t->system_id, by_id ? 0 : ztk_hash(t->name));
}

static void put_batch(merger *m, const merged_track *track, batch *b)
{
    b->track = track->record.id;
    if (!track->set_aside)
        ztk_stream_events(&m->out.stream, b);
    else if (b->count > 0)
        trace_write_batch(m->scratch, b);
}

static uint32_t zones_in_common(const batch *a, const batch *b)
{
    uint32_t depth = 0;
    while (depth < min_u64(a->opening_depth, b->opening_depth) &&
           a->opening[depth].begin_ns == b->opening[depth].begin_ns)
        depth++;
    return depth;
}

/* Zones that the next part does not have open ended unseen; and in a gap, what the thread did is unknown. */
static void end_part_of_track(merger *m, merged_track *track, const batch *next)
{
    batch *b = &track->closer;
    b->count -= next ? zones_in_common(b, next) : 0;
    for (uint32_t i = 0; next && i < b->count; i++)
        b->tags[i] = tag_of(EVENT_END_LOST, 0);
    if (next && m->follows_gap && track->record.track.kind == TRACK_SYSTEM && ztk_batch_reserve(b, b->count + 1)) {
        b->tags[b->count] = tag_of(EVENT_SWITCH, 0);
        b->times_ns[b->count++] = track->part_end_ns;
        ztk_bytes_append(&b->numbers, &(uint64_t){THREAD_UNKNOWN}, sizeof(uint64_t));
    }
    b->sequence = track->next_sequence;
    track->next_sequence += b->count > 0;
    put_batch(m, track, b);
    batch_clear_events(b);
    b->opening_depth = 0;
}

/* Of those that earlier parts had, the one that was left with the batch's zones open. */
static merged_track *track_to_go_on(const merger *m, merged_track *latest, const batch *b)
{
    merged_track *found = latest && !latest->alike && latest->record.track.kind != TRACK_LANE ? latest : NULL;
    for (merged_track *each = latest; each; each = each->alike) {
        if (each->part != m->part &&
            (zones_in_common(&each->closer, b) > 0 || each->closer.opening_depth + b->opening_depth == 0))
            found = each;
    }
    return found && found->part != m->part ? found : NULL;
}

static merged_track *new_track(merger *m, uint64_t key)
{
    merged_track *track = *vec_add(&m->all_tracks) = NEW(merged_track);
    track->record = (meta_record){.kind = META_TRACK, .id = ztk_stream_new_track(&m->out.stream)};
    track->alike = map_find(&m->tracks, key);
    map_put(&m->tracks, key, track);
    return track;
}

static merged_track *take_track(merger *m, const batch *first)
{
    const catalog *c = &m->part->trace->catalog;
    track_record given = *catalog_track(c, first->track);
    bool imported = is_imported(catalog_process(c, given.process));
    uint64_t process_key = map_get(&m->process_keys, given.process);
    const meta_record *process = map_find(&m->processes, process_key);
    given.process = process ? process->id : 0;
    bool is_thread = given.kind == TRACK_THREAD;
    bool joins =
        (is_thread || given.kind == TRACK_LANE) && map_get(&m->joined_threads, HASH_OF(process_key, given.system_id));

    uint64_t key = track_key(&given, m->part->source);
    merged_track *track = track_to_go_on(m, map_find(&m->tracks, key), first);
    if (track) {
        end_part_of_track(m, track, first);
        given = imported ? track->record.track : given;
    } else {
        track = new_track(m, key);
        uint64_t thread_key = HASH_OF(given.process, given.system_id);
        merged_track *recorded = joins ? map_find(&m->tracks, thread_key) : NULL;
        if (joins && !imported && is_thread && !recorded) {
            map_put(&m->tracks, thread_key, track);
            track->set_aside = true;
        } else if (recorded && imported) {
            given = (track_record){given.process, TRACK_LANE, given.system_id, recorded->record.track.name};
            track->set_aside = is_thread && !recorded->lane;
            recorded->lane = track->set_aside ? track : recorded->lane;
        }
    }
    track->record.track = given;
    track->part = m->part;
    track->sequence_shift = track->next_sequence - first->sequence;
    if (!track->set_aside || !imported)
        ztk_stream_describe(&m->out.stream, &track->record);
    map_put(&m->own_tracks, first->track, track);
    return track;
}

/* Whether it only closes the zones that the end of its part left open. */
static bool is_closer(const merger *m, const batch *b)
{
    uint32_t i = 0;
    while (i < b->count && b->times_ns[i] >= m->end_ns && kind_closes(tag_kind(b->tags[i])) && b->tags[i] != EVENT_END)
        i++;
    return i == b->count;
}

static void send_batch(void *context, batch *b)
{
    merger *m = context;
    merged_track *track = map_find(&m->own_tracks, b->track);
    track = track ? track : take_track(m, b);
    if (!m->is_last && is_closer(m, b))
        b->count = 0;
    b->sequence += track->sequence_shift;
    track->next_sequence = b->sequence + (b->count > 0);
    put_batch(m, track, b);
    if (m->is_last)
        return;
    walker_start(&m->walker, b);
    for (event e; walker_next(&m->walker, &e);) {
    }
    track->part_end_ns = max_u64(m->end_ns, b->count > 0 ? b->times_ns[b->count - 1] : 0);
    walker_close_zones(&m->walker, track->part_end_ns, &track->closer);
}

/* ---- Sources ---- */

static text relabel(void *context, uint32_t site, text label)
{
    merger *m = context;
    return merged_flow_label(&m->flows, m->part->source, catalog_site(&m->part->trace->catalog, site), label);
}

/* Where parts overlap the later is taken, since the last events of a snapshot may not have been drained in time. */
static void copy_part(merger *m, const merge_input *part, const trace *earlier, const trace *later)
{
    trace *t = part->trace;
    bool overlaps = later && later->from_ns <= t->end_ns;
    m->part = part;
    m->is_last = !later;
    m->follows_gap = earlier && t->from_ns > earlier->end_ns;
    m->has_gaps |= m->follows_gap;
    m->end_ns = (overlaps ? later->from_ns : t->end_ns) + part->shift_ns;
    take_processes(m);
    copy_events(&(copy_job){.trace = t,
                            .out = &m->out,
                            .shift_ns = part->shift_ns,
                            .from_ns = !earlier         ? 0
                                       : m->follows_gap ? earlier->end_ns + 1
                                                        : t->from_ns,
                            .to_ns = overlaps ? later->from_ns : UINT64_MAX,
                            .leaves_open = true,
                            .send = send_batch,
                            .relabel = m->flows.all.count > 0 ? relabel : NULL,
                            .context = m});
    map_free(&m->process_keys);
    map_free(&m->own_tracks);
}

static bool starts_imported(const merge_input *input)
{
    const record_list *processes = &input->trace->catalog.processes;
    return processes->records.count > 0 && is_imported(&processes->records.items[0].process);
}

/* Recordings come first, for imports to join; and of two parts that start together, the longer. */
static int in_copying_order(const void *left, const void *right)
{
    const merge_input *a = *(const merge_input *const *)left;
    const merge_input *b = *(const merge_input *const *)right;
    const int orders[] = {COMPARE(starts_imported(a), starts_imported(b)), COMPARE(a->source, b->source),
                          COMPARE(a->trace->from_ns, b->trace->from_ns), COMPARE(b->trace->end_ns, a->trace->end_ns)};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i] != 0)
            return orders[i];
    }
    return COMPARE(a, b);
}

static void copy_sources(merger *m, recording_record *recording, bool *damaged)
{
    VEC(const merge_input *) parts = {0};
    for (size_t i = 0; i < m->count; i++)
        *vec_add(&parts) = &m->inputs[i];
    vec_sort(&parts, in_copying_order);
    const trace *earlier = NULL;
    for (uint32_t i = 0, next; i < parts.count; i = next) {
        const merge_input *part = parts.items[i];
        const trace *t = part->trace;
        const trace *later = NULL;
        /* A part that lies within this one adds nothing. */
        for (next = i + 1; !later && next < parts.count && parts.items[next]->source == part->source; next += !later)
            later = parts.items[next]->trace->end_ns > t->end_ns ? parts.items[next]->trace : NULL;
        copy_part(m, part, earlier, later);
        earlier = later ? t : NULL;
        recording->start_ns = recording->start_wall_ns = min_u64(recording->start_ns, t->from_ns + part->shift_ns);
        recording->end_ns = max_u64(recording->end_ns, t->end_ns + part->shift_ns);
        recording->origin =
            HASH_OF(recording->origin, t->catalog.recording.origin, t->from_ns, t->end_ns, part->shift_ns) | 1;
        recording->sample_hz = max_u64(recording->sample_hz, t->catalog.recording.sample_hz);
        recording->ends_early |= !later && t->catalog.recording.ends_early;
        scanner labels = scanner_of(t->catalog.recording.labels);
        for (trace_label label; next_label(&labels, &label);)
            add_label(&m->labels, label);
        recording->labels = bytes_text(&m->labels);
        *damaged |= t->file.damage.count > 0;
        if (!trace_complete(t) || made_from_incomplete(t))
            recording->note = text_of(INCOMPLETE_NOTE);
    }
    vec_each (merged_track *, track, &m->all_tracks)
        end_part_of_track(m, *track, NULL);
    vec_free(&parts);
}

/* Returns an errno value of the scratch file. */
static int join_threads(merger *m)
{
    int code = trace_writer_end(m->scratch, TRACE_WHOLE);
    trace_writer_free(m->scratch);
    error unused;
    trace *t = trace_open_descriptor(m->scratch_fd, "", &unused);
    VEC(thread_pair) pairs = {0};
    vec_each (merged_track *, each, &m->all_tracks) {
        const merged_track *track = *each;
        if (track->set_aside && track->record.track.kind == TRACK_THREAD)
            *vec_add(&pairs) = (thread_pair){track->record.id, track->lane ? track->lane->record.id : 0, false};
    }
    if (t && code == 0)
        weave_threads(t, pairs.items, pairs.count, &m->out.stream);
    vec_each (const thread_pair, pair, &pairs) {
        if (pair->imported != 0 && pair->has_lane)
            ztk_stream_describe(&m->out.stream, &m->all_tracks.items[pair->imported - 1]->record);
    }
    vec_free(&pairs);
    if (code == 0 && (!t || !trace_complete(t)))
        code = EIO;
    trace_close(t);
    return code;
}

static void free_merger(merger *m)
{
    map_each (entry, &m->processes)
        free(entry->value.pointer);
    vec_each (merged_track *, track, &m->all_tracks) {
        ztk_batch_free(&(*track)->closer);
        free(*track);
    }
    vec_free(&m->all_tracks);
    map_free(&m->processes);
    map_free(&m->tracks);
    map_free(&m->joined_threads);
    flow_survey_free(&m->flows);
    arena_free(&m->texts);
    ztk_bytes_free(&m->labels);
    walker_free(&m->walker);
}

int trace_merge(const merge_input *inputs, size_t count, trace_writer *out)
{
    merger m = {.inputs = inputs, .count = count, .out.stream.sink = trace_writer_sink(out)};
    for (size_t i = 0; i < count; i++)
        find_joined_threads(&m, &inputs[i]);
    int scratch_code = m.joined_threads.count > 0 && (m.scratch_fd = scratch_file_open()) < 0 ? errno : 0;
    recording_record recording = {.start_ns = UINT64_MAX};
    bool damaged = false;
    if (scratch_code == 0) {
        m.scratch = m.joined_threads.count > 0 ? trace_writer_open(m.scratch_fd, USUAL_INDEX_SHAPE) : NULL;
        survey_flows(&m.flows, inputs, count);
        copy_sources(&m, &recording, &damaged);
        scratch_code = m.scratch ? join_threads(&m) : 0;
    }
    if (m.has_gaps && recording.note.size == 0)
        recording.note = text_of(GAPS_NOTE);
    int code = copy_target_end(&m.out, recording, damaged, out);
    free_merger(&m);
    return scratch_code ? in_scratch_file(scratch_code) : code;
}
