#include "query/timeline/firings.h"

#include "query/scan/site_groups.h"
#include "query/scan/tracepoints.h"

static int earliest_first(const void *left, const void *right)
{
    const firing *a = left;
    const firing *b = right;
    return a->event.time_ns != b->event.time_ns ? COMPARE(a->event.time_ns, b->event.time_ns)
                                                : COMPARE(a->place, b->place);
}

void firings_query(trace *t, const selection *range, uint32_t site, uint32_t limit, firing_page *out)
{
    *out = (firing_page){0};
    selection wanted = *range;
    wanted.kinds = site == SITE_UNKNOWN ? KIND_BIT(EVENT_TRACEPOINT) : TRACEPOINT_KINDS;
    event_cursor c;
    cursor_open(&c, t, &wanted, CURSOR_AS_STORED);
    sort_blocks(&c.blocks, false);
    for (const extent *block; (block = cursor_next_block(&c));) {
        if (out->more && (limit == 0 || block->first_ns > out->firings.items[limit - 1].event.time_ns))
            break;
        uint32_t taken = 0;
        for (const event *e; taken <= limit && (e = cursor_next_in_block(&c));) {
            if (site != SITE_UNKNOWN && !sites_are_alike(&t->catalog, e->site, site, SAME_FUNCTION))
                continue;
            firing found = {*e, cursor_place(&c), {0}};
            bytes_add(&found.fields, e->payload);
            found.event.payload = bytes_text(&found.fields);
            *vec_add(&out->firings) = found;
            taken++;
        }
        vec_sort(&out->firings, earliest_first);
        for (; out->firings.count > limit; out->more = true)
            ztk_bytes_free(&out->firings.items[--out->firings.count].fields);
    }
    cursor_close(&c);
}

void firing_page_free(firing_page *page)
{
    vec_each (firing, each, &page->firings)
        ztk_bytes_free(&each->fields);
    vec_free(&page->firings);
}
