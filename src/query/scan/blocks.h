/* A selection's blocks in order of time, for questions that can stop before they have read them all. */
#ifndef ZTK_QUERY_SCAN_BLOCKS_H
#define ZTK_QUERY_SCAN_BLOCKS_H

#include "trace/trace.h"

typedef VEC(extent) block_list;

/* Replaces the list: by first event, or backwards by last event. */
void list_blocks(trace *t, const selection *wanted, bool backwards, block_list *out);

#endif
