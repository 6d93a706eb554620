/* The compiler's own check is not used, since it would run in every program's start-up, recording or not. */
#include "platform/cpu.h"

#include "platform/clock.h"
#include "platform/os.h"

#include <stdatomic.h>
#include <stdio.h>

enum { FEATURES_KNOWN = 1 };

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static unsigned find_features(void)
{
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    __get_cpuid(1, &a, &b, &c, &d);
    unsigned features = c & bit_SSE4_2 ? CPU_CRC32 : 0;
    unsigned saved_registers = 0;
    if (c & bit_OSXSAVE)
        __asm__("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
    bool has_lzcnt = __get_cpuid(0x80000001, &a, &b, &c, &d) && (c & bit_LZCNT);
    features |= __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & 1U << 8) ? CPU_STEADY_COUNTER : 0;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return features;
    /* Bits 1 and 2: the system saves the wide registers. */
    features |= (saved_registers & 6) == 6 && (b & bit_AVX2) ? CPU_AVX2 : 0;
    features |= has_lzcnt && (b & bit_BMI) && (b & bit_BMI2) ? CPU_BIT_INSTRUCTIONS : 0;
    return features;
}

/* Virtual machines often give one brand to several generations, so the model's number is added. */
void ztk_cpu_name(char name[CPU_NAME_BYTES])
{
    unsigned words[13] = {0};
    for (unsigned leaf = 0x80000002, *at = words; leaf <= 0x80000004; leaf++, at += 4)
        __get_cpuid(leaf, at, at + 1, at + 2, at + 3);
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    int size = (int)strlen(brand);
    while (size > 0 && brand[size - 1] == ' ')
        size--;
    unsigned model[4] = {0};
    __get_cpuid(1, model, model + 1, model + 2, model + 3);
    snprintf(name, CPU_NAME_BYTES, "%.*s (family %u, model %u)", size, brand,
             (*model >> 8 & 0xF) + (*model >> 20 & 0xFF), (*model >> 4 & 0xF) | (*model >> 12 & 0xF0));
}

#else

void ztk_cpu_name(char name[CPU_NAME_BYTES])
{
    char id[sizeof "0x00000000410fd0c1"] = "";
    bool known = ztk_os_file_read_start("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", id, sizeof id - 1);
    snprintf(name, CPU_NAME_BYTES, known ? "ARM64 (MIDR %s)" : "%.0s", id);
}

static unsigned find_features(void)
{
    /* ARM64 requires that of its counter. */
    return HAS_COUNTER ? CPU_STEADY_COUNTER : 0;
}

#endif

bool ztk_cpu_has(cpu_feature feature)
{
    static _Atomic unsigned found;
    unsigned features = atomic_load_explicit(&found, memory_order_relaxed);
    if (!features) {
        features = find_features() | FEATURES_KNOWN;
        atomic_store_explicit(&found, features, memory_order_relaxed);
    }
    return (features & (unsigned)feature) != 0;
}
