/* What host_portable.c needs of each system's listener and launcher, beyond listener.h and target.h. */
#ifndef ZTK_RECORD_SESSION_HOST_PORTABLE_H
#define ZTK_RECORD_SESSION_HOST_PORTABLE_H

#include "platform/portable_recorder.h"
#include "record/session/target.h"

/* Waits for so long or, where the system can, until a process greets us. */
void listener_rest(listener *l, uint64_t rest_ns);

/* Writes a new key, and after it a name that begins with those words, to l->variable. Returns the name, or NULL. */
const char *listener_name(listener *l, const char *start);

/* Whether the greeting has the key. Fills in the arrival either way. */
bool listener_admits(const listener *l, const handover *message, arrival *next);

/* Tells the launcher of each process that greets us. */
void launcher_note_arrival(pid_t pid);

/* Whether a signal has asked for a snapshot since the last call. */
bool launcher_snapshot_asked(void);

#endif
