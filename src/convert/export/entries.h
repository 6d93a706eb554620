/* Events as rows that stand alone: with their names, places and notes spelt out, as <zonetick/trace.h> has them. */
#ifndef ZTK_CONVERT_EXPORT_ENTRIES_H
#define ZTK_CONVERT_EXPORT_ENTRIES_H

#include "trace/trace.h"

#include <zonetick/trace.h>

/* The range's own kinds are ignored. `name` is what names must contain. True if the visitor ended the walk. */
bool each_entry(trace *t, const selection *range, uint32_t kinds, text name, ztk_event_visitor *visit, void *context);

#endif
