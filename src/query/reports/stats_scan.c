/* The statistics that the index does not have: by parent, text or value, and of spans. */
#include "query/replay/async.h"
#include "query/reports/stats_work.h"
#include "query/scan/tracepoints.h"

enum { MOST_KNOWN_LABELS = 16384, MOST_HITS = 16384 };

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
    /* Zones are added up in runs, as the index's are, with a number for each group and site as their site.
     */
    tally pairs;
    map pair_numbers;
    VEC(uint64_t) pair_keys;
    finished_zone run[ZONE_RUN_LIMIT]; /* each has its group in place of its depth */
    size_t run_length;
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
        format_field(&part->label, &field);
    else if (is_value(note))
        format_value(&part->label, note);
    else
        bytes_add(&part->label, keyed);
    return true;
}

static void number_label(void *context)
{
    stats_part *part = context;
    label_table *labels = &part->pass->work->result->labels;
    part->label_number = label_number(labels, bytes_text(&part->label));
    part->overflowed = labels->overflowed;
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
    if (part->known_labels.count < MOST_KNOWN_LABELS)
        map_set(&part->known_labels, hash, part->label_number);
    return part->label_number;
}

static uint32_t group_by_parent(const stats_work *work, uint32_t depth, uint32_t parent)
{
    return depth > 0 ? group_of_site(&work->parents, parent) + 1 : 0;
}

/* ---- Events ---- */

static void add_run(stats_part *part)
{
    for (finished_zone *zone = part->run; zone < part->run + part->run_length; zone++) {
        uint64_t key = (uint64_t)zone->depth << 32 | zone->site;
        uint64_t number = map_get(&part->pair_numbers, key);
        if (number == 0) {
            *vec_add(&part->pair_keys) = key;
            map_set(&part->pair_numbers, key, number = part->pair_keys.count);
        }
        zone->site = (uint32_t)number - 1;
    }
    tally_add_zones(&part->pairs, 0, part->run, part->run_length);
    part->run_length = 0;
}

static inline void add_zone(stats_part *part, uint32_t group, finished_zone zone)
{
    const stats_work *work = part->pass->work;
    if (part->pass->for_ranks) {
        rank_finder_offer(
            &work->ranks, &part->hits,
            series_bucket(group, group_of_site(&work->sites, zone.site), duration_bucket(zone.duration_ns)),
            zone.duration_ns);
        return;
    }
    zone.depth = group;
    part->run[part->run_length++] = zone;
    if (part->run_length == ZONE_RUN_LIMIT)
        add_run(part);
}

static void add_pause(stats_part *part, uint32_t group, uint32_t site, const event *pause)
{
    if (PAUSE_SUM_KINDS & KIND_BIT(pause->kind) && !part->pass->for_ranks)
        row_add_event(tally_row_for(&part->rows, group, tag_of(pause->kind, site)), pause);
}

static void add_event(void *context, const event *e, text notes)
{
    stats_part *part = context;
    const stats_work *work = part->pass->work;
    stats_grouping by = work->request->by;
    uint32_t site = group_of_site(&work->sites, e->site);
    if (site == NO_GROUP || part->overflowed)
        return;
    uint32_t group = by == BY_NOTHING || (kind_closes(e->kind) && e->kind != EVENT_END) ? 0
                     : by == BY_THREAD                                                  ? group_of_track(work, e->track)
                     : by == BY_PARENT ? group_by_parent(work, e->depth, e->parent)
                                       : group_by_label(part, e, notes);
    double value = real_of_bits(event_word(e, 0));
    if (e->kind == EVENT_END)
        add_zone(part, group, (finished_zone){e->time_ns, e->time_ns - e->begin_ns, e->self_ns, e->site, 0});
    else if (!part->pass->for_ranks)
        row_add_event(tally_row_for(&part->rows, group, tag_of(e->kind, e->site)), e);
    else if (e->kind == EVENT_PLOT && isfinite(value))
        rank_finder_offer(&work->ranks, &part->hits, series_bucket(group, site, real_bucket(value)),
                          key_of_real(value + 0.0));
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);)
        add_pause(part, group, e->site, &note);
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
    if (group_of_site(&work->sites, zone->site) != NO_GROUP && selects_time(&work->request->range, zone->end_ns))
        add_zone(part, parent_at(part, zone->depth), *zone);
}

/* A pause is told of just before the end of the zone that it was in. */
static void add_pause_by_parent(void *context, const event *e)
{
    stats_part *part = context;
    if (e->depth > 0 && selects_time(&part->cursor.wanted, e->time_ns))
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
    if (part->overflowed)
        return SCAN_STOP;
    return part->rows.rows.count + part->pairs.rows.count > part->pass->most_rows || part->hits.count > MOST_HITS
               ? SCAN_MERGE
               : SCAN_GO_ON;
}

static void hand_on(stats_part *part)
{
    add_run(part);
    vec_each (tally_row *, row, &part->rows.rows)
        stats_add_row(part->pass->work, *row);
    vec_each (tally_row *, row, &part->pairs.rows) {
        uint64_t key = part->pair_keys.items[tag_site((*row)->tag)];
        (*row)->group = (uint32_t)(key >> 32);
        (*row)->tag = tag_of(EVENT_END, (uint32_t)key);
        stats_add_row(part->pass->work, *row);
    }
    tally_free(&part->rows);
    tally_free(&part->pairs);
    map_free(&part->pair_numbers);
    vec_free(&part->pair_keys);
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
    if (part->hits.count > MOST_HITS || part->pairs.rows.count > SITE_LIMIT / 2)
        hand_on(part);
}

void stats_scan(stats_work *work, bool for_ranks)
{
    const stats_request *request = work->request;
    selection wanted = {request->range.from_ns, request->range.to_ns, work->kinds, request->range.tracks, false};
    stats_pass pass = {.work = work, .for_ranks = for_ranks};
    if (request->of == OF_SPANS) {
        stats_part part = {.pass = &pass};
        wanted.kinds = SPANS_WITH_FLAGGED;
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
