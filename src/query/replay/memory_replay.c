#include "query/replay/memory_replay.h"

#include "format/intern.h"
#include "format/problems.h"
#include "query/scan/events.h"
#include "query/scan/range.h"

enum { MOST_DEFERRED = 256 };

typedef struct {
    event_kind kind;
    live_heap *live; /* of its process and pool */
    memory_block block;
} memory_event;

typedef struct {
    trace *trace;
    finding_list *found;
    memory_handler *handle;
    void *context;
    bool events_were_lost;
    stack_table *stacks; /* may be NULL */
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

static void insert(replay *r, live_heap *live, const memory_block *block)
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
        insert(r, e->live, &e->block);
        tell(r, e->kind == EVENT_REALLOC_END ? MEMORY_REALLOCATED : MEMORY_ALLOCATED, &e->block);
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
    return is_null(e) || allocates(e) == !heap_has_block(&r->room, e->live, e->block.address);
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
    const catalog *c = &r->trace->catalog;
    uint64_t pool = map_get(&r->pool_of_site, e->site);
    if (pool == 0)
        map_set(&r->pool_of_site, e->site, pool = ztk_intern(&r->pools, catalog_site(c, e->site)->name));
    uint64_t heap = catalog_track(c, e->track)->process << 32 | pool;
    live_heap *live = map_find(&r->heaps, heap);
    if (!live)
        map_put(&r->heaps, heap, live = NEW(live_heap));
    return (memory_event){e->kind,
                          live,
                          {event_word(e, 0), event_word(e, 1), e->time_ns, e->site, e->track,
                           e->depth ? e->parent : SITE_UNKNOWN, (uint32_t)pool, 0}};
}

static void replay_event(void *context, const event *e, text unused)
{
    (void)unused;
    replay *r = context;
    uint32_t stack = r->stacks ? stack_of_event(r->stacks, e) : 0;
    if (!(MEMORY_KINDS & KIND_BIT(e->kind)))
        return;
    settle(r, e->kind == EVENT_DISCARD ? UINT64_MAX : e->time_ns - min_u64(e->time_ns, SAME_MOMENT_NS));
    r->now_ns = e->time_ns;
    memory_event next = describe(r, e);
    next.block.stack = stack;
    if (e->kind == EVENT_DISCARD)
        empty(r, next.live, MEMORY_FREED);
    else if (can_apply(r, &next, r->deferred.count))
        apply(r, &next);
    else
        *vec_add(&r->deferred) = next;
    settle(r, 0);
}

static void run_replay(replay r, uint64_t to_ns)
{
    trace *t = r.trace;
    if (!(t->kinds & MEMORY_KINDS))
        return;
    r.events_were_lost = r.found && caveats_of_range(t, &EVERYTHING).lost_events > 0;
    kind_set kinds = MEMORY_KINDS | (r.stacks && t->kinds & KIND_BIT(EVENT_STACK) ? STACK_CARRYING_KINDS : 0);
    each_event_in_order(t, &(selection){0, to_ns, kinds, NULL, false}, replay_event, &r);
    settle(&r, UINT64_MAX);
    r.now_ns = min_u64(to_ns, t->end_ns);
    map_each (entry, &r.moving)
        tell_and_free(&r, MEMORY_STILL_LIVE, entry->value.pointer);
    map_each (entry, &r.heaps) {
        empty(&r, entry->value.pointer, MEMORY_STILL_LIVE);
        free(entry->value.pointer);
    }
    block_room_free(&r.room);
    map_free(&r.moving);
    map_free(&r.heaps);
    map_free(&r.pool_of_site);
    ztk_intern_free(&r.pools);
    vec_free(&r.deferred);
}

void replay_memory(trace *t, uint64_t to_ns, finding_list *found, memory_handler *handle, void *context)
{
    run_replay((replay){.trace = t, .found = found, .handle = handle, .context = context}, to_ns);
}

void replay_memory_with_stacks(stack_table *stacks, uint64_t to_ns, memory_handler *handle, void *context)
{
    run_replay((replay){.trace = stacks->trace, .handle = handle, .context = context, .stacks = stacks}, to_ns);
}
