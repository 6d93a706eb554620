/* The links between a process and its forks, from either side. */
#include "client/session/state.h"

#include <errno.h>

#define REVIEW_EVERY_NS MILLISECONDS(40)
#define FILE_WITHIN_NS MILLISECONDS(2000)

/* A fork handler is not told that the fork failed. */
#define TAKEN_WITHIN_NS MILLISECONDS(10000)

_Static_assert(sizeof(fork_link) <= OS_GRANULE_BYTES, "the pool follows it");

static void unmap_link(fork_link *link)
{
    if (link)
        ztk_os_unmap(link, OS_GRANULE_BYTES);
}

static bool change_stage(fork_link *link, uint32_t from, link_stage to)
{
    return atomic_compare_exchange_strong(&link->stage, &from, to);
}

/* ---- Across a fork ---- */

void ztk_forks_before(client_state *state)
{
    fork_table *t = &state->forks;
    if (!atomic_load(&t->wants_links) || ztk_os_key_get(t->key) || state->pool.layout.size < OS_GRANULE_BYTES)
        return;
    fork_link *link =
        ztk_os_map_shared(OS_GRANULE_BYTES + (size_t)state->pool.layout.size, 2 * (size_t)OS_GRANULE_BYTES);
    if (!link)
        return;
    link->parent_pid = state->process_id;
    link->made_ns = ztk_os_monotonic_ns();
    link->pool_start = (char *)link + OS_GRANULE_BYTES;
    ztk_os_key_set(t->key, link);
}

void ztk_forks_in_parent(client_state *state)
{
    fork_table *t = &state->forks;
    fork_link *link = ztk_os_key_get(t->key);
    if (!link)
        return;
    ztk_os_key_set(t->key, NULL);
    ztk_os_keep_from_forks(link, 2 * (size_t)OS_GRANULE_BYTES);
    link->next = atomic_load(&t->new_links);
    while (!atomic_compare_exchange_weak(&t->new_links, &link->next, link)) {
    }
}

void ztk_forks_in_child(client_state *state)
{
    fork_table *t = &state->forks;
    unmap_link(t->to_parent);
    t->to_parent = ztk_os_key_get(t->key);
    ztk_os_key_set(t->key, NULL);
    POKE(t->new_links, NULL);
    POKE(t->duty, DUTY_NONE);
    t->links = NULL;
    t->link_count = t->followed_session = 0;
}

bool ztk_forks_share_pool(client_state *state)
{
    const pool *p = &state->pool;
    fork_link *link = state->forks.to_parent;
    if (!link || atomic_load(&link->stage) != LINK_NEW)
        return true;
    link->pid = state->process_id;
    atomic_store(&link->thread_id, link->pid);
    /* The parent could not watch a child in another pid namespace, which sees it as 0. */
    if (ztk_os_parent_id() == 0 || !ztk_os_can_extend_shared() || !change_stage(link, LINK_NEW, LINK_IN_USE)) {
        change_stage(link, LINK_NEW, LINK_LEFT);
        ztk_os_unmap((char *)link + OS_GRANULE_BYTES, OS_GRANULE_BYTES);
        return true;
    }
    return ztk_os_extend_shared((char *)link + OS_GRANULE_BYTES, p->layout.size, p->header) ||
           !change_stage(link, LINK_IN_USE, LINK_LEFT);
}

/* ---- The child's side ---- */

void ztk_forks_note_missed(client_state *state)
{
    fork_board *board = atomic_load(&state->forks.board);
    if (board)
        atomic_store(&board->missed_pid, ztk_os_process_id());
}

void ztk_forks_do_duty(client_state *state)
{
    _Atomic uint32_t *duty = &state->forks.duty;
    if (PEEK(*duty) == DUTY_NONE)
        return;
    int saved_errno = errno;
    if (atomic_compare_exchange_strong(duty, &(uint32_t){DUTY_MARK}, DUTY_NONE)) {
        ztk_forks_note_missed(state);
        ztk_copy_publish(0);
    }
    /* The next thing that the process does may be _exit. */
    atomic_compare_exchange_strong(duty, &(uint32_t){DUTY_FILE}, DUTY_FILE_ASKED);
    uint64_t start_ns = ztk_os_monotonic_ns();
    while (atomic_load(duty) == DUTY_FILE_ASKED && ztk_os_monotonic_ns() - start_ns < FILE_WITHIN_NS) {
        ztk_os_wake(&state->service.stop);
        ztk_os_wait(duty, DUTY_FILE_ASKED, MILLISECONDS(1));
    }
    errno = saved_errno;
}

void ztk_forks_name_thread(const client_state *state, uint32_t thread_id)
{
    if (state->forks.to_parent)
        atomic_store(&state->forks.to_parent->thread_id, thread_id);
}

void ztk_forks_leave_parent(client_state *state)
{
    if (state->forks.to_parent)
        change_stage(state->forks.to_parent, LINK_IN_USE, LINK_LEFT);
}

