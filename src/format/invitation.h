/* How `zonetick record --pid` wakes a client that is idle, and so has no thread, socket or signal handler.
 *
 * Each copy of the client has one of these, which its ELF note leads to. The recorder writes to the process's memory,
 * as far as the kernel lets it: first the terms, then what makes the next event take the general path, and last
 * `pending`. That event answers. The layout is the same for every word size. */
#ifndef ZTK_FORMAT_INVITATION_H
#define ZTK_FORMAT_INVITATION_H

#include "format/pool.h"

#define INVITATION_MAGIC UINT64_C(0x31766E696B747A00)

enum { RECORDER_VARIABLE_BYTES = RECORDER_KEY_BYTES + 64, TRACEPOINT_PATTERN_BYTES = 2048 };

/* For ztk_active: it turns the macros on, and is no session's number. */
enum { ACTIVE_TO_ANSWER = SESSION_LIMIT - 1 };

typedef enum { INVITATION_NONE, INVITATION_PENDING, INVITATION_BEING_READ } invitation_stage;
typedef enum { ANSWER_NONE, ANSWER_ACCEPTED, ANSWER_BUSY, ANSWER_FAILED } invitation_answer;

/* With no recorder, the client is only asked to notice that its recording is over. */
typedef struct {
    char recorder[RECORDER_VARIABLE_BYTES]; /* as RECORDER_VARIABLE would have it */
    char tracepoints[TRACEPOINT_PATTERN_BYTES];
    uint32_t pool_bytes; /* or 0 */
    uint32_t drop_when_full;
} invitation_terms;

typedef struct {
    /* Written by the client once it can answer. The magic is cleared when it is unloaded. */
    alignas(8) uint64_t magic;
    uint64_t active_address; /* of ztk_active */
    uint64_t gate_address;   /* of a 32-bit word that shuts the fast path when it is 0 */

    _Atomic uint32_t pending; /* an invitation_stage */
    _Atomic uint32_t answer;  /* an invitation_answer */
    invitation_terms terms;
} invitation;

_Static_assert(offsetof(invitation, terms) == 32 && sizeof(invitation) == 2184, "shared layout");

#endif
