#include "query/scan/events.h"

#include "base/units.h"

#include <inttypes.h>

static void hand_on_all(trace *t, const selection *wanted, unsigned mode, event_handler *handle, void *context)
{
    event_cursor c;
    cursor_open(&c, t, wanted, mode);
    for (const event *e; (e = cursor_next(&c));)
        handle(context, e, c.notes);
    cursor_close(&c);
}

void each_event(trace *t, const selection *wanted, bool with_notes, event_handler *handle, void *context)
{
    hand_on_all(t, wanted, with_notes ? CURSOR_NOTES : CURSOR_BY_TRACK, handle, context);
}

void each_event_in_order(trace *t, const selection *wanted, event_handler *handle, void *context)
{
    hand_on_all(t, wanted, CURSOR_MERGED, handle, context);
}

void append_note(bytes *notes, event_kind kind, uint32_t site, text payload)
{
    ztk_bytes_varint(notes, tag_of(kind, site));
    ztk_bytes_sized(notes, payload);
}

void keep_note(bytes *notes, size_t start, const event *note)
{
    if (notes->size - start >= NOTES_LIMIT_BYTES)
        return;
    append_note(notes, note->kind, note->site, note->payload);
    if (notes->size - start >= NOTES_LIMIT_BYTES)
        append_note(notes, EVENT_TEXT, SITE_UNKNOWN, text_of("[cut]"));
}

bool next_note(scanner *notes, event *note)
{
    if (!scanner_more(notes))
        return false;
    uint32_t tag = (uint32_t)scan_varint(notes);
    *note = (event){.kind = tag_kind(tag), .site = tag_site(tag), .payload = ztk_scan_sized(notes)};
    return true;
}

void format_value(bytes *out, const event *note)
{
    uint64_t word = event_word(note, 0);
    if (note->kind == EVENT_VALUE_SIGNED)
        bytes_printf(out, "%" PRId64, (int64_t)word);
    else if (note->kind == EVENT_VALUE_UNSIGNED)
        bytes_printf(out, "%" PRIu64, word);
    else
        bytes_add(out, text_of(format_real(real_of_bits(word)).chars));
}

text message_text(const trace *t, const event *message)
{
    return message->kind == EVENT_MESSAGE ? message->payload : catalog_site(&t->catalog, message->site)->name;
}

void format_link(bytes *out, const event *note)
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

typedef struct {
    uint64_t to_ns;
    event_handler *handle;
    void *context;
} open_zones;

static void take_if_open(void *context, const event *e, text notes)
{
    const open_zones *open = context;
    event cut = *e;
    cut.kind = EVENT_END_UNFINISHED;
    cut.time_ns = min_u64(e->time_ns, open->to_ns);
    if (e->begin_ns < open->to_ns && (e->kind == EVENT_END_UNFINISHED || e->time_ns >= open->to_ns))
        open->handle(open->context, &cut, notes);
}

void each_open_zone(trace *t, const selection *range, bool for_good, event_handler *handle, void *context)
{
    open_zones open = {range->to_ns, handle, context};
    each_event(t, &(selection){range->from_ns, UINT64_MAX, KIND_BIT(EVENT_END_UNFINISHED), range->tracks, false}, false,
               take_if_open, &open);
    if (!for_good && range->to_ns <= t->end_ns)
        each_event(t, &(selection){range->to_ns, UINT64_MAX, KIND_BIT(EVENT_END), range->tracks, false}, false,
                   take_if_open, &open);
}
