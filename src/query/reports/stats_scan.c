/* The statistics that the index does not have: by parent, text or value, and of spans. */
#include "query/replay/async.h"
#include "query/reports/stats_work.h"
#include "query/scan/tracepoints.h"

/* Past this many distinct texts or values, the rest share one group. */
enum { LABEL_LIMIT = 100000, MOST_HITS = 16384 };

typedef struct {
    stats_work *work;
    bool for_ranks;
    event_cursor cursor;
    uint32_t most_rows;
} stats_pass;

typedef struct {
    const stats_pass *pass;
    scan_worker *worker; /* NULL for spans, which one thread pairs */
    event_cursor cursor;
    tally rows;
    rank_hits hits;
    tracepoint_book tracepoints;
    bytes label;
    uint32_t label_number;
    map known_labels; /* by hash, so that a label is seldom looked up under the lock */
    bool overflowed;
} stats_part;

/* ---- Groups ---- */

/* Adds a text to the label, or makes it the value or the field that was asked for. False if the note is neither. */
static bool add_to_label(stats_part *part, const event *note, bool has_label)
{
    const stats_request *request = part->pass->work->request;
    const catalog *c = &part->pass->work->trace->catalog;
    field_value field;
    text keyed;
    if (request->by == BY_TEXT) {
        if (note->kind == EVENT_TEXT) {
            bytes_add(&part->label, text_of(has_label ? "\n" : ""));
            bytes_add(&part->label, note->payload);
        }
        return note->kind == EVENT_TEXT;
    }
    if (is_tracepoint(note)
            ? !find_field(tracepoint_at(&part->tracepoints, c, note->site), note, request->value_key, &field)
            : !(is_value(note) || is_keyed_text(c, note, &keyed)) ||
                  !text_equal(catalog_site(c, note->site)->name, request->value_key))
        return false;
    part->label.size = 0;
    if (is_tracepoint(note))
        spell_field(&part->label, &field);
    else if (is_value(note))
        spell_value(&part->label, note);
    else
        bytes_add(&part->label, keyed);
    return true;
}

static void number_label(void *context)
{
    stats_part *part = context;
    stats_work *work = part->pass->work;
    text label = {bytes_c_string(&part->label), part->label.size + 1};
    if (work->labels.count >= LABEL_LIMIT && ztk_intern_find(&work->labels, label) == 0) {
        label = (text){"(all others)", sizeof "(all others)"};
        work->labels_overflowed = part->overflowed = true;
    }
    part->label_number = ztk_intern(&work->labels, label);
}

static uint32_t group_by_label(stats_part *part, const event *e, text notes)
{
    part->label.size = 0;
    bool has_label = is_tracepoint(e) && add_to_label(part, e, false);
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);)
        has_label |= add_to_label(part, &note, has_label);
    if (!has_label)
        return 0;
    uint64_t hash = ztk_hash(bytes_text(&part->label));
    if ((part->label_number = (uint32_t)map_get(&part->known_labels, hash)) != 0)
        return part->label_number;
    if (part->worker)
        scan_locked(part->worker, number_label, part);
    else
        number_label(part);
    if (part->known_labels.count < LABEL_LIMIT)
        map_set(&part->known_labels, hash, part->label_number);
    return part->label_number;
}

static uint32_t group_by_parent(const stats_work *work, uint32_t depth, uint32_t parent)
{
    return depth > 0 ? group_of_site(&work->parents, parent) + 1 : 0;
}

/* ---- Events ---- */

static void add_pause(stats_part *part, uint32_t group, uint32_t site, const event *pause)
{
    row_add_event(tally_row_for(&part->rows, group, tag_of(pause->kind, site)), pause);
}

static void add_event(void *context, const event *e, text notes)
{
    stats_part *part = context;
    const stats_work *work = part->pass->work;
    stats_grouping by = work->request->by;
    uint32_t site = group_of_site(&work->sites, e->site);
    if (site == NO_GROUP)
        return;
    uint32_t group = by == BY_NOTHING || e->kind == EVENT_END_UNFINISHED ? 0
                     : by == BY_THREAD                                   ? e->track
                     : by == BY_PARENT                                   ? group_by_parent(work, e->depth, e->parent)
                                                                         : group_by_label(part, e, notes);
    double value = real_of_bits(event_word(e, 0));
    uint64_t duration_ns = e->time_ns - e->begin_ns;
    if (!part->pass->for_ranks) {
        row_add_event(tally_row_for(&part->rows, group, tag_of(e->kind, e->site)), e);
        scanner in = scanner_of(notes);
        for (event note; next_note(&in, &note);) {
            if (PAUSE_SUM_KINDS & KIND_BIT(note.kind))
                add_pause(part, group, e->site, &note);
        }
    } else if (e->kind == EVENT_END) {
        rank_finder_offer(&work->ranks, &part->hits, series_bucket(group, site, duration_bucket(duration_ns)),
                          duration_ns);
    } else if (e->kind == EVENT_PLOT && isfinite(value)) {
        rank_finder_offer(&work->ranks, &part->hits, series_bucket(group, site, real_bucket(value)),
                          key_of_real(value + 0.0));
    }
}

