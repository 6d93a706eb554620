/* The patterns of record's --only, --skip and --functions, which choose zones by name, file or module. */
#ifndef ZTK_FORMAT_ZONE_PATTERNS_H
#define ZTK_FORMAT_ZONE_PATTERNS_H

#include "format/bytes.h"

#define ONLY_VARIABLE "ZONETICK_ONLY"
#define SKIP_VARIABLE "ZONETICK_SKIP"
#define FUNCTIONS_VARIABLE "ZONETICK_FUNCTIONS"
#define CULL_VARIABLE "ZONETICK_CULL"

enum { PATTERNS_BYTES = 2048 };

/* What a zone can be chosen by. Each may be empty. */
typedef struct {
    text name; /* with its classes and namespaces, if it is named after its function */
    text file; /* these two are paths */
    text module;
} zone_names;

/* Patterns are [-][name:|file:|module:]GLOB, parted by commas, and the last that matches decides. If none does, the
 * list matches only if its first begins with a minus. A glob must match a name from its start or from after a ::, or a
 * path from its start or from after a slash. Without a slash of its own, it sees only a path's last part. */
bool ztk_patterns_match(const char *patterns, const zone_names *zone);

/* Each list may be empty, and then leaves nothing out. */
static inline bool patterns_leave_out(const char *only, const char *skip, const zone_names *zone)
{
    return (*only && !ztk_patterns_match(only, zone)) || (*skip && ztk_patterns_match(skip, zone));
}

#endif
