/* Weaves a thread's imported track into its recorded one. Both are read twice, in the same order: first to find the
 * imported zones that cross recorded ones, and then to write. */
#include "convert/merge/merger.h"
#include "format/builder.h"
#include "query/scan/events.h"

typedef VEC(uint64_t) offset_list;

typedef struct {
    uint64_t number; /* counts the begins of both tracks */
    bytes notes;     /* that came while a zone of the other track was the innermost */
} woven_zone;

typedef struct {
    const offset_list *blocks;
    uint32_t blocks_read;
    batch batch;
    walker walker;
    event next;
    bool has_next;
    VEC(woven_zone) open;
} strand;

typedef struct {
    trace *trace;
    strand recorded, imported;
    uint64_t begins;
    bool unfit;           /* a zone has no begin, as at the start of a range; or they lie too deep */
    map crossing;         /* the numbers of those imported zones */
    VEC(uint64_t) nested; /* those of the open ones that have crossed none so far */
    track_builder thread, lane;
} weaving;

static void advance(weaving *w, strand *s)
{
    s->has_next = s->blocks_read > 0 && walker_next(&s->walker, &s->next);
    if (s->has_next || s->blocks_read == s->blocks->count)
        return;
    w->unfit |= !trace_file_read_batch(&w->trace->file, s->blocks->items[s->blocks_read++], &s->batch) ||
                s->batch.opening_depth != s->open.count;
    if (!w->unfit) {
        walker_start(&s->walker, &s->batch);
        s->has_next = walker_next(&s->walker, &s->next);
    }
}

/* At one time: marks, then ends from the innermost, then begins. An imported zone is the likelier to be the outer. */
static strand *strand_of_next(weaving *w)
{
    const event *a = &w->recorded.next;
    const event *b = &w->imported.next;
    if (!w->recorded.has_next || !w->imported.has_next)
        return w->recorded.has_next ? &w->recorded : w->imported.has_next ? &w->imported : NULL;
    int a_rank = a->kind == EVENT_BEGIN ? 2 : kind_closes(a->kind);
    int b_rank = b->kind == EVENT_BEGIN ? 2 : kind_closes(b->kind);
    bool recorded_first = a->time_ns != b->time_ns ? a->time_ns < b->time_ns
                          : a_rank != b_rank       ? a_rank < b_rank
                                                   : a_rank != 2 && a->begin_ns >= b->begin_ns;
    return recorded_first ? &w->recorded : &w->imported;
}

/* The step finds a zone that begins or ends among the open ones. */
static void read_both(weaving *w, void (*step)(weaving *w, strand *s, woven_zone *innermost))
{
    w->begins = w->recorded.blocks_read = w->imported.blocks_read = 0;
    advance(w, &w->recorded);
    advance(w, &w->imported);
    for (strand *s; !w->unfit && (s = strand_of_next(w)); advance(w, s)) {
        if (s->next.kind == EVENT_BEGIN)
            *vec_add(&s->open) = (woven_zone){.number = ++w->begins};
        w->unfit |= w->recorded.open.count + w->imported.open.count >= DEPTH_LIMIT;
        step(w, s, s->open.count > 0 ? &s->open.items[s->open.count - 1] : &(woven_zone){0});
        s->open.count -= kind_closes(s->next.kind);
    }
    w->unfit |= w->recorded.open.count + w->imported.open.count > 0;
}

static uint64_t last_nested(const weaving *w)
{
    return w->nested.count > 0 ? w->nested.items[w->nested.count - 1] : 0;
}

/* Only unfinished zones can hold one that is unfinished, and none can follow it. */
static void find_crossing(weaving *w, strand *s, woven_zone *innermost)
{
    const strand *recorded = &w->recorded;
    bool closes = kind_closes(s->next.kind);
    bool unfinished = s->next.kind == EVENT_END_UNFINISHED;
    if (s == recorded) {
        while (closes && last_nested(w) > (unfinished ? 0 : innermost->number))
            map_set(&w->crossing, w->nested.items[--w->nested.count], 1);
    } else if (s->next.kind == EVENT_BEGIN) {
        *vec_add(&w->nested) = innermost->number;
    } else if (closes && w->nested.count > 0 && last_nested(w) == innermost->number) {
        w->nested.count--;
        if ((unfinished && recorded->has_next) ||
            (recorded->open.count > 0 && recorded->open.items[recorded->open.count - 1].number > innermost->number))
            map_set(&w->crossing, innermost->number, 1);
    }
}

