#include "query/scan/parallel.h"

#include "base/team.h"
#include "platform/recovery.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct scan_state {
    const scan_steps *steps;
    const block_list *blocks;
    VEC(uint32_t) starts; /* of the runs of blocks that go to one worker each; then the end of the last */
    scan_worker workers[TEAM_LIMIT];
    pthread_mutex_t lock;
    atomic_bool stopped, out_of_memory;
} scan_state;

typedef struct {
    scan_worker *worker;
    uint32_t run;
} scan_job;

void scan_locked(scan_worker *w, void (*call)(void *argument), void *argument)
{
    scan_state *s = w->scan;
    pthread_mutex_lock(&s->lock);
    bool done = !s->out_of_memory && heap_try(call, argument);
    if (!done)
        s->out_of_memory = true;
    pthread_mutex_unlock(&s->lock);
    if (!done)
        heap_exhausted();
}

static void merge_part(void *worker)
{
    scan_worker *w = worker;
    w->scan->steps->merge(w);
}

static scan_verdict read_block(scan_worker *w, const extent *block)
{
    if (block->kind == BLOCK_NODE)
        return w->scan->steps->node(w, block);
    const batch *b = trace_read_batch(w->reader, block);
    if (!b)
        return trace_cancelled(w->reader) ? SCAN_STOP : SCAN_GO_ON;
    walker_start(&w->walker, b);
    return w->scan->steps->batch(w, b);
}

static void read_run(void *context)
{
    const scan_job *job = context;
    scan_worker *w = job->worker;
    scan_state *s = w->scan;
    for (uint32_t i = s->starts.items[job->run], end = s->starts.items[job->run + 1]; i < end && !s->stopped; i++) {
        scan_verdict verdict = read_block(w, &s->blocks->items[i]);
        w->track_done = s->steps->order == SCAN_BY_TRACK && i + 1 == end;
        if (verdict == SCAN_STOP)
            s->stopped = true;
        else if (verdict == SCAN_MERGE || w->track_done)
            scan_locked(w, merge_part, w);
    }
    w->track_done = false;
}

static void try_run(void *context, uint32_t run, uint32_t worker)
{
    scan_state *s = context;
    if (!heap_try(read_run, &(scan_job){&s->workers[worker], run}))
        s->stopped = s->out_of_memory = true;
}

static int by_track(const void *left, const void *right)
{
    const extent *a = left;
    const extent *b = right;
    return a->track != b->track ? COMPARE(a->track, b->track) : COMPARE(a->offset, b->offset);
}

bool scan_blocks(trace *t, block_list *blocks, const scan_steps *steps)
{
    scan_state s = {.steps = steps, .blocks = blocks, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (steps->order == SCAN_BY_TRACK)
        vec_sort(blocks, by_track);
    for (uint32_t i = 0; i < blocks->count; i++) {
        if (i == 0 || steps->order == SCAN_ANY_ORDER ||
            (steps->order == SCAN_BY_TRACK && blocks->items[i].track != blocks->items[i - 1].track))
            *vec_add(&s.starts) = i;
    }
    uint32_t runs = s.starts.count;
    *vec_add(&s.starts) = blocks->count;

    /* The caller is the first worker. Only its reader asks whether to cancel, so the canceller needs no lock. */
    uint32_t count = (uint32_t)min_u64(max_u64(runs, 1), min_u64(usable_cores(), TEAM_LIMIT));
    for (uint32_t i = 0; i < count; i++) {
        s.workers[i] =
            (scan_worker){i ? trace_new_reader(t) : t, steps->context, ztk_heap_zeroed(steps->part_size), .scan = &s};
        if (steps->begin)
            steps->begin(&s.workers[i]);
    }
    team *helpers = team_open(count);
    team_run(helpers, runs, try_run, &s);
    team_close(helpers);

    for (scan_worker *w = s.workers; w < s.workers + count; w++) {
        if (!s.out_of_memory)
            steps->merge(w);
        if (!s.out_of_memory && steps->end)
            steps->end(w);
        if (w->reader != t)
            trace_end_reader(t, w->reader);
        walker_free(&w->walker);
        free(w->part);
    }
    vec_free(&s.starts);
    pthread_mutex_destroy(&s.lock);
    if (s.out_of_memory)
        heap_exhausted();
    return !s.stopped;
}

bool scan_selection(trace *t, const selection *wanted, const scan_steps *steps)
{
    block_list blocks = {0};
    list_blocks(t, wanted, &blocks);
    bool whole = scan_blocks(t, &blocks, steps);
    vec_free(&blocks);
    return whole;
}
