/* What `zonetick info` and `stats` say of GPUs. */
#ifndef ZTK_CLI_INFO_GPU_H
#define ZTK_CLI_INFO_GPU_H

#include "cli/report.h"
#include "trace/catalog.h"

/* The tables of queues and of notes. */
void report_gpu(report *r, const catalog *c);

/* For a report that has only the CPU's zones: a note on where the others are, if there is any queue. */
void point_to_gpu_zones(report *r, const catalog *c);

#endif
