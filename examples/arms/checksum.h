/* The code under test. It decides among three ways, and counts each. */
#ifndef ARMS_CHECKSUM_H
#define ARMS_CHECKSUM_H

#include <zonetick.h>

ZTK_COUNTER(fast_taken);      /* a word at a time */
ZTK_COUNTER(fast_declined);   /* too short to be worth it */
ZTK_COUNTER(fast_impossible); /* worth it, but the data is not aligned */

enum { CHECKSUM_WORTH_BYTES = 64 };

/* All the bytes, joined by exclusive or. */
unsigned checksum(const unsigned char *data, size_t size);

#endif
