#include "query/scan/named.h"

#include <ctype.h>

enum { SUGGESTIONS = 3, COMPARED_BYTES = 128 };

const char *const timed_kind_names[TIMED_KINDS] = {"zone", "frame", "gpu"};

timed_kind timed_kind_of(const site_record *site)
{
    switch (site->kind) {
    case SITE_FRAME:
        return TIMED_FRAME;
    case SITE_GPU:
        return TIMED_GPU;
    case SITE_PROBLEM:
    case SITE_SUSPENSION:
    case SITE_COUNTER:
        return TIMED_KINDS;
    default:
        return TIMED_ZONE;
    }
}

static bool is_of_a_zone(const tally_row *row)
{
    event_kind kind = tag_kind(row->tag);
    return (kind_closes(kind) || kind == EVENT_SKIPPED_ZONE) && tag_site(row->tag) != SITE_UNKNOWN && row->count > 0;
}

void named_sums_add(named_sums *sums, const tally_row *row)
{
    if (!is_of_a_zone(row))
        return;
    if (tag_kind(row->tag) == EVENT_END)
        row_merge(&sums->finished, row);
    else
        *(tag_kind(row->tag) == EVENT_END_UNFINISHED ? &sums->unfinished : &sums->flagged) += row->count;
}

void named_sums_of(const catalog *c, const tally *counted, text name, timed_kind kind, named_sums *out)
{
    *out = NO_NAMED_SUMS;
    vec_each (tally_row *, row, &counted->rows) {
        const site_record *site = catalog_site(c, tag_site((*row)->tag));
        if (timed_kind_of(site) == kind && site_is_named(site, name))
            named_sums_add(out, *row);
    }
}

/* ---- Near names ---- */

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* In any case, and with two neighbours swapped as one edit. */
static size_t edits_between(text a, text b)
{
    size_t rows[3][COMPARED_BYTES + 1] = {{0}};
    a.size = (size_t)min_u64(a.size, COMPARED_BYTES);
    b.size = (size_t)min_u64(b.size, COMPARED_BYTES);
    for (size_t j = 0; j <= b.size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *last = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.size; j++) {
            row[j] =
                (size_t)min_u64(min_u64(row[j - 1], last[j]) + 1, last[j - 1] + !alike(a.data[i - 1], b.data[j - 1]));
            if (i > 1 && j > 1 && alike(a.data[i - 1], b.data[j - 2]) && alike(a.data[i - 2], b.data[j - 1]))
                row[j] = (size_t)min_u64(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a.size % 3][b.size];
}

typedef struct {
    text wanted;
    struct {
        text name;
        size_t edits;
    } best[SUGGESTIONS + 1];
    size_t count;
} nearest;

static void consider(nearest *n, text name)
{
    size_t edits = edits_between(n->wanted, name);
    bool part = min_u64(name.size, n->wanted.size) >= 3 &&
                (text_contains_any_case(name, n->wanted) || text_contains_any_case(n->wanted, name));
    if ((edits > (n->wanted.size + 2) / 3 && !part) || text_equal(name, n->wanted))
        return;
    for (size_t i = 0; i < n->count; i++) {
        if (text_equal(n->best[i].name, name))
            return;
    }
    size_t at = n->count;
    for (; at > 0 && n->best[at - 1].edits > edits; at--)
        n->best[at] = n->best[at - 1];
    n->best[at].name = name;
    n->best[at].edits = edits;
    n->count += n->count < SUGGESTIONS;
}

static void append_nearest(bytes *out, const nearest *n)
{
    for (size_t i = 0; i < n->count; i++) {
        bytes_printf(out, "%s\"%.*s\"",
                     i == 0             ? "; did you mean "
                     : i + 1 < n->count ? ", "
                                        : " or ",
                     (int)min_u64(n->best[i].name.size, COMPARED_BYTES), n->best[i].name.data);
    }
    bytes_add(out, text_of(n->count > 0 ? "?" : ""));
}

void suggest_names(bytes *out, const catalog *c, const tally *counted, text wanted)
{
    nearest n = {.wanted = wanted};
    vec_each (tally_row *, row, &counted->rows) {
        const site_record *site = catalog_site(c, tag_site((*row)->tag));
        if (is_of_a_zone(*row) && timed_kind_of(site) != TIMED_KINDS)
            consider(&n, qualified_name(site));
    }
    append_nearest(out, &n);
}

void suggest_counters(bytes *out, const catalog *c, text wanted)
{
    nearest n = {.wanted = wanted};
    vec_each (const meta_record, record, &c->sites.records) {
        if (record->site.kind == SITE_COUNTER)
            consider(&n, record->site.name);
    }
    append_nearest(out, &n);
}
