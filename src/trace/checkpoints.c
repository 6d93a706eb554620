#include "trace/checkpoints.h"

#include "base/map.h"
#include "format/heap.h"
#include "format/intern.h"
#include "trace/walker.h"

/* A block takes about ten bytes of a checkpoint, so these keep checkpoints to a few percent of the trace. */
enum { FEWEST_EVENTS_BETWEEN = 1 << 20, EVENTS_BETWEEN_PER_BLOCK = 32 };
enum { FEWEST_SLOTS = 16, SLOT_LIMIT = 1 << 22, ORIGINS_FULL_BYTES = 16 << 20, PART_BYTES = 1 << 20 };

/* A free is remembered for this long, in case the allocation before it is in a batch that has yet to come. */
#define LATEST_BATCH_NS UINT64_C(4000000000)

/* Most blocks are soon freed, so an origin is at first only copied. Those of the blocks that live on are numbered
 * together, once there are enough to be worth a pass over all slots. */
#define ORIGIN_IS_RECENT (UINT32_C(1) << 31)
enum { RECENT_FULL_BYTES = 2 << 20, RECENT_BYTES_PER_SLOT = 16 };

/* The latest event of an address. */
typedef struct {
    uint64_t address; /* 0 in an empty slot */
    uint64_t time_ns, size;
    uint32_t origin; /* 0 for a free; a number in `origins`; or with ORIGIN_IS_RECENT, a place in `recent` */
} address_slot;

typedef struct {
    address_slot *slots;
    uint32_t slot_count, used;
    uint64_t newest_ns;
    uint64_t forgotten_ns; /* the latest of the frees that are no longer remembered */
} process_heap;

typedef struct {
    uint32_t site, track, zone;
} origin_head;

typedef struct {
    bytes stack;        /* the one that waits for its allocation, between batches */
    uint64_t moving;    /* the old block of a realloc that has begun; or 0 */
    uint64_t moving_ns; /* when that began */
    uint64_t stack_ns;
} track_progress;

struct checkpointer {
    bool stopped;
    map heap_sites, process_of_track, latest_of_track, heaps, progress;
    intern_table origins; /* each an origin_head and a stack */
    bytes recent;         /* the same, each after its size as a u32 */
    size_t origins_full_bytes;
    uint64_t slots, live, events_since, newest_ns;
    walker walker;
};

checkpointer *checkpointer_open(void)
{
    checkpointer *c = NEW(checkpointer);
    c->origins_full_bytes = ORIGINS_FULL_BYTES;
    return c;
}

/* ---- The latest event of each address ---- */

static address_slot *first_slot(const process_heap *heap, uint64_t address)
{
    return &heap->slots[(address * UINT64_C(0x9E3779B97F4A7C15) >> 32) * heap->slot_count >> 32];
}

static address_slot *slot_of(const process_heap *heap, uint64_t address)
{
    address_slot *slot = first_slot(heap, address);
    while (slot->address != address && slot->address != 0)
        slot = slot + 1 == heap->slots + heap->slot_count ? heap->slots : slot + 1;
    return slot;
}

/* Forgets the frees from before that time, and leaves room for as many addresses again. */
static void rebuild_heap(checkpointer *c, process_heap *heap, uint64_t before_ns)
{
    process_heap old = *heap;
    heap->used = 0;
    for (address_slot *slot = old.slots; old.slots && slot < old.slots + old.slot_count; slot++) {
        if (slot->origin == 0 && slot->time_ns < before_ns) {
            heap->forgotten_ns = max_u64(heap->forgotten_ns, slot->time_ns);
            slot->address = 0;
        }
        heap->used += slot->address != 0;
    }
    heap->slot_count = FEWEST_SLOTS + heap->used / 2 * 5;
    c->slots += (uint64_t)heap->slot_count - old.slot_count;
    if (c->slots > SLOT_LIMIT) {
        c->stopped = true;
        *heap = old;
        return;
    }
    heap->slots = ztk_heap_zeroed(heap->slot_count * sizeof *heap->slots);
    for (const address_slot *slot = old.slots; old.slots && slot < old.slots + old.slot_count; slot++) {
        if (slot->address != 0)
            *slot_of(heap, slot->address) = *slot;
    }
    free(old.slots);
}

