#include "convert/text_source.h"

#include <errno.h>
#include <unistd.h>

enum { READ_BYTES = 128 << 10, GZIP_ONLY = 16 + MAX_WBITS };

static bool starts_with(const bytes *b, const char *mark)
{
    return b->size >= strlen(mark) && memcmp(b->data, mark, strlen(mark)) == 0;
}

static bool read_file(text_source *s, bytes *out)
{
    bytes_reserve(out, READ_BYTES);
    ssize_t got;
    do {
        got = read(s->fd, out->data + out->size, READ_BYTES);
    } while (got < 0 && errno == EINTR);
    if (got < 0)
        s->error = errno;
    out->size += got > 0 ? (size_t)got : 0;
    s->taken += got > 0 ? (size_t)got : 0;
    return got > 0;
}

/* A gzip file may be several members, one after another, and may end in zeros. */
static bool read_gzip(text_source *s, bytes *out)
{
    z_stream *zip = &s->zip;
    bytes_reserve(out, READ_BYTES);
    zip->next_out = (Bytef *)out->data + out->size;
    zip->avail_out = READ_BYTES;
    while (zip->avail_out == READ_BYTES && !s->broken) {
        if (zip->avail_in == 0) {
            s->stored.size = 0;
            read_file(s, &s->stored);
            zip->next_in = (Bytef *)s->stored.data;
            zip->avail_in = (uInt)s->stored.size;
        }
        if (!s->in_member && (zip->avail_in == 0 || zip->next_in[0] == 0))
            break;
        int status = inflate(zip, Z_NO_FLUSH);
        s->in_member = status != Z_STREAM_END;
        s->broken = status == Z_STREAM_END ? inflateReset(zip) != Z_OK : status != Z_OK;
    }
    out->size += READ_BYTES - zip->avail_out;
    return zip->avail_out < READ_BYTES;
}

static bool read_unpacked(text_source *s, bytes *out)
{
    if (!s->started) {
        s->started = true;
        while (s->stored.size < 2 && read_file(s, &s->stored)) {
        }
        s->gzipped = starts_with(&s->stored, "\x1F\x8B");
        if (!s->gzipped) {
            bytes_add(out, bytes_text(&s->stored));
            return s->stored.size > 0;
        }
        s->zip.next_in = (Bytef *)s->stored.data;
        s->zip.avail_in = (uInt)s->stored.size;
        s->broken = inflateInit2(&s->zip, GZIP_ONLY) != Z_OK;
    }
    return s->gzipped ? read_gzip(s, out) : read_file(s, out);
}

static void find_encoding(text_source *s)
{
    while (s->encoded.size < 3 && read_unpacked(s, &s->encoded)) {
    }
    s->encoding = starts_with(&s->encoded, "\xFF\xFE")   ? ENCODING_UTF16_LITTLE
                  : starts_with(&s->encoded, "\xFE\xFF") ? ENCODING_UTF16_BIG
                                                         : ENCODING_UTF8;
    if (s->encoding != ENCODING_UTF8)
        ztk_bytes_discard(&s->encoded, 2);
    else if (starts_with(&s->encoded, "\xEF\xBB\xBF"))
        ztk_bytes_discard(&s->encoded, 3);
}

static uint32_t unit_at(const text_source *s, size_t at)
{
    const uint8_t *pair = (const uint8_t *)s->encoded.data + at;
    return s->encoding == ENCODING_UTF16_BIG ? (uint32_t)pair[0] << 8 | pair[1] : (uint32_t)pair[1] << 8 | pair[0];
}

static void add_character(bytes *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned more = (code >= 0x80 ? 1U : 0U) + (code >= 0x800) + (code >= 0x10000);
    bytes_reserve(out, 4);
    out->data[out->size++] = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        out->data[out->size++] = (char)(0x80 | (code >> 6 * more & 0x3F));
}

/* Leaves what may be the first part of a character. */
static void decode_utf16(text_source *s, bytes *out)
{
    size_t at = 0;
    for (; at + 2 <= s->encoded.size; at += 2) {
        uint32_t code = unit_at(s, at);
        bool high = code >> 10 == 0xD800 >> 10;
        if (high && at + 4 > s->encoded.size)
            break;
        if (high && unit_at(s, at + 2) >> 10 == 0xDC00 >> 10)
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit_at(s, at += 2) & 0x3FF));
        add_character(out, code >= 0xD800 && code < 0xE000 ? 0xFFFD : code);
    }
    ztk_bytes_discard(&s->encoded, at);
}

bool text_source_read(text_source *s, bytes *out)
{
    if (s->encoding == ENCODING_UNKNOWN)
        find_encoding(s);
    size_t before = out->size;
    if (s->encoding == ENCODING_UTF8) {
        bytes_add(out, bytes_text(&s->encoded));
        s->encoded.size = 0;
        return out->size > before || read_unpacked(s, out);
    }
    do {
        decode_utf16(s, out);
    } while (out->size == before && read_unpacked(s, &s->encoded));
    return out->size > before;
}

void text_source_free(text_source *s)
{
    if (s->gzipped)
        inflateEnd(&s->zip);
    ztk_bytes_free(&s->stored);
    ztk_bytes_free(&s->encoded);
}
