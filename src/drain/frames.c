/* From frame marks, which come a thread at a time, to frames in order. */
#include "drain/drain.h"

#include "platform/heap.h"

enum { MARK_LIMIT = 1 << 17 };

static bool is_earlier_mark(const frame_mark *a, const frame_mark *b)
{
    return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a->order < b->order;
}

static void push_mark(frame_sorter *f, frame_mark mark)
{
    uint32_t at = f->mark_count++;
    for (; at > 0 && f->marks[(at - 1) / 2].time_ns > mark.time_ns; at = (at - 1) / 2)
        f->marks[at] = f->marks[(at - 1) / 2];
    f->marks[at] = mark;
}

static frame_mark pop_earliest(frame_sorter *f)
{
    frame_mark earliest = f->marks[0];
    frame_mark moved = f->marks[--f->mark_count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < f->mark_count; at = child, child = 2 * child + 1) {
        child += child + 1 < f->mark_count && is_earlier_mark(&f->marks[child + 1], &f->marks[child]);
        if (!is_earlier_mark(&f->marks[child], &moved))
            break;
        f->marks[at] = f->marks[child];
    }
    f->marks[at] = moved;
    return earliest;
}

static void take_earliest_mark(source *s)
{
    frame_mark mark = pop_earliest(&s->frames);
    frame_set *set = &s->frames.sets[mark.set];
    uint64_t begin_ns = set->builder.last_ns;
    set->builder.last_ns = max_u64(begin_ns, mark.time_ns);
    if (set->last_mark != WORD_FRAME_END && mark.kind != WORD_FRAME_BEGIN) {
        uint64_t end_ns = set->builder.last_ns;
        ztk_builder_open(&set->builder, set->site, 0, begin_ns);
        if (set->builder.depth > 0)
            ztk_builder_close(&set->builder, EVENT_END, end_ns);
    }
    set->last_mark = mark.kind;
}

static void open_set(source *s, uint32_t thread_id, frame_set *set, uint32_t key, text name)
{
    stream *out = &s->drain->stream;
    uint32_t track = ztk_stream_new_track(out);
    ztk_stream_describe(out, &(meta_record){META_TRACK, track, .track = {s->process, TRACK_FRAMES, thread_id, name}});
    ztk_builder_init(&set->builder, out, track);
    set->builder.last_ns = s->start_ns;
    set->site = ztk_stream_site(out, &(site_record){.kind = SITE_FRAME, .base = ztk_source_site(s, key), .name = name});
    set->last_mark = WORD_FRAME_END; /* what came before the first mark is start-up, or only a part of a frame */
}

bool ztk_frames_add(source *s, const thread_reader *r, word_kind kind, uint32_t key, uint64_t time_ns)
{
    frame_sorter *f = &s->frames;
    text name;
    if (!ztk_source_site_name(s, key, &name))
        return false;
    uint32_t set = ztk_intern_find(&f->names, name);
    if (set == 0) {
        if (f->names.count == FRAME_SET_LIMIT || !ARRAY_RESERVE(f->sets, f->set_capacity, f->names.count + 2))
            return false;
        set = ztk_intern(&f->names, name);
        if (set == 0)
            return false;
        if (!f->sets[set].builder.stream)
            open_set(s, r->thread_id, &f->sets[set], key, ztk_intern_key(&f->names, set));
    }
    if (f->mark_count == MARK_LIMIT)
        take_earliest_mark(s);
    if (!ARRAY_RESERVE(f->marks, f->mark_capacity, f->mark_count + 1))
        return false;
    push_mark(f, (frame_mark){time_ns, f->marks_seen++, set, kind});
    return true;
}

void ztk_frames_settle(source *s, uint64_t until_ns)
{
    while (s->frames.mark_count > 0 && s->frames.marks[0].time_ns <= until_ns)
        take_earliest_mark(s);
}

void ztk_frames_finish(source *s, uint64_t now_ns)
{
    ztk_frames_settle(s, UINT64_MAX);
    for (uint32_t i = 1; i <= s->frames.names.count; i++) {
        frame_set *set = &s->frames.sets[i];
        if (set->last_mark == WORD_FRAME_BEGIN)
            ztk_builder_open(&set->builder, set->site, 0, set->builder.last_ns);
        if (set->builder.depth > 0)
            ztk_builder_close(&set->builder, EVENT_END_UNFINISHED, max_u64(now_ns, set->builder.last_ns));
    }
    ztk_frames_flush(s);
}

void ztk_frames_flush(source *s)
{
    for (uint32_t i = 1; i <= s->frames.names.count; i++)
        ztk_builder_flush(&s->frames.sets[i].builder);
}

void ztk_frames_free(source *s)
{
    frame_sorter *f = &s->frames;
    for (uint32_t i = 1; i <= f->names.count; i++)
        ztk_builder_free(&f->sets[i].builder);
    ztk_intern_free(&f->names);
    ztk_heap_free(f->sets, f->set_capacity * sizeof *f->sets);
    ztk_heap_free(f->marks, f->mark_capacity * sizeof *f->marks);
    *f = (frame_sorter){0};
}
