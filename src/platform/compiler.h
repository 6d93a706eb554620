/* All that differs between compilers. The rest of the client is standard C11, and tests/cli/msvc.sh holds it to that.
 *
 * Where clang-cl can take MSVC's branch at no cost it does, so that the tests run what MSVC compiles. */
#ifndef ZTK_PLATFORM_COMPILER_H
#define ZTK_PLATFORM_COMPILER_H

#if defined(_MSC_VER) && !defined(__clang__) && (_MSC_VER < 1935 || !defined(__STDC_VERSION__))
#error "zonetick's client needs Visual Studio 2022 17.5 or later, with /std:c11 /experimental:c11atomics"
#endif

#if defined(_MSC_VER) && !defined(__clang__)
/* Errors under /sdl: the negative of an unsigned number, which is meant, and a guess at a pointer that is not set. */
#pragma warning(disable : 4146 4703)
#endif

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "zonetick stores numbers as the processor does, and needs a little-endian one"
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define ON_X86_64 1
#else
#define ON_X86_64 0
#endif
#if ON_X86_64 || defined(__i386__) || defined(_M_IX86)
#define ON_X86 1
#else
#define ON_X86 0
#endif
#if defined(__aarch64__) || defined(_M_ARM64)
#define ON_ARM64 1
#else
#define ON_ARM64 0
#endif

#if defined(_MSC_VER)
#include <intrin.h>
#include <stdlib.h>
#define strcasecmp _stricmp
#else
#include <strings.h>
#endif
#if defined(_MSC_VER) && defined(__clang__) && ON_X86_64
/* Before version 19, clang-cl leaves these out unless the whole file is compiled for AVX2. They need this order. */
#include <smmintrin.h>

#include <avxintrin.h>

#include <avx2intrin.h>
#endif

/* ---- Attributes ---- */

#if defined(__GNUC__) || defined(__clang__)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define HOT __attribute__((hot))
#define MAYBE_UNUSED __attribute__((unused))
#define KEPT __attribute__((used))
#define MAY_ALIAS __attribute__((may_alias))
#define USES_AVX2 __attribute__((target("avx2")))
#define NO_ADDRESS_SANITIZER __attribute__((no_sanitize("address")))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRAGMA(words) _Pragma(#words)
#define UNROLL(times) PRAGMA(GCC unroll times)
#else
#define ALWAYS_INLINE static __forceinline
#define OUT_OF_LINE __declspec(noinline)
#define COLD __declspec(noinline)
#define HOT
#define MAYBE_UNUSED
#define KEPT
#define MAY_ALIAS
#define USES_AVX2
#define NO_ADDRESS_SANITIZER __declspec(no_sanitize_address)
#define PRINTF_LIKE(format_at, first_at)
#define LIKELY(condition) (!!(condition))
#define UNLIKELY(condition) (!!(condition))
#define UNROLL(times)
#endif

/* For a variable that other files use, so that they reach it directly. A DLL hides all that it does not export. */
#if defined(_WIN32)
#define HIDDEN
#else
#define HIDDEN __attribute__((visibility("hidden")))
#endif

/* For a declaration that any module may define, or none. */
#if defined(__ELF__)
#define MAY_BE_ABSENT __attribute__((weak, visibility("default")))
#endif

/* ---- Threads ---- */

/* With MSVC's spelling, clang would test at each use whether the variable needs a constructor. */
#if defined(_MSC_VER) && !defined(__clang__)
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif

/* For the event path. Initial-exec costs one load, and never allocates on first use, which a signal handler could not
 * bear. */
#if defined(__GLIBC__)
#define OS_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define OS_THREAD_LOCAL THREAD_LOCAL
#endif

/* The address of a variable that cannot be declared atomic, as one in a public header, for C11's atomic functions. */
#define AS_ATOMIC(type, variable) ((_Atomic(type) *)&(variable))

/* ---- Constructors and destructors ---- */

/* Each stands for the head of a function without arguments. The priority is 101, 102 or 103: lower ones run first, and
 * all run before the program's own. A destructor runs after the program's own. */
