#include "record/session/draining.h"

#include "platform/clock.h"

#include <pthread.h>

/* How full a pool is, in percent, when more cores drain it, and when it is copied out. */
enum { SHARE_ABOVE = 25, COPY_ABOVE = 50 };

/* For so long after copying, the program is taken to need every core. The passes are then short, since the recorder
 * gets little time, and must be back before the pool is full. */
#define CROWDED_NS MILLISECONDS(150)
enum { CROWDED_PASS_BYTES = 256 << 10 };

struct draining {
    drain_sharing sharing; /* first, so that it leads back here */
    pthread_mutex_t lock;
    drain *drain;
    trace_writer *writer;
    team *team;
    VEC(backlog *) pools;
    VEC(backlog *) pressed;
    uint64_t copied_ns;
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
    *all = (draining){.sharing = {lock, unlock, share_turns}, .drain = d, .writer = writer, .team = team_open(cores)};
    pthread_mutex_init(&all->lock, NULL);
    return all;
}

void draining_add(draining *all, backlog *of_pool)
{
    *vec_add(&all->pools) = of_pool;
}

static void pass_over(draining *all, backlog *b, uint64_t pass_bytes)
{
    b->source->pass_bytes = pass_bytes;
    pass_result result = ztk_source_pass(b->source);
    result = backlog_has_rounds(b) ? PASS_BEHIND : result;
    all->result = result > all->result ? result : all->result;
    backlog_advance(b);
}

static void pass_over_pressed(void *context, uint32_t index)
{
    draining *all = context;
    uint64_t round_bytes = (uint64_t)team_size(all->team) * ROUND_EVENTS * sizeof(uint64_t);
    pass_over(all, all->pressed.items[index], max_u64(round_bytes / all->pressed.count, LARGE_CHUNK_BYTES));
}

pass_result draining_pass(draining *all)
{
    uint64_t now_ns = ztk_os_monotonic_ns();
    all->result = PASS_IDLE;
    all->pressed.count = 0;
    vec_each (backlog *, b, &all->pools) {
        uint32_t fullness = ztk_source_fullness((*b)->source);
        bool copy =
            all->writer && fullness > (backlog_has_rounds(*b) ? SHARE_ABOVE : COPY_ABOVE) && !(*b)->source->ended_ns;
        if (copy)
            all->copied_ns = backlog_copy_round(*b) ? now_ns : 0;
        if (all->copied_ns + CROWDED_NS > now_ns)
            pass_over(all, *b, CROWDED_PASS_BYTES);
        else if (team_size(all->team) > 1 && (fullness > SHARE_ABOVE || backlog_has_rounds(*b)))
            *vec_add(&all->pressed) = *b;
        else
            pass_over(all, *b, 0);
    }
    all->pools.count = 0;
    /* With one pool, the team shares its threads; with more, the pools. */
    if (all->writer)
        trace_writer_share(all->writer, all->pressed.count > 0 ? all->team : NULL);
    if (all->pressed.count > 0) {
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
    vec_free(&all->pools);
    vec_free(&all->pressed);
    free(all);
}
