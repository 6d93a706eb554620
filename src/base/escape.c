#include "base/escape.h"

#include <wchar.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

typedef struct {
    text bytes;
    uint32_t code;
    bool valid;
} character;

static character take_character(text *t)
{
    size_t length = ztk_utf8_length(*t);
    character c = {{t->data, length ? length : 1}, (uint8_t)t->data[0], length != 0};
    if (length > 1)
        c.code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++)
        c.code = c.code << 6 | ((uint8_t)t->data[i] & 0x3F);
    *t = (text){t->data + c.bytes.size, t->size - c.bytes.size};
    return c;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void format_out(bytes *out, character c)
{
    if (c.code == '\n' || c.code == '\t' || c.code == '\r')
        bytes_printf(out, "\\%c", "tn..r"[c.code - '\t']);
    else if (c.bytes.size == 1)
        bytes_printf(out, "\\x%02x", c.code);
    else
        bytes_printf(out, "\\u%04x", c.code);
}

void escape_terminal(bytes *out, text t)
{
    while (t.size > 0) {
        character c = take_character(&t);
        if (c.valid && !is_control(c.code))
            bytes_add(out, c.bytes);
        else
            format_out(out, c);
    }
}

size_t terminal_width(text escaped)
{
    size_t width = 0;
    while (escaped.size > 0) {
        int columns = wcwidth((int32_t)take_character(&escaped).code);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    return width;
}

void escape_json(bytes *out, text t)
{
    bytes_add(out, text_of("\""));
    while (t.size > 0) {
        size_t plain = 0;
        while (plain < t.size && t.data[plain] >= ' ' && t.data[plain] <= '~' && t.data[plain] != '"' &&
               t.data[plain] != '\\')
            plain++;
        bytes_add(out, (text){t.data, plain});
        t = (text){t.data + plain, t.size - plain};
        if (t.size == 0)
            break;
        character c = take_character(&t);
        if (!c.valid)
            bytes_add(out, text_of(REPLACEMENT_CHARACTER));
        else if (c.code == '"' || c.code == '\\')
            bytes_printf(out, "\\%c", (char)c.code);
        else if (is_control(c.code))
            bytes_printf(out, "\\u%04x", c.code);
        else
            bytes_add(out, c.bytes);
    }
    bytes_add(out, text_of("\""));
}

static bool starts_formula(text t)
{
    size_t i = 0;
    while (i < t.size && t.data[i] == ' ')
        i++;
    return i < t.size && t.data[i] != '\0' && strchr("=+-@\t\n", t.data[i]) != NULL;
}

void escape_csv(bytes *out, text t)
{
    bytes_add(out, text_of(starts_formula(t) ? "\"'" : "\""));
    while (t.size > 0) {
        character c = take_character(&t);
        if (!c.valid)
            bytes_add(out, text_of(REPLACEMENT_CHARACTER));
        else if (c.code == '"')
            bytes_add(out, text_of("\"\""));
        else if (is_control(c.code) && c.code != '\n' && c.code != '\t')
            format_out(out, c);
        else
            bytes_add(out, c.bytes);
    }
    bytes_add(out, text_of("\""));
}
