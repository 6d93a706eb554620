/* Which optional instructions the processor, and the system, let us use. */
#ifndef ZTK_PLATFORM_CPU_H
#define ZTK_PLATFORM_CPU_H

#include "platform/compiler.h"

#include <stdbool.h>

/* Asks for a cache line that is about to be written. The address need not be valid. */
ALWAYS_INLINE void prefetch_to_write(const void *base, uintptr_t ahead)
{
    const char *place = (const char *)((uintptr_t)base + ahead); /* NOLINT(performance-no-int-to-ptr) */
    PREFETCH_TO_WRITE(place);
}

typedef enum {
    CPU_CRC32 = 2,
    CPU_AVX2 = 4,
    CPU_BIT_INSTRUCTIONS = 8,
    CPU_STEADY_COUNTER = 16 /* it runs at one rate, in every power state */
} cpu_feature;

bool ztk_cpu_has(cpu_feature feature);

enum { CPU_NAME_BYTES = 80 };

/* What tells this model from others; empty if that is not known. */
void ztk_cpu_name(char name[CPU_NAME_BYTES]);

#endif
