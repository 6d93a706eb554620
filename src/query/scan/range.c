#include "query/scan/range.h"

#include "platform/recovery.h"
#include "trace/index/recursion.h"
#include "trace/index/statistics.h"

#include <inttypes.h>

enum { NAMES_LISTED = 12 };

uint64_t file_time(const trace *t, int64_t relative_ns)
{
    return relative_ns < 0 && 0 - (uint64_t)relative_ns > t->start_ns ? 0 : t->start_ns + (uint64_t)relative_ns;
}

static bool has_thread_name(const track_record *track)
{
    return runs_code(track) || track->kind == TRACK_SYSTEM || track->kind == TRACK_GPU;
}

static bool fail_with_thread_names(const trace *t, const char *name, error *e)
{
    bytes names = {0};
    map seen = {0};
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        text known = record->track.name;
        if (!has_thread_name(&record->track) || known.size == 0 || map_get(&seen, ztk_hash(known)))
            continue;
        map_set(&seen, ztk_hash(known), 1);
        if (seen.count <= NAMES_LISTED)
            bytes_printf(&names, "%s\"%.40s\"", names.size ? ", " : "", known.data);
    }
    fail(e, "no thread has the name or id \"%s\"; the trace has %s%s", name,
         names.size ? bytes_c_string(&names) : "none", seen.count > NAMES_LISTED ? " and more" : "");
    ztk_bytes_free(&names);
    map_free(&seen);
    return false;
}

bool select_threads(const trace *t, const char *name, map *tracks, error *e)
{
    char *rest;
    uint64_t id = strtoull(name, &rest, 10);
    bool may_be_id = rest != name && !*rest;
    size_t before = tracks->count;
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        const track_record *track = &record->track;
        if (has_thread_name(track) && (text_equal(track->name, text_of(name)) ||
                                       (may_be_id && track->kind != TRACK_GPU && track->system_id == id)))
            map_set(tracks, record->id, 1);
    }
    return tracks->count > before || fail_with_thread_names(t, name, e);
}

bool select_range(const trace *t, const asked_range *asked, map *tracks, selection *out, error *e)
{
    *out =
        (selection){file_time(t, asked->from_ns), asked->to_ns == INT64_MAX ? UINT64_MAX : file_time(t, asked->to_ns),
                    KINDS_ALL_EVENTS, asked->thread ? tracks : NULL, false};
    return !asked->thread || select_threads(t, asked->thread, tracks, e);
}

void format_range(bytes *out, const asked_range *asked)
{
    if (asked->from_ns != INT64_MIN)
        bytes_printf(out, "--from %" PRId64 "ns", asked->from_ns);
    if (asked->to_ns != INT64_MAX)
        bytes_printf(out, "%s--to %" PRId64 "ns", asked->from_ns != INT64_MIN ? " " : "", asked->to_ns);
    if (asked->thread)
        bytes_printf(out, "%s--thread %s", asked->from_ns != INT64_MIN || asked->to_ns != INT64_MAX ? " " : "",
                     asked->thread);
}

/* ---- Adding up on all cores ---- */

/* A worker hands its rows on at about this many, so that memory does not grow with the cores. A long scan is allowed
 * more, since it meets the same rows again and again. */
enum { PART_ROWS = 8192, MORE_ROWS_A_BLOCK = 64, MOST_PART_ROWS = 1 << 17 };

uint32_t rows_of_a_part(const block_list *blocks)
{
    return (uint32_t)min_u64(PART_ROWS + (uint64_t)blocks->count * MORE_ROWS_A_BLOCK, MOST_PART_ROWS);
}

typedef struct {
    const selection *wanted;
    const row_sink *sink;
    block_list blocks, nodes;
    block_list refused;   /* nodes whose summaries are damaged, or do not tell tracks apart as is needed */
    uint64_t opened_node; /* the one of those that is being listed */
    uint32_t most_rows;
} tallying;

typedef struct {
    tally counted;
    block_list refused;
    recursion_finder recursion;
} tally_part;

static bool list_node(void *context, const index_node *node, const extent *whole)
{
    tallying *work = context;
    bool summarised = node->statistics != 0 && whole->offset != work->opened_node &&
                      selects_time(work->wanted, whole->first_ns) && selects_time(work->wanted, whole->last_ns);
    if (summarised)
        *vec_add(&work->nodes) = *whole;
    return !summarised;
}

