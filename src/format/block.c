#include "format/block.h"

#include "format/codec/crc32c.h"

preamble ztk_preamble(uint32_t flags, uint64_t writer)
{
    preamble p = {.version = FORMAT_VERSION, .oldest_reader = FORMAT_VERSION, .flags = flags, .writer = writer};
    memcpy(p.magic, PREAMBLE_MAGIC, sizeof p.magic);
    p.checksum = ztk_crc32c(&p, offsetof(preamble, checksum));
    return p;
}

preamble_verdict ztk_preamble_check(const preamble *p)
{
    if (memcmp(p->magic, PREAMBLE_MAGIC, sizeof p->magic) != 0)
        return PREAMBLE_FOREIGN;
    if (p->checksum != ztk_crc32c(p, offsetof(preamble, checksum)))
        return PREAMBLE_DAMAGED;
    return p->oldest_reader > FORMAT_VERSION ? PREAMBLE_TOO_NEW : PREAMBLE_SOUND;
}

bool ztk_block_header_sound(const block_header *header)
{
    return memcmp(header->marker, BLOCK_MARKER, sizeof header->marker) == 0 &&
           header->checksum == ztk_crc32c(header, offsetof(block_header, checksum)) &&
           header->size <= BLOCK_LIMIT_BYTES && header->track < TRACK_LIMIT && header->first_ns <= header->last_ns &&
           header->last_ns < TIME_LIMIT_NS;
}

void ztk_block_seal(bytes *out, size_t start, block_header *header)
{
    if (out->failed)
        return;
    memcpy(header->marker, BLOCK_MARKER, sizeof header->marker);
    header->size = (uint32_t)(out->size - start - sizeof *header);
    header->body_checksum = ztk_crc32c(out->data + start + sizeof *header, header->size);
    header->checksum = ztk_crc32c(header, offsetof(block_header, checksum));
    memcpy(out->data + start, header, sizeof *header);
}

void ztk_block_append(bytes *out, block_header header, const columns *body)
{
    size_t start = out->size;
    ztk_bytes_append(out, &header, sizeof header);
    for (size_t i = 0; i < body->count; i++) {
        ztk_bytes_varint(out, 0);
        ztk_bytes_sized(out, body->column[i]);
    }
    header.codec = CODEC_NONE;
    ztk_block_seal(out, start, &header);
}
