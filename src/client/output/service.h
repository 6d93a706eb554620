/* The service: a thread in the program that drains its pool, to a file or to `zonetick capture`. */
#ifndef ZTK_CLIENT_OUTPUT_SERVICE_H
#define ZTK_CLIENT_OUTPUT_SERVICE_H

#include "client/session/settings.h"
#include "drain/drain.h"
#include "format/codec/columns.h"
#include "format/wire.h"
#include "platform/os.h"

struct client_state;

enum { CALLER_LIMIT = 16 };

/* While this much is waiting to be sent, events stay in the pools. */
enum { SERVICE_BACKLOG_BYTES = 1 << 20 };

/* A connection that has not yet sent its whole request. */
typedef struct {
    os_handle socket;
    uint64_t since_ns;
    size_t received;
    wire_request request;
} caller;

typedef struct {
    os_handle file;
    char path[OS_PATH_BYTES];
    bool claimed;          /* else that is left until there are events, as in the child of a fork */
    bool tell_descendants; /* ZONETICK_OUTPUT is yet to be changed to what they should write */
} file_output;

typedef struct {
    os_handle listener, capture;
    uint64_t next_bind_ns;
    uint64_t heard_ns, caught_up_ns; /* when the capture last spoke, and last had all that there was to send */
    int64_t patience_ns;             /* how much longer it may hold the program up; once spent, it stays so */
    bool stopping;                   /* the trace has ended, and only has to be sent */
    bool had_capture;
    bool put_off, refused; /* the first try at listening is left to the thread; and that has failed */
    caller callers[CALLER_LIMIT];
} network_output;

/* With the last two, the thread ends the trace before it stops: the caller may be in a sandbox that it is not in. */
typedef enum { SERVICE_RUNS, SERVICE_STOPS, SERVICE_SUSPENDS, SERVICE_CLOSES } service_order;

typedef struct {
    os_thread thread;
    _Atomic uint32_t stop; /* a service_order */
    uint64_t sandbox;      /* that the program was in when the recording began */
    bool suspended, finished, failed;
    bool process_exits;     /* so that a thread would be killed */
    volatile bool stepping; /* still set once the thread has ended, if the system killed it in the middle of its work */

    /* The trace being made. */
    bool has_trace, has_session, has_events;
    drain drain;
    source source;
    column_encoder encoder;
    bytes out;           /* blocks not yet written or sent */
    uint64_t out_offset; /* of the first of them, in the trace */
    uint64_t next_flush_ns;
    void (*spill)(struct client_state *state); /* the back end's */

    file_output file;
    network_output network;
} service;

/* What differs between a file and the network. */
typedef struct {
    bool (*open)(struct client_state *state);
    bool (*fork)(struct client_state *state);
    void (*resume)(struct client_state *state);
    /* One round of the thread's work. Returns what its pass found. */
    pass_result (*step)(struct client_state *state);
    /* Called as blocks pile up in the middle of a pass. */
    void (*spill)(struct client_state *state);
    /* Leaves a whole trace. */
    void (*suspend)(struct client_state *state);
} service_backend;

extern const service_backend ztk_file_backend, ztk_network_backend;

/* ---- For session.c, which stops the thread before it opens, suspends or closes ---- */

void ztk_service_stop_thread(struct client_state *state, service_order order);
bool ztk_service_start_thread(struct client_state *state);
bool ztk_service_open(struct client_state *state);
bool ztk_service_fork(struct client_state *state);
void ztk_service_suspend(struct client_state *state);

/* For a process whose other threads are about to be killed. The thread must have been stopped. */
void ztk_service_prepare_for_exit(struct client_state *state);

/* False if the trace could not all be written. */
bool ztk_service_close(struct client_state *state);

/* Carries on after ztk_service_suspend; otherwise does nothing. */
void ztk_service_resume(struct client_state *state);

/* ---- file_names.c ---- */

/* Opens an empty file at the path that was asked for or beside it. Returns an errno value. */
int ztk_file_claim(settings *asked, file_output *f);

/* Changes the setting to what descendants should write, which may be nothing. */
void ztk_file_name_for_descendants(settings *asked, const file_output *f);

/* ---- For the back ends ---- */

void ztk_service_connect(struct client_state *state, void (*spill)(struct client_state *state));
void ztk_service_begin_trace(struct client_state *state, uint64_t start_ns);
void ztk_service_begin_session(struct client_state *state, bool is_late);
pass_result ztk_service_pass(struct client_state *state);

/* Turns events off, and leaves the rest of the trace, with its end block, in `out`. */
void ztk_service_end_session(struct client_state *state);

void ztk_service_end_trace(struct client_state *state);
void ztk_service_consume(service *s, size_t size);
void ztk_service_free_trace(service *s);

/* Whether this thread is under a filter that came since, which may kill for opening a file in /proc, or for a socket.
 */
static inline bool is_confined(const service *s)
{
    return ztk_os_sandbox_is_tighter(s->sandbox);
}

/* An exit status in the pool goes before the ending that is given. */
static inline void finish_source(source *s, process_ending ending)
{
    ztk_source_finish(s);
    uint32_t status = PEEK(s->pool.header->exit_status);
    ztk_source_describe(s, status & EXIT_STATUS_KNOWN ? ENDING_EXITED : ending, status & 0xFF);
}

#endif
