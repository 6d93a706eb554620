/* The times for which a track could not go on, each with whoever let it: from waits, starts, marked locks, requests and
 * GPU submissions alike. It holds them all. */
#ifndef ZTK_QUERY_REPORTS_HOLD_UPS_H
#define ZTK_QUERY_REPORTS_HOLD_UPS_H

#include "query/replay/wait_replay.h"
#include "query/scan/stretches.h"

typedef enum {
    HELD_IN_CALL,  /* the site is as a thread_wait's */
    HELD_BY_LOCK,  /* the site is the lock's */
    HELD_UNBORN,   /* its thread or process had not been started */
    HELD_FOR_WORK, /* it was idle until a request's phase or a GPU zone came to it */
} hold_up_kind;

typedef struct {
    hold_up_kind kind;
    uint32_t site, zone;
    uint32_t by_track; /* 0 if no other track is known to have ended it */
    uint64_t by_ns;    /* before the hold-up's end */
} hold_up;

typedef struct {
    stretch_list times; /* sorted, and none overlap; `what` is a place among the causes */
    VEC(hold_up) causes;
} hold_ups;

void find_hold_ups(trace *t, hold_ups *out);
void hold_ups_free(hold_ups *all);

#endif
