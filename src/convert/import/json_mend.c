#include "convert/import/json_mend.h"

#include <ctype.h>

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static const char *past_spaces(const char *at, const char *end)
{
    while (at < end && (uint8_t)*at <= ' ')
        at++;
    return at;
}

/* The number in an escape such as \u00e9, or -1. */
static long escaped_unit(const char *at, const char *end)
{
    char digits[5] = {0};
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((uint8_t)(digits[i] = at[2 + i])))
            return -1;
    }
    return strtol(digits, NULL, 16);
}

static const char *mend_escape(bytes *out, const char *at, const char *end)
{
    long unit = escaped_unit(at, end);
    bool half = unit >= 0xD800 && unit < 0xE000;
    size_t size = unit >= 0 ? 6 : at + 1 < end && is_one_of(at[1], "\"\\/bfnrt") ? 2 : 1;
    if (half && unit < 0xDC00 && escaped_unit(at + 6, end) >= 0xDC00 && escaped_unit(at + 6, end) < 0xE000)
        size = 12;
    bytes_add(out, size == 1 ? text_of("\\\\") : half && size == 6 ? text_of("\\ufffd") : (text){at, size});
    return at + size;
}

static const char *mend_string(bytes *out, const char *at, const char *end)
{
    bytes_add(out, text_of("\""));
    for (at++; at < end;) {
        const char *after = *at == '"' ? past_spaces(at + 1, end) : NULL;
        if (after && (after == end || is_one_of(*after, ",:]}"))) {
            bytes_add(out, text_of("\""));
            return at + 1;
        }
        if (*at == '\\')
            at = mend_escape(out, at, end);
        else if (*at == '"' || (uint8_t)*at < ' ')
            bytes_printf(out, "\\u%04x", (unsigned)*at++);
        else
            bytes_add(out, (text){at++, 1});
    }
    return at;
}

static bool take_digits(const char **at, const char *end)
{
    const char *start = *at;
    while (*at < end && isdigit((uint8_t)**at))
        ++*at;
    return *at > start;
}

static bool take_one_of(const char **at, const char *end, const char *set)
{
    bool found = *at < end && is_one_of(**at, set);
    *at += found;
    return found;
}

static bool is_number(const char *at, const char *end)
{
    take_one_of(&at, end, "-");
    if (!take_one_of(&at, end, "0") && !take_digits(&at, end))
        return false;
    if (take_one_of(&at, end, ".") && !take_digits(&at, end))
        return false;
    if (!take_one_of(&at, end, "eE"))
        return at == end;
    take_one_of(&at, end, "+-");
    return take_digits(&at, end) && at == end;
}

static const char *mend_word(bytes *out, const char *at, const char *end)
{
    text word = {at, 0};
    for (; at < end && (uint8_t)*at > ' ' && !is_one_of(*at, "\",:[]{}"); at++)
        word.size++;
    bool sound = is_number(word.data, at) || text_equal(word, text_of("true")) || text_equal(word, text_of("false")) ||
                 text_equal(word, text_of("null"));
    bytes_add(out, text_of(sound ? "" : "\""));
    for (size_t i = 0; i < word.size; i++)
        bytes_add(out, word.data[i] == '\\' ? text_of("\\\\") : (text){&word.data[i], 1});
    bytes_add(out, text_of(sound ? "" : "\""));
    return at;
}

void json_mend(bytes *out, text value)
{
    const char *end = value.data + value.size;
    for (const char *at = value.data; at < end;) {
        const char *next = *at == ',' ? past_spaces(at + 1, end) : end;
        if (*at == '"')
            at = mend_string(out, at, end);
        else if (next < end && is_one_of(*next, ",]}"))
            at = next;
        else if ((uint8_t)*at <= ' ' || is_one_of(*at, ",:[]{}"))
            bytes_add(out, (text){at++, 1});
        else
            at = mend_word(out, at, end);
    }
}

const char *json_decimal_comma(text value)
{
    const char *end = value.data + value.size;
    bool in_string = false;
    for (const char *at = value.data; at < end;) {
        char c = *at++;
        if (in_string && c == '\\' && at < end)
            at++;
        in_string ^= c == '"';
        if (in_string || c != ':')
            continue;
        at = past_spaces(at, end);
        take_one_of(&at, end, "-");
        if (take_digits(&at, end) && end - at > 1 && *at == ',' && isdigit((uint8_t)at[1]))
            return at;
    }
    return NULL;
}
