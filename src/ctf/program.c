/* The ctf back end in a program: the folder that ZONETICK_CTF_DIR names, with a stream for each live thread. */
#include "ctf/writer.h"

#include "format/tracepoint.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/syscall.h>
#endif

/* After a write has failed, this many events are only counted before the next is tried. */
enum { EVENTS_BETWEEN_TRIES = 4096 };

typedef struct lent_stream {
    ctf_stream stream;
    unsigned resting;
    struct lent_stream *next; /* among the spare ones */
} lent_stream;

static struct {
    pthread_once_t once;
    char path[PATH_MAX]; /* empty if nothing is recorded */
    char *patterns;
    uint64_t wall_offset_ns;
    pthread_key_t key;
    _Atomic bool has_key, complained;

    pthread_mutex_t lock; /* over the spare streams, and the declaring of events */
    lent_stream *spare;
} shared = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct {
    lent_stream *lent;
    uint32_t process_id, thread_id;
    _Atomic bool busy;
    _Atomic uint32_t interrupted; /* events of signal handlers that came while it was */
} own;

#define FOLDER ((ctf_folder){AT_FDCWD, shared.path})

static void complain_once(const char *what, const char *path, const char *cause)
{
    int held = ctf_hold_cancel();
    if (!atomic_exchange(&shared.complained, true))
        dprintf(STDERR_FILENO, "zonetick: %s %s: %s\n", what, path, cause);
    ctf_restore_cancel(held);
}

static uint64_t now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* ---- Threads ---- */

static void give_back(void *lent)
{
    atomic_store(&own.busy, true);
    own.lent = NULL;
    pthread_mutex_lock(&shared.lock);
    ((lent_stream *)lent)->next = shared.spare;
    shared.spare = lent;
    pthread_mutex_unlock(&shared.lock);
    atomic_store(&own.busy, false);
}

static void take_stream(void)
{
    static _Atomic uint32_t threads;
    pthread_mutex_lock(&shared.lock);
    own.lent = shared.spare;
    shared.spare = own.lent ? own.lent->next : NULL;
    pthread_mutex_unlock(&shared.lock);
    if (!own.lent && (own.lent = calloc(1, sizeof *own.lent)))
        own.lent->stream.folder = FOLDER;
    if (shared.has_key)
        pthread_setspecific(shared.key, own.lent);
    own.process_id = (uint32_t)getpid();
    own.thread_id = ++threads;
#if defined(__linux__)
    own.thread_id = (uint32_t)syscall(SYS_gettid);
#endif
}

static void before_fork(void)
{
    pthread_mutex_lock(&shared.lock);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&shared.lock);
}

static void start_afresh(lent_stream *lent)
{
    ztk_ctf_close(&lent->stream, false);
    *lent = (lent_stream){.stream.folder = FOLDER, .next = lent->next};
}

/* The files are the parent's to go on with. */
static void after_fork_in_child(void)
{
    for (lent_stream *each = shared.spare; each; each = each->next)
        start_afresh(each);
    after_fork();
    if (!own.lent)
        return;
    start_afresh(own.lent);
    if (shared.has_key)
        pthread_setspecific(shared.key, NULL);
    give_back(own.lent);
}

/* ---- Starting ---- */

static const char *variable(const char *name)
{
#if defined(__linux__)
    const char *value = secure_getenv(name);
#else
    const char *value = issetugid() ? NULL : getenv(name);
#endif
    return value ? value : "";
}

static int make_folder(const char *given)
{
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/", given) >= sizeof path)
        return ENAMETOOLONG;
    int code = 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        code = mkdir(path, 0777) != 0 && errno != EEXIST ? errno : 0;
    }
    /* Whole, since the program may change its folder. */
    return code == 0 && !realpath(given, shared.path) ? errno : code;
}

static void start(void)
{
    const char *given = variable("ZONETICK_CTF_DIR");
    if (!*given)
        return;
    shared.patterns = strdup(variable(TRACEPOINTS_VARIABLE));
    int code = shared.patterns ? make_folder(given) : ENOMEM;
    code = code ? code : ztk_ctf_begin(FOLDER);
    code = code ? code : pthread_atfork(before_fork, after_fork, after_fork_in_child);
    if (code != 0) {
        complain_once("not recording to", given, code == EEXIST ? "it holds another tracer's trace" : strerror(code));
        *shared.path = '\0';
        return;
    }
    shared.wall_offset_ns = now_ns(CLOCK_REALTIME) - now_ns(CLOCK_MONOTONIC);
    shared.has_key = pthread_key_create(&shared.key, give_back) == 0;
}

/* So that a run in which nothing fires leaves a trace that says so. */
__attribute__((constructor)) static void construct(void)
{
    int saved_errno = errno;
    int held = ctf_hold_cancel();
    pthread_once(&shared.once, start);
    ctf_restore_cancel(held);
    errno = saved_errno;
}

/* This code may be about to be unloaded. */
__attribute__((destructor)) static void destruct(void)
{
    if (atomic_exchange(&shared.has_key, false))
        pthread_key_delete(shared.key);
}

/* ---- Events ---- */

int ztk_ctf_ask(ztk_tracepoint *point)
{
    construct();
    bool chosen = *shared.path && patterns_choose(shared.patterns, point->provider, point->name,
                                                  point->zone ? point->zone->name : NULL);
    __atomic_store_n(chosen ? &point->on : &point->off, 1, __ATOMIC_RELAXED);
    return chosen;
}

static int declare(ztk_tracepoint *point, uint32_t *id)
{
    int held = ctf_hold_cancel();
    pthread_mutex_lock(&shared.lock);
    *id = __atomic_load_n(&point->id, __ATOMIC_RELAXED);
    int code = *id ? 0 : ztk_ctf_declare(FOLDER, point->provider, point->name, point->fields, point->field_count, id);
    if (code == 0)
        __atomic_store_n(&point->id, *id, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&shared.lock);
    ctf_restore_cancel(held);
    return code;
}

static void write_event(lent_stream *lent, ztk_tracepoint *point, const ztk_value *values)
{
    if (lent->resting > 0) {
        lent->resting--;
        ztk_ctf_discard(&lent->stream, 1);
        return;
    }
    ctf_event event = {__atomic_load_n(&point->id, __ATOMIC_RELAXED),
                       now_ns(CLOCK_MONOTONIC) + shared.wall_offset_ns,
                       own.process_id,
                       own.thread_id,
                       point->fields,
                       values,
                       point->field_count};
    int code = event.id ? 0 : declare(point, &event.id);
    code = code ? code : ztk_ctf_append(&lent->stream, &event);
    if (code != 0) {
        complain_once("discarding events that cannot be written to", shared.path, strerror(code));
        ztk_ctf_discard(&lent->stream, 1);
        lent->resting = code == E2BIG ? 0 : EVENTS_BETWEEN_TRIES;
    }
}

void ztk_ctf_write(ztk_tracepoint *point, const ztk_value *values)
{
    if (atomic_load_explicit(&own.busy, memory_order_relaxed)) {
        own.interrupted++;
        return;
    }
    atomic_store_explicit(&own.busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    int saved_errno = errno;
    if (!own.lent)
        construct();
    if (!own.lent && *shared.path)
        take_stream();
    if (own.lent) {
        write_event(own.lent, point, values);
        if (atomic_load_explicit(&own.interrupted, memory_order_relaxed) > 0)
            ztk_ctf_discard(&own.lent->stream, atomic_exchange(&own.interrupted, 0));
    }
    errno = saved_errno;
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&own.busy, false, memory_order_relaxed);
}
