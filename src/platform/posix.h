/* Between the files for POSIX and those for each system that has it. */
#ifndef ZTK_PLATFORM_POSIX_H
#define ZTK_PLATFORM_POSIX_H

#include "platform/os.h"

#include <signal.h>

/* Takes the descriptor over, and moves it out of the way of the low numbers that programs count on. */
void ztk_posix_adopt(os_handle *handle, int fd);

/* What ztk_os_monotonic_ns takes off the clock, or NULL. */
extern HIDDEN const int64_t *_Atomic ztk_posix_clock_offset_ns;

/* ---- Each system gives these ---- */

/* A TCP socket, or a connection to one, that neither blocks nor outlives exec; or -1. */
int ztk_posix_socket(int family);
int ztk_posix_accept(int listener);

/* Takes a blocked signal of the set, if one is pending. */
void ztk_posix_discard_signal(const sigset_t *set);

#endif