ALWAYS_INLINE void note_event(checkpointer *c, process_heap *heap, address_slot latest)
{
    if (heap->used >= heap->slot_count / 4 * 3)
        rebuild_heap(c, heap, heap->newest_ns - min_u64(heap->newest_ns, LATEST_BATCH_NS));
    if (c->stopped || latest.address == 0)
        return;
    address_slot *slot = slot_of(heap, latest.address);
    c->stopped = slot->address == 0 && latest.origin != 0 && latest.time_ns <= heap->forgotten_ns;
    heap->used += slot->address == 0;
    if (latest.time_ns >= slot->time_ns) {
        c->live += (uint64_t)(latest.origin != 0) - (slot->origin != 0);
        *slot = latest;
    }
}

/* ---- Batches ---- */

typedef struct {
    checkpointer *c;
    process_heap *heap;
    track_progress *track;
    text stack; /* the one that waits for its allocation */
    uint32_t known_site;
    uint64_t latest_ns;
} batch_work;

ALWAYS_INLINE void take_allocation(batch_work *work, const event *e)
{
    checkpointer *c = work->c;
    uint64_t address = event_word(e, 0);
    uint64_t size = event_word(e, 1);
    if (e->kind == EVENT_REALLOC_END) {
        bool failed = address == 0 && size > 0;
        note_event(c, work->heap, (address_slot){.address = failed ? 0 : work->track->moving, work->track->moving_ns});
        work->track->moving = 0;
    }
    /* The size and an origin_head. Copied whole, they would be loaded before their stores have landed. */
    const uint32_t start[] = {(uint32_t)(sizeof(origin_head) + work->stack.size), e->site, e->track,
                              e->depth ? e->parent : SITE_UNKNOWN};
    bytes_reserve(&c->recent, sizeof start + work->stack.size);
    for (size_t i = 0; i < COUNT_OF(start); i++)
        memcpy(c->recent.data + c->recent.size + i * sizeof *start, &start[i], sizeof *start);
    memcpy(c->recent.data + c->recent.size + sizeof start, work->stack.data, work->stack.size);
    note_event(c, work->heap, (address_slot){address, e->time_ns, size, (uint32_t)c->recent.size | ORIGIN_IS_RECENT});
    c->recent.size += sizeof start + work->stack.size;
    work->stack.size = 0;
    work->latest_ns = address != 0 ? e->time_ns : work->latest_ns;
}

ALWAYS_INLINE void take_event(void *context, const event *e)
{
    enum { AHEAD_BYTES = 24 * sizeof(uint64_t) };
    batch_work *work = context;
    checkpointer *c = work->c;
    track_progress *track = work->track;
    if (!(KIND_BIT(e->kind) & (MEMORY_KINDS | KIND_BIT(EVENT_STACK))) || c->stopped) {
        /* Out of the usual path: it becomes one load of two fields that were just stored, which stalls. */
        if (e->kind == EVENT_LOST && e->site == LOSS_POOL_FULL)
            work->stack.size = 0;
        return;
    }
    if (e->kind == EVENT_DISCARD || (e->site != work->known_site && !map_get(&c->heap_sites, e->site))) {
        c->stopped = e->kind != EVENT_STACK;
        return;
    }
    work->known_site = e->site;
    c->events_since++;
    work->heap->newest_ns = max_u64(work->heap->newest_ns, e->time_ns);
    if (e->kind == EVENT_STACK) {
        work->stack = e->payload;
        track->stack_ns = e->time_ns;
        return;
    }
    if (work->heap->slots && c->walker.numbers_taken + AHEAD_BYTES < c->walker.batch->numbers.size)
        PREFETCH((const char *)first_slot(work->heap, load_u64(e->payload.data + AHEAD_BYTES)));
    if (e->kind == EVENT_FREE) {
        note_event(c, work->heap, (address_slot){.address = event_word(e, 0), e->time_ns});
    } else if (e->kind == EVENT_REALLOC_BEGIN) {
        note_event(c, work->heap, (address_slot){.address = track->moving, track->moving_ns});
        track->moving = event_word(e, 0);
        track->moving_ns = e->time_ns;
    } else {
        take_allocation(work, e);
    }
}

static void ignore_zone(void *context, const finished_zone *zone)
{
    (void)context, (void)zone;
}

