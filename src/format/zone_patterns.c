#include "format/zone_patterns.h"

#include "format/tracepoint.h"

static bool matches_whole(text glob, text name)
{
    return name.size > 0 && glob_matches_sized(glob.data, glob.data + glob.size, name.data, name.data + name.size);
}

/* Whether it matches what follows one of the separators in the name. */
static bool matches_an_end(text glob, text name, text separator)
{
    for (size_t at = separator.size; at < name.size; at++) {
        if (memcmp(name.data + at - separator.size, separator.data, separator.size) == 0 &&
            matches_whole(glob, (text){name.data + at, name.size - at}))
            return true;
    }
    return false;
}

static bool matches_path(text glob, text path)
{
    if (memchr(glob.data, '/', glob.size))
        return matches_whole(glob, path) || matches_an_end(glob, path, text_of("/"));
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return path.size > 0 && matches_whole(glob, (text){path.data + start, path.size - start});
}

/* A second colon makes it a namespace. */
static bool remove_prefix(text *glob, const char *prefix)
{
    size_t size = strlen(prefix);
    if (glob->size <= size || memcmp(glob->data, prefix, size) != 0 || glob->data[size] == ':')
        return false;
    *glob = (text){glob->data + size, glob->size - size};
    return true;
}

static bool matches_zone(text glob, const zone_names *zone)
{
    if (remove_prefix(&glob, "file:"))
        return matches_path(glob, zone->file);
    if (remove_prefix(&glob, "module:"))
        return matches_path(glob, zone->module);
    return (!remove_prefix(&glob, "name:") && (matches_path(glob, zone->file) || matches_path(glob, zone->module))) ||
           matches_whole(glob, zone->name) || matches_an_end(glob, zone->name, text_of("::"));
}

bool ztk_patterns_match(const char *patterns, const zone_names *zone)
{
    const char *at = patterns + strspn(patterns, ", ");
    bool matched = *at == '-';
    for (; *at; at += strspn(at, ", ")) {
        bool excludes = *at == '-';
        text glob = {at + excludes, strcspn(at + excludes, ",")};
        at = glob.data + glob.size;
        while (glob.size > 0 && glob.data[glob.size - 1] == ' ')
            glob.size--;
        if (matches_zone(glob, zone))
            matched = !excludes;
    }
    return matched;
}
