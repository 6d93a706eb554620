/* Stands before a sink, and adds the names of the addresses that go by. It looks them up in a thread of its own, since
 * reading a large binary takes longer than a program should wait for its drain. */
#ifndef ZTK_RECORD_NAMER_H
#define ZTK_RECORD_NAMER_H

#include "format/stream.h"

typedef struct namer namer;

namer *namer_open(stream_sink next);
stream_sink namer_sink(namer *n);

/* Hands on the names that have been found; with `all`, it waits for the rest. */
void namer_flush(namer *n, bool all);

/* Hands on no more. */
void namer_close(namer *n);

#endif
