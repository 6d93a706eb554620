/* The tables of what nests: zones, frames and the GPU's zones. */
#include "base/escape.h"
#include "query/reports/requests.h"
#include "sql/tables.h"

#define CLOSING_KINDS ((KIND_BIT(EVENT_FIRST_MARK) - 1 - KIND_BIT(EVENT_BEGIN)) | KIND_BIT(EVENT_SKIPPED_ZONE))

enum {
    HOLDS_SELF = HOLDS_ITS_OWN,
    HOLDS_DEPTH,
    HOLDS_STATE,
    HOLDS_TEXT,
    HOLDS_ARGUMENTS,
    HOLDS_REQUESTS,
    HOLDS_SUSPENDED
};

/* The first place in the cursor's order with a time that is not before `time_ns`. */
static uint32_t first_from(const sql_cursor *c, uint64_t time_ns)
{
    const decoded_block *b = c->block;
    uint32_t low = 0;
    for (uint32_t high = c->by_begin ? b->zones.count : b->closed.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if ((c->by_begin ? b->zones.items[middle].begin_ns : b->zones.items[b->closed.items[middle]].end_ns) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void enter_block(sql_cursor *c)
{
    const sql_filter *f = &c->filter;
    c->by_begin = f->begin_from_ns > 0 || (f->end_from_ns == 0 && f->begin_to_ns < f->end_to_ns);
    uint64_t to_ns = c->by_begin ? f->begin_to_ns : f->end_to_ns;
    c->at = first_from(c, c->by_begin ? f->begin_from_ns : f->end_from_ns);
    c->until = first_from(c, to_ns + (to_ns < UINT64_MAX));
}

static bool enter_zone(sql_cursor *c, int64_t id)
{
    c->block = store_take(&c->session->store, block_of_id(id));
    c->by_begin = false;
    c->at = closing_of_id(id);
    c->until = c->at + 1;
    bool (*takes_track)(const track_record *) = c->table->kind.takes_track;
    return c->block && c->at < c->block->closed.count &&
           takes_track(catalog_track(&c->session->trace->catalog, c->block->track));
}

/* A zone's children lie within it, on its track. */
static bool narrow_to_children(sql_cursor *c)
{
    sql_filter *f = &c->filter;
    if (!enter_zone(c, f->parent_id))
        return false;
    const block_zone *parent = &c->block->zones.items[c->block->closed.items[c->at]];
    f->track = c->block->track;
    f->begin_from_ns = max_u64(f->begin_from_ns, parent->begin_ns);
    f->end_from_ns = max_u64(f->end_from_ns, parent->begin_ns);
    f->begin_to_ns = min_u64(f->begin_to_ns, parent->end_ns);
    f->end_to_ns = min_u64(f->end_to_ns, parent->end_ns);
    f->depth = c->session->trace->kinds & KIND_BIT(EVENT_END_SKIPPED) ? 0 : parent->depth + 1;
    /* One that began in this block has all of them there, which saves going through the list. */
    if (c->block->closed.items[c->at] >= c->block->opening_depth) {
        c->place = c->session->store.list.count;
        enter_block(c);
    } else {
        c->at = c->until = 0;
    }
    return true;
}

static bool take_zone(sql_cursor *c)
{
    c->item = c->by_begin ? c->at++ : c->block->closed.items[c->at++];
    const block_zone *zone = &c->block->zones.items[c->item];
    c->row = (sql_row){zone->begin_ns, zone->end_ns, zone->site, c->block->track, .has_end = zone->ending == EVENT_END};
    c->zone = zone->parent;
    c->row_id = zone->id;
    return zone->closes && (c->filter.depth == 0 || c->filter.depth == zone->depth) && wants_row(c, &c->row) &&
           (zone->ending == EVENT_END ||
            catalog_site(&c->session->trace->catalog, zone->site)->kind != SITE_SUSPENSION);
}

static bool next_zone(sql_cursor *c)
{
    bool first = !c->block && c->place == 0;
    if (first && c->filter.id != 0) {
        c->place = c->session->store.list.count;
        if (!enter_zone(c, c->filter.id))
            return false;
    } else if (first && c->filter.parent_id != 0 && !narrow_to_children(c)) {
        return false;
    }
    for (;; enter_block(c)) {
        while (c->block && c->at < c->until) {
            if (take_zone(c))
                return true;
        }
        if (!next_block(c))
            return false;
    }
}

static void give_arguments(sql_session *session, sqlite3_context *out, text notes)
{
    bytes *json = &session->spelt;
    json->size = 0;
    arguments_of_notes(&session->arguments, &session->trace->catalog, notes);
    vec_each (const argument, each, &session->arguments.list) {
        bytes_add(json, text_of(json->size ? "," : "{"));
        escape_json(json, each->key);
        bytes_add(json, text_of(":"));
        format_argument_json(json, &session->arguments, each);
    }
    if (json->size > 0) {
        bytes_add(json, text_of("}"));
        give_text(out, bytes_text(json));
    }
}

static void give_requests(sql_session *session, sqlite3_context *out, text notes)
{
    bytes *json = &session->spelt;
    bytes id = {0};
    json->size = 0;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note); id.size = 0) {
        if (!(LINK_KINDS & KIND_BIT(note.kind)))
            continue;
        format_link(&id, &note);
        bytes_add(json, text_of(json->size ? "," : "["));
        escape_json(json, bytes_text(&id));
    }
    if (json->size > 0) {
        bytes_add(json, text_of("]"));
        give_text(out, bytes_text(json));
    }
    ztk_bytes_free(&id);
}

static void give_suspended(sqlite3_context *out, text notes)
{
    uint64_t suspended_ns = 0;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);)
        suspended_ns += note.kind == EVENT_SUSPENDED ? event_word(&note, 0) : 0;
    give_unsigned(out, suspended_ns);
}

