/* What the recorder's loop needs of the system that it runs on: a place where processes hand in their pools, a way to
 * rest, and whatever else the system shows of the processes. Each system has a file host_SYSTEM.c. */
#ifndef ZTK_RECORD_SESSION_HOST_H
#define ZTK_RECORD_SESSION_HOST_H

#include "record/session/recorded_process.h"
#include "record/session/recorder.h"

/* From here on, signals wait for the target to take them. */
host *host_open(const record_options *options);
bool host_listen(host *h, error *e);

/* Programs that are started after this find the recorder. */
void host_begin(host *h, drain *d);

/* ---- Processes ---- */

/* A process that has handed in its pool. Never waits. */
bool host_next_arrival(host *h, arrival *next);

/* Whether someone has connected, and not yet said who they are. */
bool host_has_callers(const host *h);

/* The trace's id for a process that made its pool at that time; 0 if it has none yet. */
uint32_t host_claim(host *h, pid_t pid, const pool_facts *facts);

/* Puts a process whose pool could not be read into the trace as not recorded. */
void host_mark_unreadable(host *h, pid_t pid);

/* Takes what the process's forks have noted in its pool. */
void host_check_forks(host *h, recorded_process *p);

/* The search for descendants that cannot hand in their pools. Those that it finds are the next arrivals. */
bool host_search_due(const host *h, uint64_t now_ns);
void host_search(host *h, recorded_process *const *recorded, size_t count);

/* Whether a script is running, which may yet start a program that records. */
bool host_runs_script(host *h);

/* Whether a signal to our process group reaches that process too. */
bool host_shares_group(pid_t pid);

/* A recorded process has ended. Returns whether it had first gone on, by exec, to a program without the client. */
bool host_process_ended(host *h, pid_t pid, process_end end);

/* The target has told of that process's end, whether it was recorded or not. */
void host_child_ended(host *h, pid_t pid, process_end end);

/* ---- Samples and crashes ---- */

bool host_is_sampling(const host *h);
pass_result host_pass(host *h);
void host_flush(host *h);

/* ---- Resting, and the end ---- */

typedef struct {
    bool arrival, child_ended, snapshot_asked;
} wake_causes;

wake_causes host_rest(host *h, uint64_t rest_ns);

/* Adds what was missed and seen to the trace and the result. With `left_scripts`, running shells count as missed. */
void host_finish(host *h, bool left_scripts, record_result *result);
void host_close(host *h);

#endif
