/* The envelope that files and the wire share: a preamble, then blocks. docs/contributing/format.md specifies it. */
#ifndef ZTK_FORMAT_BLOCK_H
#define ZTK_FORMAT_BLOCK_H

#include "format/bytes.h"
#include "format/event.h"

#define PREAMBLE_MAGIC "\x89ZTK\r\n\x1A\n"
#define BLOCK_MARKER "\xF7ZTB"

enum {
    FORMAT_VERSION = 2,
    BLOCK_LIMIT_BYTES = 8 << 20, /* of a body, stored or unpacked */
    COLUMN_LIMIT = 16,
};

enum { PREAMBLE_INDEXED = 1 };

typedef struct {
    char magic[8];
    uint16_t version;
    uint16_t oldest_reader; /* a reader of an earlier version than this must refuse */
    uint32_t flags;
    uint64_t writer; /* tells apart the processes that write files themselves; else 0 */
    uint32_t reserved;
    uint32_t checksum;
} preamble;

typedef enum {
    BLOCK_METADATA = 1,
    BLOCK_EVENTS = 2,
    BLOCK_NODE = 3,
    BLOCK_STATISTICS = 4,
    BLOCK_TIMELINE = 5,
    BLOCK_END = 6,
    BLOCK_CALLEES = 7,
    BLOCK_CHECKPOINT = 8,
} block_kind;

typedef enum { CODEC_NONE = 0, CODEC_ZSTD = 1 } block_codec;

/* It says enough, under a checksum of its own, for a reader to pass over the body without reading it. */
typedef struct {
    char marker[4];
    uint8_t kind;
    uint8_t codec;
    uint16_t reserved;
    uint32_t size;
    uint32_t track;
    uint64_t first_ns, last_ns;
    kind_set kinds;
    uint32_t body_checksum;
    uint32_t checksum;
} block_header;

_Static_assert(sizeof(preamble) == 32 && offsetof(preamble, writer) == 16, "stored layout");
_Static_assert(sizeof(block_header) == 48 && offsetof(block_header, first_ns) == 16, "stored layout");

/* Every body is a list of columns, each of which may be compressed on its own. */
typedef struct {
    text column[COLUMN_LIMIT];
    size_t count;
} columns;

/* The one column of an end block. */
typedef struct {
    uint64_t offset; /* its own */
    uint64_t root;   /* the offset of the last index node, or 0 */
    uint64_t flags;
} end_record;

enum { END_LEAVES_ZONES_OPEN = 1, END_FROM_DAMAGED = 2 };

typedef enum { PREAMBLE_SOUND, PREAMBLE_FOREIGN, PREAMBLE_DAMAGED, PREAMBLE_TOO_NEW } preamble_verdict;

preamble ztk_preamble(uint32_t flags, uint64_t writer);
preamble_verdict ztk_preamble_check(const preamble *p);

bool ztk_block_header_sound(const block_header *header);

/* Fills in the marker, size and checksums, and writes the header at `start`, before the body that ends `out`. */
void ztk_block_seal(bytes *out, size_t start, block_header *header);

/* Appends a whole block with its columns stored as they are. */
void ztk_block_append(bytes *out, block_header header, const columns *body);

#endif
