#include "base/team.h"

#include "base/vec.h"
#include "platform/os.h"

#include <assert.h>
#include <pthread.h>

typedef struct {
    team *team;
    os_thread thread;
} helper;

struct team {
    uint32_t size, started;
    helper helpers[TEAM_LIMIT]; /* from [1] */

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t has_items, all_done;
    team_job *job; /* NULL between lists */
    void *context;
    uint32_t count, taken, done;
    bool closing;
};

team *team_open(uint32_t size)
{
    team *t = NEW(team);
    t->size = (uint32_t)min_u64(max_u64(size, 1), TEAM_LIMIT);
    t->started = 1;
    pthread_mutex_init(&t->lock, NULL);
    pthread_cond_init(&t->has_items, NULL);
    pthread_cond_init(&t->all_done, NULL);
    return t;
}

uint32_t team_size(const team *t)
{
    return t ? t->size : 1;
}

/* Called with the lock, which it lets go of for each item. */
static void do_items(team *t, uint32_t worker)
{
    while (t->taken < t->count) {
        uint32_t item = t->taken++;
        pthread_mutex_unlock(&t->lock);
        t->job(t->context, item, worker);
        pthread_mutex_lock(&t->lock);
        if (++t->done == t->count)
            pthread_cond_signal(&t->all_done);
    }
}

static void *help(void *argument)
{
    helper *self = argument;
    team *t = self->team;
    pthread_mutex_lock(&t->lock);
    while (!t->closing) {
        do_items(t, (uint32_t)(self - t->helpers));
        pthread_cond_wait(&t->has_items, &t->lock);
    }
    pthread_mutex_unlock(&t->lock);
    return NULL;
}

/* False if the team is busy. If threads cannot be started, those that there are do the work. */
static bool share_out(team *t, uint32_t count, team_job *job, void *context)
{
    pthread_mutex_lock(&t->lock);
    bool idle = !t->job;
    if (idle) {
        t->job = job;
        t->context = context;
        t->count = count;
        t->taken = t->done = 0;
        for (helper *next; t->started < min_u64(t->size, count); t->started++) {
            next = &t->helpers[t->started];
            next->team = t;
            if (ztk_os_thread_start(&next->thread, help, next) != 0)
                break;
        }
        pthread_cond_broadcast(&t->has_items);
        do_items(t, 0);
        while (t->done < count)
            pthread_cond_wait(&t->all_done, &t->lock);
        t->job = NULL;
    }
    pthread_mutex_unlock(&t->lock);
    return idle;
}

void team_run(team *t, uint32_t count, team_job *job, void *context)
{
    if (team_size(t) > 1 && count > 1 && share_out(t, count, job, context))
        return;
    for (uint32_t item = 0; item < count; item++)
        job(context, item, 0);
}

void team_close(team *t)
{
    if (!t)
        return;
    pthread_mutex_lock(&t->lock);
    assert(!t->job);
    t->closing = true;
    pthread_cond_broadcast(&t->has_items);
    pthread_mutex_unlock(&t->lock);
    for (uint32_t i = 1; i < t->started; i++)
        ztk_os_thread_join(t->helpers[i].thread);
    pthread_cond_destroy(&t->has_items);
    pthread_cond_destroy(&t->all_done);
    pthread_mutex_destroy(&t->lock);
    free(t);
}
