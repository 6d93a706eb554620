/* What makes a scene's waits the same however busy the machine is. The profiler sees none of it as a wait. */
#ifndef ZTK_TESTS_WAITS_PLANTED_H
#define ZTK_TESTS_WAITS_PLANTED_H

#include "subject.h"

#include <stdatomic.h>

/* Runs for at least that long. */
void spin_ms(long ms);
void spin_until(const atomic_int *counter, int value);

/* Until that thread, of any process, is blocked in the system call that waiting in a scene takes. */
void spin_until_asleep(pid_t thread);

/* Names the calling thread, and gives its id. */
pid_t become(const char *name);

#endif
