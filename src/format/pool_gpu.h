/* The payload of a WORD_GPU record, which is part of the pool's contract. Text may follow it.
 *
 * A context's records come from any of the program's threads, and the drain puts them in order by their times. */
#ifndef ZTK_FORMAT_POOL_GPU_H
#define ZTK_FORMAT_POOL_GPU_H

#include "format/pool.h"

enum { GPU_SLOT_LIMIT = 65536, GPU_TEXT_LIMIT = 255 };

typedef enum {
    GPU_DESCRIBE = 0, /* `slot` is the flags and `serial` the counter's bits; the first number is the bits of the double
                         that is a tick's nanoseconds; the text is the name */
    GPU_NOTE = 1,     /* the text is the note */
    GPU_CALIBRATE = 2, /* the numbers are ticks, and the earliest and latest time at which they were read */
    GPU_SUBMIT = 3, /* a zone takes the slot; the record's site is the zone's, and the text its name, if it has one */
    GPU_SUBMIT_NAMED = 4,
    GPU_RESOLVED = 5, /* the numbers are its two timestamps, and how many zones began while it was open */
    GPU_UNRELIABLE = 6,
    GPU_ABANDONED = 7,
    GPU_DROPPED = 8, /* a zone found no slot */
    GPU_DESTROY = 9,
} gpu_step;

enum { GPU_FLAG_FLAT = 1 };

typedef struct {
    alignas(8) uint64_t context; /* tells it from all others of the process, past ones too */
    uint64_t numbers[3];
    uint32_t serial; /* counts the context's zones */
    uint16_t slot;
    uint16_t step; /* a gpu_step */
} gpu_record;

_Static_assert(sizeof(gpu_record) == 40, "shared layout");

#endif
