/* The words for processes that a trace should have and does not. */
#ifndef ZTK_TRACE_UNRECORDED_H
#define ZTK_TRACE_UNRECORDED_H

#include "base/error.h"
#include "trace/catalog.h"

/* For an unrecorded_cause. It follows "not recorded: ". */
const char *unrecorded_reason(uint64_t cause);

/* If the trace has such processes, says so under that name, and tells of the first. */
bool lacks_processes(const catalog *c, const char *name, error *e);

#endif
