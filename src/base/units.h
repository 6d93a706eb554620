/* Numbers as people write and read them. */
#ifndef ZTK_BASE_UNITS_H
#define ZTK_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that it can stand as an argument of printf. */
typedef struct {
    char chars[48];
} spelling;

spelling spell_duration(double ns); /* three figures and a unit: 1.52 ms */
spelling spell_time(int64_t ns);    /* to the nanosecond: 1.250000017 s */
spelling spell_count(uint64_t count);
spelling spell_mean(double count); /* of counts: 0.25, 37.8 or 1,204 */
spelling spell_size(uint64_t size);

spelling spell_signal(uint64_t number); /* SIGKILL */

/* The fewest digits that read back as the same double. Not valid JSON unless it is finite. */
spelling spell_real(double value);

/* "" for one, else "s". */
const char *plural(uint64_t count);

/* Takes 250us, 1.5 ms, -2s or 1e3ns, in ns, us, µs, ms, s, m, min or h. Only 0 needs no unit. */
bool parse_duration(const char *given, int64_t *ns);

/* Takes 4096, 64K, 32M, 1.5GiB or 32MB, all in powers of 1,024. */
bool parse_size(const char *given, uint64_t *size);
bool parse_count(const char *given, uint64_t *count);

/* Takes 10, 2.5 or 10%, from 0 up. */
bool parse_percent(const char *given, double *percent);

#endif
