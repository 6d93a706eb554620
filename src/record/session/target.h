/* What a recording is of: a program that we start, or a process that was there before. Each kind of target has a struct
 * that begins with `target`. */
#ifndef ZTK_RECORD_SESSION_TARGET_H
#define ZTK_RECORD_SESSION_TARGET_H

#include "record/session/host.h"

/* The last signal that asked us to stop. */
typedef struct {
    int number;         /* 0 if none has come */
    bool to_group;      /* the rest of our process group has had it too */
    bool from_terminal; /* as Ctrl-C is */
    bool insisted;      /* it is not the first, and came after the program's end */
} stop_request;

typedef struct target target;
struct target {
    pid_t pid;
    bool outlives_us;  /* a request to stop ends the recording at once; otherwise only after the process has ended */
    bool has_children; /* some process that next_ended will tell of is alive, as of its last call */

    /* Gives one process that has ended since the last call: the target's own, or a descendant. Never waits. */
    bool (*next_ended)(target *t, pid_t *pid, process_end *end);
    stop_request (*stop_request)(target *t);

    /* Frees the target, and returns the last request. */
    stop_request (*close)(target *t);
};

/* Called once the trace is open and the host has begun. On failure it returns NULL, and has either set *launch_error to
 * an errno value or told options->tell why. */
typedef target *(*target_starter)(const record_options *options, host *h, int *launch_error);

/* Starts options->program. Its orphaned descendants become ours, and signals that are sent to us reach it. */
target *launch_program(const record_options *options, host *h, int *launch_error);

/* As record_program, for any kind of target. */
void record_target(const record_options *options, target_starter start, record_result *result);

#endif
