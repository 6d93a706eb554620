#include "format/codec/deltas.h"

#include "platform/cpu.h"

static uint64_t long_delta(uint8_t head, uint64_t before_ns, scanner *tail)
{
    uint64_t delta = 0;
    text stored = ztk_scan_bytes(tail, head < DELTA_MANY_BYTES ? 1 : head - DELTA_MANY_BYTES + 1U);
    memcpy(&delta, stored.data, stored.size);
    if (head < DELTA_MANY_BYTES)
        return DELTA_TWO_BYTES + ((uint64_t)(head - DELTA_TWO_BYTES) << 8 | delta);
    if (delta < TIME_LIMIT_NS && before_ns + delta < TIME_LIMIT_NS)
        return delta;
    tail->failed = true;
    return 0;
}

void ztk_deltas_decode_portable(const uint8_t *heads, size_t count, uint64_t before_ns, scanner *tail,
                                uint64_t *times_ns)
{
    const char *at = tail->at;
    for (size_t i = 0; i < count; i++) {
        uint8_t head = heads[i];
        if (LIKELY(head < DELTA_MANY_BYTES && at != tail->end)) {
            bool two = head >= DELTA_TWO_BYTES;
            uint64_t wide = DELTA_TWO_BYTES + ((uint64_t)(head - DELTA_TWO_BYTES) << 8 | (uint8_t)*at);
            before_ns += two ? wide : head;
            at += two;
        } else if (head < DELTA_TWO_BYTES) {
            before_ns += head;
        } else {
            tail->at = at;
            before_ns += long_delta(head, before_ns, tail);
            at = tail->at;
        }
        times_ns[i] = before_ns;
    }
    tail->at = at;
}

#if ON_X86_64
#include <immintrin.h>

USES_AVX2 static inline __m128i running_sums(__m128i words)
{
    words = _mm_add_epi16(words, _mm_slli_si128(words, 2));
    words = _mm_add_epi16(words, _mm_slli_si128(words, 4));
    return _mm_add_epi16(words, _mm_slli_si128(words, 8));
}

/* Adds eight bytes, one after the other, to the time before. Returns the last time. */
USES_AVX2 static inline uint64_t decode_eight(__m128i heads, uint64_t before_ns, uint64_t *out)
{
    __m128i sums = running_sums(_mm_cvtepu8_epi16(heads));
    __m256i before = _mm256_set1_epi64x((long long)before_ns);
    _mm256_storeu_si256((void *)out, _mm256_add_epi64(before, _mm256_cvtepu16_epi64(sums)));
    _mm256_storeu_si256((void *)(out + 4), _mm256_add_epi64(before, _mm256_cvtepu16_epi64(_mm_srli_si128(sums, 8))));
    return before_ns + (uint64_t)_mm_extract_epi16(sums, 7);
}

USES_AVX2 static void decode_avx2(const uint8_t *heads, size_t count, uint64_t before_ns, scanner *tail,
                                  uint64_t *times_ns)
{
    size_t i = 0;
    for (; i + DELTA_GROUP <= count; i += DELTA_GROUP) {
        __m128i group = _mm_loadu_si128((const void *)(heads + i));
        __m128i excess = _mm_subs_epu8(group, _mm_set1_epi8((char)(DELTA_TWO_BYTES - 1)));
        if (_mm_testz_si128(excess, excess)) {
            before_ns = decode_eight(group, before_ns, times_ns + i);
            before_ns = decode_eight(_mm_srli_si128(group, 8), before_ns, times_ns + i + 8);
        } else {
            ztk_deltas_decode_portable(heads + i, DELTA_GROUP, before_ns, tail, times_ns + i);
            before_ns = times_ns[i + DELTA_GROUP - 1];
        }
    }
    ztk_deltas_decode_portable(heads + i, count - i, before_ns, tail, times_ns + i);
}
#endif

void ztk_deltas_decode(const uint8_t *heads, size_t count, uint64_t before_ns, scanner *tail, uint64_t *times_ns)
{
#if ON_X86_64
    if (ztk_cpu_has(CPU_AVX2)) {
        decode_avx2(heads, count, before_ns, tail, times_ns);
        return;
    }
#endif
    ztk_deltas_decode_portable(heads, count, before_ns, tail, times_ns);
}
