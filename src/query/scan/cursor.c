#include "query/scan/cursor.h"

#include "query/scan/events.h"

#include <assert.h>

enum { BLOCK_AS_EVENTS = 256 };

/* ---- Lists of blocks ---- */

bool add_to_block_list(void *list, const extent *block)
{
    *vec_add((block_list *)list) = *block;
    return false;
}

void list_blocks(trace *t, const selection *wanted, block_list *out)
{
    if (t->kinds & wanted->kinds || t->closers.count > 0)
        trace_visit(t, wanted, &(visitor){.enter_block = add_to_block_list, .context = out});
}

void filter_blocks(block_list *blocks, bool (*passes)(const void *context, const extent *block), const void *context)
{
    uint32_t kept = 0;
    vec_each (const extent, block, blocks) {
        if (passes(context, block))
            blocks->items[kept++] = *block;
    }
    blocks->count = kept;
}

static int earliest_first(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->first_ns != b->first_ns ? COMPARE(a->first_ns, b->first_ns) : COMPARE(a->offset, b->offset);
}

static int latest_first(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->last_ns != b->last_ns ? COMPARE(b->last_ns, a->last_ns) : COMPARE(b->offset, a->offset);
}

void sort_blocks(block_list *blocks, bool backwards)
{
    vec_sort(blocks, backwards ? latest_first : earliest_first);
}

/* ---- The notes of one track's open zones, outermost first ---- */

typedef struct open_notes {
    bytes notes;
    VEC(size_t) starts; /* of each depth's; deeper zones than it holds have none */
    uint64_t next_sequence;
    uint32_t track;
} open_notes;

static void add_note(open_notes *open, const event *note)
{
    while (open->starts.count < note->depth)
        *vec_add(&open->starts) = open->notes.size;
    keep_note(&open->notes, open->starts.items[note->depth - 1], note);
}

/* What it gives lasts until the next note is added. */
static text remove_notes(open_notes *open, uint32_t depth)
{
    if (open->starts.count <= depth)
        return text_of("");
    size_t start = open->starts.items[depth];
    text notes = {bytes_text(&open->notes).data + start, open->notes.size - start};
    open->notes.size = start;
    open->starts.count = depth;
    return notes;
}

static void free_notes(open_notes *open)
{
    ztk_bytes_free(&open->notes);
    vec_free(&open->starts);
    free(open);
}

static void find_open_notes(event_cursor *c, const batch *b)
{
    open_notes *open = c->open_notes;
    if (open && open->notes.size == 0) {
        map_remove(&c->notes_of_tracks, open->track);
        free_notes(open);
    }
    if (!(open = map_find(&c->notes_of_tracks, b->track)))
        map_put(&c->notes_of_tracks, b->track, open = NEW(open_notes));
    /* After a missing block, the zones that were open may not be the ones that are. */
    remove_notes(open, b->sequence == open->next_sequence ? b->opening_depth : 0);
    open->next_sequence = b->sequence + 1;
    open->track = b->track;
    c->open_notes = open;
}

/* ---- By track ---- */

bool cursor_zone_is_skipped(const event_cursor *c, uint32_t track, uint32_t depth, uint64_t begin_ns)
{
    return c->skipped.count > 0 && map_get(&c->skipped, HASH_OF(track, depth, begin_ns));
}

void cursor_start_batch(event_cursor *c, const batch *b)
{
    walker_start(&c->walker, b);
    c->in_block = true;
    c->effort += b->count + BLOCK_AS_EVENTS;
    if (c->mode & CURSOR_NOTES)
        find_open_notes(c, b);
}

const extent *cursor_next_block(event_cursor *c)
{
    c->in_block = false;
    c->block_unread = c->blocks_passed < c->blocks.count;
    return c->block_unread ? &c->blocks.items[c->blocks_passed++] : NULL;
}

