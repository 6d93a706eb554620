/* Handing a pool to `zonetick record`: at a program's start, and in the child of a fork. */
#include "client/session/state.h"

#include <errno.h>

/* How long a pool is offered. A fork knows that its recorder was there a moment ago; a new program does not. */
#define FORK_OFFERS_NS MILLISECONDS(10000)
#define PROGRAM_OFFERS_NS MILLISECONDS(3000)

static const char *recorder_name(const client_state *state)
{
    return state->settings.recorder + RECORDER_KEY_BYTES;
}

/* For a process that cannot use the recorder's socket: it holds the pool's descriptor until the recorder has found it.
 */
static bool offer_pool(client_state *state, pool_header *parent)
{
    _Atomic uint32_t *offer = &state->pool.header->offer;
    uint32_t open = offer_for(recorder_name(state));
    atomic_store(offer, open);
    if (parent)
        atomic_fetch_add(&parent->forks_offering, 1);
    uint64_t until_ns = ztk_os_monotonic_ns() + (parent ? FORK_OFFERS_NS : PROGRAM_OFFERS_NS);
    while (atomic_load(offer) == open && ztk_os_monotonic_ns() < until_ns && !(parent && pool_recorder_gone(parent)))
        ztk_os_wait(offer, open, MILLISECONDS(20));
    return !atomic_compare_exchange_strong(offer, &open, OFFER_NONE);
}

/* Without a pool, it only tells the recorder that this process is missed. */
static int greet(const client_state *state, int fd)
{
    recorder_greeting greeting = {.pool_version = POOL_VERSION};
    memcpy(greeting.key, state->settings.recorder, sizeof greeting.key);
    return ztk_os_recorder_greet(recorder_name(state), &greeting, sizeof greeting, fd);
}

static bool hand_over(client_state *state, int fd, pool_header *parent)
{
    /* A new one in the child of a fork, where the zones that were open are the parent's to end. */
    state->pool.header->facts.session = ztk_session_next(state);
    int error = greet(state, fd);
    bool taken = !error || (error != ECONNREFUSED && offer_pool(state, parent));
    ztk_os_close_shared(fd);
    if (!taken && !state->settings.unasked && !state->settings.invited)
        ztk_complain("not recording process %u: `zonetick record` %s", state->process_id,
                     error == ECONNREFUSED ? "has ended" : "has ended, or cannot see this process");
    return taken;
}

static void begin_session(client_state *state)
{
    POKE(state->may_wait, state->settings.wait_when_full);
    ztk_session_publish(state, state->pool.header->facts.session);
}

/* A recorder that died before it opened the pool would leave no sign, and a process that it had invited would then
 * record for nobody, and refuse the next. */
static bool await_drain(client_state *state)
{
    uint64_t until_ns = ztk_os_monotonic_ns() + PROGRAM_OFFERS_NS;
    const pool_header *header = state->pool.header;
    while (PEEK(header->heartbeat) == 0 && !pool_recorder_gone(header) && ztk_os_monotonic_ns() < until_ns)
        ztk_os_nap(MILLISECONDS(1) / 10);
    return PEEK(header->heartbeat) != 0;
}

bool ztk_greet_recorder(client_state *state)
{
    int fd = -1;
    if (!ztk_pool_create(state, &fd)) {
        greet(state, -1);
        if (state->pool.header)
            POKE(state->pool.header->recorder_left, 1);
        return false;
    }
    if (hand_over(state, fd, NULL) && (!state->settings.invited || await_drain(state))) {
        begin_session(state);
        return true;
    }
    /* The program has been running, so its threads may have writers in this pool. */
    if (state->settings.invited) {
        POKE(state->pool.header->recorder_left, 1);
        return false;
    }
    ztk_pool_unmap(&state->pool);
    state->pool.header = NULL;
    if (state->settings.unasked)
        state->settings.mode = MODE_IDLE;
    return false;
}

/* On failure the parent's pool stays, unused but for the note that is left there, and for this process's own forks. */
static void *replace_pool(void *context)
{
    client_state *state = context;
    pool parent = state->pool;
    int fd = -1;
    bool has_pool = ztk_pool_recreate(state, &fd);
    if (has_pool && hand_over(state, fd, parent.header))
        return NULL;
    if (has_pool)
        ztk_pool_unmap(&state->pool);
    state->pool = parent;
    pool_note_missed_fork(parent.header, state->process_id, has_pool ? UNRECORDED_UNREACHABLE : UNRECORDED_NO_POOL);
    return NULL;
}

void ztk_greet_recorder_in_child(client_state *state, bool in_fork_handler)
{
    pool parent = state->pool;
    if (pool_recorder_gone(parent.header))
        return;
    if (in_fork_handler)
        ztk_os_run_with_spare_descriptors(recorder_name(state), replace_pool, state);
    else
        replace_pool(state);
    if (state->pool.header == parent.header)
        return;
    /* Elsewhere the caller may be looking at its old writer. */
    if (in_fork_handler)
        ztk_pool_unmap(&parent);
    begin_session(state);
}
