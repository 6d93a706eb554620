/* The forks of a program that listens, which are part of its captures. */
#include "client/session/state.h"

enum { SILENT_AFTER_MS = 2000, ALL_FORKS_PASS_BYTES = 4 << 20, LEAST_PASS_BYTES = 128 << 10 };

static uint32_t clock_ms(void)
{
    return (uint32_t)(ztk_os_monotonic_ns() / NS_PER_MS);
}

static bool leader_is_alive(const fork_board *board)
{
    uint32_t alive_ms = atomic_load(&board->alive_ms);
    return atomic_load(&board->leader) != 0 && clock_ms() - alive_ms < SILENT_AFTER_MS;
}

static bool parent_leads(const fork_table *t, const fork_board *board)
{
    return t->to_parent && t->to_parent->parent_pid == atomic_load(&board->leader);
}

bool ztk_forks_follow(client_state *state)
{
    fork_table *t = &state->forks;
    const fork_board *board = atomic_load(&t->board);
    if (!board)
        return false;
    uint32_t session = atomic_load(&board->session);
    bool is_drained = parent_leads(t, board) && atomic_load(&t->to_parent->stage) == LINK_IN_USE;
    bool captured = session != 0 && leader_is_alive(board);
    POKE(state->may_wait, is_drained && captured && PEEK(board->may_wait));
    if (session != t->followed_session) {
        t->followed_session = session;
        state->last_session = session ? session : state->last_session;
        atomic_store(&t->duty, is_drained ? DUTY_NONE : DUTY_MARK);
        ztk_session_publish(state, session);
    }
    return captured;
}

void ztk_forks_stop_following(client_state *state)
{
    fork_table *t = &state->forks;
    const fork_board *board = atomic_load(&t->board);
    if (t->followed_session != 0)
        ztk_session_publish(state, 0);
    t->followed_session = 0;
    atomic_store(&t->duty, DUTY_NONE);
    ztk_forks_leave_parent(state);
    while (board && parent_leads(t, board) && leader_is_alive(board) && atomic_load(&t->to_parent->stage) == LINK_LEFT)
        ztk_os_nap(MILLISECONDS(1));
}

void ztk_forks_lead(client_state *state)
{
    fork_board *board = atomic_load(&state->forks.board);
    if (!board)
        return;
    if (atomic_load(&board->leader) != state->process_id) {
        ztk_forks_stop_following(state);
        POKE(state->may_wait, state->settings.wait_when_full);
        atomic_store(&board->session, 0);
        atomic_store(&board->leader, state->process_id);
    }
    POKE(board->may_wait, state->settings.wait_when_full || PEEK(state->may_wait));
    atomic_store(&board->alive_ms, clock_ms());
}

/* A fork needs a later session than the one that its parent had when it was made. */
static uint32_t session_of_forks(const client_state *state)
{
    return session_after(state->last_session);
}

/* A fork is part of the trace from its first event on. */
static bool need_source(client_state *state, fork_link *link, bool reuses_pool)
{
    pool p = {0};
    pool_facts facts = {0};
    if (link->source || !state->service.has_session || !ztk_fork_map_pool(state, link, &p, &facts))
        return link->source != NULL;
    drain *d = &state->service.drain;
    if (!(link->source = ztk_heap_zeroed(sizeof *link->source))) {
        d->stream.failed = true;
        ztk_fork_unmap_pool(state, link);
        return false;
    }
    source_options options = {.session = session_of_forks(state), .reuses_pool = reuses_pool, .joined_late = true};
    facts.start_ns = max_u64(facts.start_ns, d->recording.start_ns);
    ztk_source_open(link->source, d, &p, &facts, options);
    return true;
}

void ztk_forks_begin_session(client_state *state)
{
    fork_board *board = atomic_load(&state->forks.board);
    for (fork_link *link = state->forks.links; link; link = link->next)
        need_source(state, link, true);
    if (board) {
        atomic_store(&board->missed_pid, 0);
        atomic_store(&board->session, session_of_forks(state));
    }
}

pass_result ztk_forks_pass(client_state *state, bool flush)
{
    pass_result most = PASS_IDLE;
    for (fork_link *link = state->forks.links; link; link = link->next) {
        if (!need_source(state, link, false))
            continue;
        link->source->pass_bytes = max_u64(ALL_FORKS_PASS_BYTES / state->forks.link_count, LEAST_PASS_BYTES);
        pass_result result = ztk_source_pass(link->source);
        most = result > most ? result : most;
        link->source->ids_are_local = state->service.source.ids_are_local;
        if (flush)
            ztk_source_flush(link->source);
    }
    return most;
}

bool ztk_forks_are_waiting(const client_state *state)
{
    const fork_link *link = state->forks.links;
    while (link && !PEEK(((pool_header *)link->pool_start)->waiting))
        link = link->next;
    return link != NULL;
}

static void close_source(client_state *state, fork_link *link, bool has_ended)
{
    if (!need_source(state, link, false))
        return;
    finish_source(link->source, has_ended ? ENDING_GONE : ENDING_RUNNING);
    ztk_heap_free(link->source, sizeof *link->source);
    link->source = NULL;
    ztk_fork_unmap_pool(state, link);
}

bool ztk_forks_finish_captured(client_state *state, fork_link *link, bool has_ended)
{
    /* Until the capture has caught up, the events of one that has ended stay in its pool. */
    if (has_ended && state->service.out.size >= SERVICE_BACKLOG_BYTES)
        return false;
    close_source(state, link, has_ended);
    return true;
}

void ztk_forks_end_session(client_state *state)
{
    ztk_forks_review(state, true, ztk_forks_finish_captured);
    fork_board *board = atomic_load(&state->forks.board);
    for (fork_link *link = state->forks.links; link; link = link->next)
        close_source(state, link, false);
    if (board)
        atomic_store(&board->session, 0);
}
