/* What a recording can be asked to see of its program from outside, and what it then saw. */
#ifndef ZTK_RECORD_PERF_SAMPLING_H
#define ZTK_RECORD_PERF_SAMPLING_H

#include "base/error.h"

#include <stdint.h>

enum { USUAL_SAMPLE_HZ = 1000, MOST_SAMPLE_HZ = 100000 };

/* Whether this user may sample here, found by trying. If not, the error says why and names the setting. */
bool sampling_allowed(error *e);

typedef struct {
    uint32_t sample_hz; /* 0 for no sampling */
    bool unwind;        /* each sample copies as much of its stack as it can */
    bool crash_stack;
    bool switches; /* even without samples */
} system_observer_options;

typedef struct {
    uint64_t samples, lost_samples, lost_switches;
    bool throttled; /* the kernel took fewer than were asked for */
} sample_totals;

typedef struct {
    bool sampled;
    sample_totals samples;
    uint64_t crashes;
} system_observer_totals;

#endif
