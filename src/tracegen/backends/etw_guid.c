/* SHA-1 is written out here so that the generator, which other projects build, needs no library. */
#include "tracegen/backends/etw_guid.h"

#include "base/vec.h"

enum { BLOCK_BYTES = 64, ROUNDS = 80, HASH_WORDS = 5 };

static uint32_t rotated(uint32_t word, unsigned bits)
{
    return word << bits | word >> (32 - bits);
}

static void hash_block(uint32_t hash[HASH_WORDS], const uint8_t *block)
{
    static const uint32_t constants[] = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
    uint32_t words[ROUNDS];
    uint32_t v[HASH_WORDS];
    memcpy(v, hash, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++, block += i < 16 ? 4 : 0) {
        words[i] = i < 16 ? (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 | (uint32_t)block[2] << 8 | block[3]
                          : rotated(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
        uint32_t parity = v[1] ^ v[2] ^ v[3];
        const uint32_t mixes[] = {(v[1] & v[2]) | (~v[1] & v[3]), parity, (v[1] & v[2]) | ((v[1] | v[2]) & v[3]),
                                  parity};
        uint32_t next = rotated(v[0], 5) + mixes[i / 20] + v[4] + constants[i / 20] + words[i];
        memcpy(v, (uint32_t[]){next, v[0], rotated(v[1], 30), v[2], v[3]}, sizeof v);
    }
    for (size_t i = 0; i < HASH_WORDS; i++)
        hash[i] += v[i];
}

/* The hash is of a fixed namespace, and then the name in capitals as big-endian UTF-16. */
void etw_guid(const char *name, uint8_t guid[GUID_BYTES])
{
    static const uint8_t space[] = {0x48, 0x2C, 0x2D, 0xB2, 0xC3, 0x90, 0x47, 0xC8,
                                    0x87, 0xF8, 0x1A, 0x15, 0xBF, 0xC1, 0x30, 0xFB};
    bytes message = {0};
    ztk_bytes_append(&message, space, sizeof space);
    for (const char *at = name; *at; at++)
        ztk_bytes_append(&message, (char[]){0, (char)(*at >= 'a' && *at <= 'z' ? *at - 0x20 : *at)}, 2);
    uint64_t bits = __builtin_bswap64(8 * (uint64_t)message.size);
    ztk_bytes_append(&message, "\x80", 1);
    while ((message.size + sizeof bits) % BLOCK_BYTES != 0)
        ztk_bytes_append(&message, "", 1);
    ztk_bytes_append(&message, &bits, sizeof bits);

    uint32_t hash[HASH_WORDS] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
    for (size_t at = 0; at < message.size; at += BLOCK_BYTES)
        hash_block(hash, (const uint8_t *)message.data + at);
    for (size_t i = 0; i < GUID_BYTES; i++)
        guid[i] = (uint8_t)(hash[i / 4] >> (24 - 8 * (i % 4)));
    guid[7] = (guid[7] & 0x0F) | 0x50;
    ztk_bytes_free(&message);
}
