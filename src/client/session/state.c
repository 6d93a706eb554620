#include "client/session/state.h"

#include "format/bytes.h"

/* On until the library has looked, so that an event before our constructor makes it look. */
uint32_t ztk_active = 1;

client_gate ztk_gate;
KEPT HIDDEN client_copy ztk_this_copy;
pool_writer ztk_no_writer = {.busy = 1};
OS_THREAD_LOCAL client_thread ztk_thread = {.writer = NO_WRITER};

void ztk_copy_publish(uint32_t session)
{
    uint32_t shifted = session << NESTING_SESSION_SHIFT;
    atomic_store_explicit(&ztk_gate.session, shifted, memory_order_release);
    POKE(ztk_gate.fast, session && client()->clock == CLOCK_KIND_COUNTER ? shifted : 0);
    atomic_store_explicit(&ztk_gate.attached, 1, memory_order_release);
    atomic_store_explicit(AS_ATOMIC(uint32_t, ztk_active), session, memory_order_relaxed);
}

uint32_t ztk_session_next(client_state *state)
{
    state->last_session = session_after(state->last_session);
    return state->last_session;
}

void ztk_session_publish(client_state *state, uint32_t session)
{
    spin_lock(&state->copies_lock);
    POKE(state->gave_up_at, 0);
    POKE(state->session, session);
    for (const client_copy *copy = state->copies; copy; copy = copy->next)
        copy->publish(session);
    spin_unlock(&state->copies_lock);
}
