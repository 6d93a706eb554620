#include "jobs.h"

#include <zonetick/pthread.h>

#include <stdbool.h>
#include <stdlib.h>

enum { WORKERS = 2 };

static pthread_mutex_t job_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t workers[WORKERS];
static job *current;
static int total, taken, done;
static bool stopping;

/* The lock is held before and after. */
static void run_next_job(void)
{
    int index = taken++;
    job *run = current;
    ZTK_MUTEX_UNLOCK(&job_lock);
    run(index);
    ZTK_MUTEX_LOCK(&job_lock);
    if (++done == total)
        pthread_cond_broadcast(&changed);
}

static void *work(void *name)
{
    ZTK_THREAD_NAME(name);
    ZTK_MUTEX_LOCK(&job_lock);
    while (!stopping) {
        if (taken < total)
            run_next_job();
        else
            ZTK_COND_WAIT(&changed, &job_lock);
    }
    ZTK_MUTEX_UNLOCK(&job_lock);
    return NULL;
}

void jobs_start(void)
{
    static char names[WORKERS][8] = {"jobs 1", "jobs 2"};
    for (int i = 0; i < WORKERS; i++) {
        if (pthread_create(&workers[i], NULL, work, names[i]) != 0)
            abort();
    }
}

void jobs_run(job *run, int count)
{
    ZTK_MUTEX_LOCK(&job_lock);
    current = run;
    total = count;
    taken = done = 0;
    pthread_cond_broadcast(&changed);
    while (taken < total)
        run_next_job();
    while (done < total) {
        ZTK_ZONE_COLOR("wait for jobs", ZTK_COLOR_GRAY);
        ZTK_COND_WAIT(&changed, &job_lock);
    }
    ZTK_MUTEX_UNLOCK(&job_lock);
}

void jobs_stop(void)
{
    ZTK_MUTEX_LOCK(&job_lock);
    stopping = true;
    pthread_cond_broadcast(&changed);
    ZTK_MUTEX_UNLOCK(&job_lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}
