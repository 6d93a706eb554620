/* Reaches a listening program, and has it accept a capture. */
#ifndef ZTK_RECORD_NET_DIAL_H
#define ZTK_RECORD_NET_DIAL_H

#include "base/error.h"
#include "record/observer.h"

typedef struct {
    const char *host; /* empty for this machine */
    uint16_t port;
    const char *token;   /* may be NULL */
    uint64_t timeout_ns; /* for which to keep trying */
} dial_options;

/* Returns a socket that does not block, and on which the trace comes next; or -1. It gives up once next_signal, which
 * may be NULL, returns another number than 0. */
int dial(const dial_options *options, int (*next_signal)(void), const observer *tell, error *e);

#endif