static void give_from_notes(sql_cursor *c, sqlite3_context *out, int holds)
{
    sql_session *session = c->session;
    notes_of_zone(&session->store, c->block, c->item, &session->notes);
    text notes = bytes_text(&session->notes);
    if (holds == HOLDS_TEXT)
        give_texts(session, out, notes);
    else if (holds == HOLDS_ARGUMENTS)
        give_arguments(session, out, notes);
    else if (holds == HOLDS_REQUESTS)
        give_requests(session, out, notes);
    else if (c->row.has_end)
        give_suspended(out, notes);
}

static uint32_t depth_of(sql_cursor *c)
{
    if (!(c->session->trace->kinds & KIND_BIT(EVENT_END_SKIPPED)))
        return c->block->zones.items[c->item].depth;
    uint32_t depth = 0;
    for (uint32_t up = c->zone; (up = sound_zone(&c->session->store, c->block, up)) != NO_PLACE; depth++)
        up = c->block->zones.items[up].parent;
    return depth;
}

static void give_zone(sql_cursor *c, sqlite3_context *out, int holds)
{
    const block_zone *zone = &c->block->zones.items[c->item];
    if (holds == HOLDS_ID)
        sqlite3_result_int64(out, zone->id);
    else if (holds == HOLDS_SELF && c->row.has_end)
        give_unsigned(out, zone->self_ns);
    else if (holds == HOLDS_DEPTH)
        give_unsigned(out, depth_of(c));
    else if (holds == HOLDS_STATE)
        give_word(out, zone->ending == EVENT_END              ? "finished"
                       : zone->ending == EVENT_END_UNFINISHED ? "unfinished"
                       : zone->ending == EVENT_END_LOST       ? "lost"
                                                              : "flagged");
    else if (holds >= HOLDS_TEXT)
        give_from_notes(c, out, holds);
}

static const sql_column zone_columns[] = {
    {"id", "INTEGER", HOLDS_ID, "unique in this file"},
    {"name", "TEXT", HOLDS_NAME, "the zone's name"},
    STRETCH_COLUMNS("NULL unless it is finished"),
    {"self_ns", "INTEGER", HOLDS_SELF, "its duration less its children's"},
    {"depth", "INTEGER", HOLDS_DEPTH, "0 for an outermost zone"},
    {"parent_id", "INTEGER", HOLDS_PARENT_ID, "the id of the zone round it"},
    {"parent", "TEXT", HOLDS_ZONE, "that zone's name"},
    {"text", "TEXT", HOLDS_TEXT, "its texts, a line each"},
    {"args", "TEXT", HOLDS_ARGUMENTS, "its values, as a JSON object: json_extract(args, '$.size')"},
    {"requests", "TEXT", HOLDS_REQUESTS, "the ids that it is linked by, as a JSON array of strings"},
    {"suspended_ns", "INTEGER", HOLDS_SUSPENDED, "how much of its duration its fiber did not run for"},
    {"state", "TEXT", HOLDS_STATE, "finished, unfinished, flagged, or lost if one of its ends was dropped"},
    THREAD_COLUMNS,
    SITE_COLUMNS,
    {"qualified_name", "TEXT", HOLDS_QUALIFIED_NAME, "the name, with the class of a method: Audio::update"},
};

static const sql_column frame_columns[] = {
    {"id", "INTEGER", HOLDS_ID, "unique in this file"},
    {"name", "TEXT", HOLDS_NAME, "of its set of frames"},
    STRETCH_COLUMNS("NULL unless it is finished"),
    {"pid", "INTEGER", HOLDS_PID, "the system's id for the process"},
};

static bool holds_frames(const track_record *track)
{
    return track->kind == TRACK_FRAMES;
}

static bool is_gpu_queue(const track_record *track)
{
    return track->kind == TRACK_GPU;
}

static bool holds_zones(const track_record *track)
{
    return !holds_frames(track) && !is_gpu_queue(track);
}

const sql_table_kind zones_table = {
    "zones", zone_columns, COUNT_OF(zone_columns), next_zone, give_zone, CLOSING_KINDS, holds_zones, NULL};
const sql_table_kind gpu_zones_table = {"gpu_zones", zone_columns,  COUNT_OF(zone_columns), next_zone,
                                        give_zone,   CLOSING_KINDS, is_gpu_queue,           NULL};
const sql_table_kind frames_table = {
    "frames", frame_columns, COUNT_OF(frame_columns), next_zone, give_zone, CLOSING_KINDS, holds_frames, NULL};
