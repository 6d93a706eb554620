/* The names in a summary's JSON. docs/contributing/format.md specifies it. */
#ifndef ZTK_QUERY_DIFF_SUMMARY_H
#define ZTK_QUERY_DIFF_SUMMARY_H

#include "query/diff/figures.h"

/* The key comes first also when a tool has sorted them. */
#define SUMMARY_FORMAT_KEY "_format"
#define SUMMARY_FORMAT "zonetick summary"

enum { SUMMARY_VERSION = 1, SUMMARY_OLDEST_READER = 1 };

static inline const char *sum_key(sum_kind which)
{
    static const char *const keys[SUM_KINDS] = {
        "count", "total",      "outermost",        "self",           "cpu",     "p50",        "p90", "p99",
        "max",   "unfinished", "unfinished_total", "unfinished_max", "flagged", "culled_from"};
    return keys[which];
}

#endif
