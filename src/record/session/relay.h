/* Makes the recorder transparent to signals: whatever is sent to us reaches the program, once. A thread of its own does
 * that, so a recorder that waits for a disk or a pipe holds no signal up. */
#ifndef ZTK_RECORD_SESSION_RELAY_H
#define ZTK_RECORD_SESSION_RELAY_H

#include "record/signals.h"

#include <sys/types.h>

typedef struct relay relay;

/* The last signal that asked us to stop. It ends a recording only once the program has ended. */
typedef struct {
    int number;         /* 0 if none has come */
    bool to_group;      /* the rest of our process group has had it too */
    bool from_terminal; /* as Ctrl-C is */
    bool insisted;      /* it is not the first, and came after the program's end */
} stop_request;

/* Relays all but the signals that `kept` watches, which must be from signals_hold_all. `name` is the program's argv[0].
 * Call these functions from the main thread. */
relay *relay_open(const signal_watch *kept, pid_t program, const char *name);

/* Call it often. If job control has stopped the program, this stops us too, which is what a shell waits for. */
void relay_follow_pause(relay *r);
void relay_program_ended(relay *r);
stop_request relay_stop_request(relay *r);

/* Returns the last request. Job control works on us again, but other signals stay blocked. */
stop_request relay_close(relay *r);

#endif
