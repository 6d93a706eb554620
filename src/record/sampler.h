/* Samples and switches of a program that we start, and of its descendants, onto the census's tracks. */
#ifndef ZTK_RECORD_SAMPLER_H
#define ZTK_RECORD_SAMPLER_H

#include "base/error.h"
#include "record/census.h"

enum { USUAL_SAMPLE_HZ = 1000, MOST_SAMPLE_HZ = 100000 };

/* Whether this user may sample here, found by trying. If not, the error says why and names the setting. */
bool sampling_allowed(error *e);

typedef struct {
    uint64_t samples, lost_samples, lost_switches;
    bool throttled; /* the kernel took fewer than were asked for */
} sample_totals;

typedef struct sampler sampler;

/* For a child that has yet to call exec. */
sampler *sampler_open(census *c, pid_t child, uint32_t hz, error *e);

/* Takes all that has happened up to now. */
pass_result sampler_pass(sampler *s);

/* After a last pass of its own. */
sample_totals sampler_close(sampler *s);

#endif
