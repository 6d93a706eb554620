/* How tracepoints stand in a pool and in a trace. docs/contributing/format.md specifies the schema and the payload.
 *
 * In a pool, a tracepoint's site has the provider as its function, and as its colour the id of the last piece of its
 * schema. A piece is a site too, named by its part of the text, whose line is the id of the piece before or 0.
 * In a trace, the whole schema is the name of a SITE_SCHEMA, which is the base of the SITE_TRACEPOINT. */
#ifndef ZTK_FORMAT_TRACEPOINT_H
#define ZTK_FORMAT_TRACEPOINT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { SCHEMA_PIECE_BYTES = 496, SCHEMA_LIMIT_PIECES = 1024 };

/* In the u16 that comes before text, bytes or an array. */
enum { COUNT_WAS_CUT = 0x8000, COUNT_WAS_NULL = 0x4000, COUNT_MASK = 0x3FFF };

#define TRACEPOINTS_VARIABLE "ZONETICK_TRACEPOINTS"

static inline bool glob_matches_sized(const char *glob, const char *glob_end, const char *name, const char *name_end)
{
    const char *after_star = NULL;
    const char *star_ends = NULL;
    while (name < name_end) {
        if (glob < glob_end && *glob == '*') {
            after_star = ++glob;
            star_ends = name;
        } else if (glob < glob_end && (*glob == '?' || *glob == *name)) {
            glob++;
            name++;
        } else if (after_star) {
            glob = after_star;
            name = ++star_ends;
        } else {
            return false;
        }
    }
    while (glob < glob_end && *glob == '*')
        glob++;
    return glob == glob_end;
}

static inline bool glob_matches(const char *glob, const char *glob_end, const char *name)
{
    return glob_matches_sized(glob, glob_end, name, name + strlen(name));
}

/* Patterns are [-][PROVIDER:]NAME, parted by commas or spaces, and the last that matches decides. If none does, the
 * point is chosen only if there are none, or the first begins with a minus. `zone` is a second name for it, or NULL. */
static inline bool patterns_choose(const char *patterns, const char *owner, const char *name, const char *zone)
{
    const char *at = patterns + strspn(patterns, ", ");
    bool chosen = *at == '\0' || *at == '-';
    for (; *at; at += strspn(at, ", ")) {
        bool excludes = *at == '-';
        const char *start = at + excludes;
        at += strcspn(at, ", ");
        const char *colon = memchr(start, ':', (size_t)(at - start));
        const char *last = colon ? colon + 1 : start;
        if ((!colon || glob_matches(start, colon, owner)) &&
            (glob_matches(last, at, name) || (zone && glob_matches(last, at, zone))))
            chosen = !excludes;
    }
    return chosen;
}

#endif
