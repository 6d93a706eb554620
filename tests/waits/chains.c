/* Planted critical paths. Each has a decoy as well: work that takes long, and that the result did not wait for. */
#include "planted.h"

#include <zonetick/gpu.h>
#include <zonetick/pthread.h>

#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { STAGES = 3, WORKERS = 4, STAGE_MS = 30 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static atomic_int ready, finished, over;
static _Atomic pid_t threads[WORKERS];
static int places[WORKERS] = {0, 1, 2, 3};

static void *be_a_decoy(void *unused)
{
    become("decoy");
    ZTK_ZONE("decoy");
    spin_until(&over, 1);
    return unused;
}

static int join_the_chain(const char *name, const void *place)
{
    char numbered[16];
    snprintf(numbered, sizeof numbered, "%s %d", name, *(const int *)place);
    threads[*(const int *)place] = become(numbered);
    ready++;
    return *(const int *)place;
}

/* Starts the threads and a decoy, and returns once they all wait. */
static void start_chain(void *(*run)(void *), int count)
{
    become("main");
    start_thread(be_a_decoy, NULL);
    for (int i = 0; i < count; i++) {
        start_thread(run, &places[i]);
        spin_until(&ready, i + 1);
        spin_until_asleep(threads[i]);
    }
}

/* ---- A pipeline ---- */

static sem_t handed_to[STAGES + 1];

static void *be_a_stage(void *place)
{
    int stage = join_the_chain("stage", place);
    sem_wait(&handed_to[stage]);
    {
        ZTK_ZONE("stage");
        spin_until_asleep(getpid());
        spin_ms((long)STAGE_MS * (stage + 1));
    }
    sem_post(&handed_to[stage + 1]);
    ZTK_ZONE("afterwards");
    spin_until(&over, 1);
    return NULL;
}

SCENE(pipeline)
{
    for (int i = 0; i <= STAGES; i++)
        sem_init(&handed_to[i], 0, 0);
    start_chain(be_a_stage, STAGES);
    {
        ZTK_ZONE("result");
        sem_post(&handed_to[0]);
        sem_wait(&handed_to[STAGES]);
    }
    over = 1;
    return 0;
}

/* ---- A thread pool, in which one job ends last ---- */

static pthread_cond_t all_done = PTHREAD_COND_INITIALIZER;
static int jobs_left;
static atomic_int jobs_taken;

static void *be_a_worker(void *place)
{
    join_the_chain("worker", place);
    pthread_mutex_lock(&mutex);
    while (jobs_left == 0)
        pthread_cond_wait(&condition, &mutex);
    int job = --jobs_left;
    pthread_mutex_unlock(&mutex);
    if (job == 0) {
        ZTK_ZONE("last job");
        spin_until(&finished, WORKERS - 1);
        spin_until_asleep(getpid());
        spin_ms(STAGE_MS);
    } else {
        ZTK_ZONE("other job");
        spin_ms(STAGE_MS);
    }
    if (++finished == WORKERS)
        pthread_cond_signal(&all_done);
    return NULL;
}

SCENE(pool)
{
    start_chain(be_a_worker, WORKERS);
    {
        ZTK_ZONE("result");
        pthread_mutex_lock(&mutex);
        jobs_left = WORKERS;
        pthread_cond_broadcast(&condition);
        while (finished < WORKERS)
            pthread_cond_wait(&all_done, &mutex);
        pthread_mutex_unlock(&mutex);
    }
    over = 1;
    return 0;
}

/* ---- A convoy, of a plain lock or of a marked one: the main thread is the last in line ---- */

static bool marked;

static void take_turn(bool take)
{
    if (marked && take)
        ZTK_MUTEX_LOCK(&mutex);
    else if (marked)
        ZTK_MUTEX_UNLOCK(&mutex);
    else if (take)
        pthread_mutex_lock(&mutex);
    else
        pthread_mutex_unlock(&mutex);
}

static void *be_in_the_convoy(void *place)
{
    int turn = join_the_chain("turn", place);
    take_turn(true);
    finished++;
    {
        ZTK_ZONE("holding");
        spin_until(&jobs_taken, 1);
        if (turn == 0)
            spin_until_asleep(getpid());
        spin_ms(STAGE_MS);
    }
    take_turn(false);
    ZTK_ZONE("afterwards");
    spin_until(&over, 1);
    return NULL;
}

SCENE(convoy)
{
    marked = arguments[0] != NULL;
    take_turn(true);
    start_chain(be_in_the_convoy, WORKERS);
    take_turn(false);
    spin_until(&finished, 1);
    {
        ZTK_ZONE("result");
        jobs_taken = 1;
        take_turn(true);
    }
    over = 1;
    return 0;
}

/* ---- Two processes ---- */

SCENE(pipes)
{
    int there[2] = {0};
    int back[2] = {0};
    char byte = 0;
    pid_t parent = become("parent");
    EXPECT(pipe(there) == 0 && pipe(back) == 0);
    pid_t child = fork();
    if (child == 0) {
        become("child");
        close(there[1]);
        while (read(there[0], &byte, 1) == 1) {
            ZTK_ZONE("answering");
            spin_until_asleep(parent);
            spin_ms(STAGE_MS);
            EXPECT(write(back[1], &byte, 1) == 1);
        }
        _exit(0);
    }
    for (int i = 0; i < STAGES; i++) {
        ZTK_ZONE("result");
        {
            ZTK_ZONE("asking");
            spin_until_asleep(child);
            spin_ms(STAGE_MS / 3);
        }
        EXPECT(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    }
    close(there[1]);
    return waitpid(child, NULL, 0) == child ? 0 : 1;
}

/* ---- A request, which threads hand on with no call that could be seen ---- */

static void *serve(void *unused)
{
    become("server");
    spin_until(&ready, 1);
    ZTK_ZONE("serving");
    ZTK_LINK(7);
    spin_ms(STAGE_MS);
    return unused;
}

SCENE(request)
{
    become("main");
    pthread_t server = start_thread(serve, NULL);
    {
        ZTK_ZONE("parsing");
        ZTK_LINK(7);
        spin_ms(STAGE_MS);
    }
    ready = 1;
    return pthread_join(server, NULL);
}

/* ---- Work for a GPU, which a thread waits for with no call that could be seen ---- */

SCENE(gpu)
{
#if ZTK_ENABLED
    become("main");
    ztk_gpu_options options = ZTK_GPU_OPTIONS_INIT;
    options.name = "queue";
    ztk_gpu *gpu = ztk_gpu_create(&options);
    uint64_t now = ztk_gpu_now();
    ztk_gpu_calibrate(gpu, now, now, now);
    {
        ZTK_ZONE("preparing");
        spin_ms(STAGE_MS);
    }
    ZTK_GPU_BEGIN(drawing, gpu, "drawing");
    ztk_gpu_end(gpu, drawing);
    uint64_t begin = ztk_gpu_now();
    syscall(SYS_nanosleep, &(struct timespec){0, STAGE_MS * 1000000L}, NULL);
    ztk_gpu_resolve(gpu, drawing, begin);
    ztk_gpu_resolve(gpu, drawing + 1, begin + STAGE_MS * 1000000L);
    ztk_gpu_destroy(gpu);
#endif
    return 0;
}

/* ---- A step of a build: job NAME MILLISECONDS [FILE], which waits for that file, and for its parent to wait ---- */

SCENE(job)
{
    become(arguments[0]);
    while (arguments[2] && !announced(arguments[2]))
        continue;
    spin_until_asleep(getppid());
    spin_ms(number(arguments[1]));
    return 0;
}
