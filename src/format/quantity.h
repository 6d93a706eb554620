/* Times, sizes, rates and counts as people type them: in an option, a rule or a variable. The locale has no say.
 *
 * A number may have a fraction and an exponent. Its unit may be in any case, and may have spaces before it. */
#ifndef ZTK_FORMAT_QUANTITY_H
#define ZTK_FORMAT_QUANTITY_H

#include "format/bytes.h"

typedef enum {
    QUANTITY_TIME,    /* nanoseconds, from 250us, 2 sec or 1m30s. Only 0 needs no unit. Only this may be negative */
    QUANTITY_SECONDS, /* nanoseconds, from a time or a bare number of seconds */
    QUANTITY_SIZE,    /* bytes, from 4096, 64K or 1.5 GiB, all in powers of 1,024 */
    QUANTITY_RATE,    /* times a second, from 1000, 1kHz or 500/s */
    QUANTITY_COUNT,   /* from 1000, 1,000 or 1e3 */
    QUANTITY_PERCENT, /* billionths of a percent, from 10 or 2.5% */
} quantity;

/* Rounds to a whole number. A negative one is in two's complement; all but a count are below 2^62. */
bool ztk_parse_quantity(quantity kind, const char *given, uint64_t *value);

/* The end of a message that refuses the text: its cause, where that may not be plain, or else nothing. */
const char *ztk_quantity_hint(const char *given);

/* The bytes that the blank at the start takes, or 0. Text that was pasted may have no-break and thin spaces. */
size_t ztk_blank_size(text t);

#endif