static bool list_block(void *context, const extent *block)
{
    return add_to_block_list(&((tallying *)context)->blocks, block);
}

static scan_verdict judge_size(const scan_worker *w)
{
    const tallying *work = w->context;
    return ((const tally_part *)w->part)->counted.rows.count > work->most_rows ? SCAN_MERGE : SCAN_GO_ON;
}

static scan_verdict add_summary(scan_worker *w, const extent *whole)
{
    const tallying *work = w->context;
    tally_part *part = w->part;
    trace_file *f = &w->reader->file;
    index_node node = {0};
    unsigned needs = (work->sink->by_track ? NEEDS_TRACKS : 0) | (work->sink->with_recursion ? NEEDS_RECURSION : 0);
    if (!trace_file_read_node(f, whole->offset, &node) ||
        !statistics_read(f, node.statistics, work->wanted->tracks, needs, &part->counted))
        *vec_add(&part->refused) = *whole;
    vec_free(&node.children);
    return judge_size(w);
}

static scan_verdict add_batch(scan_worker *w, const batch *b)
{
    const tallying *work = w->context;
    const selection *wanted = work->wanted;
    tally_part *part = w->part;
    tally *counted = &part->counted;
    uint32_t group = work->sink->by_track ? b->track : 0;
    if (work->sink->with_recursion)
        tally_add_recursion(counted, &part->recursion, b, group, wanted->from_ns, wanted->to_ns);
    if (wanted->kinds & KIND_BIT(EVENT_END) && !work->sink->sums_only) {
        tally_add_batch(counted, &w->walker, b, group, wanted->from_ns, wanted->to_ns);
        return judge_size(w);
    }
    while (w->walker.next < b->count) {
        finished_zone zones[ZONE_RUN_LIMIT];
        size_t count = walker_take_zones(&w->walker, zones);
        for (size_t i = 0; i < count && wanted->kinds & KIND_BIT(EVENT_END); i++) {
            if (selects_time(wanted, zones[i].end_ns))
                row_add_to_sums(tally_row_for(counted, group, tag_of(EVENT_END, zones[i].site)), zones[i].duration_ns,
                                zones[i].self_ns);
        }
        for (event e; w->walker.next < b->count && tag_kind(b->tags[w->walker.next]) > EVENT_BEGIN;) {
            walker_next(&w->walker, &e);
            if (selects_time(wanted, e.time_ns))
                row_add_event(tally_row_for(counted, group, tag_of(e.kind, e.site)), &e);
        }
    }
    return judge_size(w);
}

static void merge_rows(scan_worker *w)
{
    tallying *work = w->context;
    tally_part *part = w->part;
    const row_sink *sink = work->sink;
    vec_each (tally_row *, row, &part->counted.rows) {
        if ((*row)->count > 0 && work->wanted->kinds & KIND_BIT(tag_kind((*row)->tag)))
            sink->add(sink->context, *row);
    }
    for (uint32_t i = 0; w->track_done && i < part->counted.rows.count; i++)
        sink->complete(sink->context, part->counted.rows.items[i]);
    vec_each (const extent, node, &part->refused)
        *vec_add(&work->refused) = *node;
    tally_free(&part->counted);
    vec_free(&part->refused);
}

static void end_part(scan_worker *w)
{
    recursion_finder_free(&((tally_part *)w->part)->recursion);
}

static bool add_up(trace *t, tallying *work, block_list *list, scan_order order)
{
    work->most_rows = rows_of_a_part(list);
    return scan_blocks(
        t, list, &(scan_steps){NULL, add_batch, add_summary, merge_rows, end_part, work, sizeof(tally_part), order});
}

void each_row(trace *t, const selection *wanted, const row_sink *sink)
{
    tallying work = {.wanted = wanted, .sink = sink};
    const visitor lister = {list_node, list_block, NULL, &work};
    scan_order order = sink->in_order ? SCAN_IN_ORDER : SCAN_ANY_ORDER;
    trace_visit(t, wanted, &lister);
    while (work.nodes.count > 0) {
        add_up(t, &work, &work.nodes, order);
        work.nodes.count = 0;
        vec_each (const extent, node, &work.refused) {
            work.opened_node = node->offset;
            trace_visit_node(t, wanted, node, &lister);
        }
        work.refused.count = 0;
    }
    add_up(t, &work, &work.blocks, sink->complete && !sink->in_order ? SCAN_BY_TRACK : order);
    vec_free(&work.blocks);
    vec_free(&work.nodes);
    vec_free(&work.refused);
}

