#include "base/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { LONGEST_MARK_BYTES = 4 };

static int take_mark(text_decoder *d)
{
    static const struct {
        text mark;
        const char *encoding;
    } marks[] = {{LITERAL_TEXT("\xEF\xBB\xBF"), NULL},
                 {LITERAL_TEXT("\xFF\xFE\0\0"), "UTF-32LE"},
                 {LITERAL_TEXT("\0\0\xFE\xFF"), "UTF-32BE"},
                 {LITERAL_TEXT("\xFF\xFE"), "UTF-16LE"},
                 {LITERAL_TEXT("\xFE\xFF"), "UTF-16BE"}};
    d->started = true;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        text mark = marks[i].mark;
        if (!text_equal(mark, (text){d->held.data, (size_t)min_u64(d->held.size, mark.size)}))
            continue;
        ztk_bytes_discard(&d->held, mark.size);
        if (marks[i].encoding && (intptr_t)(d->converter = iconv_open("UTF-8", marks[i].encoding)) == -1)
            return errno;
        d->unit_size = marks[i].encoding ? mark.size : 0;
        break;
    }
    return 0;
}

static void convert_held(text_decoder *d, bytes *out)
{
    char *in = d->held.data;
    size_t left = d->held.size;
    while (left >= d->unit_size) {
        size_t room = 2 * left;
        bytes_reserve(out, room);
        char *to = out->data + out->size;
        bool unsound = iconv(d->converter, &in, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
        out->size = (size_t)(to - out->data);
        if (!unsound)
            break;
        bytes_add(out, text_of("\xEF\xBF\xBD"));
        in += d->unit_size;
        left -= d->unit_size;
    }
    if (left < d->held.size)
        ztk_bytes_discard(&d->held, d->held.size - left);
}

int decode_text(text_decoder *d, text piece, bytes *out)
{
    if (d->started && d->unit_size == 0) {
        bytes_add(out, piece);
        return 0;
    }
    bytes_add(&d->held, piece);
    if (!d->started && d->held.size < LONGEST_MARK_BYTES && piece.size > 0)
        return 0;
    int code = d->started ? 0 : take_mark(d);
    if (d->unit_size > 0)
        convert_held(d, out);
    else if (code == 0)
        bytes_add(out, bytes_text(&d->held));
    return code;
}

void text_decoder_free(text_decoder *d)
{
    if (d->unit_size > 0)
        iconv_close(d->converter);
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
            code = decode_text(&decoder, (text){piece, (size_t)got}, out);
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
