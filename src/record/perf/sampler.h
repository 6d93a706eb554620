/* Samples and switches of a program, and of its descendants, onto the process table's tracks. */
#ifndef ZTK_RECORD_PERF_SAMPLER_H
#define ZTK_RECORD_PERF_SAMPLER_H

#include "record/perf/process_table.h"
#include "record/perf/sampling.h"

typedef struct sampler sampler;

/* For a child that has yet to call exec. At a rate of 0 it takes only switches. */
sampler *sampler_open(process_table *c, pid_t child, uint32_t hz, bool unwind, error *e);

/* For a process that runs already: its threads, and the threads and processes that they start from now on. */
sampler *sampler_attach(process_table *table, pid_t pid, uint32_t hz, bool unwind, error *e);

/* Takes all that has happened up to now. */
pass_result sampler_pass(sampler *s);

/* After a last pass of its own. */
sample_totals sampler_close(sampler *s);

#endif
