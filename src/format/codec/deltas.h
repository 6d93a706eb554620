/* The time columns' inner loops, each with a portable form and one that picks the processor's best. */
#ifndef ZTK_FORMAT_CODEC_DELTAS_H
#define ZTK_FORMAT_CODEC_DELTAS_H

#include "format/codec/columns.h"

enum { DELTA_GROUP = 16, DELTA_TAIL_MAX_BYTES = 8 };

/* Writes a head for each time, and the tails, for which there must be DELTA_TAIL_MAX_BYTES a time. Returns their end.
 */
uint8_t *ztk_deltas_encode(const uint64_t *times_ns, size_t count, uint64_t before_ns, uint8_t *heads, uint8_t *tail);
uint8_t *ztk_deltas_encode_portable(const uint64_t *times_ns, size_t count, uint64_t before_ns, uint8_t *heads,
                                    uint8_t *tail);

/* Fails the scanner if the tails run out, or a long one takes the time to TIME_LIMIT_NS. */
void ztk_deltas_decode(const uint8_t *heads, size_t count, uint64_t before_ns, scanner *tail, uint64_t *times_ns);
void ztk_deltas_decode_portable(const uint8_t *heads, size_t count, uint64_t before_ns, scanner *tail,
                                uint64_t *times_ns);

#endif