static void number_recent_origins(checkpointer *c)
{
    map_each (entry, &c->heaps) {
        const process_heap *heap = entry->value.pointer;
        for (address_slot *slot = heap->slots; heap->slots && slot < heap->slots + heap->slot_count; slot++) {
            if (!(slot->origin & ORIGIN_IS_RECENT))
                continue;
            const char *at = c->recent.data + (slot->origin & ~ORIGIN_IS_RECENT);
            uint32_t size;
            memcpy(&size, at, sizeof size);
            slot->origin = ztk_intern(&c->origins, (text){at + sizeof size, size});
        }
    }
    c->recent.size = 0;
}

static void take_batch(checkpointer *c, process_heap *heap, track_progress *track, const batch *b)
{
    batch_work work = {c, heap, track, bytes_text(&track->stack), SITE_LIMIT, 0};
    walker_start(&c->walker, b);
    walker_run(&c->walker, ignore_zone, take_event, &work);
    if (work.stack.data != track->stack.data || work.stack.size == 0) {
        track->stack.size = 0;
        bytes_add(&track->stack, work.stack);
    }
    c->newest_ns = max_u64(c->newest_ns, heap->newest_ns);
    if (work.latest_ns != 0)
        map_set(&c->latest_of_track, b->track, work.latest_ns);
    if (c->recent.size >= max_u64(RECENT_FULL_BYTES, RECENT_BYTES_PER_SLOT * c->slots))
        number_recent_origins(c);
}

static void let_go(checkpointer *c)
{
    map_each (entry, &c->heaps) {
        free(((process_heap *)entry->value.pointer)->slots);
        free(entry->value.pointer);
    }
    map_each (entry, &c->progress) {
        ztk_bytes_free(&((track_progress *)entry->value.pointer)->stack);
        free(entry->value.pointer);
    }
    map *maps[] = {&c->heap_sites, &c->process_of_track, &c->latest_of_track, &c->heaps, &c->progress};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    ztk_intern_free(&c->origins);
    ztk_bytes_free(&c->recent);
    walker_free(&c->walker);
    *c = (checkpointer){.stopped = true};
}

static bool has_memory_events(const batch *b)
{
    for (uint32_t i = 0; b->numbers.size > 0 && i < b->count; i++) {
        if (KIND_BIT(tag_kind(b->tags[i])) & MEMORY_KINDS)
            return true;
    }
    return false;
}

bool checkpointer_add(checkpointer *c, const batch *b)
{
    if (c->stopped)
        return false;
    if (c->heap_sites.count == 0) {
        c->stopped = has_memory_events(b);
    } else {
        uint64_t process = map_get(&c->process_of_track, b->track);
        process_heap *heap = map_find(&c->heaps, process);
        track_progress *track = map_find(&c->progress, b->track);
        if (!heap)
            map_put(&c->heaps, process, heap = NEW(process_heap));
        if (!track)
            map_put(&c->progress, b->track, track = NEW(track_progress));
        take_batch(c, heap, track, b);
    }
    if (c->stopped)
        let_go(c);
    return c->events_since >= max_u64(FEWEST_EVENTS_BETWEEN, EVENTS_BETWEEN_PER_BLOCK * c->live);
}

void checkpointer_describe(checkpointer *c, const meta_record *record)
{
    if (c->stopped)
        return;
    if (record->kind == META_SITE && site_is_of_heap(&record->site))
        map_set(&c->heap_sites, record->id, 1);
    if (record->kind == META_TRACK && record->track.process != 0)
        map_set(&c->process_of_track, record->id, record->track.process);
    process_heap *ended =
        record->kind == META_PROCESS && record->process.lifetime_ns != 0 ? map_find(&c->heaps, record->id) : NULL;
    if (ended)
        rebuild_heap(c, ended, UINT64_MAX);
}

void checkpointer_end_track(checkpointer *c, uint32_t track)
{
    track_progress *progress = map_find(&c->progress, track);
    if (progress)
        ztk_bytes_free(&progress->stack);
    free(progress);
    map_remove(&c->progress, track);
    map_remove(&c->process_of_track, track);
}

void checkpointer_close(checkpointer *c)
{
    let_go(c);
    free(c);
}

