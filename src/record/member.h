/* One recorded program image: its pool, and the watch on its process. */
#ifndef ZTK_RECORD_MEMBER_H
#define ZTK_RECORD_MEMBER_H

#include "base/error.h"
#include "client/drain.h"
#include "record/door.h"
#include "record/lifeline.h"
#include "record/lookout.h"

/* What a process's forks have noted in its pool. */
typedef struct {
    uint32_t offering, missed, missed_pid, missed_cause;
} fork_notes;

typedef struct {
    source source;
    lifeline *lifeline;
    pid_t pid;
    int pid_fd, lock_fd;  /* either may be -1 */
    bool recording;       /* else its pool is drained and gone, and only its exit status is awaited */
    bool ended;           /* for the recorder to keep */
    uint32_t exit_status; /* as its pool last gave it */
    fork_notes forks, forks_heard;
} member;

/* Takes the arrival's descriptors over, also on failure. */
bool member_open(member *m, drain *d, lookout *l, const arrival *from, error *e);

/* Whether the process has let go of its pool, by ending or by exec. */
bool member_left_pool(const member *m);
bool member_has_ended(const member *m);

void member_read_forks(member *m);

/* Tells the process that the recording is over, so that its forks do not wait to be found. */
void member_dismiss(member *m);

/* Drains the pool for the last time, and tells the process, if it lives, to stop recording. */
void member_stop_recording(member *m);

/* How a process that has ended, and is not our child, did so: a status as from waitpid, or -1 if it cannot be known. */
int member_wait_status(const member *m);

/* Records the ending, and frees the member. */
void member_close(member *m, process_ending ending, uint32_t status);

#endif
