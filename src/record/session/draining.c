#include "record/session/draining.h"

#include <pthread.h>

struct draining {
    drain_sharing sharing; /* first, so that it leads back here */
    pthread_mutex_t lock;
    drain *drain;
    trace_writer *writer;
    team *team;
    VEC(source *) sources;
    VEC(source *) pressed;
    pass_result result; /* of the pass that is under way, or the last */
};

typedef struct {
    drain_sharing *sharing;
    void (*take_turn)(void *pass, uint32_t turn);
    void *pass;
} turns;

static void lock(drain_sharing *sharing)
{
    pthread_mutex_lock(&((draining *)sharing)->lock);
}

static void unlock(drain_sharing *sharing)
{
    pthread_mutex_unlock(&((draining *)sharing)->lock);
}

static void take_one_turn(void *context, uint32_t turn, uint32_t worker)
{
    (void)worker;
    const turns *t = context;
    lock(t->sharing);
    t->take_turn(t->pass, turn);
    unlock(t->sharing);
}

static void share_turns(drain_sharing *sharing, uint32_t count, void (*take_turn)(void *pass, uint32_t turn),
                        void *pass)
{
    unlock(sharing);
    team_run(((draining *)sharing)->team, count, take_one_turn, &(turns){sharing, take_turn, pass});
    lock(sharing);
}

draining *draining_open(drain *d, trace_writer *writer, uint32_t cores)
{
    draining *all = NEW(draining);
    *all =
        (draining){.sharing = {lock, unlock, share_turns, 0}, .drain = d, .writer = writer, .team = team_open(cores)};
    pthread_mutex_init(&all->lock, NULL);
    return all;
}

void draining_add(draining *all, source *s)
{
    *vec_add(&all->sources) = s;
}

static void pass_over(draining *all, source *s)
{
    pass_result result = ztk_source_pass(s);
    all->result = result > all->result ? result : all->result;
}

static void pass_over_pressed(void *context, uint32_t index)
{
    draining *all = context;
    pass_over(all, all->pressed.items[index]);
}

pass_result draining_pass(draining *all)
{
    bool behind = all->result == PASS_BEHIND && team_size(all->team) > 1;
    all->result = PASS_IDLE;
    all->pressed.count = 0;
    vec_each (source *, s, &all->sources) {
        if (behind && ztk_source_is_pressed(*s))
            *vec_add(&all->pressed) = *s;
        else
            pass_over(all, *s);
    }
    all->sources.count = 0;
    /* With one pool, the team shares its threads; with more, the pools. */
    if (all->writer)
        trace_writer_share(all->writer, all->pressed.count > 0 ? all->team : NULL);
    if (all->pressed.count > 0) {
        uint64_t round_bytes = (uint64_t)team_size(all->team) * ROUND_EVENTS * sizeof(uint64_t);
        all->sharing.pass_bytes = max_u64(round_bytes / all->pressed.count, LARGE_CHUNK_BYTES);
        all->drain->sharing = &all->sharing;
        lock(&all->sharing);
        share_turns(&all->sharing, all->pressed.count, pass_over_pressed, all);
        unlock(&all->sharing);
        all->drain->sharing = NULL;
    }
    return all->result;
}

void draining_close(draining *all)
{
    if (all->writer)
        trace_writer_share(all->writer, NULL);
    team_close(all->team);
    pthread_mutex_destroy(&all->lock);
    vec_free(&all->sources);
    vec_free(&all->pressed);
    free(all);
}
