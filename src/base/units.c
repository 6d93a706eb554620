#include "base/units.h"

#include "base/signal_numbers.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    double scale;
} unit;

/* The libraries run in programs that may have set a locale with a decimal comma. Gives the locale to go back to. */
static locale_t use_decimal_point(void)
{
    static _Atomic(locale_t) plain;
    if (!plain)
        plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return uselocale(plain);
}

double read_real(const char *given, char **rest)
{
    locale_t own = use_decimal_point();
    double value = strtod(given, rest);
    uselocale(own);
    return value;
}

__attribute__((format(printf, 1, 2))) static spelling spell(const char *format, ...)
{
    spelling s;
    va_list values;
    va_start(values, format);
    locale_t own = use_decimal_point();
    vsnprintf(s.chars, sizeof s.chars, format, values);
    uselocale(own);
    va_end(values);
    return s;
}

static spelling format_in_units(double value, const unit *units, size_t count)
{
    size_t i = 0;
    while (i + 1 < count && fabs(value) / units[i].scale >= 999.5)
        i++;
    double scaled = value / units[i].scale;
    int decimals = (fabs(scaled) < 99.95) + (fabs(scaled) < 9.995);
    return spell("%.*f %s", i == 0 && scaled == floor(scaled) ? 0 : decimals, scaled, units[i].name);
}

spelling format_duration(double ns)
{
    static const unit units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    return format_in_units(ns, units, COUNT_OF(units));
}

spelling format_size(uint64_t size)
{
    static const unit units[] = {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    return format_in_units((double)size, units, COUNT_OF(units));
}

spelling format_time(int64_t ns)
{
    uint64_t magnitude = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    spelling s;
    snprintf(s.chars, sizeof s.chars, "%s%" PRIu64 ".%09" PRIu64 " s", ns < 0 ? "-" : "", magnitude / 1000000000,
             magnitude % 1000000000);
    return s;
}

spelling format_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    spelling s = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            s.chars[to++] = ',';
        s.chars[to++] = digits[from];
    }
    return s;
}

spelling format_mean(double count)
{
    return count >= 999.5 && count < 1e18 ? format_count((uint64_t)llround(count)) : spell("%.3g", count);
}

spelling format_signal(uint64_t number)
{
#define NAMED(name, number) [number] = #name,
    static const char *const names[] = {LINUX_SIGNALS(NAMED)};
    spelling s;
    if (number < COUNT_OF(names) && names[number])
        snprintf(s.chars, sizeof s.chars, "%s", names[number]);
    else
        snprintf(s.chars, sizeof s.chars, "signal %" PRIu64, number);
    return s;
}

spelling format_real(double value)
{
    spelling s;
    for (int digits = 15; digits <= 17; digits++) {
        s = spell("%.*g", digits, value);
        if (read_real(s.chars, NULL) == value)
            break;
    }
    return s;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

bool parse_duration(const char *given, int64_t *ns)
{
    uint64_t value = 0;
    bool parsed = ztk_parse_quantity(QUANTITY_TIME, given, &value);
    *ns = (int64_t)value;
    return parsed;
}

bool parse_size(const char *given, uint64_t *size)
{
    return ztk_parse_quantity(QUANTITY_SIZE, given, size);
}

bool parse_count(const char *given, uint64_t *count)
{
    return ztk_parse_quantity(QUANTITY_COUNT, given, count);
}

bool parse_percent(const char *given, double *percent)
{
    uint64_t billionths = 0;
    bool parsed = ztk_parse_quantity(QUANTITY_PERCENT, given, &billionths);
    *percent = (double)billionths / 1e9;
    return parsed;
}
