#include "format/codec/deltas.h"

#include "platform/cpu.h"

uint8_t *ztk_deltas_encode_portable(const uint64_t *times_ns, size_t count, uint64_t before_ns, uint8_t *heads,
                                    uint8_t *tail)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t delta = times_ns[i] - before_ns;
        before_ns = times_ns[i];
        if (LIKELY(delta < DELTA_TWO_BYTES + DELTA_TWO_BYTES_RANGE)) {
            /* No branch between these two, since real programs mix them at random. */
            bool two = delta >= DELTA_TWO_BYTES;
            uint64_t above = delta - DELTA_TWO_BYTES;
            heads[i] = (uint8_t)(two ? DELTA_TWO_BYTES + (above >> 8) : delta);
            *tail = (uint8_t)above;
            tail += two;
        } else {
            unsigned size = highest_bit(delta) / 8 + 1;
            heads[i] = (uint8_t)(DELTA_MANY_BYTES + size - 1);
            memcpy(tail, &delta, sizeof delta);
            tail += size;
        }
    }
    return tail;
}

#if ON_X86_64
#include <immintrin.h>

USES_AVX2 static inline __m256i four_deltas(const uint64_t *at)
{
    return _mm256_sub_epi64(_mm256_loadu_si256((const void *)at), _mm256_loadu_si256((const void *)(at - 1)));
}

/* Writes the heads of the DELTA_GROUP times that follow at[-1], if none of them needs a tail. */
USES_AVX2 static inline bool encode_short_group(const uint64_t *at, uint8_t *heads)
{
    __m256i a = four_deltas(at);
    __m256i b = four_deltas(at + 4);
    __m256i c = four_deltas(at + 8);
    __m256i d = four_deltas(at + 12);
    if (!_mm256_testz_si256(_mm256_or_si256(_mm256_or_si256(a, b), _mm256_or_si256(c, d)), _mm256_set1_epi64x(~0xFF)))
        return false;
    /* Packing works within each half of the register, so pairs of bytes are put back in order at the end. */
    __m256i words = _mm256_packus_epi32(_mm256_packus_epi32(a, b), _mm256_packus_epi32(c, d));
    __m256i packed = _mm256_packus_epi16(words, words);
    __m128i group = _mm_unpacklo_epi16(_mm256_castsi256_si128(packed), _mm256_extracti128_si256(packed, 1));
    _mm_storeu_si128((void *)heads, group);
    __m128i excess = _mm_subs_epu8(group, _mm_set1_epi8((char)(DELTA_TWO_BYTES - 1)));
    return _mm_testz_si128(excess, excess) != 0;
}

USES_AVX2 static uint8_t *encode_avx2(const uint64_t *times_ns, size_t count, uint64_t before_ns, uint8_t *heads,
                                      uint8_t *tail)
{
    tail = ztk_deltas_encode_portable(times_ns, 1, before_ns, heads, tail);
    size_t i = 1;
    for (; i + DELTA_GROUP <= count; i += DELTA_GROUP) {
        if (!encode_short_group(times_ns + i, heads + i))
            tail = ztk_deltas_encode_portable(times_ns + i, DELTA_GROUP, times_ns[i - 1], heads + i, tail);
    }
    return ztk_deltas_encode_portable(times_ns + i, count - i, times_ns[i - 1], heads + i, tail);
}
#endif

uint8_t *ztk_deltas_encode(const uint64_t *times_ns, size_t count, uint64_t before_ns, uint8_t *heads, uint8_t *tail)
{
#if ON_X86_64
    if (count > 0 && ztk_cpu_has(CPU_AVX2))
        return encode_avx2(times_ns, count, before_ns, heads, tail);
#endif
    return ztk_deltas_encode_portable(times_ns, count, before_ns, heads, tail);
}
