/* Samples and switches of a program that we start, and of its descendants, onto the census's tracks. */
#ifndef ZTK_RECORD_SAMPLER_H
#define ZTK_RECORD_SAMPLER_H

#include "record/census.h"
#include "record/sampling.h"

typedef struct sampler sampler;

/* For a child that has yet to call exec. */
sampler *sampler_open(census *c, pid_t child, uint32_t hz, bool unwind, error *e);

/* Takes all that has happened up to now. */
pass_result sampler_pass(sampler *s);

/* After a last pass of its own. */
sample_totals sampler_close(sampler *s);

#endif
