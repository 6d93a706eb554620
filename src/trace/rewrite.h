/* A new trace from a range of an old one. It compresses and indexes whatever it is given. */
#ifndef ZTK_TRACE_REWRITE_H
#define ZTK_TRACE_REWRITE_H

#include "trace/trace.h"
#include "trace/writer.h"

#define INCOMPLETE_NOTE "made from a trace that was cut short or damaged"

/* Keeps the time axis. Zones that are open at `from_ns` keep their true begins; those open at `to_ns` are unfinished.
 * Returns the errno value of a failed write, or 0. */
int trace_trim(trace *t, uint64_t from_ns, uint64_t to_ns, trace_writer *out);

/* The same, of these tracks alone; NULL for all. */
int trace_trim_tracks(trace *t, uint64_t from_ns, uint64_t to_ns, const map *tracks, trace_writer *out);

/* Whether it was trimmed or merged from a trace that was cut short or damaged. */
bool made_from_incomplete(const trace *t);

#endif
