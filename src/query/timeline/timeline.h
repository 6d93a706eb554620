/* What to draw of a stretch of time, at a given width of pixel. */
#ifndef ZTK_QUERY_TIMELINE_TIMELINE_H
#define ZTK_QUERY_TIMELINE_TIMELINE_H

#include "trace/index/spans.h"
#include "trace/trace.h"

/* Gives, sorted, spans that between them hold each zone which touches the range exactly once. None is wider than
 * `grain_ns` unless it is a single zone. Those at the range's edges may hold zones outside it too. */
void timeline_spans(trace *t, const selection *wanted, uint64_t grain_ns, span_list *out);

/* The same, but a span may be `slack` grains wide where zones crowd. That reads up to `slack` times fewer events. */
void timeline_loose_spans(trace *t, const selection *wanted, uint64_t grain_ns, uint32_t slack, span_list *out);

/* As timeline_spans, of the zones that no other encloses. */
void timeline_outermost_spans(trace *t, const selection *wanted, uint64_t grain_ns, span_list *out);

#endif
