/* Where the time of a zone or a set of frames went, and why the slow calls were slow.
 *
 * A call is a finished zone of that name which no other of that name encloses, or a frame. It belongs to the range in
 * which it ends. Its phases are its children, by name. A frame's children are the outermost zones of one thread and its
 * fibers, cut to the frame, leaving aside any that spans a whole frame. It reads every event of the range. */
#ifndef ZTK_QUERY_EXPLAIN_EXPLAIN_H
#define ZTK_QUERY_EXPLAIN_EXPLAIN_H

#include "format/account.h"
#include "query/reports/waits.h"
#include "query/scan/named.h"

typedef struct {
    text name;
    timed_kind kind;  /* TIMED_KINDS for the first kind that has the name */
    selection range;  /* its kinds are ignored; for frames, its tracks choose the thread */
    uint64_t slow_ns; /* 0 for the calls above the p99, or the longest if none is */
    uint32_t worst;   /* how many of the slowest calls to list */
} explain_request;

typedef enum {
    STEP_IN_ZONE,
    STEP_OWN_TIME,  /* what its parent's children and waits leave over */
    STEP_LOCK_WAIT, /* the site is the lock's */
    STEP_STALL,     /* waiting for the recorder */
    STEP_OTHERS,    /* the siblings that are too small to list */
} excess_kind;

/* Means for one call of the zone that is explained. A step's children add up to it. */
typedef struct {
    excess_kind kind;
    uint32_t depth; /* 0 for the call itself */
    uint32_t site;
    text name;
    double slow_ns, typical_ns; /* the excess is their difference */
    double slow_count, typical_count;
} excess_step;

/* Who held a lock while slow calls waited for it. A track of 0 is nobody: the lock was being handed over. */
typedef struct {
    uint32_t lock;               /* a site, for lock_name */
    uint32_t track, zone, place; /* as in a lock_party */
    uint64_t waits, wait_ns;
    /* What the holder spent most of that time in: a zone's site, a lock's if `doing_waits`, or SITE_UNKNOWN. */
    uint32_t doing;
    bool doing_waits;
    uint64_t doing_ns;
} lock_holder;

typedef struct {
    uint64_t begin_ns, duration_ns;
    uint32_t track, depth;
    uint32_t phase; /* the site of the phase that took more than half of it, or SITE_UNKNOWN */
    uint64_t phase_ns;
} worst_call;

/* What the system did with the threads. What the first three leave of the calls' time is unknown. */
typedef struct {
    uint64_t running_ns, preempted_ns, blocked_ns, unknown_ns;
} wall_time;

/* A function that samples found running in the unexplained time. */
typedef struct {
    text name, file;
    uint64_t line;
    uint64_t samples, cpu_ns;
} unexplained_function;

typedef struct {
    timed_kind kind;
    account account;      /* phases by total time, largest first; their names are the trace's own, unescaped */
    VEC(uint32_t) sites;  /* one for each phase */
    bool slow_is_p99;     /* else it was asked for */
    uint64_t recursive;   /* zones of the same name inside a call; they count as its phases */
    uint64_t cut_calls;   /* left out, since the trace does not have their beginnings */
    uint32_t thread;      /* for frames, the track whose zones are the phases; 0 if there is none, or several */
    bool fibers_left_out; /* it ran fibers with too many events to hold, so their time is unexplained */
    bool cost_known;      /* then `profiler_cost_ns` is an estimate, and lies inside the total */
    uint64_t profiler_cost_ns, zones_inside, events_inside;

    /* Typical calls are the middle half of those that are not slow. With none of either, there are no steps. */
    uint64_t typical_calls;
    VEC(excess_step) steps; /* depth first, largest excess first */
    uint32_t culprit;       /* the step without children that has the largest excess */
    VEC(lock_holder) holders;
    VEC(worst_call) worst;

    bool scheduled; /* the trace has the system's switches, so these two are known */
    wall_time wall, slow_wall;
    bool sampled; /* it has samples, so these are */
    uint64_t samples, lost_samples;
    VEC(unexplained_function) functions; /* most samples first */

    waits_result waits; /* those inside the calls, in a trace that has them */

    caveats caveats;
    arena texts;
} explanation;

/* Fails, with near names, if the trace has no such zone or frames. If none of them finished in the range, the account
 * has no calls. The result points into the trace's catalog, and is to be freed either way. */
bool explain_query(trace *t, const explain_request *request, explanation *out, error *e);
void explanation_free(explanation *x);

/* One sentence on why the slow calls were slow, or on why that cannot be said. Names in it are not escaped. */
void explain_verdict(bytes *out, const trace *t, const explanation *x);

#endif
