#include "query/scan/events.h"

#include "base/units.h"

#include <inttypes.h>

/* The notes of one track's open zones, outermost first. */
typedef struct {
    bytes notes;
    VEC(size_t) starts; /* of each depth's; deeper zones than it holds have none */
    uint64_t next_sequence;
} open_notes;

typedef struct {
    const selection *wanted;
    bool with_notes;
    event_handler *handle;
    void *context;
    walker walker;
    map tracks;
    map skipped;
} event_scan;

void append_note(bytes *notes, event_kind kind, uint32_t site, text payload)
{
    ztk_bytes_varint(notes, tag_of(kind, site));
    ztk_bytes_sized(notes, payload);
}

static void add_note(open_notes *open, const event *note)
{
    while (open->starts.count < note->depth)
        *vec_add(&open->starts) = open->notes.size;
    size_t used = open->notes.size - open->starts.items[note->depth - 1];
    if (used >= NOTES_LIMIT_BYTES)
        return;
    append_note(&open->notes, note->kind, note->site, note->payload);
    if (open->notes.size - open->starts.items[note->depth - 1] >= NOTES_LIMIT_BYTES)
        append_note(&open->notes, EVENT_TEXT, SITE_UNKNOWN, text_of("[cut]"));
}

/* What it gives lasts until the next note is added. */
static text take_notes(open_notes *open, uint32_t depth)
{
    if (open->starts.count <= depth)
        return text_of("");
    size_t start = open->starts.items[depth];
    text notes = {bytes_text(&open->notes).data + start, open->notes.size - start};
    open->notes.size = start;
    open->starts.count = depth;
    return notes;
}

static void free_notes(open_notes *open)
{
    ztk_bytes_free(&open->notes);
    vec_free(&open->starts);
    free(open);
}

static open_notes *notes_for(event_scan *scan, const batch *b)
{
    open_notes *open = map_find(&scan->tracks, b->track);
    if (!open)
        map_put(&scan->tracks, b->track, open = NEW(open_notes));
    /* After a missing block, the zones that were open may not be the ones that are. */
    take_notes(open, b->sequence == open->next_sequence ? b->opening_depth : 0);
    open->next_sequence = b->sequence + 1;
    return open;
}

static bool is_selected(const selection *wanted, const event *e)
{
    if (!(wanted->kinds & KIND_BIT(e->kind)))
        return false;
    if (wanted->overlapping && kind_closes(e->kind))
        return e->time_ns >= wanted->from_ns && e->begin_ns < wanted->to_ns;
    return selects_time(wanted, e->time_ns);
}

static uint64_t skipped_key(uint32_t track, uint32_t depth, uint64_t begin_ns)
{
    return HASH_OF(track, depth, begin_ns);
}

typedef struct {
    walker walker;
    map *skipped;
} skipped_search;

static void list_skipped(void *context, const batch *b)
{
    skipped_search *search = context;
    walker_start(&search->walker, b);
    for (event e; walker_next(&search->walker, &e);) {
        if (e.kind == EVENT_END_SKIPPED)
            map_set(search->skipped, skipped_key(e.track, e.depth, e.begin_ns), 1);
    }
}

void find_skipped_zones(trace *t, const selection *wanted, map *skipped)
{
    skipped_search search = {.skipped = skipped};
    if (t->kinds & KIND_BIT(EVENT_END_SKIPPED))
        trace_visit(t, &(selection){wanted->from_ns, UINT64_MAX, KIND_BIT(EVENT_END_SKIPPED), wanted->tracks, false},
                    &(visitor){.events = list_skipped, .context = &search});
    walker_free(&search.walker);
}

void pass_skipped_zones(const map *skipped, const walker *w, event *e)
{
    while (skipped->count > 0 && e->depth > 0 &&
           map_get(skipped, skipped_key(e->track, e->depth - 1, w->stack[e->depth].begin_ns)))
        e->parent = w->stack[--e->depth].site;
}

static void scan_batch(void *context, const batch *b)
{
    event_scan *scan = context;
    open_notes *open = scan->with_notes ? notes_for(scan, b) : NULL;
    walker_start(&scan->walker, b);
    for (event e; walker_next(&scan->walker, &e);) {
        text notes = open && kind_closes(e.kind) ? take_notes(open, e.depth) : (text){"", 0};
        if (open && e.depth > 0 && NOTE_KINDS & KIND_BIT(e.kind))
            add_note(open, &e);
        if (is_selected(scan->wanted, &e)) {
            pass_skipped_zones(&scan->skipped, &scan->walker, &e);
            scan->handle(scan->context, &e, notes);
        }
    }
    if (open && open->notes.size == 0) {
        map_remove(&scan->tracks, b->track);
        free_notes(open);
    }
}

void each_event(trace *t, const selection *wanted, bool with_notes, event_handler *handle, void *context)
{
    event_scan scan = {wanted, with_notes, handle, context, {0}, {0}, {0}};
    find_skipped_zones(t, wanted, &scan.skipped);
    selection read = *wanted;
    if (with_notes)
        read =
            (selection){0, wanted->overlapping ? UINT64_MAX : wanted->to_ns, KINDS_ALL_EVENTS, wanted->tracks, false};
    trace_visit(t, &read, &(visitor){.events = scan_batch, .context = &scan});
    map_each (entry, &scan.tracks)
        free_notes(entry->value.pointer);
    map_free(&scan.tracks);
    map_free(&scan.skipped);
    walker_free(&scan.walker);
}

bool next_note(scanner *notes, event *note)
{
    if (!scanner_more(notes))
        return false;
    uint32_t tag = (uint32_t)scan_varint(notes);
    *note = (event){.kind = tag_kind(tag), .site = tag_site(tag), .payload = ztk_scan_sized(notes)};
    return true;
}

void spell_value(bytes *out, const event *note)
{
    uint64_t word = event_word(note, 0);
    if (note->kind == EVENT_VALUE_SIGNED)
        bytes_printf(out, "%" PRId64, (int64_t)word);
    else if (note->kind == EVENT_VALUE_UNSIGNED)
        bytes_printf(out, "%" PRIu64, word);
    else
        bytes_add(out, text_of(spell_real(real_of_bits(word)).chars));
}

text message_text(const trace *t, const event *message)
{
    return message->kind == EVENT_MESSAGE ? message->payload : catalog_site(&t->catalog, message->site)->name;
}

void spell_link(bytes *out, const event *note)
{
    if (note->kind == EVENT_LINK_TEXT)
        bytes_add(out, note->payload);
    else
        bytes_printf(out, "%" PRIu64, event_word(note, 0));
}

const char *severity_name(const site_record *site)
{
    static const char *const names[] = {
        [SEVERITY_INFO] = "info",       [SEVERITY_TRACE] = "trace", [SEVERITY_DEBUG] = "debug",
        [SEVERITY_WARNING] = "warning", [SEVERITY_ERROR] = "error", [SEVERITY_FATAL] = "fatal"};
    return names[site_style(site) < COUNT_OF(names) ? site_style(site) : SEVERITY_INFO];
}

bool is_keyed_text(const catalog *c, const event *note, text *value)
{
    const site_record *site = note->kind == EVENT_TEXT ? catalog_site(c, note->site) : NULL;
    size_t before = site ? site->name.size + strlen(ARGUMENT_SEPARATOR) : 0;
    if (!site || site->kind != SITE_ARGUMENT || note->payload.size < before)
        return false;
    *value = (text){note->payload.data + before, note->payload.size - before};
    return true;
}
