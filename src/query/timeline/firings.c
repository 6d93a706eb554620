#include "query/timeline/firings.h"

#include "query/scan/blocks.h"
#include "query/scan/tracepoints.h"

static int earliest_first(const void *left, const void *right)
{
    const firing *a = left;
    const firing *b = right;
    return a->event.time_ns != b->event.time_ns ? COMPARE(a->event.time_ns, b->event.time_ns)
                                                : COMPARE(a->place, b->place);
}

static bool is_like(const catalog *c, uint32_t site, uint32_t wanted)
{
    if (wanted == SITE_UNKNOWN || site == wanted)
        return true;
    const site_record *a = catalog_site(c, site);
    const site_record *b = catalog_site(c, wanted);
    return text_equal(a->name, b->name) && text_equal(a->function, b->function);
}

void firings_query(trace *t, const selection *range, uint32_t site, uint32_t limit, firing_page *out)
{
    *out = (firing_page){0};
    selection wanted = *range;
    wanted.kinds = site == SITE_UNKNOWN ? KIND_BIT(EVENT_TRACEPOINT) : TRACEPOINT_KINDS;
    block_list blocks = {0};
    walker w = {0};
    list_blocks(t, &wanted, false, &blocks);
    vec_each (const extent, block, &blocks) {
        if (out->more && (limit == 0 || block->first_ns > out->firings.items[limit - 1].event.time_ns))
            break;
        const batch *b = trace_read_batch(t, block);
        if (!b)
            continue;
        walker_start(&w, b);
        uint32_t taken = 0;
        for (event e; taken <= limit && walker_next(&w, &e);) {
            if (!(wanted.kinds & KIND_BIT(e.kind)) || !selects_time(&wanted, e.time_ns) ||
                !is_like(&t->catalog, e.site, site))
                continue;
            firing found = {e, block->offset * BATCH_LIMIT_EVENTS + w.next - 1, {0}};
            bytes_add(&found.fields, e.payload);
            found.event.payload = bytes_text(&found.fields);
            *vec_add(&out->firings) = found;
            taken++;
        }
        vec_sort(&out->firings, earliest_first);
        for (; out->firings.count > limit; out->more = true)
            ztk_bytes_free(&out->firings.items[--out->firings.count].fields);
    }
    walker_free(&w);
    vec_free(&blocks);
}

void firing_page_free(firing_page *page)
{
    vec_each (firing, each, &page->firings)
        ztk_bytes_free(&each->fields);
    vec_free(&page->firings);
}
