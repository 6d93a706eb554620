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

bool ztk_pool_create(client_state *state, int *fd)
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
