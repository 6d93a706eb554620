#include "query/replay/memory_replay.h"

#include "format/intern.h"
#include "format/problems.h"
#include "query/scan/events.h"
#include "query/scan/range.h"
#include "trace/checkpoints.h"

enum { MOST_DEFERRED = 256 };

typedef struct {
    event_kind kind;
    live_heap *live; /* of its process and pool */
    memory_block block;
} memory_event;

typedef struct {
    uint64_t time_ns, process;
} process_end;

typedef struct {
    trace *trace;
    finding_list *found;
    memory_handler *handle;
    void *context;
    bool events_were_lost;
    stack_table *stacks; /* only for a range, as are the next four */
    uint64_t checkpoint_ns;
    map latest_of_track;      /* the time of its last allocation */
    VEC(process_end) endings; /* those to come, the next one last */
    map last_of_process;      /* the time of its last event */
    memory_event described;   /* the last, whose site and track the next is likely to have */
    uint64_t now_ns;
    intern_table pools;
    map pool_of_site, heaps;
    block_room room;
    map moving; /* for each track in the middle of a realloc, its old block */

    /* Two threads' events in one tick of the clock may come in the wrong order. One that makes no sense is put off for
     * that long, and so are its thread's later ones for the same address, in case another thread's explains it. */
    VEC(memory_event) deferred;
} replay;

static void tell(const replay *r, memory_change change, const memory_block *block)
{
    if (r->stacks && change == MEMORY_FREED && block->since_ns >= map_get(&r->latest_of_track, block->track))
        change = MEMORY_FREED_AT_ONCE;
    r->handle(r->context, change, block, r->now_ns);
}

static void tell_and_free(const replay *r, memory_change change, memory_block *block)
{
    if (block)
        tell(r, change, block);
    free(block);
}

static memory_block *end_move(replay *r, uint32_t track)
{
    memory_block *block = map_find(&r->moving, track);
    map_remove(&r->moving, track);
    return block;
}

static void note_problem(const replay *r, const char *kind, const memory_block *block)
{
    if (r->found && knows_whole_history(r->trace, block->track, r->events_were_lost))
        add_finding(r->found, kind, block->site);
}

static void insert(replay *r, live_heap *live, memory_block *block)
{
    memory_block earlier;
    if (heap_remove_block(&r->room, live, block->address, &earlier)) {
        note_problem(r, PROBLEM_ALLOCATED_TWICE, block);
        tell(r, MEMORY_REPLACED, &earlier);
    }
    heap_add_block(&r->room, live, block);
}

/* To realloc, 0 is a null pointer. To the others it can be a block's offset. */
static bool is_null(const memory_event *e)
{
    return e->block.address == 0 && (e->kind == EVENT_REALLOC_BEGIN || e->kind == EVENT_REALLOC_END);
}

static void note_allocation(replay *r, uint32_t track, uint64_t time_ns)
{
    if (r->stacks && time_ns > (time_ns > r->checkpoint_ns ? 0 : map_get(&r->latest_of_track, track)))
        map_set(&r->latest_of_track, track, time_ns);
}

static void allocate(replay *r, const memory_event *e)
{
    memory_block *old = e->kind == EVENT_REALLOC_END ? end_move(r, e->block.track) : NULL;
    if (old && is_null(e) && e->block.size > 0) {
        insert(r, e->live, old);
        free(old);
        return;
    }
    tell_and_free(r, MEMORY_FREED, old);
    if (!is_null(e)) {
        memory_block block = e->block;
        insert(r, e->live, &block);
        note_allocation(r, block.track, block.since_ns);
        tell(r, e->kind == EVENT_REALLOC_END ? MEMORY_REALLOCATED : MEMORY_ALLOCATED, &block);
    }
}

static bool allocates(const memory_event *e)
{
    return e->kind == EVENT_ALLOC || e->kind == EVENT_REALLOC_END;
}