/* ---- The parent's side ---- */

static void mark_missed(client_state *state, uint32_t pid)
{
    service *s = &state->service;
    process_record process = {.pid = pid,
                              .start_ns = ztk_os_monotonic_ns(),
                              .clock = CLOCK_KIND_FOREIGN,
                              .unrecorded = UNRECORDED_NOT_FOLLOWED,
                              .name = text_of(state->pool.header->facts.name),
                              .host = text_of(s->drain.host)};
    stream *out = &s->drain.stream;
    ztk_stream_describe(out, &(meta_record){META_PROCESS, ztk_stream_new_process(out), .process = process});
    s->has_events = true;
}

bool ztk_fork_map_pool(client_state *state, fork_link *link, pool *p, pool_facts *facts)
{
    /* A thread takes a writer only once the pool has been described. */
    if (atomic_load(&link->stage) == LINK_NEW || atomic_load(&((pool_header *)link->pool_start)->writers_used) == 0)
        return false;
    void *whole = ztk_os_extend_shared(link->pool_start, state->pool.layout.size, NULL);
    link->pool_start = whole ? whole : link->pool_start;
    if (whole && ztk_pool_open(p, facts, whole, state->pool.layout.size))
        return true;
    if (whole)
        ztk_fork_unmap_pool(state, link);
    if (atomic_exchange(&link->stage, LINK_DROPPED) != LINK_DROPPED && !atomic_load(&link->has_file))
        mark_missed(state, link->pid);
    return false;
}

void ztk_fork_unmap_pool(const client_state *state, const fork_link *link)
{
    ztk_os_unmap((char *)link->pool_start + OS_GRANULE_BYTES, state->pool.layout.size - OS_GRANULE_BYTES);
}

static void adopt_new_links(fork_table *t)
{
    for (fork_link *link = atomic_exchange(&t->new_links, NULL), *next; link; link = next) {
        next = link->next;
        link->next = t->links;
        t->links = link;
        t->link_count++;
    }
}

static void drop_link(fork_table *t, fork_link **place)
{
    fork_link *link = *place;
    *place = link->next;
    t->link_count--;
    ztk_os_unmap(link->pool_start, OS_GRANULE_BYTES);
    atomic_store(&link->stage, LINK_DROPPED);
    unmap_link(link);
}

static bool fork_has_ended(fork_link *link)
{
    uint32_t thread_id = atomic_load(&link->thread_id);
    return ztk_os_other_thread_gone(link->pid, thread_id) && atomic_load(&link->thread_id) == thread_id;
}

/* Returns whether the link is of no more use. */
static bool finish_link(client_state *state, fork_link *link, uint64_t now_ns, fork_finisher *finish)
{
    uint32_t stage = atomic_load(&link->stage);
    if (stage == LINK_NEW)
        return now_ns > link->made_ns + TAKEN_WITHIN_NS && change_stage(link, LINK_NEW, LINK_DROPPED);
    bool has_ended = stage == LINK_IN_USE && fork_has_ended(link);
    return (has_ended || stage != LINK_IN_USE) && finish(state, link, has_ended);
}

void ztk_forks_review(client_state *state, bool at_once, fork_finisher *finish)
{
    fork_table *t = &state->forks;
    fork_board *board = atomic_load(&t->board);
    uint64_t now_ns = ztk_os_monotonic_ns();
    adopt_new_links(t);
    if (!board || (!at_once && t->next_review_ns - now_ns <= REVIEW_EVERY_NS))
        return;
    t->next_review_ns = now_ns + REVIEW_EVERY_NS;
    for (fork_link **place = &t->links; *place;) {
        if (finish_link(state, *place, now_ns, finish))
            drop_link(t, place);
        else
            place = &(*place)->next;
    }
    uint32_t leader = atomic_load(&board->leader);
    bool ours_to_tell =
        state->service.has_session && !state->service.failed && (!leader || leader == state->process_id);
    uint32_t missed_pid = ours_to_tell ? atomic_exchange(&board->missed_pid, 0) : 0;
    if (missed_pid)
        mark_missed(state, missed_pid);
}

/* ---- A recording of this process's own ---- */

void ztk_forks_open(client_state *state)
{
    fork_table *t = &state->forks;
    fork_board *board = ztk_os_map_shared(sizeof *board, sizeof *board);
    POKE(t->duty, DUTY_NONE);
    if (board)
        atomic_store(&board->leader, state->process_id);
    atomic_store(&t->board, board);
    atomic_store(&t->wants_links, board != NULL);
}

void ztk_forks_close(client_state *state)
{
    fork_table *t = &state->forks;
    atomic_store(&t->wants_links, false);
    adopt_new_links(t);
    while (t->links)
        drop_link(t, &t->links);
    /* In a fork, a first event may still need it. */
    if (!state->pool.header->facts.forked && atomic_load(&t->board))
        ztk_os_unmap(atomic_exchange(&t->board, NULL), sizeof(fork_board));
}
