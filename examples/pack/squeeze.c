#include "squeeze.h"

#include <zonetick.h>

#include <errno.h>

static size_t read_piece(squeezer *s, FILE *from)
{
    ZTK_ZONE_COLOR("read", ZTK_COLOR_STEEL_BLUE);
    size_t size = fread(s->in, 1, sizeof s->in, from);
    s->bytes_in += size;
    return size;
}

static bool write_piece(squeezer *s, size_t size, FILE *to)
{
    s->bytes_out += size;
    if (!to)
        return true;
    ZTK_ZONE_COLOR("write", ZTK_COLOR_SEA_GREEN);
    return fwrite(s->out, 1, size, to) == size;
}

/* Returns how much zstd has yet to give, or an error of its own. */
static size_t compress(squeezer *s, ZSTD_inBuffer *in, ZSTD_outBuffer *out, bool last)
{
    ZTK_FUNCTION_COLOR(ZTK_COLOR_DARK_ORANGE);
    return ZSTD_compressStream2(s->zstd, out, in, last ? ZSTD_e_end : ZSTD_e_continue);
}

bool squeeze(squeezer *s, FILE *from, FILE *to)
{
    ZSTD_CCtx_reset(s->zstd, ZSTD_reset_session_only);
    for (bool last = false; !last;) {
        ZSTD_inBuffer in = {s->in, read_piece(s, from), 0};
        if (ferror(from))
            return false;
        last = feof(from) != 0;
        for (size_t left = 1; last ? left > 0 : in.pos < in.size;) {
            ZSTD_outBuffer out = {s->out, sizeof s->out, 0};
            left = compress(s, &in, &out, last);
            if (ZSTD_isError(left))
                errno = ENOMEM;
            if (ZSTD_isError(left) || !write_piece(s, out.pos, to))
                return false;
        }
    }
    return true;
}
