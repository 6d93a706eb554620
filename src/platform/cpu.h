/* Which optional instructions the processor, and the system, let us use. */
#ifndef ZTK_PLATFORM_CPU_H
#define ZTK_PLATFORM_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* The stack pointer, or a place within the calling function's frame. */
static inline __attribute__((always_inline)) uintptr_t stack_pointer(void)
{
#if defined(__x86_64__) && !defined(__clang__)
    __extension__ register uintptr_t pointer __asm__("rsp");
    __asm__("" : "=r"(pointer));
    return pointer;
#elif defined(__x86_64__)
    uintptr_t pointer;
    __asm__("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)__builtin_frame_address(0);
#endif
}

/* Asks for a cache line that is about to be written. The address need not be valid. */
static inline __attribute__((always_inline)) void prefetch_to_write(const void *base, uintptr_t ahead)
{
    const char *place = (const char *)((uintptr_t)base + ahead); /* NOLINT(performance-no-int-to-ptr) */
#if defined(__x86_64__)
    /* Compilers leave this one out unless told the model, though every 64-bit one takes it. */
    __asm__("prefetchw %0" : : "m"(*place));
#else
    __builtin_prefetch(place, 1);
#endif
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
