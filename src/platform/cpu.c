/* The compiler's own check is not used, since it would run in every program's start-up, recording or not. */
#include "platform/cpu.h"

#include "platform/clock.h"
#include "platform/os.h"

#include <stdatomic.h>
#include <stdio.h>

enum { FEATURES_KNOWN = 1 };

#if ON_X86
enum { EAX, EBX, ECX, EDX };
#define EXTENDED_LEAVES 0x80000000U

/* Leaves the words as they are if the processor has no such leaf. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the intrinsic writes through it */
static void read_leaf(unsigned leaf, unsigned words[4])
{
    unsigned last[4];
    CPUID(last, leaf & EXTENDED_LEAVES);
    if (leaf <= last[EAX])
        CPUID(words, leaf);
}

static bool has_bit(unsigned leaf, int word, int bit)
{
    unsigned words[4] = {0};
    read_leaf(leaf, words);
    return (words[word] >> bit & 1) != 0;
}

static unsigned find_features(void)
{
    enum { SSE4_2 = 20, OSXSAVE = 27, BMI = 3, AVX2 = 5, BMI2 = 8, LZCNT = 5, INVARIANT_TSC = 8 };
    unsigned saved_registers = 0;
    if (has_bit(1, ECX, OSXSAVE))
        READ_SAVED_REGISTERS(saved_registers);
    /* Bits 1 and 2: the system saves the wide registers. */
    bool has_avx2 = (saved_registers & 6) == 6 && has_bit(7, EBX, AVX2);
    bool has_bits = has_bit(EXTENDED_LEAVES + 1, ECX, LZCNT) && has_bit(7, EBX, BMI) && has_bit(7, EBX, BMI2);
    return (has_bit(1, ECX, SSE4_2) ? CPU_CRC32 : 0U) | (has_avx2 ? CPU_AVX2 : 0U) |
           (has_bits ? CPU_BIT_INSTRUCTIONS : 0U) |
           (has_bit(EXTENDED_LEAVES + 7, EDX, INVARIANT_TSC) ? CPU_STEADY_COUNTER : 0U);
}

/* Virtual machines often give one brand to several generations, so the model's number is added. */
void ztk_cpu_name(char name[CPU_NAME_BYTES])
{
    unsigned words[13] = {0};
    for (unsigned leaf = 0x80000002, *at = words; leaf <= 0x80000004; leaf++, at += 4)
        read_leaf(leaf, at);
    const char *brand = (const char *)words + strspn((const char *)words, " ");
    int size = (int)strlen(brand);
    while (size > 0 && brand[size - 1] == ' ')
        size--;
    unsigned model[4] = {0};
    read_leaf(1, model);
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
