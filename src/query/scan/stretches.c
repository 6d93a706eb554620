#include "query/scan/stretches.h"

#include "query/scan/cursor.h"

static int by_track_and_time(const void *left, const void *right)
{
    const stretch *a = left;
    const stretch *b = right;
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->from_ns != b->from_ns ? COMPARE(a->from_ns, b->from_ns) : COMPARE(a->to_ns, b->to_ns);
}

void stretches_sort(stretch_list *list)
{
    vec_sort(list, by_track_and_time);
}

const stretch *stretches_after(const stretch_list *list, uint32_t track, uint64_t time_ns)
{
    uint32_t low = 0;
    for (uint32_t high = list->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const stretch *s = &list->items[middle];
        if (s->track < track || (s->track == track && s->to_ns <= time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count ? &list->items[low] : NULL;
}

uint64_t time_in_stretches(const stretch_list *list, uint32_t track, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t ns = 0;
    for (const stretch *s = stretches_after(list, track, from_ns); stretch_before(list, s, track, to_ns); s++)
        ns += stretch_overlap_ns(s, from_ns, to_ns);
    return ns;
}

static int outermost_first(const void *left, const void *right)
{
    const stretch *a = left;
    const stretch *b = right;
    return a->track == b->track && a->from_ns == b->from_ns ? COMPARE(b->to_ns, a->to_ns) : by_track_and_time(a, b);
}

void stretches_keep_outermost(stretch_list *list)
{
    vec_sort(list, outermost_first);
    uint32_t kept = 0;
    vec_each (stretch, s, list) {
        if (kept > 0 && list->items[kept - 1].track == s->track)
            s->from_ns = max_u64(s->from_ns, list->items[kept - 1].to_ns);
        if (s->from_ns < s->to_ns)
            list->items[kept++] = *s;
    }
    list->count = kept;
}

bool stretches_of_zone(trace *t, const selection *range, text name, stretch_list *out)
{
    map sites = {0};
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (site_is_named(&record->site, name))
            map_set(&sites, record->id, 1);
    }
    selection ends = {range->from_ns, range->to_ns, KIND_BIT(EVENT_END) | KIND_BIT(EVENT_END_UNFINISHED), range->tracks,
                      true};
    event_cursor c;
    cursor_open(&c, t, &ends, CURSOR_BY_TRACK);
    for (const event *e; sites.count > 0 && (e = cursor_next(&c));) {
        if (map_get(&sites, e->site))
            *vec_add(out) = (stretch){e->track, 0, max_u64(e->begin_ns, max_u64(range->from_ns, t->from_ns)),
                                      min_u64(e->time_ns, range->to_ns)};
    }
    cursor_close(&c);
    stretches_keep_outermost(out);
    bool known = sites.count > 0;
    map_free(&sites);
    return known;
}
