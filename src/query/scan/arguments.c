#include "query/scan/arguments.h"

#include "base/escape.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>

/* What has been spelt since `start` is the value, unless it is a number. */
static void set(argument_list *a, text key, argument_type type, uint64_t bits, size_t start)
{
    uint32_t place = 0;
    while (place < a->list.count && !text_equal(a->list.items[place].key, key))
        place++;
    *(place < a->list.count ? &a->list.items[place] : vec_add(&a->list)) =
        (argument){key, type, bits, start, a->spelt.size - start};
}

void set_argument(argument_list *a, text key, argument_type type, uint64_t bits, text spelt)
{
    bytes_add(&a->spelt, spelt);
    set(a, key, type, bits, a->spelt.size - spelt.size);
}

static void add_fields(argument_list *a, const catalog *c, const event *e)
{
    field_reader reader = fields_of_event(tracepoint_at(&a->book, c, e->site), e);
    for (field_value value; next_field(&reader, &value);) {
        text key = text_of(value.field->name);
        field_form form = form_of_field(value.field);
        size_t start = a->spelt.size;
        if (value.is_array || value.is_null || form == FORM_BOOL) {
            format_field_json(&a->spelt, &value);
            set(a, key, ARGUMENT_JSON, 0, start);
        } else if (form == FORM_SIGNED || form == FORM_UNSIGNED) {
            set(a, key, form == FORM_SIGNED ? ARGUMENT_SIGNED : ARGUMENT_UNSIGNED, value.bits, start);
        } else if (form == FORM_REAL) {
            set(a, key, ARGUMENT_REAL, bits_of_real(value.real), start);
        } else {
            format_field(&a->spelt, &value);
            set(a, key, ARGUMENT_TEXT, 0, start);
        }
    }
}

void arguments_of_notes(argument_list *a, const catalog *c, text notes)
{
    a->list.count = 0;
    a->lines.size = a->spelt.size = 0;
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        text value;
        if (is_value(&note)) {
            set_argument(a, catalog_site(c, note.site)->name, (argument_type)(note.kind - EVENT_VALUE_SIGNED),
                         event_word(&note, 0), text_of(""));
        } else if (is_keyed_text(c, &note, &value)) {
            set_argument(a, catalog_site(c, note.site)->name, ARGUMENT_TEXT, 0, value);
        } else if (note.kind == EVENT_TEXT) {
            bytes_add(&a->lines, text_of(a->lines.size ? "\n" : ""));
            bytes_add(&a->lines, note.payload);
        } else if (is_tracepoint(&note)) {
            add_fields(a, c, &note);
        }
    }
}

void arguments_of_tracepoint(argument_list *a, const catalog *c, const event *e)
{
    arguments_of_notes(a, c, text_of(""));
    add_fields(a, c, e);
}

void format_argument_json(bytes *out, const argument_list *a, const argument *one)
{
    double real = real_of_bits(one->bits);
    if (one->type == ARGUMENT_SIGNED)
        bytes_printf(out, "%" PRId64, (int64_t)one->bits);
    else if (one->type == ARGUMENT_UNSIGNED)
        bytes_printf(out, "%" PRIu64, one->bits);
    else if (one->type == ARGUMENT_REAL)
        bytes_printf(out, isfinite(real) ? "%s" : "\"%s\"", format_real(real).chars);
    else
        (one->type == ARGUMENT_TEXT ? escape_json : bytes_add)(out, argument_text(a, one));
}

void argument_list_free(argument_list *a)
{
    vec_free(&a->list);
    ztk_bytes_free(&a->lines);
    ztk_bytes_free(&a->spelt);
    tracepoint_book_free(&a->book);
}