static void apply(replay *r, const memory_event *e)
{
    if (allocates(e)) {
        allocate(r, e);
        return;
    }
    memory_block block;
    bool was_live = !is_null(e) && heap_remove_block(&r->room, e->live, e->block.address, &block);
    if (!was_live && e->block.address != 0) {
        note_problem(r, PROBLEM_FREE_WITHOUT_ALLOC, &e->block);
        tell(r, MEMORY_UNMATCHED, &e->block);
    } else if (was_live && e->kind == EVENT_REALLOC_BEGIN) {
        tell_and_free(r, MEMORY_FREED, end_move(r, e->block.track));
        map_put(&r->moving, e->block.track, memcpy(NEW(memory_block), &block, sizeof block));
    } else if (was_live) {
        tell(r, MEMORY_FREED, &block);
    }
}

/* Whether it makes sense now, and has no event of its own thread to wait behind among the first `count`. */
static bool can_apply(const replay *r, const memory_event *e, uint32_t count)
{
    for (const memory_event *earlier = r->deferred.items; count > 0; earlier++, count--) {
        if (earlier->block.track == e->block.track &&
            (earlier->block.address == e->block.address || e->kind == EVENT_REALLOC_END))
            return false;
    }
    return is_null(e) || allocates(e) == (heap_block_since(&r->room, e->live, e->block.address) == NOT_LIVE);
}

/* Applies those that have come to make sense, and those from before `before_ns`, which never will. */
static void settle(replay *r, uint64_t before_ns)
{
    for (uint32_t i = 0; i < r->deferred.count;) {
        memory_event e = r->deferred.items[i];
        if (e.block.since_ns >= before_ns && r->deferred.count < MOST_DEFERRED && !can_apply(r, &e, i)) {
            i++;
            continue;
        }
        memmove(&r->deferred.items[i], &r->deferred.items[i + 1], (--r->deferred.count - i) * sizeof e);
        apply(r, &e);
        i = 0;
    }
}

static void empty(replay *r, live_heap *live, memory_change change)
{
    uint32_t position = 0;
    for (memory_block block; heap_remove_next(&r->room, live, &position, &block);)
        tell(r, change, &block);
}

static memory_event describe(replay *r, const event *e)
{
    memory_event *last = &r->described;
    if (!last->live || last->block.site != e->site || last->block.track != e->track) {
        const catalog *c = &r->trace->catalog;
        uint64_t pool = map_get(&r->pool_of_site, e->site);
        if (pool == 0)
            map_set(&r->pool_of_site, e->site, pool = ztk_intern(&r->pools, catalog_site(c, e->site)->name));
        uint64_t heap = catalog_track(c, e->track)->process << 32 | pool;
        live_heap *live = map_find(&r->heaps, heap);
        if (!live)
            map_put(&r->heaps, heap, live = NEW(live_heap));
        *last = (memory_event){.live = live, {.site = e->site, .track = e->track, .pool = (uint32_t)pool}};
    }
    return (memory_event){e->kind,
                          last->live,
                          {event_word(e, 0), event_word(e, 1), e->time_ns, e->site, e->track,
                           e->depth ? e->parent : SITE_UNKNOWN, last->block.pool, 0, 0}};
}

/* ---- Processes that end ---- */

static int latest_first(const void *left, const void *right)
{
    return COMPARE(((const process_end *)right)->time_ns, ((const process_end *)left)->time_ns);
}

static bool note_last_event(void *context, const extent *block)
{
    replay *r = context;
    uint64_t process = catalog_track(&r->trace->catalog, block->track)->process;
    if (block->last_ns > map_get(&r->last_of_process, process))
        map_set(&r->last_of_process, process, block->last_ns);
    return false;
}

static void list_endings(replay *r)
{
    vec_each (const meta_record, record, &r->trace->catalog.processes.records) {
        const process_record *process = &record->process;
        if (process->lifetime_ns != 0)
            *vec_add(&r->endings) = (process_end){process->start_ns + process->lifetime_ns, record->id};
    }
    vec_sort(&r->endings, latest_first);
}

static void end_process(replay *r, process_end end)
{
    bool by_exec = catalog_process(&r->trace->catalog, end.process)->ending == ENDING_EXEC;
    settle(r, UINT64_MAX);
    r->now_ns = end.time_ns;
    for (uint32_t pool = 1; pool <= r->pools.count; pool++) {
        live_heap *live = map_find(&r->heaps, end.process << 32 | pool);
        if (live)
            empty(r, live, by_exec ? MEMORY_REPLACED : MEMORY_LEAKED);
    }
}

