/* CRC-32C (Castagnoli), by the processor's instruction where there is one. */
#ifndef ZTK_FORMAT_CODEC_CRC32C_H
#define ZTK_FORMAT_CODEC_CRC32C_H

#include <stddef.h>
#include <stdint.h>

uint32_t ztk_crc32c(const void *data, size_t size);
uint32_t ztk_crc32c_portable(const void *data, size_t size);

#endif
