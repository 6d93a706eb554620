#include "checksum.h"

#include <string.h>

static unsigned by_bytes(const unsigned char *data, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum ^= data[i];
    return sum;
}

static unsigned by_words(const unsigned char *data, size_t size)
{
    uint64_t sum = 0;
    size_t done = 0;
    for (uint64_t word; size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, data + done, sizeof word);
        sum ^= word;
    }
    return by_bytes((const unsigned char *)&sum, sizeof sum) ^ by_bytes(data + done, size - done);
}

unsigned checksum(const unsigned char *data, size_t size)
{
    if (size < CHECKSUM_WORTH_BYTES) {
        ZTK_COUNT(fast_declined);
        return by_bytes(data, size);
    }
    if ((uintptr_t)data % sizeof(uint64_t) != 0) {
        ZTK_COUNT(fast_impossible);
        return by_bytes(data, size);
    }
    ZTK_COUNT(fast_taken);
    return by_words(data, size);
}
