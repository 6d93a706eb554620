/* An account of calls that are split into phases: its arithmetic and its wording. The phase meter keeps one in the
 * program and `zonetick explain` makes one from a trace, so the two cannot disagree. All sums start zeroed. */
#ifndef ZTK_FORMAT_ACCOUNT_H
#define ZTK_FORMAT_ACCOUNT_H

#include "format/bytes.h"

/* Of the calls themselves, or of one phase. */
typedef struct {
    uint64_t calls, total_ns, max_ns;
    uint64_t below_resolution; /* samples no longer than one step of the timer */
    uint64_t slow_calls;       /* of a phase: the slow calls of which it took more than half */
} account_sums;

typedef struct {
    account_sums whole;
    uint64_t accounted_ns;
    uint64_t slow_total_ns, slow_dominated;
} account_totals;

/* Why an interval is not summed. */
typedef enum {
    FLAW_NESTED_PHASE,
    FLAW_OVERLAPPING_PHASE,
    FLAW_PHASE_OUTSIDE_CALL,
    FLAW_UNDECLARED_PHASE,
    FLAW_NESTED_CALL,
    FLAW_UNENDED_CALL,
    FLAW_UNENDED_PHASE,
    FLAW_NEGATIVE, /* these two are dropped as impossible; those before are defects */
    FLAW_ABOVE_BOUND,
    FLAW_COUNT
} account_flaw;

typedef struct {
    const char *name; /* fit to be printed */
    size_t name_size, name_width;
    account_sums sums;
    uint64_t flawed; /* its intervals that are not summed */
} account_phase;

/* A fixed piece of work, timed as the calls were. Outside its two limits it reads absurd. */
typedef struct {
    const char *work; /* NULL if there was no control */
    uint64_t ns, least_ns, most_ns;
} account_control;

typedef enum { CONTROL_ABSENT, CONTROL_SOUND, CONTROL_ZERO, CONTROL_ABSURD } control_verdict;

typedef struct {
    account_totals totals;
    uint64_t flaws[FLAW_COUNT];
    uint64_t open_calls;    /* not yet in the totals */
    uint64_t slow_ns;       /* a call is slow from here up */
    uint64_t bound_ns;      /* a longer interval is impossible; 0 for no bound */
    uint64_t resolution_ns; /* 0 if it is not known */
    account_control control;
    account_phase *phases;
    uint32_t phase_count;
} account;

static inline void account_sample(account_sums *sums, uint64_t duration_ns, uint64_t resolution_ns)
{
    sums->calls++;
    sums->total_ns += duration_ns;
    sums->max_ns = max_u64(sums->max_ns, duration_ns);
    sums->below_resolution += duration_ns <= resolution_ns;
}

static inline void account_merge(account_sums *into, const account_sums *from)
{
    into->calls += from->calls;
    into->total_ns += from->total_ns;
    into->max_ns = max_u64(into->max_ns, from->max_ns);
    into->below_resolution += from->below_resolution;
    into->slow_calls += from->slow_calls;
}

/* Enters a finished call. Returns whether it is slow. */
static inline bool account_call(account_totals *totals, uint64_t call_ns, uint64_t resolution_ns, uint64_t slow_ns)
{
    bool slow = call_ns >= slow_ns;
    account_sample(&totals->whole, call_ns, resolution_ns);
    totals->whole.slow_calls += slow;
    totals->slow_total_ns += slow ? call_ns : 0;
    return slow;
}

/* Enters all that one phase took of that call. Returns whether that is more than half of it. */
static inline bool account_part(account_totals *totals, account_sums *phase, const account_sums *part, uint64_t call_ns,
                                bool slow)
{
    bool dominates = part->total_ns > call_ns / 2;
    account_merge(phase, part);
    totals->accounted_ns += part->total_ns;
    phase->slow_calls += slow && dominates;
    totals->slow_dominated += slow && dominates;
    return dominates;
}

static inline uint64_t account_unexplained_ns(const account_totals *totals)
{
    return totals->whole.total_ns - totals->accounted_ns;
}

static inline uint64_t account_slow_unexplained(const account_totals *totals)
{
    return totals->whole.slow_calls - totals->slow_dominated;
}

control_verdict ztk_account_control(const account_control *control);

typedef struct {
    char chars[48];
} account_word;

typedef struct {
    void (*write)(void *context, const char *chars, size_t size);
    account_word (*duration)(uint64_t ns); /* NULL for whole nanoseconds */
    void *context;
} account_printer;

/* Whole lines of text, of which the first goes on from a title that the caller has written. */
void ztk_account_print(const account *a, const account_printer *to);

#endif
