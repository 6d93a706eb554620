/* Stands before a sink, and gives the sites of functions their names. It also adds the names of the addresses that go
 * by, which it looks up in a thread of its own, since reading a large binary takes longer than a program should wait
 * for its drain. */
#ifndef ZTK_RECORD_SYMBOLIZER_H
#define ZTK_RECORD_SYMBOLIZER_H

#include "format/stream.h"

typedef struct symbolizer symbolizer;

symbolizer *symbolizer_open(stream_sink next);
stream_sink symbolizer_sink(symbolizer *n);

/* Hands on the names that have been found; with `all`, it waits for the rest. */
void symbolizer_flush(symbolizer *n, bool all);

/* Hands on no more. */
void symbolizer_close(symbolizer *n);

#endif
