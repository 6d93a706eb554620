/* Which optional instructions the processor, and the system, let us use. */
#ifndef ZTK_PLATFORM_CPU_H
#define ZTK_PLATFORM_CPU_H

#include <stdbool.h>

typedef enum { CPU_CRC32 = 2, CPU_AVX2 = 4 } cpu_feature;

bool ztk_cpu_has(cpu_feature feature);

#endif
