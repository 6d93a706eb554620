/* Makes the recorder transparent to signals: whatever is sent to us reaches the program, once. A thread of its own does
 * that, so a recorder that waits for a disk or a pipe holds no signal up. */
#ifndef ZTK_RECORD_SESSION_RELAY_H
#define ZTK_RECORD_SESSION_RELAY_H

#include "record/session/target.h"
#include "record/signals.h"

#include <sys/types.h>

typedef struct relay relay;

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
