/* Short tracepoints are mostly numbers, whose bytes at one place are much alike. Side by side they compress several
 * times better, and ten times faster. So they are moved out of a block's payloads, into two columns of their own. */
#ifndef ZTK_TRACE_INDEX_PLANES_H
#define ZTK_TRACE_INDEX_PLANES_H

#include "base/vec.h"
#include "format/codec/columns.h"

enum { PLANE_LIMIT = 64 }; /* the size of the longest payload that is moved */

/* Working memory. Starts zeroed. */
typedef struct {
    bytes payloads, sizes, planes;
    VEC(uint32_t) starts[PLANE_LIMIT + 1]; /* of the payloads of each size */
} plane_space;

/* `body` is the batch's columns. Afterwards some point into the space, until its next use. */
void split_planes(plane_space *space, const batch *b, columns *body);

/* Undoes that, if it was done. Trusts nothing. */
bool join_planes(plane_space *space, columns *body);
void plane_space_free(plane_space *space);

#endif
