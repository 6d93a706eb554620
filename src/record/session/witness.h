/* Tells a signal that was sent to our whole process group from one that was sent to us alone, which nothing in the
 * signal itself does. The witness is an idle child in our group: what it has had too, the group has had. */
#ifndef ZTK_RECORD_SESSION_WITNESS_H
#define ZTK_RECORD_SESSION_WITNESS_H

#include <signal.h>

typedef struct {
    pid_t pid; /* 0 if it could not be started; it has then seen nothing */
    int ends[2];
} witness;

/* For each signal, who sent it, or NOT_SENT. */
typedef struct {
    pid_t of[NSIG];
} signal_senders;

enum { NOT_SENT = -1 };

/* Call it from the main thread, with all signals blocked. `program` is where the program's words begin in our own
 * command line. A plain waitpid does not count the witness as a child. */
void witness_start(witness *w, const char *program);

/* What it has had since the last call. */
signal_senders witness_ask(const witness *w);
void witness_stop(witness *w);

#endif
