#include "format/stacks.h"

#include "format/codec/crc32c.h"

static void format_bytes(const uint8_t *data, size_t size, char *out)
{
    for (size_t i = 0; i < 2 * size; i++)
        *out++ = "0123456789abcdef"[i % 2 ? data[i / 2] & 15 : data[i / 2] >> 4];
    *out = '\0';
}

void ztk_identity_of_build(const void *build_id, size_t size, char identity[IDENTITY_BYTES])
{
    format_bytes(build_id, (size_t)min_u64(size, BUILD_ID_LIMIT_BYTES), identity);
}

void ztk_identity_of_code(const void *code, size_t size, char identity[IDENTITY_BYTES])
{
    uint64_t facts = (uint64_t)size << 32 | ztk_crc32c(code, size);
    memcpy(identity, IDENTITY_OF_CODE, sizeof IDENTITY_OF_CODE);
    format_bytes((const uint8_t *)&facts, sizeof facts, identity + sizeof IDENTITY_OF_CODE - 1);
}

const char *ztk_module_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
