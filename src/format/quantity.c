#include "format/quantity.h"

#include "format/event.h"

enum { QUANTITY_EXPONENT_LIMIT = 400 };

/* Kept free of pointers, which would each cost the client a relocation. */
typedef struct {
    uint64_t scale;
    quantity kind;
    char names[52]; /* in lower case, each between spaces; two spaces in a row stand for no unit */
} quantity_unit;

static const quantity_unit quantity_units[] = {
    {1, QUANTITY_TIME, " ns nsec nanosecond nanoseconds "},
    {1000, QUANTITY_TIME, " us \xC2\xB5s \xCE\xBCs usec microsecond microseconds "},
    {1000000, QUANTITY_TIME, " ms msec millisecond milliseconds "},
    {1000000000, QUANTITY_TIME, " s sec secs second seconds "},
    {60000000000, QUANTITY_TIME, " m min mins minute minutes "},
    {3600000000000, QUANTITY_TIME, " h hr hrs hour hours "},
    {1, QUANTITY_SIZE, "  b byte bytes "},
    {1 << 10, QUANTITY_SIZE, " k kb ki kib "},
    {1 << 20, QUANTITY_SIZE, " m mb mi mib "},
    {1 << 30, QUANTITY_SIZE, " g gb gi gib "},
    {1, QUANTITY_RATE, "  hz /s "},
    {1000, QUANTITY_RATE, " k khz "},
    {1, QUANTITY_COUNT, "  "},
    {1000000000, QUANTITY_PERCENT, "  % "},
};

size_t ztk_blank_size(text t)
{
    if (t.size > 0 && (t.data[0] == ' ' || (t.data[0] >= '\t' && t.data[0] <= '\r')))
        return 1;
    if (t.size >= 2 && memcmp(t.data, "\xC2\xA0", 2) == 0)
        return 2;
    return t.size >= 3 && (memcmp(t.data, "\xE2\x80\xAF", 3) == 0 || memcmp(t.data, "\xE2\x80\x89", 3) == 0) ? 3 : 0;
}

static size_t blank_at(const char *at)
{
    return ztk_blank_size((text){at, !at[0] ? 0U : !at[1] ? 1U : 3U});
}

static const char *past_blanks(const char *at)
{
    while (blank_at(at) > 0)
        at += blank_at(at);
    return at;
}

static bool is_decimal_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The whole part is exact, so a time keeps every nanosecond of a long trace. */
typedef struct {
    uint64_t whole;
    double fraction;
} typed_number;

/* Only a count has no fraction, so only there can a comma be nothing but the mark of thousands. */
static bool marks_thousands(quantity kind, const char *at)
{
    return kind == QUANTITY_COUNT && *at == ',' && strspn(at + 1, "0123456789") == 3;
}

static bool read_typed_number(quantity kind, const char **at, typed_number *out)
{
    const char *digit = *at;
    const char *end = digit;
    long count = 0;
    long point = -1;
    for (; is_decimal_digit(*end) || (point < 0 && (*end == '.' || (count > 0 && marks_thousands(kind, end)))); end++) {
        point = *end == '.' ? count : point;
        count += is_decimal_digit(*end);
    }
    long exponent = 0;
    bool is_signed = (*end | ' ') == 'e' && (end[1] == '-' || end[1] == '+');
    *at = end;
    if ((*end | ' ') == 'e' && is_decimal_digit(end[1 + is_signed])) {
        for (*at = end + 1 + is_signed; is_decimal_digit(**at) && exponent < QUANTITY_EXPONENT_LIMIT; ++*at)
            exponent = exponent * 10 + (**at - '0');
        exponent *= end[1] == '-' ? -1 : 1;
    }
    point = (point < 0 ? count : point) + exponent;
    *out = (typed_number){0, 0};
    double place = 1;
    for (long i = point < 0 ? point : 0; i < count || i < point; i++) {
        while (digit < end && !is_decimal_digit(*digit))
            digit++;
        unsigned value = i >= 0 && i < count ? (unsigned)(*digit++ - '0') : 0;
        if (i >= point)
            out->fraction += value * (place /= 10);
        else if (out->whole > (UINT64_MAX - value) / 10)
            return false;
        else
            out->whole = out->whole * 10 + value;
    }
    return count > 0;
}

/* 0 if it is no unit of that kind. */
static uint64_t read_unit(quantity kind, const char **at)
{
    char word[20] = " ";
    size_t size = 1;
    for (; **at && !is_decimal_digit(**at) && blank_at(*at) == 0 && size < sizeof word - 2; ++*at)
        word[size++] = (char)(**at >= 'A' && **at <= 'Z' ? **at | ' ' : **at);
    word[size] = ' ';
    for (size_t i = 0; i < COUNT_OF(quantity_units); i++) {
        if (quantity_units[i].kind == kind && strstr(quantity_units[i].names, word))
            return quantity_units[i].scale;
    }
    return 0;
}

bool ztk_parse_quantity(quantity kind, const char *given, uint64_t *value)
{
    bool is_time = kind == QUANTITY_TIME || kind == QUANTITY_SECONDS;
    const char *at = past_blanks(given);
    size_t minus = kind != QUANTITY_TIME ? 0 : strncmp(at, "\xE2\x88\x92", 3) == 0 ? 3 : *at == '-';
    at += minus ? minus : *at == '+';
    uint64_t sum = 0;
    uint64_t larger = UINT64_MAX; /* the unit of the part before, as in 1m30s */
    do {
        typed_number number;
        if (!read_typed_number(kind, &at, &number))
            return false;
        at = past_blanks(at);
        bool is_zero = number.whole == 0 && number.fraction == 0;
        bool is_seconds = is_time && !*at && larger == UINT64_MAX && (kind == QUANTITY_SECONDS || is_zero);
        uint64_t scale = is_seconds ? 1000000000 : read_unit(is_time ? QUANTITY_TIME : kind, &at);
        if (scale == 0 || scale >= larger ||
            (kind == QUANTITY_COUNT ? number.fraction != 0 : number.whole >= (TIME_LIMIT_NS - 1 - sum) / scale))
            return false;
        sum += number.whole * scale + (uint64_t)(int64_t)(number.fraction * (double)(int64_t)scale + 0.5);
        larger = scale;
        at = past_blanks(at);
    } while (*at && is_time);
    *value = minus ? 0 - sum : sum;
    return !*at;
}

const char *ztk_quantity_hint(const char *given)
{
    return strchr(given, ',') ? "; a comma is ambiguous, so write 1.5 with a point, and 1500 with no comma" : "";
}
