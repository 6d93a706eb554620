#include "base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { LONGEST_MARK_BYTES = 4 };
enum {
    HIGH_HALVES = 0xD800,
    LOW_HALVES = 0xDC00,
    HALVES = 0x400,
    REPLACEMENT_CHARACTER = 0xFFFD,
    LAST_CHARACTER = 0x10FFFF
};

static void take_mark(text_decoder *d)
{
    /* UTF-8, and then UTF-32 and UTF-16 in each byte order. */
    static const text marks[] = {LITERAL_TEXT("\xEF\xBB\xBF"), LITERAL_TEXT("\xFF\xFE\0\0"),
                                 LITERAL_TEXT("\0\0\xFE\xFF"), LITERAL_TEXT("\xFF\xFE"), LITERAL_TEXT("\xFE\xFF")};
    d->started = true;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (!text_equal(marks[i], (text){d->held.data, (size_t)min_u64(d->held.size, marks[i].size)}))
            continue;
        ztk_bytes_discard(&d->held, marks[i].size);
        d->unit_size = i > 0 ? marks[i].size : 0;
        d->big_endian = i % 2 == 0;
        break;
    }
}

static uint32_t unit_at(const text_decoder *d, size_t at)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < d->unit_size; i++)
        unit = unit << 8 | (uint8_t)d->held.data[at + (d->big_endian ? i : d->unit_size - 1 - i)];
    return unit;
}

static void add_utf8(bytes *out, uint32_t code)
{
    if (code > LAST_CHARACTER || (code >= HIGH_HALVES && code < LOW_HALVES + HALVES))
        code = REPLACEMENT_CHARACTER;
    unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    bytes_reserve(out, 1 + more);
    out->data[out->size++] = (char)((more ? 0xFF80U >> more : 0) | code >> 6 * more);
    while (more-- > 0)
        out->data[out->size++] = (char)(0x80 | (code >> 6 * more & 0x3F));
}

/* By hand, since Windows has no iconv. */
static void convert_held(text_decoder *d, bytes *out)
{
    size_t at = 0;
    for (; d->held.size - at >= d->unit_size; at += d->unit_size) {
        uint32_t code = unit_at(d, at);
        bool is_high_half = d->unit_size == 2 && code - HIGH_HALVES < HALVES;
        if (is_high_half && d->held.size - at < 4)
            break;
        if (is_high_half && unit_at(d, at + 2) - LOW_HALVES < HALVES)
            code = 0x10000 + (code - HIGH_HALVES) * HALVES + (unit_at(d, at += 2) - LOW_HALVES);
        add_utf8(out, code);
    }
    if (at > 0)
        ztk_bytes_discard(&d->held, at);
}

void decode_text(text_decoder *d, text piece, bytes *out)
{
    if (d->started && d->unit_size == 0) {
        bytes_add(out, piece);
        return;
    }
    bytes_add(&d->held, piece);
    if (!d->started && d->held.size < LONGEST_MARK_BYTES && piece.size > 0)
        return;
    if (!d->started)
        take_mark(d);
    if (d->unit_size > 0)
        convert_held(d, out);
    else
        bytes_add(out, bytes_text(&d->held));
}

void text_decoder_free(text_decoder *d)
{
    ztk_bytes_free(&d->held);
}

static void use_line_feeds(bytes *b, size_t from)
{
    size_t kept = from;
    for (size_t i = from; i < b->size; i++) {
        if (b->data[i] != '\r')
            b->data[kept++] = b->data[i];
        else if (i + 1 == b->size || b->data[i + 1] != '\n')
            b->data[kept++] = '\n';
    }
    b->size = kept;
}

int read_text_file(const char *path, size_t limit_bytes, bytes *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return errno;
    text_decoder decoder = {0};
    size_t start = out->size;
    int code = 0;
    for (ssize_t got = 1; got != 0 && code == 0;) {
        char piece[16 << 10];
        if ((got = read(fd, piece, sizeof piece)) >= 0)
            decode_text(&decoder, (text){piece, (size_t)got}, out);
        else if (errno != EINTR)
            code = errno;
        if (out->size - start > limit_bytes)
            code = EFBIG;
    }
    close(fd);
    text_decoder_free(&decoder);
    use_line_feeds(out, start);
    return code;
}
