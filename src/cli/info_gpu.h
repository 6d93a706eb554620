/* What `zonetick info` says of GPUs. */
#ifndef ZTK_CLI_INFO_GPU_H
#define ZTK_CLI_INFO_GPU_H

#include "table/report.h"
#include "trace/catalog.h"

/* The tables of queues and of notes. */
void report_gpu(report *r, const catalog *c);

#endif
