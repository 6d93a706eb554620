/* Numbers from their spelling, which may have spaces round it. Each is false if the text is no such number. */
#ifndef ZTK_CONVERT_IMPORT_JSON_NUMBERS_H
#define ZTK_CONVERT_IMPORT_JSON_NUMBERS_H

#include "format/bytes.h"

typedef struct {
    int64_t us;
    int32_t ns;      /* of the same sign, and up to 1,000 */
    int32_t rest_fs; /* what rounding to the nanosecond left out */
} microseconds;

enum { FS_PER_NS = 1000000 };

/* Decimal, with or without an exponent, to the nearest nanosecond and by no way of a double. At most 2^62. */
bool parse_microseconds(text number, microseconds *out);

/* Takes what strtod does, NaN and infinities too. */
bool parse_real(text number, double *out);

/* Decimal digits, or hexadecimal ones after 0x. */
bool parse_whole(text number, uint64_t *out);

/* Producers that have only one type of number write 7 as 7.0. A NUL must follow the text. */
text without_zero_fraction(text number);

#endif
