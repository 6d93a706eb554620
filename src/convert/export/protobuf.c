#include "convert/export/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_SIZED = 2 };

void proto_number(bytes *out, unsigned field, uint64_t number)
{
    ztk_bytes_varint(out, field << 3 | WIRE_VARINT);
    ztk_bytes_varint(out, number);
}

void proto_fixed(bytes *out, unsigned field, uint64_t bits)
{
    ztk_bytes_varint(out, field << 3 | WIRE_FIXED64);
    ztk_bytes_append(out, &bits, sizeof bits);
}

void proto_string(bytes *out, unsigned field, text string)
{
    size_t opened = proto_open(out, field);
    bool valid = ztk_utf8_valid(string);
    while (string.size > 0) {
        size_t size = valid ? string.size : ztk_utf8_length(string);
        bytes_add(out, size ? (text){string.data, size} : text_of("\xEF\xBF\xBD"));
        size += size == 0;
        string = (text){string.data + size, string.size - size};
    }
    proto_close(out, opened);
}

/* Most messages are short, so one byte is left for the size, and the others are moved up. */
size_t proto_open(bytes *out, unsigned field)
{
    ztk_bytes_varint(out, field << 3 | WIRE_SIZED);
    ztk_bytes_varint(out, 0);
    return out->size;
}

void proto_close(bytes *out, size_t opened)
{
    char spelt[VARINT_MAX_BYTES];
    size_t size = out->size - opened;
    size_t more = (size_t)(put_varint(spelt, size) - spelt) - 1;
    if (more > 0 && bytes_reserve(out, more))
        memmove(out->data + opened + more, out->data + opened, size);
    memcpy(out->data + opened - 1, spelt, more + 1);
    out->size += more;
}
