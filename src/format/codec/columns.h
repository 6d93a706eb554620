/* The column codec: a batch as the body of an events block. */
#ifndef ZTK_FORMAT_CODEC_COLUMNS_H
#define ZTK_FORMAT_CODEC_COLUMNS_H

#include "format/batch.h"
#include "format/block.h"

typedef enum {
    COLUMN_HEAD,       /* sequence, opening stack, and the block's distinct tags */
    COLUMN_TAG_LOW,    /* a byte an event: the index of its tag */
    COLUMN_TAG_HIGH,   /* that index's high byte; empty with 256 tags or fewer */
    COLUMN_DELTA_HEAD, /* a byte an event: the time since the one before, or how much more of it follows */
    COLUMN_DELTA_TAIL,
    COLUMN_NUMBERS, /* the first byte of every number, then the second of every number, and so on */
    COLUMN_PAYLOAD,
    EVENT_COLUMN_COUNT
} event_column;

/* A head below DELTA_TWO_BYTES is the delta. One from DELTA_MANY_BYTES on has 1 to 8 bytes of tail. */
enum {
    DELTA_TWO_BYTES = 216,
    DELTA_MANY_BYTES = 248,
    DELTA_TWO_BYTES_RANGE = (DELTA_MANY_BYTES - DELTA_TWO_BYTES) * 256,
};

typedef struct {
    uint32_t tag;
    uint8_t index[2];
} tag_slot;

/* Working memory, kept from one batch to the next. Starts zeroed. */
typedef struct {
    bytes column[COLUMN_PAYLOAD];
    tag_slot *slots;
    uint32_t slot_count;
    uint32_t *tags;
    uint32_t tag_count, tag_capacity;
} column_encoder;

/* Encodes a batch that is not empty. The columns point into the encoder and the batch. False if memory ran out. */
bool ztk_columns_encode(column_encoder *encoder, const batch *b, block_header *header, columns *out);

/* The same, but it leaves the two columns of tags, the list of them and the header's kinds empty. */
bool ztk_columns_encode_untagged(column_encoder *encoder, const batch *b, block_header *header, columns *out);
void ztk_column_encoder_free(column_encoder *encoder);

/* Trusts nothing. False if the columns are not a sound batch with that header. */
bool ztk_columns_decode(const block_header *header, const columns *in, batch *b);

/* The same in two steps, for tags that the caller decodes between them, counting the numbers and payloads. */
bool ztk_columns_decode_untagged(const block_header *header, const columns *in, batch *b);
bool ztk_columns_decode_values(const columns *in, uint32_t numbers, uint32_t payloads, batch *b);

#endif