/* ---- Zones by parent, which need no notes, and so neither a whole event nor their track's earlier blocks ---- */

static inline uint32_t parent_at(const stats_part *part, uint32_t depth)
{
    const walker *w = &part->worker->walker;
    depth = cursor_sound_depth(&part->cursor, w, depth);
    return group_by_parent(part->pass->work, depth, w->stack[depth].site);
}

static inline void add_zone_by_parent(void *context, const finished_zone *zone)
{
    stats_part *part = context;
    const stats_work *work = part->pass->work;
    uint32_t site = group_of_site(&work->sites, zone->site);
    if (site == NO_GROUP || !selects_time(&work->request->range, zone->end_ns))
        return;
    uint32_t group = parent_at(part, zone->depth);
    if (part->pass->for_ranks)
        rank_finder_offer(&work->ranks, &part->hits, series_bucket(group, site, duration_bucket(zone->duration_ns)),
                          zone->duration_ns);
    else
        row_add_duration(tally_row_for(&part->rows, group, tag_of(EVENT_END, zone->site)), zone->duration_ns,
                         zone->self_ns);
}

/* A pause is told of just before the end of the zone that it was in. */
static void add_pause_by_parent(void *context, const event *e)
{
    stats_part *part = context;
    if (PAUSE_SUM_KINDS & KIND_BIT(e->kind) && e->depth > 0 && !part->pass->for_ranks &&
        selects_time(&part->cursor.wanted, e->time_ns))
        add_pause(part, parent_at(part, e->depth - 1), e->site, e);
}

/* ---- The scan ---- */

static void begin_part(scan_worker *w)
{
    const stats_pass *pass = w->context;
    *(stats_part *)w->part = (stats_part){pass, w, .cursor = cursor_copy(&pass->cursor)};
}

static scan_verdict add_batch(scan_worker *w, const batch *b)
{
    stats_part *part = w->part;
    const stats_work *work = part->pass->work;
    if (work->request->by == BY_PARENT && work->kinds == KIND_BIT(EVENT_END)) {
        walker_run_without_texts(&w->walker, add_zone_by_parent, add_pause_by_parent, part);
    } else {
        cursor_start_batch(&part->cursor, b);
        for (const event *e; (e = cursor_next_in_block(&part->cursor));)
            add_event(part, e, part->cursor.notes);
    }
    if (part->overflowed && !work->in_order)
        return SCAN_STOP;
    return part->rows.rows.count > part->pass->most_rows || part->hits.count > MOST_HITS ? SCAN_MERGE : SCAN_GO_ON;
}

static void hand_on(stats_part *part)
{
    vec_each (tally_row *, row, &part->rows.rows)
        stats_add_row(part->pass->work, *row);
    tally_free(&part->rows);
    rank_finder_take(&part->pass->work->ranks, &part->hits);
}

static void free_part(stats_part *part)
{
    cursor_close(&part->cursor);
    vec_free(&part->hits);
    tracepoint_book_free(&part->tracepoints);
    ztk_bytes_free(&part->label);
    map_free(&part->known_labels);
}

static void merge_part(scan_worker *w)
{
    hand_on(w->part);
}

static void end_part(scan_worker *w)
{
    free_part(w->part);
}

static void add_span(void *context, const event *span, text notes)
{
    stats_part *part = context;
    add_event(part, span, notes);
    if (part->hits.count > MOST_HITS)
        hand_on(part);
}

void stats_scan(stats_work *work, bool for_ranks)
{
    const stats_request *request = work->request;
    selection wanted = {request->range.from_ns, request->range.to_ns, work->kinds, request->range.tracks, false};
    stats_pass pass = {.work = work, .for_ranks = for_ranks};
    if (request->of == OF_SPANS) {
        stats_part part = {.pass = &pass};
        each_span(work->trace, &wanted, NULL, add_span, &part);
        hand_on(&part);
        free_part(&part);
        return;
    }
    bool with_notes = request->by > BY_PARENT && work->kinds == KIND_BIT(EVENT_END);
    if (request->by == BY_PARENT && work->kinds == KIND_BIT(EVENT_END))
        wanted.kinds |= PAUSE_SUM_KINDS;
    cursor_open(&pass.cursor, work->trace, &wanted,
                (request->by == BY_PARENT ? 0 : CURSOR_AS_STORED) | (with_notes ? CURSOR_NOTES : 0));
    pass.most_rows = rows_of_a_part(&pass.cursor.blocks);
    scan_order order = work->in_order                    ? SCAN_IN_ORDER
                       : pass.cursor.mode & CURSOR_NOTES ? SCAN_BY_TRACK
                                                         : SCAN_ANY_ORDER;
    scan_blocks(work->trace, &pass.cursor.blocks,
                &(scan_steps){begin_part, add_batch, NULL, merge_part, end_part, &pass, sizeof(stats_part), order});
    cursor_close(&pass.cursor);
}