static bool is_selected(const selection *wanted, const event *e)
{
    if (!(wanted->kinds & KIND_BIT(e->kind)))
        return false;
    if (wanted->overlapping && kind_closes(e->kind))
        return e->time_ns >= wanted->from_ns && e->begin_ns < wanted->to_ns;
    return selects_time(wanted, e->time_ns);
}

const event *cursor_next_in_block(event_cursor *c)
{
    if (c->block_unread) {
        const batch *b = trace_read_batch(c->trace, &c->blocks.items[c->blocks_passed - 1]);
        c->block_unread = false;
        if (b)
            cursor_start_batch(c, b);
    }
    event *e = &c->event;
    bool passes_zones = !(c->wanted.kinds & (KIND_BIT(EVENT_BEGIN) | KIND_BIT(EVENT_END))) && !c->open_notes;
    while (c->in_block) {
        if (passes_zones)
            walker_pass_zones(&c->walker);
        if (!(c->in_block = walker_next(&c->walker, e)))
            break;
        if (c->open_notes) {
            c->notes = kind_closes(e->kind) ? remove_notes(c->open_notes, e->depth) : text_of("");
            if (e->depth > 0 && NOTE_KINDS & KIND_BIT(e->kind))
                add_note(c->open_notes, e);
        }
        if (is_selected(&c->wanted, e)) {
            e->depth = cursor_sound_depth(c, &c->walker, e->depth);
            e->parent = c->walker.stack[e->depth].site;
            return e;
        }
    }
    return NULL;
}

static const event *next_by_track(event_cursor *c)
{
    const event *e;
    while (!(e = cursor_next_in_block(c)) && cursor_next_block(c)) {
    }
    return e;
}

/* ---- Merged: nothing is handed on until every block that could hold something earlier has been read ---- */

/* The selected events of one block. They are packed, since there may be a run for each of thousands of tracks. */
typedef struct event_run {
    bytes packed;
    scanner rest;
    event next;
    uint64_t offset;
} event_run;

static void pack_event(bytes *out, const event *e, uint64_t last_ns)
{
    bytes_reserve(out, 7 * (size_t)VARINT_MAX_BYTES + e->payload.size);
    char *at = put_varint(put_varint(out->data + out->size, tag_of(e->kind, e->site)), e->time_ns - last_ns);
    at = put_varint(put_varint(at, e->depth), e->parent);
    if (kind_closes(e->kind))
        at = put_varint(put_varint(at, e->time_ns - e->begin_ns), e->self_ns);
    at = put_varint(at, e->payload.size);
    if (e->payload.size > 0)
        memcpy(at, e->payload.data, e->payload.size);
    out->size = (size_t)(at - out->data) + e->payload.size;
}

static void unpack_event(scanner *in, event *e)
{
    uint32_t tag = (uint32_t)scan_varint(in);
    *e = (event){tag_kind(tag), tag_site(tag), e->track, .time_ns = e->time_ns + scan_varint(in)};
    e->depth = (uint32_t)scan_varint(in);
    e->parent = (uint32_t)scan_varint(in);
    if (kind_closes(e->kind)) {
        e->begin_ns = e->time_ns - scan_varint(in);
        e->self_ns = scan_varint(in);
    }
    e->payload = ztk_scan_sized(in);
}

/* Ties go by place in the file, which keeps each track in its own order. */
static bool comes_first(const event_run *a, const event_run *b)
{
    return a->next.time_ns != b->next.time_ns ? a->next.time_ns < b->next.time_ns : a->offset < b->offset;
}

static void free_run(event_run *run)
{
    ztk_bytes_free(&run->packed);
    free(run);
}