static void put_held_notes(track_builder *b, woven_zone *zone, uint64_t time_ns)
{
    scanner in = scanner_of(bytes_text(&zone->notes));
    for (event note; next_note(&in, &note);)
        ztk_builder_mark(b, tag_of(note.kind, note.site), time_ns, note.payload);
    ztk_bytes_free(&zone->notes);
}

static void write_event(weaving *w, strand *s, woven_zone *innermost)
{
    const event *e = &s->next;
    track_builder *b = map_get(&w->crossing, innermost->number) ? &w->lane : &w->thread;
    if (e->kind == EVENT_BEGIN) {
        ztk_builder_open(b, e->site, innermost->number, e->time_ns);
    } else if (kind_closes(e->kind)) {
        put_held_notes(b, innermost, e->time_ns);
        ztk_builder_close(b, e->kind, e->time_ns);
    } else if (!(NOTE_KINDS & KIND_BIT(e->kind))) {
        ztk_builder_mark(&w->thread, tag_of(e->kind, e->site), e->time_ns, e->payload);
    } else if (b->depth == 0 || b->stack[b->depth].key == innermost->number) {
        put_held_notes(b, innermost, e->time_ns);
        ztk_builder_mark(b, tag_of(e->kind, e->site), e->time_ns, e->payload);
    } else if (innermost->number != 0 && innermost->notes.size <= NOTES_LIMIT_BYTES) {
        append_note(&innermost->notes, e->kind, e->site, e->payload);
    }
}

static void copy_unchanged(trace *t, strand *s, stream *out)
{
    vec_each (const uint64_t, offset, s->blocks) {
        if (trace_file_read_batch(&t->file, *offset, &s->batch))
            ztk_stream_events(out, &s->batch);
    }
}

static void free_strand(strand *s)
{
    ztk_batch_free(&s->batch);
    walker_free(&s->walker);
    vec_free(&s->open);
}

static void weave(weaving *w, thread_pair *pair, stream *out)
{
    read_both(w, find_crossing);
    pair->has_lane = w->unfit || w->crossing.count > 0;
    if (w->unfit) {
        copy_unchanged(w->trace, &w->recorded, out);
        copy_unchanged(w->trace, &w->imported, out);
    } else {
        ztk_builder_init(&w->thread, out, pair->recorded);
        ztk_builder_init(&w->lane, out, pair->imported);
        read_both(w, write_event);
        ztk_builder_flush(&w->thread);
        ztk_builder_flush(&w->lane);
        ztk_builder_free(&w->thread);
        ztk_builder_free(&w->lane);
    }
    free_strand(&w->recorded);
    free_strand(&w->imported);
    map_free(&w->crossing);
    vec_free(&w->nested);
}

static offset_list *blocks_of(map *tracks, uint32_t track)
{
    offset_list *blocks = map_find(tracks, track);
    if (!blocks)
        map_put(tracks, track, blocks = NEW(offset_list));
    return blocks;
}

static bool list_block(void *tracks, const extent *block)
{
    offset_list *blocks = blocks_of(tracks, block->track);
    *vec_add(blocks) = block->offset;
    return false;
}

void weave_threads(trace *t, thread_pair *pairs, size_t count, stream *out)
{
    map tracks = {0};
    trace_visit(t, &EVERYTHING, &(visitor){.enter_block = list_block, .context = &tracks});
    for (thread_pair *pair = pairs; pair < pairs + count; pair++)
        weave(&(weaving){.trace = t,
                         .recorded.blocks = blocks_of(&tracks, pair->recorded),
                         .imported.blocks = blocks_of(&tracks, pair->imported)},
              pair, out);
    map_each (entry, &tracks) {
        vec_free((offset_list *)entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(&tracks);
}
