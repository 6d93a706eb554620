/* Making a process's pool. */
#include "client/session/state.h"

#include "client/session/clock_choice.h"
#include "platform/stacks.h"

#include <errno.h>

enum { FEWEST_WRITERS = 4, FEWEST_SPARE_CHUNKS = 2 };

static pool_shape shape_for(uint64_t pool_bytes)
{
    /* Address space is scarce in a 32-bit process, which cannot have many threads anyway. */
    uint32_t share = sizeof(void *) < 8 ? 8 : 1;
    uint32_t large_chunks = (uint32_t)(pool_bytes * 3 / 4 / LARGE_CHUNK_BYTES);
    return (pool_shape){
        .writers = POOL_LIMIT_WRITERS / share,
        .arena_bytes = POOL_LIMIT_ARENA_BYTES / share,
        .large_chunks = large_chunks,
        .spare_chunks = (uint32_t)((pool_bytes - (uint64_t)large_chunks * LARGE_CHUNK_BYTES) / SMALL_CHUNK_BYTES),
    };
}

static pool_shape halved(pool_shape shape)
{
    return (pool_shape){
        .writers = (uint32_t)max_u64(shape.writers / 2, FEWEST_WRITERS),
        .arena_bytes = (uint32_t)max_u64(shape.arena_bytes / 2, SMALL_CHUNK_BYTES),
        .large_chunks = shape.large_chunks / 2,
        .spare_chunks = (uint32_t)max_u64(shape.spare_chunks / 2, FEWEST_SPARE_CHUNKS),
    };
}

/* Under a limit on address space, locked memory or file size, a smaller pool is better than none. */
static bool map_pool(client_state *state, pool_shape shape, uint32_t least_arena_bytes, int *fd)
{
    pool *p = &state->pool;
    for (;;) {
        shape.arena_bytes = (uint32_t)max_u64(shape.arena_bytes, least_arena_bytes);
        p->shape = shape;
        ztk_pool_layout(shape, &p->layout);
        if (ztk_pool_map(state, least_arena_bytes, fd))
            return true;
        if (shape.writers == FEWEST_WRITERS) {
            ztk_complain("not recording: cannot map memory for events: %s", ztk_error_text(errno));
            return false;
        }
        shape = halved(shape);
    }
}

static void describe_process(const pool *p, pool_facts facts)
{
    facts.magic = POOL_MAGIC;
    facts.version = POOL_VERSION;
    facts.shape = p->shape;
    facts.pid = ztk_os_process_id();
    facts.parent_pid = ztk_os_parent_id();
    facts.start_ns = ztk_os_monotonic_ns();
    ztk_os_process_name(facts.name, sizeof facts.name);
    p->header->facts = facts;
}

/* The writer keeps its chunk, as if all in it had been drained. */
static void carry_over_writer(const pool *p, uint32_t index)
{
    pool_writer *w = pool_writer_at(p, index);
    uint32_t cursor = PEEK(w->cursor);
    POKE(w->drained, cursor);
    POKE(w->request, 0);
    for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        POKE(w->lost[cause], 0);
    if (cursor == 0)
        return;
    uint32_t bitmap;
    uint32_t chunk = pool_chunk_index(p, pool_writer_offset(p, index) + cursor, &bitmap);
    atomic_fetch_or((_Atomic uint32_t *)pool_at(p, bitmap) + chunk / 32, 1U << chunk % 32);
}

/* No descriptor of the old pool is left for a recorder to have, and threads keep pointers into it. So new memory takes
 * its place, at the same address. No session is on meanwhile. */
static bool renew_pool(client_state *state, int *fd)
{
    if (fd)
        ztk_os_find_clock_offset(&state->clock_offset);
    const pool *old = &state->pool;
    pool renewed = *old;
    renewed.header = ztk_os_map_pool(old->layout.size, fd, &(bool){false});
    if (!renewed.header)
        return false;
    const pool_layout *l = &old->layout;
    uint32_t writers = (uint32_t)min_u64(PEEK(old->header->writers_used), old->shape.writers);
    uint32_t units = (uint32_t)min_u64(PEEK(old->header->arena_used), ztk_pool_arena_mapped(old) / ARENA_UNIT_BYTES);
    memcpy(pool_at(&renewed, l->writer_bits), pool_at(old, l->writer_bits), l->large_bits - l->writer_bits);
    memcpy(pool_writer_at(&renewed, 0), pool_writer_at(old, 0), writers * sizeof(pool_writer));
    memcpy(pool_at(&renewed, l->arena), pool_at(old, l->arena), (size_t)units * ARENA_UNIT_BYTES);
    POKE(renewed.header->writers_used, writers);
    POKE(renewed.header->arena_used, units);
    POKE(renewed.header->last_absence, PEEK(old->header->last_absence));
    for (uint32_t i = 0; i < writers; i++)
        carry_over_writer(&renewed, i);
    describe_process(&renewed, old->header->facts);
    if (ztk_pool_replace_pages(old, renewed.header))
        return true;
    if (fd)
        ztk_os_close_shared(*fd);
    return false;
}

static bool create_first_pool(client_state *state, int *fd)
{
    if (fd)
        ztk_os_find_clock_offset(&state->clock_offset);
    if (!map_pool(state, shape_for(state->settings.pool_bytes), 0, fd))
        return false;
    POKE(state->pool.header->arena_used, POOL_FIRST_SITE);
    state->clock = choose_clock();
    pool_facts facts = {.clock = state->clock};
    /* Asked once, since a fork may find the loader's lock taken for good. */
    static os_module program;
    static bool asked;
    if (!asked)
        ztk_os_program_module(&program);
    asked = true;
    if (program.build_id_size > 0) {
        facts.build_id_size = (uint8_t)min_u64(program.build_id_size, sizeof facts.build_id);
        memcpy(facts.build_id, program.build_id, facts.build_id_size);
    }
    ztk_calibrate(state->clock, &facts);
    describe_process(&state->pool, facts);
    return true;
}

bool ztk_pool_create(client_state *state, int *fd)
{
    pool earlier = state->pool;
    bool is_parents = earlier.header && earlier.header->facts.pid != state->process_id;
    if (!(is_parents ? ztk_pool_recreate : earlier.header ? renew_pool : create_first_pool)(state, fd))
        return false;
    if (is_parents)
        ztk_pool_unmap(&earlier);
    state->pool.header->facts.invited = state->settings.invited;
    return true;
}

bool ztk_pool_recreate(client_state *state, int *fd)
{
    if (fd)
        ztk_os_find_clock_offset(&state->clock_offset);
    /* The parent may still be adding sites, but none that this process has seen: those were whole before the fork. */
    pool parent = state->pool;
    uint32_t last_absence = atomic_load(&parent.header->last_absence);
    uint32_t used =
        (uint32_t)min_u64(PEEK(parent.header->arena_used), ztk_pool_arena_mapped(&parent) / ARENA_UNIT_BYTES);
    if (!map_pool(state, parent.shape, used * ARENA_UNIT_BYTES, fd)) {
        state->pool = parent;
        return false;
    }
    const pool *own = &state->pool;
    memcpy(pool_at(own, own->layout.arena), pool_at(&parent, parent.layout.arena), (size_t)used * ARENA_UNIT_BYTES);
    POKE(own->header->arena_used, used);
    POKE(own->header->last_absence, last_absence);
    describe_process(own, parent.header->facts);
    own->header->facts.forked = true;
    return true;
}