static void add_run(event_cursor *c, const extent *block)
{
    bytes packed = {0};
    uint64_t last_ns = 0;
    for (const event *e; (e = cursor_next_in_block(c)); last_ns = e->time_ns)
        pack_event(&packed, e, last_ns);
    if (packed.size == 0)
        return;
    event_run *run = NEW(event_run);
    *run = (event_run){packed, scanner_of(bytes_text(&packed)), {.track = block->track}, block->offset};
    unpack_event(&run->rest, &run->next);
    uint32_t at = c->runs.count;
    *vec_add(&c->runs) = run;
    for (; at > 0 && comes_first(run, c->runs.items[(at - 1) / 2]); at = (at - 1) / 2)
        c->runs.items[at] = c->runs.items[(at - 1) / 2];
    c->runs.items[at] = run;
}

static void advance_first_run(event_cursor *c)
{
    event_run **heap = c->runs.items;
    event_run *run = heap[0];
    if (scanner_more(&run->rest)) {
        unpack_event(&run->rest, &run->next);
    } else {
        free_run(run);
        if (--c->runs.count == 0)
            return;
        run = heap[c->runs.count];
    }
    uint32_t at = 0;
    for (uint32_t child = 1; child < c->runs.count; at = child, child = 2 * child + 1) {
        child += child + 1 < c->runs.count && comes_first(heap[child + 1], heap[child]);
        if (!comes_first(heap[child], run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static const event *next_by_time(event_cursor *c)
{
    if (c->runs.count > 0)
        advance_first_run(c);
    while (c->blocks_passed < c->blocks.count &&
           (c->runs.count == 0 || c->blocks.items[c->blocks_passed].first_ns <= c->runs.items[0]->next.time_ns))
        add_run(c, cursor_next_block(c));
    return c->runs.count > 0 ? &c->runs.items[0]->next : NULL;
}

const event *cursor_next(event_cursor *c)
{
    return c->mode & CURSOR_MERGED ? next_by_time(c) : next_by_track(c);
}

/* ---- Opening and closing ---- */

static void find_skipped_zones(event_cursor *c)
{
    event_cursor ends = {
        .trace = c->trace,
        .wanted = {c->wanted.from_ns, UINT64_MAX, KIND_BIT(EVENT_END_SKIPPED), c->wanted.tracks, false}};
    list_blocks(c->trace, &ends.wanted, &ends.blocks);
    for (const event *e; (e = next_by_track(&ends));)
        map_set(&c->skipped, HASH_OF(e->track, e->depth, e->begin_ns), 1);
    cursor_close(&ends);
}

void cursor_open(event_cursor *c, trace *t, const selection *wanted, unsigned mode)
{
    assert(!(mode & CURSOR_MERGED) || !(mode & CURSOR_NOTES));
    mode &= t->kinds & NOTE_KINDS ? ~0U : ~(unsigned)CURSOR_NOTES;
    *c = (event_cursor){.notes = text_of(""), .trace = t, .wanted = *wanted, .mode = mode};
    selection from_start = {0, wanted->overlapping ? UINT64_MAX : wanted->to_ns, KINDS_ALL_EVENTS, wanted->tracks,
                            false};
    list_blocks(t, mode & CURSOR_NOTES ? &from_start : wanted, &c->blocks);
    if (mode & CURSOR_MERGED)
        sort_blocks(&c->blocks, false);
    if (!(mode & CURSOR_AS_STORED) && c->blocks.count > 0 && t->kinds & KIND_BIT(EVENT_END_SKIPPED))
        find_skipped_zones(c);
}

event_cursor cursor_copy(const event_cursor *c)
{
    return (event_cursor){text_of(""), .wanted = c->wanted, .mode = c->mode, .is_copy = true, .skipped = c->skipped};
}

void cursor_close(event_cursor *c)
{
    map_each (entry, &c->notes_of_tracks)
        free_notes(entry->value.pointer);
    vec_each (event_run *, run, &c->runs)
        free_run(*run);
    if (!c->is_copy)
        map_free(&c->skipped);
    map_free(&c->notes_of_tracks);
    vec_free(&c->runs);
    vec_free(&c->blocks);
    walker_free(&c->walker);
}
