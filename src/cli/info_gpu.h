/* The part of `zonetick info` that is about GPUs. */
#ifndef ZTK_CLI_INFO_GPU_H
#define ZTK_CLI_INFO_GPU_H

#include "cli/report.h"
#include "trace/catalog.h"

/* The tables of queues and of notes. */
void report_gpu(report *r, const catalog *c);

#endif
