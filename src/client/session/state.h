/* The client's state: one for the process, however many copies of this code the process holds, and a little for each
 * copy and each thread. */
#ifndef ZTK_CLIENT_SESSION_STATE_H
#define ZTK_CLIENT_SESSION_STATE_H

#include "client/output/forks.h"
#include "client/session/settings.h"
#include "format/pool.h"
#include "platform/clock.h"
#include "platform/heap.h"

enum { SITE_BUCKETS = 8192 };

/* Its layout is shared between copies: see CLIENT_NOTE_TYPE in the platform's code before changing it. */
typedef struct client_state {
    /* Neither lock is taken on the event path. The service thread takes only the second. */
    _Atomic uint32_t lock;        /* over starting and stopping */
    _Atomic uint32_t copies_lock; /* over the list of copies, and the session that they are told of */
    uint32_t process_id;
    _Atomic uint32_t forking; /* how many fork handlers have run in the parent for forks that are not over */
    struct client_copy *copies;
    settings settings;

    pool pool; /* mapped by the first recording and then kept, since a thread may be writing to it at any time */
    clock_kind clock;
    os_clock_offset clock_offset; /* 0 but under `zonetick record` */
    os_key writer_key;            /* leads every copy to the calling thread's one writer */

    _Atomic uint32_t session; /* the one being recorded, or 0 */
    uint32_t last_session;
    _Atomic uint32_t may_wait;   /* whether a thread that finds the pool full waits for the drain */
    _Atomic uint32_t gave_up_at; /* 1 more than the drain's heartbeat when the pool was last found full for good */
    _Atomic uint32_t next_probe; /* the writer to be checked next for a thread that is gone */
    _Atomic uint32_t site_buckets[SITE_BUCKETS];

    struct client_copy *service_host; /* the copy whose code the service thread runs */
    service service;
    fork_table forks;
    page_heap heap;
} client_state;

typedef enum { COPY_NEW, COPY_ATTACHING, COPY_ATTACHED, COPY_UNLOADED } copy_stage;

typedef struct client_copy {
    invitation invitation; /* first, where the recorder looks for it */
    _Atomic uint32_t stage;
    client_state *_Atomic state;
    struct client_copy *next;
    bool constructed, hooked;

    /* What other copies may ask of this one. */
    void (*join)(client_state *state);
    void (*publish)(uint32_t session);
    void (*forget_writer)(void);
    bool (*host_service)(client_state *state);
} client_copy;

/* A page of its own, which the child of a fork finds zeroed: so even a child that ran no fork handler never writes to
 * its parent's pool. The first two fields are a session as it stands in a writer's `nesting`, or 0. */
typedef struct {
    alignas(OS_PAGE_BYTES) _Atomic uint32_t fast; /* 0 as well if the clock is not the counter */
    _Atomic uint32_t session;
    _Atomic uint32_t attached; /* whether this copy has been told a session, or that there is none, in this process */
} client_gate;

typedef struct {
    pool_writer *writer;     /* NO_WRITER until its first event */
    struct given_name *name; /* from ZTK_THREAD_NAME */
    ztk_site *fiber_site;    /* that of the fiber that it is in, kept for a session that begins meanwhile; or NULL */
    uint64_t fiber_id;
    uintptr_t skipped_holder; /* of the innermost open zone that is skipped, or 0 */
    uint32_t skipped_in;      /* the writer's nesting when that began; 0 if there is none */
    uint32_t named_session;   /* the one that has this thread's names */
    volatile bool claiming;   /* a writer is being taken, so an event now has none to go to */
    bool muted;               /* this is the service thread */
} client_thread;

extern HIDDEN client_gate ztk_gate;
extern HIDDEN OS_THREAD_LOCAL client_thread ztk_thread;

/* It is never written to, and its nesting fails every check of the fast path, which so needs no check for null. */
extern HIDDEN pool_writer ztk_no_writer;
#define NO_WRITER (&ztk_no_writer)

static inline pool_writer *own_writer(void)
{
    return ztk_thread.writer == NO_WRITER ? NULL : ztk_thread.writer;
}

static inline client_state *client(void)
{
    return atomic_load_explicit(&ztk_this_copy.state, memory_order_acquire);
}

/* Whether the process was recorded by `zonetick record`, and that is over. */
static inline bool recorder_has_left(const client_state *state)
{
    return state->settings.mode == MODE_RECORDER && (!state->pool.header || pool_recorder_gone(state->pool.header));
}

