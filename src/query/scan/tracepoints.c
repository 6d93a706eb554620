#include "query/scan/tracepoints.h"

#include "base/escape.h"
#include "format/tracepoint.h"

#include <zonetick/detail/trace_spell.h>

#include <math.h>

/* ---- Schemas ---- */

static bool scan_hex_word(scanner *line, uint64_t *number)
{
    static const char digits[] = "0123456789abcdef";
    const char *digit;
    *number = 0;
    if (!scanner_more(line) || *line->at++ != ' ')
        return false;
    for (; scanner_more(line) && (digit = memchr(digits, *line->at, sizeof digits - 1)); line->at++)
        *number = *number << 4 | (uint64_t)(digit - digits);
    return true;
}

/* False for a line that this version cannot follow: the fields after it cannot be found in a payload. */
static bool take_line(tracepoint *point, scanner line, arena *names)
{
    uint64_t first;
    uint64_t second;
    if (!scanner_more(&line))
        return false;
    char letter = *line.at++;
    if (!scan_hex_word(&line, &first) || !scan_hex_word(&line, &second) || scanner_left(&line) < 2)
        return false;
    const char *name = arena_copy(names, (text){line.at + 1, scanner_left(&line) - 1}).data;
    ztk_field_type type = (ztk_field_type)letter;
    if (letter == '=' && point->fields.count > 0) {
        *vec_add(&point->labels) = (ztk_label){name, first, second};
        point->fields.items[point->fields.count - 1].label_count++;
        return true;
    }
    if ((ztk_i_width(type) == 0 && type != ZTK_FIELD_TEXT && (type != ZTK_FIELD_BYTES || first != 0)) ||
        point->fields.count == ZTK_I_FIELD_LIMIT)
        return false;
    *vec_add(&point->fields) = (ztk_field){name, type, first != 0, (uint32_t)second, 0, NULL};
    return true;
}

static void read_schema(tracepoint *point, text schema, arena *names)
{
    for (scanner in = scanner_of(schema); scanner_more(&in);) {
        const char *end = memchr(in.at, '\n', scanner_left(&in));
        if (!end || !take_line(point, (scanner){in.at, end, false}, names))
            break;
        in.at = end + 1;
    }
    uint32_t taken = 0;
    vec_each (ztk_field, field, &point->fields) {
        field->labels = field->label_count > 0 ? &point->labels.items[taken] : NULL;
        taken += field->label_count;
    }
}

const tracepoint *tracepoint_at(tracepoint_book *book, const catalog *c, uint32_t site)
{
    tracepoint *point = map_find(&book->by_site, site);
    if (point)
        return point;
    const site_record *record = catalog_site(c, site);
    const site_record *schema = catalog_site(c, (uint32_t)record->base);
    point = NEW(tracepoint);
    *point = (tracepoint){.site = site, .provider = record->function, .name = record->name};
    if (record->kind == SITE_TRACEPOINT && schema->kind == SITE_SCHEMA)
        read_schema(point, schema->name, &book->names);
    map_put(&book->by_site, site, point);
    return point;
}

void tracepoint_book_free(tracepoint_book *book)
{
    map_each (entry, &book->by_site) {
        tracepoint *point = entry->value.pointer;
        vec_free(&point->fields);
        vec_free(&point->labels);
        free(point);
    }
    map_free(&book->by_site);
    arena_free(&book->names);
}

bool trace_has_field(const trace *t, text name)
{
    tracepoint_book book = {0};
    bool found = false;
    vec_each (const meta_record, record, &t->catalog.sites.records) {
        if (record->site.kind != SITE_TRACEPOINT)
            continue;
        const tracepoint *point = tracepoint_at(&book, &t->catalog, record->id);
        vec_each (const ztk_field, field, &point->fields)
            found |= text_equal(text_of(field->name), name);
    }
    tracepoint_book_free(&book);
    return found;
}

field_form form_of_field(const ztk_field *field)
{
    if (field->is_array)
        return FORM_SPELT;
    switch (field->type) {
    case ZTK_FIELD_FLOAT:
    case ZTK_FIELD_DOUBLE:
        return FORM_REAL;
    case ZTK_FIELD_BOOL:
        return FORM_BOOL;
    case ZTK_FIELD_TEXT:
        return FORM_TEXT;
    case ZTK_FIELD_BYTES:
        return FORM_BYTES;
    case ZTK_FIELD_ADDRESS:
    case ZTK_FIELD_ENUM:
    case ZTK_FIELD_UNSIGNED_ENUM:
    case ZTK_FIELD_FLAGS:
        return FORM_SPELT;
    default:
        return ztk_i_is_signed(field->type) ? FORM_SIGNED : FORM_UNSIGNED;
    }
}

/* ---- Payloads ---- */

static uint64_t scan_number(scanner *in, size_t width)
{
    uint64_t bits = 0;
    text stored = ztk_scan_bytes(in, width);
    if (stored.size == width)
        memcpy(&bits, stored.data, width);
    return bits;
}