static bool is_on_selected_track(const void *wanted, const extent *block)
{
    return selects_track(wanted, block->track);
}

void each_verified_row(trace *t, const selection *range, const row_sink *sink)
{
    tallying work = {.wanted = range, .sink = sink};
    trace_verify(t, &(visitor){.enter_block = list_block, .context = &work});
    filter_blocks(&work.blocks, is_on_selected_track, range);
    add_up(t, &work, &work.blocks, SCAN_ANY_ORDER);
    vec_free(&work.blocks);
}

void move_row(void *into, tally_row *row)
{
    tally_row *sum = tally_row_for(into, row->group, row->tag);
    row_merge_sums(sum, row);
    if (sum->histogram.size > 0) {
        histogram_merge(&sum->histogram, &row->histogram);
    } else {
        sum->histogram = row->histogram;
        row->histogram = (histogram){0};
    }
}

void move_sums(void *into, tally_row *row)
{
    row_merge_sums(tally_row_for(into, row->group, row->tag), row);
}

static int by_tag_and_group(const void *left, const void *right)
{
    const tally_row *a = *(const tally_row *const *)left;
    const tally_row *b = *(const tally_row *const *)right;
    return a->tag != b->tag ? COMPARE(a->tag, b->tag) : COMPARE(a->group, b->group);
}

void sort_tally(tally *t)
{
    VEC(tally_row *) rows = {0};
    vec_each (tally_row *, row, &t->rows)
        *vec_add(&rows) = *row;
    vec_sort(&rows, by_tag_and_group);
    map_free(&t->by_key);
    tally sorted = {0};
    vec_each (tally_row *, row, &rows)
        move_row(&sorted, *row);
    vec_free(&rows);
    tally_free(t);
    *t = sorted;
}

void release_tally(tally *t)
{
    bool large = t->rows.count > PART_ROWS;
    tally_free(t);
    if (large)
        heap_give_back();
}

void tally_range(trace *t, const selection *wanted, bool by_track, tally *out)
{
    each_row(t, wanted, &(row_sink){move_row, out, .by_track = by_track});
    sort_tally(out);
}

/* ---- Caveats ---- */

/* A loss is recorded when its gap ends, so each track's first after the range may reach back into it. */
static uint64_t lost_across_end(trace *t, const selection *range)
{
    if (range->to_ns > t->end_ns)
        return 0;
    uint64_t lost = 0;
    map passed = {0};
    event_cursor c;
    cursor_open(&c, t, &(selection){range->to_ns, UINT64_MAX, KIND_BIT(EVENT_LOST), range->tracks, false},
                CURSOR_AS_STORED);
    for (const extent *block; (block = cursor_next_block(&c));) {
        if (map_get(&passed, block->track))
            continue;
        for (const event *e; (e = cursor_next_in_block(&c));) {
            lost += loss_begins_ns(e) < range->to_ns ? event_word(e, 0) : 0;
            map_set(&passed, block->track, 1);
        }
    }
    cursor_close(&c);
    map_free(&passed);
    return lost;
}

caveats caveats_in(trace *t, const selection *range, const tally *counted)
{
    caveats found = {.lost_events = lost_across_end(t, range)};
    vec_each (tally_row *, each, &counted->rows) {
        const tally_row *row = *each;
        event_kind kind = tag_kind(row->tag);
        found.stalls += kind == EVENT_STALL ? row->count : 0;
        if (kind == EVENT_LOST)
            found.lost_events += row->whole.total;
        else if (kind == EVENT_STALL)
            found.stall_ns += row->whole.total;
        else if (kind == EVENT_END_UNFINISHED)
            found.unfinished_zones +=
                catalog_site(&t->catalog, tag_site(row->tag))->kind == SITE_FRAME ? 0 : row->count;
        else if (CAVEAT_KINDS & KIND_BIT(kind))
            found.flagged_zones += row->count;
    }
    return found;
}

caveats caveats_of_range(trace *t, const selection *wanted)
{
    selection narrowed = *wanted;
    narrowed.kinds = CAVEAT_KINDS;
    tally counted = {0};
    tally_range(t, &narrowed, false, &counted);
    caveats found = caveats_in(t, wanted, &counted);
    tally_free(&counted);
    return found;
}
