#include "format/meta.h"

/* Every record is some numbers and then some texts, each list with its count, so that either can grow. */
typedef struct {
    uint32_t id_limit;
    uint8_t numbers, texts, texts_offset;
} layout;

#define LAYOUT(type, first_text, id_limit) \
    {id_limit, offsetof(type, first_text) / sizeof(uint64_t), \
     (sizeof(type) - offsetof(type, first_text)) / sizeof(text), offsetof(type, first_text)}

static const layout layouts[] = {
    [META_RECORDING] = LAYOUT(recording_record, note, 1),
    [META_PROCESS] = LAYOUT(process_record, name, PROCESS_LIMIT),
    [META_TRACK] = LAYOUT(track_record, name, TRACK_LIMIT),
    [META_SITE] = LAYOUT(site_record, name, SITE_LIMIT),
    [META_NAME] = LAYOUT(name_record, name, UINT32_MAX),
    [META_SYMBOL] = LAYOUT(symbol_record, frames, SITE_LIMIT),
    [META_CHECKPOINT] = LAYOUT(checkpoint_record, unused, 1),
};

void ztk_meta_fields(bytes *out, const meta_record *record)
{
    const layout *shape = &layouts[record->kind];
    const char *fields = (const char *)record + offsetof(meta_record, site);
    ztk_bytes_varint(out, shape->numbers);
    for (size_t i = 0; i < shape->numbers; i++)
        ztk_bytes_varint(out, load_u64(fields + i * sizeof(uint64_t)));
    ztk_bytes_varint(out, shape->texts);
    for (size_t i = 0; i < shape->texts; i++) {
        text field;
        memcpy(&field, fields + shape->texts_offset + i * sizeof field, sizeof field);
        ztk_bytes_sized(out, field);
    }
}

void ztk_meta_append(bytes *out, meta_kind kind, uint32_t id, text fields)
{
    ztk_bytes_varint(out, kind);
    ztk_bytes_varint(out, id);
    ztk_bytes_sized(out, fields);
}

static bool scan_fields(scanner in, const layout *shape, char *fields)
{
    uint64_t numbers = ztk_scan_at_most(&in, scanner_left(&in));
    for (size_t i = 0; i < numbers; i++) {
        uint64_t value = scan_varint(&in);
        if (i < shape->numbers)
            memcpy(fields + i * sizeof value, &value, sizeof value);
    }
    uint64_t texts = scan_varint(&in);
    for (size_t i = 0; i < shape->texts; i++) {
        text field = i < texts ? ztk_scan_sized(&in) : text_of("");
        memcpy(fields + shape->texts_offset + i * sizeof field, &field, sizeof field);
    }
    return !in.failed;
}

bool ztk_meta_next(scanner *in, meta_record *record)
{
    while (scanner_more(in)) {
        uint64_t kind = scan_varint(in);
        uint64_t id = scan_varint(in);
        text fields = ztk_scan_sized(in);
        if (in->failed || kind >= COUNT_OF(layouts) || layouts[kind].id_limit == 0)
            continue;
        memset(record, 0, sizeof *record);
        record->kind = (meta_kind)kind;
        record->id = (uint32_t)id;
        if (id < layouts[kind].id_limit &&
            scan_fields(scanner_of(fields), &layouts[kind], (char *)record + offsetof(meta_record, site)))
            return true;
        in->failed = true;
    }
    return false;
}
