#include "format/codec/crc32c.h"

#include "format/bytes.h"
#include "platform/cpu.h"

#include <stdatomic.h>

#define POLYNOMIAL 0x82F63B78U

uint32_t ztk_crc32c_portable(const void *data, size_t size)
{
    /* Threads that race to fill the table write the same values. The last entry is written last, and is not 0. */
    static _Atomic uint32_t table[256];
    if (atomic_load_explicit(&table[255], memory_order_acquire) == 0) {
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = byte;
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
            atomic_store_explicit(&table[byte], crc, memory_order_release);
        }
    }
    uint32_t crc = UINT32_MAX;
    for (const uint8_t *at = data; size > 0; size--)
        crc = crc >> 8 ^ atomic_load_explicit(&table[(crc ^ *at++) & 0xFF], memory_order_relaxed);
    return ~crc;
}

#if ON_X86_64
static uint32_t crc32c_sse42(const uint8_t *at, size_t size)
{
    uint64_t crc = UINT32_MAX;
    for (; size >= 8; size -= 8, at += 8)
        CRC32_WORD(crc, load_u64(at));
    for (; size > 0; size--)
        CRC32_BYTE(crc, *at++);
    return ~(uint32_t)crc;
}
#endif

uint32_t ztk_crc32c(const void *data, size_t size)
{
#if ON_X86_64
    if (ztk_cpu_has(CPU_CRC32))
        return crc32c_sse42(data, size);
#endif
    return ztk_crc32c_portable(data, size);
}
