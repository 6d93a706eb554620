/* Spans: what ZTK_SPAN_BEGIN and ZTK_SPAN_END bracket, paired by process, name and id. */
#ifndef ZTK_QUERY_REPLAY_ASYNC_H
#define ZTK_QUERY_REPLAY_ASYNC_H

#include "query/replay/findings.h"
#include "query/scan/events.h"

/* As a selection's kinds, it also asks for the spans that were begun again before they ended, as EVENT_END_SKIPPED. */
#define SPANS_WITH_FLAGGED (KIND_BIT(EVENT_END) | KIND_BIT(EVENT_END_SKIPPED))

/* Gives each selected span as if it were a zone that closed, by EVENT_END or EVENT_END_UNFINISHED: with the site, track
 * and parent of its begin, its id as the payload, and any texts as notes.
 * `found` may be NULL. It holds the spans that are open at once. */
void each_span(trace *t, const selection *wanted, finding_list *found, event_handler *handle, void *context);

#endif
