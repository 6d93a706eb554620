/* The forks of a program that drains its own events. Each is recorded, or else named in a trace as not recorded.
 *
 * Before a fork the parent maps shared memory, the link, and the child makes its pool there. So no descriptor or socket
 * is needed. What the parent does with that pool depends on the output:
 *
 *   a file      The child drains its own pool to its own file, which exists from its first event on. It frees none of
 *               its first few megabytes, so if it calls _exit or exec, or is killed, the parent writes the file whole.
 *   a capture   The process that has the port drains its children's pools too, and tells them when to record. */
#ifndef ZTK_CLIENT_OUTPUT_FORKS_H
#define ZTK_CLIENT_OUTPUT_FORKS_H

#include "client/output/service.h"

/* A page that a process shares with all that descend from it by fork. */
typedef struct {
    _Atomic uint32_t leader;     /* the process that began the recording, or has the port now; 0 once it has ended */
    _Atomic uint32_t missed_pid; /* of a fork that was not recorded, until a trace says so */
    /* Written by the leader, when it listens. */
    _Atomic uint32_t session; /* for the forks to record; 0 between captures */
    _Atomic uint32_t may_wait;
    _Atomic uint32_t alive_ms; /* its clock at its last step */
} fork_board;

typedef enum { LINK_NEW, LINK_IN_USE, LINK_LEFT, LINK_DROPPED } link_stage;

/* The link's first granule. The pool follows it. */
typedef struct fork_link {
    _Atomic uint32_t stage; /* the child takes it and leaves it, and the parent drops it */
    uint32_t parent_pid, pid;
    _Atomic uint32_t thread_id; /* one that lasts until the child ends or calls exec: its service's, while that runs */
    _Atomic uint32_t has_file;
    file_output file;

    /* The parent's alone. */
    struct fork_link *next;
    uint64_t made_ns;
    void *pool_start; /* one granule, unless the pool is being drained */
    source *source;   /* while it is */
} fork_link;

/* What a fork's first event in a session has to see to. */
typedef enum { DUTY_NONE, DUTY_MARK, DUTY_FILE, DUTY_FILE_ASKED } first_event_duty;

typedef struct {
    fork_board *_Atomic board; /* may be NULL */
    _Atomic uint32_t wants_links;
    os_key key; /* leads a thread that forks to the new link */
    fork_link *_Atomic new_links;
    _Atomic uint32_t duty;

    /* The service's. */
    fork_link *to_parent, *links;
    uint32_t link_count, followed_session;
    uint64_t next_review_ns;
} fork_table;

/* ---- forks.c ---- */

/* The fork handlers' parts. The last leaves the child with no link but its own. */
void ztk_forks_before(struct client_state *state);
void ztk_forks_in_parent(struct client_state *state);
void ztk_forks_in_child(struct client_state *state);

/* Moves a pool that has just been mapped into the link, if the process has an unused one. On failure, the pool may be
 * gone. */
bool ztk_forks_share_pool(struct client_state *state);

/* Both are signal-safe. The first is for a thread's first event in a session. */
void ztk_forks_do_duty(struct client_state *state);
void ztk_forks_note_missed(struct client_state *state);

void ztk_forks_open(struct client_state *state);
void ztk_forks_close(struct client_state *state);

/* The service's thread calls this as it starts and ends. */
void ztk_forks_name_thread(const struct client_state *state, uint32_t thread_id);
void ztk_forks_leave_parent(struct client_state *state);

/* Called for a fork that has ended, or has left its link. Returns false to be called again later. */
typedef bool fork_finisher(struct client_state *state, fork_link *link, bool has_ended);

/* Every so often, or at once: finishes such forks, and marks those that were missed. */
void ztk_forks_review(struct client_state *state, bool at_once, fork_finisher *finish);

/* Maps all of a fork's pool, if it has any events; and undoes that. */
bool ztk_fork_map_pool(struct client_state *state, fork_link *link, pool *p, pool_facts *facts);
void ztk_fork_unmap_pool(const struct client_state *state, const fork_link *link);

/* ---- forks_network.c ---- */

/* For a process without the port: records as the leader says. Returns whether a capture goes on. */
bool ztk_forks_follow(struct client_state *state);

/* Returns once the parent no longer drains this process's pool. */
void ztk_forks_stop_following(struct client_state *state);

/* The rest are for the one with the port. */
void ztk_forks_lead(struct client_state *state);
void ztk_forks_begin_session(struct client_state *state);
pass_result ztk_forks_pass(struct client_state *state, bool flush);
bool ztk_forks_are_waiting(const struct client_state *state);
fork_finisher ztk_forks_finish_captured;
void ztk_forks_end_session(struct client_state *state);

#endif
