/* Compresses one stream into another. */
#ifndef PACK_SQUEEZE_H
#define PACK_SQUEEZE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zstd.h>

enum { PIECE_BYTES = 128 << 10 };

/* One for each thread. */
typedef struct {
    ZSTD_CCtx *zstd;
    char in[PIECE_BYTES], out[PIECE_BYTES];
    uint64_t bytes_in, bytes_out;
} squeezer;

/* With no `to`, it only counts the bytes. On false, errno has the cause. */
bool squeeze(squeezer *s, FILE *from, FILE *to);

#endif