static void end_processes(replay *r, uint64_t before_ns)
{
    while (r->endings.count > 0 && r->endings.items[r->endings.count - 1].time_ns < before_ns)
        end_process(r, r->endings.items[--r->endings.count]);
}

/* As format/heap.h describes. If events go on for long after it, it was an exec that failed. */
static void take_sign_of_end(replay *r, const event *e)
{
    enum { DYING_NS = 100000000 };
    const catalog *c = &r->trace->catalog;
    uint64_t process = catalog_track(c, e->track)->process;
    if (r->last_of_process.count == 0)
        trace_visit(r->trace, &(selection){e->time_ns, UINT64_MAX, MEMORY_KINDS, NULL, false},
                    &(visitor){.enter_block = note_last_event, .context = r});
    uint64_t last_ns = map_get(&r->last_of_process, process);
    if (catalog_process(c, process)->lifetime_ns == 0 || last_ns - e->time_ns > DYING_NS)
        return;
    *vec_add(&r->endings) = (process_end){last_ns, process};
    for (process_end *at = &r->endings.items[r->endings.count - 1]; at > r->endings.items && at[-1].time_ns < last_ns;
         at--) {
        at[0] = at[-1];
        at[-1] = (process_end){last_ns, process};
    }
}

/* ---- Checkpoints ---- */

static bool read_checkpoint(trace *t, const checkpoint_record *record, bytes *out)
{
    block_header header = {.track = 1};
    columns body;
    for (uint64_t offset = record->offset; header.track != 0; offset += sizeof header + header.size) {
        if (!trace_file_read(&t->file, offset, BLOCK_CHECKPOINT, &header, &body) || header.last_ns != record->at_ns ||
            out->size > metadata_limit(t->file.size))
            return false;
        bytes_add(out, body.column[0]);
    }
    return true;
}