static inline bool spin_try_lock(_Atomic uint32_t *word)
{
    return !atomic_exchange_explicit(word, 1, memory_order_acquire);
}

/* Not a mutex, since the child of a fork must be able to take it over from a thread that no longer exists. */
static inline void spin_lock(_Atomic uint32_t *word)
{
    while (!spin_try_lock(word))
        ztk_os_nap(MILLISECONDS(1));
}

static inline void spin_unlock(_Atomic uint32_t *word)
{
    atomic_store_explicit(word, 0, memory_order_release);
}

/* The session being recorded, as it stands in a writer's `nesting`, or 0; also if this copy has not yet looked. */
static inline uint32_t published_session(void)
{
    /* Acquire: pairs with ztk_copy_publish, which follows the making of the pool. */
    return ztk_thread.muted ? 0 : atomic_load_explicit(&ztk_gate.session, memory_order_acquire);
}

/* Turns events on for that session in this copy, or off for 0. Signal-safe. */
void ztk_copy_publish(uint32_t session);

static inline uint32_t session_after(uint32_t session)
{
    return session % (SESSION_LIMIT - 2) + 1;
}

/* Numbers a new session, which is not yet turned on. */
uint32_t ztk_session_next(client_state *state);

/* Turns that session on in every copy, or all events off for 0. */
void ztk_session_publish(client_state *state, uint32_t session);

/* ---- session.c ---- */

/* Looks, once in each process, whether a recording is asked for. It calls no malloc, since the first event may come
 * from inside one; but for atexit before our constructor, while the C library still has room for handlers. */
void ztk_copy_attach(void);

/* The process's state, which is made if there is none. NULL on failure, and rather than wait if it may not. */
client_state *ztk_state_for_start(bool may_wait);

/* ---- invitation.c ---- */

/* For when this copy's invitation is pending. */
void ztk_invitation_answer(void);

/* ---- pool_setup.c ---- */

/* Maps the pool and describes the process in it. With `fd`, the pool is shared through that descriptor. A pool from an
 * earlier recording gives the new one its sites and, if it is this process's own, its place and its writers. */
bool ztk_pool_create(client_state *state, int *fd);

/* Gives the child of a fork a pool of its own, with its parent's sites. The parent's stays mapped. */
bool ztk_pool_recreate(client_state *state, int *fd);

/* ---- greeting.c ---- */

/* Each makes a pool, hands it to the recorder, and turns events on. */
bool ztk_greet_recorder(client_state *state);
void ztk_greet_recorder_in_child(client_state *state, bool in_fork_handler);

/* ---- pool_mapping.c ---- */

/* Maps a pool that has its shape and layout, with at least that much of its arena. */
bool ztk_pool_map(client_state *state, uint32_t arena_bytes, int *fd);
void ztk_pool_unmap(const pool *p);
uint32_t ztk_pool_arena_mapped(const pool *p);

/* Puts the pages of a whole mapping of the same size where those of the pool are, and unmaps the rest of it. */
bool ztk_pool_replace_pages(const pool *p, void *pages);

/* These map the process's pool up to the end of so many units of the arena, or of the writer or chunk that a bit stands
 * for. False if there is no more room. Signal-safe. */
bool ztk_pool_reach_arena(uint64_t units);
bool ztk_pool_reach_item(uint32_t bitmap, uint32_t index);

/* ---- calibrate.c ---- */

/* The smallest step between two reads; 0 if the clock was not seen to move. */
uint32_t ztk_clock_resolution(clock_kind clock);
void ztk_calibrate(clock_kind clock, pool_facts *facts);

/* ---- sites.c ---- */

/* Copies the site to the arena, unless one like it is there, and returns its site_bits. Signal-safe. */
uint32_t ztk_site_register(client_state *state, ztk_site *site);

/* ---- threads.c ---- */

/* Finds or takes the calling thread's writer; NULL if there is none to be had. Signal-safe. */
pool_writer *ztk_thread_claim_writer(client_state *state);

/* In the child of a fork, where the writer is the parent's. */
void ztk_thread_forget_writer(void);

/* Copies the name, for the thread's next event to write. */
void ztk_thread_keep_name(const char *name);

/* Writes the thread's names. Its writer must be entered. */
void ztk_thread_write_names(pool_writer *writer);

/* Records the name that the system now has for the calling thread, if it has recorded anything. */
void ztk_thread_sign_off(void);
void ztk_threads_unload(void);

#endif
