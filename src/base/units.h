/* Numbers as people write and read them. */
#ifndef ZTK_BASE_UNITS_H
#define ZTK_BASE_UNITS_H

#include "format/quantity.h"

/* Returned by value, so that it can stand as an argument of printf. */
typedef struct {
    char chars[48];
} spelling;

spelling format_duration(double ns); /* three figures and a unit: 1.52 ms */
spelling format_time(int64_t ns);    /* to the nanosecond: 1.250000017 s */
spelling format_count(uint64_t count);
spelling format_mean(double count); /* of counts: 0.25, 37.8 or 1,204 */
spelling format_size(uint64_t size);

spelling format_signal(uint64_t number); /* SIGKILL */

/* The fewest digits that read back as the same double. Not valid JSON unless it is finite. */
spelling format_real(double value);

/* strtod, with a point whatever the locale. */
double read_real(const char *given, char **rest);

/* "" for one, else "s". */
const char *plural(uint64_t count);

/* Short for ztk_parse_quantity. */
bool parse_duration(const char *given, int64_t *ns);
bool parse_size(const char *given, uint64_t *size);
bool parse_count(const char *given, uint64_t *count);
bool parse_percent(const char *given, double *percent);

#endif