/* ---- Writing and reading ---- */

static void put_origin(const checkpointer *c, bytes *out, uint32_t origin)
{
    text key = ztk_intern_key(&c->origins, origin);
    origin_head head;
    memcpy(&head, key.data, sizeof head);
    ztk_bytes_varint(out, head.site);
    ztk_bytes_varint(out, head.track);
    ztk_bytes_varint(out, head.zone);
    ztk_bytes_varint(out, c->newest_ns - map_get(&c->latest_of_track, head.track));
    ztk_bytes_sized(out, (text){key.data + sizeof head, key.size - sizeof head});
}

static void append_part(const checkpointer *c, block_output *out, bytes *part, bool more_follow)
{
    append_block(out, (block_header){.kind = BLOCK_CHECKPOINT, .track = more_follow, .last_ns = c->newest_ns},
                 &(columns){{bytes_text(part)}, 1});
    part->size = 0;
}

static void forget_unused_origins(checkpointer *c, const map *used)
{
    if (c->origins.keys.size < c->origins_full_bytes)
        return;
    for (uint32_t origin = 1; origin <= c->origins.count; origin++) {
        if (!map_get(used, origin) && ztk_intern_key(&c->origins, origin).size > 0)
            ztk_intern_forget(&c->origins, origin);
    }
    ztk_intern_compact(&c->origins);
    c->origins_full_bytes = (size_t)max_u64(ORIGINS_FULL_BYTES, 2 * c->origins.keys.size);
}

checkpoint_record checkpointer_write(checkpointer *c, block_output *out)
{
    checkpoint_record record = {next_offset(out), c->newest_ns, c->newest_ns, text_of("")};
    map_each (entry, &c->progress) {
        const track_progress *track = entry->value.pointer;
        if (track->stack.size > 0)
            record.unsettled_ns = min_u64(record.unsettled_ns, track->stack_ns);
        if (track->moving != 0)
            record.unsettled_ns = min_u64(record.unsettled_ns, track->moving_ns);
    }
    number_recent_origins(c);
    map numbers = {0};
    bytes part = {0};
    uint64_t last_address = 0;
    map_each (entry, &c->heaps) {
        const process_heap *heap = entry->value.pointer;
        for (const address_slot *slot = heap->slots; heap->slots && slot < heap->slots + heap->slot_count; slot++) {
            if (slot->origin == 0)
                continue;
            uint64_t number = map_get(&numbers, slot->origin);
            ztk_bytes_varint(&part, number);
            if (number == 0) {
                map_set(&numbers, slot->origin, numbers.count + 1);
                put_origin(c, &part, slot->origin);
            }
            ztk_bytes_varint(&part, zigzag((int64_t)(slot->address - last_address)));
            ztk_bytes_varint(&part, slot->size);
            ztk_bytes_varint(&part, c->newest_ns - slot->time_ns);
            last_address = slot->address;
            if (part.size >= PART_BYTES)
                append_part(c, out, &part, true);
        }
    }
    append_part(c, out, &part, false);
    forget_unused_origins(c, &numbers);
    ztk_bytes_free(&part);
    map_free(&numbers);
    c->events_since = 0;
    return record;
}

bool next_checkpoint_block(scanner *in, uint64_t at_ns, uint32_t *origins, checkpoint_block *block)
{
    if (!scanner_more(in))
        return false;
    uint32_t number = (uint32_t)ztk_scan_at_most(in, *origins);
    block->origin_is_new = number == 0;
    block->origin = block->origin_is_new ? (*origins)++ : number - 1;
    if (block->origin_is_new) {
        block->from.site = (uint32_t)ztk_scan_at_most(in, SITE_LIMIT - 1);
        block->from.track = (uint32_t)ztk_scan_at_most(in, TRACK_LIMIT - 1);
        block->from.zone = (uint32_t)ztk_scan_at_most(in, SITE_LIMIT - 1);
        block->from.latest_ns = at_ns - ztk_scan_at_most(in, at_ns);
        block->from.stack = ztk_scan_sized(in);
    }
    block->address += (uint64_t)unzigzag(scan_varint(in));
    block->size = scan_varint(in);
    block->since_ns = at_ns - ztk_scan_at_most(in, at_ns);
    return !in->failed;
}
