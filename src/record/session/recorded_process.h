/* One recorded program image: its pool, and the watch on its process. */
#ifndef ZTK_RECORD_SESSION_RECORDED_PROCESS_H
#define ZTK_RECORD_SESSION_RECORDED_PROCESS_H

#include "base/error.h"
#include "record/session/backlog.h"
#include "record/session/process_handle.h"

typedef struct host host;

/* What a process's forks have noted in its pool. */
typedef struct {
    uint32_t offering, missed, missed_pid, missed_cause;
    char missed_name[64]; /* of a program that the preloaded library could not serve; else empty */
} fork_notes;

typedef struct {
    source source;
    backlog backlog;
    process_handle *handle;
    pid_t pid;
    bool recording;       /* else its pool is drained and gone, and only its exit status is awaited */
    bool ended;           /* for the recorder to keep */
    uint32_t exit_status; /* as its pool last gave it */
    process_end end;      /* for the recorder to keep until the backlog has been read */
    fork_notes forks, forks_seen;
} recorded_process;

/* Takes the arrival's descriptors over, also on failure. */
bool recorded_process_open(recorded_process *p, drain *d, host *h, const arrival *from, error *e);

void recorded_process_read_forks(recorded_process *p);

/* Tells the process that the recording is over, so that its forks do not wait to be found. */
void recorded_process_dismiss(recorded_process *p);

/* Notes that the process writes no more. Returns whether passes still have to read its backlog. */
bool recorded_process_await_backlog(recorded_process *p);

/* Drains the pool for the last time, and tells the process, if it lives, to stop recording. */
void recorded_process_stop_recording(recorded_process *p);

/* How a process that has ended, and is not our child, did so. */
process_end recorded_process_end(const recorded_process *p);

/* Records its `end`, and closes its descriptors. */
void recorded_process_close(recorded_process *p);

#endif
