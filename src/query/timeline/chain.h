/* The zones of one request, for the arrows between them. */
#ifndef ZTK_QUERY_TIMELINE_CHAIN_H
#define ZTK_QUERY_TIMELINE_CHAIN_H

#include "trace/index/spans.h"
#include "trace/trace.h"

typedef struct {
    span_list zones; /* in order of their begins, each as its span's longest zone */
    bool partial;    /* there were too many links to read them all, or too many zones */
} request_chain;

/* Those that link to the id, looking outwards from a moment. Free the zones. */
void chain_query(trace *t, text id, uint64_t near_ns, request_chain *out);

#endif
