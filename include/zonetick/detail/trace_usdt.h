/* What the usdt back end's probes are made of. Not for programs to use. */
#ifndef ZTK_DETAIL_TRACE_USDT_H
#define ZTK_DETAIL_TRACE_USDT_H

#include "trace_values.h"

/* NOLINTBEGIN */

#if defined(_SYS_SDT_H) && !defined(_SDT_HAS_SEMAPHORES)
#error "<sys/sdt.h> came before the tracepoints' header, so their probes would never be enabled: include it afterwards"
#endif
#ifndef _SDT_HAS_SEMAPHORES
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wreserved-macro-identifier"
#endif
#define _SDT_HAS_SEMAPHORES 1
#if defined(__clang__)
#pragma clang diagnostic pop
#endif
#endif

/* Registers only: not every tracer reads an operand that names a symbol. */
#if !defined(STAP_SDT_ARG_CONSTRAINT) && (defined(__x86_64__) || defined(__aarch64__))
#define STAP_SDT_ARG_CONSTRAINT nr
#endif
#include <sys/sdt.h>

/* Around a probe, since clang finds fault with the macros of <sys/sdt.h>. */
#if defined(__clang__)
#define ZTK_I_PROBE_BEGIN \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpedantic\"") \
        _Pragma("clang diagnostic ignored \"-Wold-style-cast\"")
#define ZTK_I_PROBE_END _Pragma("clang diagnostic pop")
#else
#define ZTK_I_PROBE_BEGIN
#define ZTK_I_PROBE_END
#endif

#define ZTK_I_PUBLISH(memory) __asm__ volatile("" : : "g"(memory) : "memory")

/* A number's bits, or where anything else lies. */
ZTK_I_INLINE uint64_t ztk_i_probe_word(const ztk_field *ztk_of, ztk_value ztk_given)
{
    if (!ztk_of->is_array && ztk_i_width(ztk_of->type) > 0)
        return ztk_given.bits;
    if (!ztk_of->is_array && !ztk_given.data)
        ztk_given.data = "(null)";
    ZTK_I_PUBLISH(ztk_given.data);
    return ZTK_I_LOCATION(ztk_given.data);
}

/* NOLINTEND */

#endif
