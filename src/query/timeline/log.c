#include "query/timeline/log.h"

#include "query/scan/events.h"

static int earliest_first(const void *left, const void *right)
{
    const log_line *a = left;
    const log_line *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->place, b->place);
}

static int latest_first(const void *later, const void *earlier)
{
    return -earliest_first(later, earlier);
}

static void keep_best(log_page *page, bool last, uint32_t limit)
{
    vec_sort(&page->lines, last ? latest_first : earliest_first);
    for (; page->lines.count > limit; page->more = true)
        ztk_bytes_free(&page->lines.items[--page->lines.count].words);
}

void log_query(trace *t, const selection *range, text filter, bool last, uint32_t limit, log_page *out)
{
    *out = (log_page){0};
    selection wanted = *range;
    wanted.kinds = MESSAGE_KINDS;
    event_cursor c;
    cursor_open(&c, t, &wanted, CURSOR_AS_STORED);
    sort_blocks(&c.blocks, last);
    for (const extent *block; (block = cursor_next_block(&c));) {
        uint64_t edge_ns = out->more && limit > 0 ? out->lines.items[limit - 1].time_ns : 0;
        if (out->more && (last ? block->last_ns < edge_ns : block->first_ns > edge_ns))
            break;
        for (const event *e; (e = cursor_next_in_block(&c));) {
            if (!text_contains_any_case(message_text(t, e), filter))
                continue;
            log_line line = {e->time_ns, cursor_place(&c), e->track, e->site, {0}};
            bytes_add(&line.words, message_text(t, e));
            *vec_add(&out->lines) = line;
        }
        if (out->lines.count > limit)
            keep_best(out, last, limit);
    }
    vec_sort(&out->lines, earliest_first);
    cursor_close(&c);
}

void log_page_free(log_page *page)
{
    vec_each (log_line, line, &page->lines)
        ztk_bytes_free(&line->words);
    vec_free(&page->lines);
}