static void load_blocks(replay *r, scanner in)
{
    VEC(memory_event) origins = {0};
    uint32_t origin_count = 0;
    for (checkpoint_block found = {0}; next_checkpoint_block(&in, r->checkpoint_ns, &origin_count, &found);) {
        if (found.origin_is_new) {
            const checkpoint_origin *from = &found.from;
            memory_event *origin = vec_add(&origins);
            *origin = describe(r, &(event){EVENT_ALLOC, from->site, from->track, 1, from->zone, .time_ns = 0});
            origin->block.stack = stack_by_source(r->stacks, stack_number(r->stacks, from->stack));
            note_allocation(r, from->track, from->latest_ns);
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first block's origin is new */
        memory_event e = origins.items[found.origin];
        e.block.address = found.address;
        e.block.size = found.size;
        e.block.since_ns = found.since_ns;
        allocate(r, &e);
    }
    vec_free(&origins);
}

typedef struct {
    uint64_t offset, first_ns;
} later_blocks;

static bool reaches_past(void *context, const index_node *node, const extent *whole)
{
    (void)node;
    return whole->offset > ((const later_blocks *)context)->offset;
}

static bool note_later_block(void *context, const extent *block)
{
    later_blocks *later = context;
    if (block->offset > later->offset)
        later->first_ns = min_u64(later->first_ns, block->first_ns);
    return false;
}

/* Loads the last checkpoint before that time, and returns from when to replay. A zone that turns out never to have been
 * ended is nobody's parent, which a checkpoint cannot know. */
static uint64_t start_at_checkpoint(replay *r, uint64_t from_ns)
{
    trace *t = r->trace;
    const checkpoint_record *chosen = NULL;
    vec_each (const checkpoint_record, record, &t->catalog.checkpoints)
        chosen = record->at_ns < from_ns ? record : chosen;
    bytes blocks = {0};
    later_blocks later = {0, 0};
    if (chosen && !(t->kinds & KIND_BIT(EVENT_END_SKIPPED)) && read_checkpoint(t, chosen, &blocks)) {
        r->checkpoint_ns = chosen->at_ns;
        load_blocks(r, scanner_of(bytes_text(&blocks)));
        later = (later_blocks){chosen->offset, chosen->unsettled_ns};
        trace_visit(t, &(selection){0, chosen->at_ns + 1, MEMORY_KINDS | KIND_BIT(EVENT_STACK), NULL, false},
                    &(visitor){reaches_past, note_later_block, .context = &later});
    }
    ztk_bytes_free(&blocks);
    return later.first_ns;
}

/* Whether an event from before the checkpoint still has something to do. The checkpoint may know a later one of its
 * address; a realloc must then end all the same. */
static bool catches_up(const replay *r, memory_event *e)
{
    uint64_t since_ns = heap_block_since(&r->room, e->live, e->block.address);
    if (!allocates(e))
        return since_ns <= e->block.since_ns;
    if (since_ns == NOT_LIVE || since_ns < e->block.since_ns)
        return true;
    e->block.address = e->block.size = 0;
    return e->kind == EVENT_REALLOC_END;
}

/* ---- The replay ---- */

static void replay_event(void *context, const event *e, text unused)
{
    (void)unused;
    replay *r = context;
    uint32_t stack = r->stacks ? stack_of_event(r->stacks, e) : 0;
    if (!(MEMORY_KINDS & KIND_BIT(e->kind)))
        return;
    end_processes(r, e->time_ns);
    if (r->deferred.count > 0)
        settle(r, e->kind == EVENT_DISCARD ? UINT64_MAX : e->time_ns - min_u64(e->time_ns, SAME_MOMENT_NS));
    r->now_ns = e->time_ns;
    memory_event next = describe(r, e);
    next.block.stack = stack;
    if (r->stacks && e->kind == EVENT_FREE && next.block.address == 0 &&
        site_is_of_heap(catalog_site(&r->trace->catalog, e->site))) {
        take_sign_of_end(r, e);
    } else if (e->kind == EVENT_DISCARD) {
        empty(r, next.live, MEMORY_FREED);
    } else if (e->time_ns <= r->checkpoint_ns) {
        if (catches_up(r, &next))
            apply(r, &next);
    } else if (can_apply(r, &next, r->deferred.count)) {
        apply(r, &next);
    } else {
        *vec_add(&r->deferred) = next;
    }
    if (r->deferred.count > 0)
        settle(r, 0);
}

static void run_replay(replay *r, uint64_t from_ns, uint64_t to_ns)
{
    trace *t = r->trace;
    r->events_were_lost = r->found && caveats_of_range(t, &EVERYTHING).lost_events > 0;
    kind_set kinds = MEMORY_KINDS | (r->stacks && t->kinds & KIND_BIT(EVENT_STACK) ? STACK_CARRYING_KINDS : 0);
    /* Before a snapshot's own start only some threads have events, and another may have freed their blocks. */
    from_ns = max_u64(from_ns, t->catalog.recording.from_ns);
    each_event_in_order(t, &(selection){from_ns, to_ns, kinds, NULL, false}, replay_event, r);
    settle(r, UINT64_MAX);
    end_processes(r, to_ns);
    r->now_ns = min_u64(to_ns, t->end_ns);
    map_each (entry, &r->moving)
        tell_and_free(r, MEMORY_STILL_LIVE, entry->value.pointer);
    map_each (entry, &r->heaps) {
        empty(r, entry->value.pointer, MEMORY_STILL_LIVE);
        free(entry->value.pointer);
    }
    block_room_free(&r->room);
    map_free(&r->moving);
    map_free(&r->heaps);
    map_free(&r->pool_of_site);
    map_free(&r->latest_of_track);
    map_free(&r->last_of_process);
    ztk_intern_free(&r->pools);
    vec_free(&r->deferred);
    vec_free(&r->endings);
}

void replay_memory(trace *t, uint64_t to_ns, finding_list *found, memory_handler *handle, void *context)
{
    if (t->kinds & MEMORY_KINDS)
        run_replay(&(replay){.trace = t, .found = found, .handle = handle, .context = context}, 0, to_ns);
}

uint64_t replay_memory_range(stack_table *stacks, const selection *range, memory_handler *handle, void *context)
{
    replay r = {.trace = stacks->trace, .handle = handle, .context = context, .stacks = stacks};
    if (!(r.trace->kinds & MEMORY_KINDS))
        return 0;
    list_endings(&r);
    run_replay(&r, start_at_checkpoint(&r, min_u64(range->from_ns, range->to_ns)), range->to_ns);
    return r.checkpoint_ns;
}