#if defined(_MSC_VER)
#pragma section(".CRT$XCT1", read)
#pragma section(".CRT$XCT2", read)
#pragma section(".CRT$XCT3", read)
#pragma section(".CRT$XLB", read)
#define SECTION_101 ".CRT$XCT1"
#define SECTION_102 ".CRT$XCT2"
#define SECTION_103 ".CRT$XCT3"
#if defined(_M_IX86)
#define KEEP_SYMBOL(name) __pragma(comment(linker, "/include:_" #name))
#else
#define KEEP_SYMBOL(name) __pragma(comment(linker, "/include:" #name))
#endif
/* Nothing refers to such a variable, so link-time optimisation would drop it unless the linker were told its name. */
#define IN_SECTION(section_name, type, name) KEEP_SYMBOL(name) __declspec(allocate(section_name)) const type name
typedef void (*load_function)(void);
#define CONSTRUCTOR(function, priority) \
    static void function(void); \
    IN_SECTION(SECTION_##priority, load_function, ztk_at_load_##function) = function; \
    static void function(void)
/* Only the static C library runs a table of destructors. */
#define DESTRUCTOR(function) \
    static void function(void); \
    CONSTRUCTOR(register_##function, 101) \
    { \
        atexit(function); \
    } \
    static void function(void)
#else
#define IN_SECTION(section_name, type, name) __attribute__((used, section(section_name))) static const type name
#define CONSTRUCTOR(function, priority) __attribute__((constructor(priority))) static void function(void)
#define DESTRUCTOR(function) __attribute__((destructor(101))) static void function(void)
#endif

/* ---- Intrinsics ---- */

/* FRAME_ADDRESS() is that of the function that it stands in. CALLER_STACK() is the stack pointer of that function's
 * caller, or a little less; the function must be OUT_OF_LINE. */
#if defined(_MSC_VER)
#define FRAME_ADDRESS() _AddressOfReturnAddress()
#define RETURN_ADDRESS_IN(frame) (((void *const *)(frame))[0])
#define CALLER_STACK() ((uintptr_t)_AddressOfReturnAddress() + sizeof(void *))
#else
#define FRAME_ADDRESS() __builtin_frame_address(0)
#define RETURN_ADDRESS_IN(frame) (((void *const *)(frame))[1])
#define CALLER_STACK() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* The stack pointer, or a place within the calling function's frame. */
ALWAYS_INLINE uintptr_t stack_pointer(void)
{
#if ON_X86_64 && defined(__clang__)
    uintptr_t pointer;
    __asm__("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
#elif ON_X86_64 && defined(__GNUC__)
    __extension__ register uintptr_t pointer __asm__("rsp");
    __asm__("" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)FRAME_ADDRESS();
#endif
}

/* The indexes of the lowest and of the highest bit that is set. One must be. */
#if defined(__GNUC__) || defined(__clang__)
#define lowest_bit(bits) ((uint32_t)__builtin_ctz(bits))
#define highest_bit(bits) (63 - (uint32_t)__builtin_clzll(bits))
#else
ALWAYS_INLINE uint32_t lowest_bit(uint32_t bits)
{
    unsigned long index;
    _BitScanForward(&index, bits);
    return index;
}

ALWAYS_INLINE uint32_t highest_bit(uint64_t bits)
{
    unsigned long index;
    uint32_t skipped = bits >> 32 ? 32 : 0;
    _BitScanReverse(&index, (uint32_t)(bits >> skipped));
    return skipped + index;
}
#endif

/* These ask for a cache line, whose address need not be valid. */
#if defined(__GNUC__) || defined(__clang__)
#define PREFETCH(place) __builtin_prefetch(place)
#if ON_X86_64
/* Compilers leave this one out unless told the model, though every 64-bit one takes it. */
#define PREFETCH_TO_WRITE(place) __asm__("prefetchw %0" : : "m"(*(place)))
#else
#define PREFETCH_TO_WRITE(place) __builtin_prefetch(place, 1)
#endif
#elif ON_X86_64
#define PREFETCH(place) _mm_prefetch(place, _MM_HINT_T0)
#define PREFETCH_TO_WRITE(place) _m_prefetchw((void *)(place))
#else
#define PREFETCH(place) ((void)(place))
#define PREFETCH_TO_WRITE(place) ((void)(place))
#endif

/* The processor's counter, which clock.h describes; and others of its instructions. The words of CPUID are unsigned. */
#if ON_X86 && (defined(__GNUC__) || defined(__clang__))
#define READ_COUNTER(ticks) ((ticks) = __builtin_ia32_rdtsc())
#define READ_COUNTER_HALVES(low, high) __asm__ volatile("rdtsc" : "=a"(low), "=d"(high))
#define COUNTER_FENCE() __asm__ volatile("lfence" ::: "memory")
#define CPUID(words, leaf) \
    __asm__ volatile("cpuid" \
                     : "=a"((words)[0]), "=b"((words)[1]), "=c"((words)[2]), "=d"((words)[3]) \
                     : "a"(leaf), "c"(0))
#define READ_SAVED_REGISTERS(bits) __asm__ volatile("xgetbv" : "=a"(bits) : "c"(0) : "edx")
/* In assembly, since compilers disagree about the name of the feature that their built-in functions need. */
#define CRC32_WORD(crc, word) __asm__("crc32q %1, %0" : "+r"(crc) : "r"(word))
#define CRC32_BYTE(crc, byte) __asm__("crc32b %1, %k0" : "+r"(crc) : "q"(byte))
#elif ON_X86
#define READ_COUNTER(ticks) ((ticks) = __rdtsc())
#define COUNTER_FENCE() _mm_lfence()
#define CPUID(words, leaf) __cpuidex((int *)(words), (int)(leaf), 0)
#define READ_SAVED_REGISTERS(bits) ((bits) = (unsigned)_xgetbv(0))
#define CRC32_WORD(crc, word) ((crc) = _mm_crc32_u64(crc, word))
#define CRC32_BYTE(crc, byte) ((crc) = _mm_crc32_u8((unsigned)(crc), byte))
#elif ON_ARM64 && (defined(__GNUC__) || defined(__clang__))
#define READ_COUNTER(ticks) __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks))
#define COUNTER_FENCE() __asm__ volatile("isb" ::: "memory")
#elif ON_ARM64
/* CNTVCT_EL0, as ARM64_SYSREG(3, 3, 14, 0, 2) of <winnt.h> numbers it. */
#define READ_COUNTER(ticks) ((ticks) = (uint64_t)_ReadStatusReg(0x5F02))
#define COUNTER_FENCE() __isb(_ARM64_BARRIER_SY)
#else
#define READ_COUNTER(ticks) ((ticks) = 0)
#define COUNTER_FENCE() ((void)0)
#endif

#endif
