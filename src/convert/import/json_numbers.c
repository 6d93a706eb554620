#include "convert/import/json_numbers.h"

#include "base/units.h"

#include <ctype.h>

enum { LONGEST_NUMBER = 400, EXPONENT_LIMIT = 500 };

static text trimmed(text t)
{
    for (; t.size > 0 && t.data[0] == ' '; t.size--)
        t.data++;
    while (t.size > 0 && t.data[t.size - 1] == ' ')
        t.size--;
    return t;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_sign(text *t)
{
    bool negative = t->size > 0 && t->data[0] == '-';
    if (negative || (t->size > 0 && t->data[0] == '+'))
        *t = (text){t->data + 1, t->size - 1};
    return negative;
}

static bool parse_exponent(text t, int64_t *exponent)
{
    bool negative = take_sign(&t);
    for (size_t i = 0; i < t.size; i++) {
        if (!is_digit(t.data[i]) || (*exponent = *exponent * 10 + (t.data[i] - '0')) > EXPONENT_LIMIT)
            return false;
    }
    *exponent *= negative ? -1 : 1;
    return t.size > 0;
}

bool parse_microseconds(text number, microseconds *out)
{
    number = trimmed(number);
    bool negative = take_sign(&number);
    char digits[LONGEST_NUMBER];
    int64_t count = 0;
    int64_t point = -1;
    int64_t exponent = 0;
    size_t i = 0;
    for (; i < number.size && number.data[i] != 'e' && number.data[i] != 'E'; i++) {
        if (is_digit(number.data[i]) && count < LONGEST_NUMBER)
            digits[count++] = (char)(number.data[i] - '0');
        else if (number.data[i] == '.' && point < 0)
            point = count;
        else
            return false;
    }
    if (count == 0 || (i < number.size && !parse_exponent((text){number.data + i + 1, number.size - i - 1}, &exponent)))
        return false;

    point = (point < 0 ? count : point) + exponent;
    int64_t us = 0;
    int32_t fraction = 0;
    for (int64_t at = 0; at < point; at++) {
        if (us > (INT64_C(1) << 62) / 10 - 1)
            return false;
        us = us * 10 + (at < count ? digits[at] : 0);
    }
    for (int64_t at = point; at < point + 9; at++)
        fraction = fraction * 10 + (at >= 0 && at < count ? digits[at] : 0);
    int32_t ns = (fraction + FS_PER_NS / 2) / FS_PER_NS;
    int32_t rest_fs = fraction - ns * FS_PER_NS;
    *out = negative ? (microseconds){-us, -ns, -rest_fs} : (microseconds){us, ns, rest_fs};
    return true;
}

bool parse_real(text number, double *out)
{
    char copy[LONGEST_NUMBER + 1];
    number = trimmed(number);
    if (number.size == 0 || number.size > LONGEST_NUMBER)
        return false;
    memcpy(copy, number.data, number.size);
    copy[number.size] = '\0';
    char *end;
    *out = read_real(copy, &end);
    return end == copy + number.size;
}

bool parse_whole(text number, uint64_t *out)
{
    number = trimmed(number);
    bool hexadecimal = number.size > 2 && number.data[0] == '0' && (number.data[1] == 'x' || number.data[1] == 'X');
    uint64_t value = 0;
    for (size_t i = hexadecimal ? 2 : 0; i < number.size; i++) {
        char c = number.data[i];
        if (!(hexadecimal ? isxdigit((uint8_t)c) != 0 : is_digit(c)) ||
            __builtin_mul_overflow(value, hexadecimal ? 16 : 10, &value) ||
            __builtin_add_overflow(value, is_digit(c) ? c - '0' : (c | 0x20) - 'a' + 10, &value))
            return false;
    }
    *out = value;
    return number.size > 0;
}

text without_zero_fraction(text number)
{
    const char *point = number.size > 0 ? memchr(number.data, '.', number.size) : NULL;
    if (point && point > number.data && number.data + strspn(number.data, "-0123456789") == point &&
        point + 1 + strspn(point + 1, "0") == number.data + number.size)
        number.size = (size_t)(point - number.data);
    return number;
}