static uint64_t scan_count(scanner *in, field_value *value)
{
    uint64_t count = scan_number(in, sizeof(uint16_t));
    value->is_null = (count & COUNT_WAS_NULL) != 0;
    value->was_cut = (count & COUNT_WAS_CUT) != 0;
    return count & COUNT_MASK;
}

static bool scan_single(scanner *in, const ztk_field *field, field_value *value)
{
    unsigned width = ztk_i_width(field->type);
    *value = (field_value){.field = field, .data = text_of("")};
    if (width == 0) {
        uint64_t size = scan_count(in, value);
        value->data = size > 0 ? ztk_scan_bytes(in, size) : value->data;
        return !in->failed;
    }
    value->bits = scan_number(in, width);
    if (ztk_i_is_signed(field->type))
        value->bits = ztk_i_sign_extended(value->bits, width);
    float narrow;
    memcpy(&narrow, &value->bits, sizeof narrow);
    value->real = field->type == ZTK_FIELD_FLOAT ? narrow : real_of_bits(value->bits);
    return !in->failed;
}

bool next_field(field_reader *reader, field_value *value)
{
    if (reader->next == reader->point->fields.count || !scanner_more(&reader->in))
        return false;
    const ztk_field *field = &reader->point->fields.items[reader->next++];
    if (!field->is_array)
        return scan_single(&reader->in, field, value);
    *value = (field_value){.field = field, .is_array = true};
    value->bits = scan_count(&reader->in, value);
    const char *start = reader->in.at;
    field_value element;
    for (uint64_t i = 0; i < value->bits && !reader->in.failed; i++)
        scan_single(&reader->in, field, &element);
    value->data = (text){start, (size_t)(reader->in.at - start)};
    return !reader->in.failed;
}

bool find_field(const tracepoint *point, const event *e, text name, field_value *value)
{
    for (field_reader reader = fields_of_event(point, e); next_field(&reader, value);) {
        if (text_equal(text_of(value->field->name), name))
            return true;
    }
    return false;
}

bool next_element(field_value *array, field_value *element)
{
    scanner in = scanner_of(array->data);
    if (!scanner_more(&in) || !scan_single(&in, array->field, element))
        return false;
    array->data = (text){in.at, scanner_left(&in)};
    return true;
}

/* ---- Spelling ---- */

static void format_number(bytes *out, const field_value *value)
{
    for (size_t room = 64; bytes_reserve(out, room);) {
        ztk_i_buffer buffer = {out->data + out->size, 0, room};
        ztk_i_put_number(&buffer, value->field, value->bits);
        if (buffer.size <= room) {
            out->size += buffer.size;
            return;
        }
        room = buffer.size;
    }
}

static void format_single(bytes *out, const field_value *value)
{
    if (value->is_null)
        bytes_add(out, text_of("(null)"));
    else if (value->field->type == ZTK_FIELD_TEXT)
        bytes_add(out, value->data);
    else if (value->field->type != ZTK_FIELD_BYTES)
        format_number(out, value);
    for (size_t i = 0; value->field->type == ZTK_FIELD_BYTES && i < value->data.size; i++)
        bytes_printf(out, "%02x", (uint8_t)value->data.data[i]);
    bytes_add(out, text_of(value->was_cut ? "[cut]" : ""));
}

static void format_quoted(bytes *out, const field_value *value)
{
    text quote = text_of(value->field->type == ZTK_FIELD_TEXT && !value->is_null ? "\"" : "");
    bytes_add(out, quote);
    format_single(out, value);
    bytes_add(out, quote);
}

static void format_single_json(bytes *out, const field_value *value)
{
    field_form form = form_of_field(&(ztk_field){.type = value->field->type});
    if (value->is_null) {
        bytes_add(out, text_of("null"));
    } else if (form >= FORM_TEXT || (form == FORM_REAL && !isfinite(value->real))) {
        bytes spelt = {0};
        format_single(&spelt, value);
        escape_json(out, bytes_text(&spelt));
        ztk_bytes_free(&spelt);
    } else {
        format_number(out, &(field_value){.field = &(ztk_field){.type = value->field->type}, .bits = value->bits});
    }
}

static void format_with(bytes *out, field_value value, void (*spell)(bytes *, const field_value *), const char *cut)
{
    if (!value.is_array || value.is_null) {
        spell(out, &value);
        return;
    }
    const char *between = "";
    bytes_add(out, text_of("["));
    for (field_value element; next_element(&value, &element); between = ", ") {
        bytes_add(out, text_of(between));
        spell(out, &element);
    }
    bytes_printf(out, "%s%s]", value.was_cut ? between : "", value.was_cut ? cut : "");
}

void format_field(bytes *out, const field_value *value)
{
    format_with(out, *value, value->is_array ? format_quoted : format_single, "[cut]");
}

void format_field_json(bytes *out, const field_value *value)
{
    format_with(out, *value, format_single_json, "\"[cut]\"");
}

void format_fields(bytes *out, const tracepoint *point, const event *e)
{
    field_value value;
    for (field_reader reader = fields_of_event(point, e); next_field(&reader, &value);) {
        bytes_printf(out, "%s%s=", reader.next > 1 ? ", " : "", value.field->name);
        format_with(out, value, format_quoted, "[cut]");
    }
}
