/* Each time memory is full, its records are sorted and written as a run of compressed pieces. Reading merges the runs.
 */
#include "base/sorter.h"

#include "base/scratch_file.h"
#include "platform/os.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

enum { PIECE_BYTES = 64 << 10, FAST_LEVEL = -1 };

typedef struct {
    uint64_t first, second;
    uint32_t third;
    uint32_t offset; /* of its record; or, when runs are merged, the run. Either settles ties */
} entry;

typedef struct {
    uint32_t stored, unpacked;
} piece_header;

typedef struct {
    uint64_t offset, end;
    bytes piece;
    scanner unread;
    text record;
} run;

struct sorter {
    size_t memory_bytes;
    uint64_t count;
    VEC(entry) entries; /* when runs are merged, a heap of the next of each */
    bytes records, piece, packed;
    VEC(run) runs;
    int fd, error;
    uint64_t file_size;
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    bool reading;
    uint32_t next;
};

sorter *sorter_new(size_t memory_bytes)
{
    sorter *s = NEW(sorter);
    s->memory_bytes = memory_bytes;
    s->fd = -1;
    return s;
}

static int in_order(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    if (a->first != b->first)
        return COMPARE(a->first, b->first);
    if (a->second != b->second)
        return COMPARE(a->second, b->second);
    return a->third != b->third ? COMPARE(a->third, b->third) : COMPARE(a->offset, b->offset);
}

static text record_of(const sorter *s, const entry *e)
{
    scanner in = {s->records.data + e->offset, s->records.data + s->records.size, false};
    return ztk_scan_sized(&in);
}

static void write_piece(sorter *s)
{
    piece_header header = {0, (uint32_t)s->piece.size};
    size_t room = ZSTD_compressBound(s->piece.size);
    bytes_reserve(&s->packed, sizeof header + room);
    size_t stored =
        ZSTD_compressCCtx(s->packer, s->packed.data + sizeof header, room, s->piece.data, s->piece.size, FAST_LEVEL);
    header.stored = (uint32_t)stored;
    memcpy(s->packed.data, &header, sizeof header);
    if (!s->error)
        s->error = ZSTD_isError(stored) ? ENOMEM : ztk_os_write_all(s->fd, s->packed.data, sizeof header + stored);
    s->file_size += sizeof header + stored;
    s->piece.size = 0;
}

static void write_run(sorter *s)
{
    if (s->fd < 0 && !s->error) {
        s->packer = ZSTD_createCCtx();
        s->unpacker = ZSTD_createDCtx();
        s->fd = scratch_file_open();
        s->error = s->fd < 0 ? errno : !s->packer || !s->unpacker ? ENOMEM : 0;
    }
    vec_sort(&s->entries, in_order);
    uint64_t start = s->file_size;
    for (uint32_t i = 0; i < s->entries.count && !s->error; i++) {
        ztk_bytes_append(&s->piece, &s->entries.items[i], offsetof(entry, offset));
        ztk_bytes_sized(&s->piece, record_of(s, &s->entries.items[i]));
        if (s->piece.size >= PIECE_BYTES || i + 1 == s->entries.count)
            write_piece(s);
    }
    *vec_add(&s->runs) = (run){.offset = start, .end = s->file_size};
    s->entries.count = 0;
    s->records.size = 0;
}

void sorter_add(sorter *s, sort_key key, text record)
{
    /* Entries count twice, for the copy that sorting may make. */
    if (s->records.size + record.size + 2 * sizeof(entry) * s->entries.count > s->memory_bytes)
        write_run(s);
    *vec_add(&s->entries) = (entry){key.first, key.second, key.third, (uint32_t)s->records.size};
    ztk_bytes_sized(&s->records, record);
    s->count++;
}

static bool read_at(sorter *s, run *r, void *to, size_t size)
{
    ssize_t got = pread(s->fd, to, size, (off_t)r->offset);
    if (got != (ssize_t)size)
        s->error = got < 0 ? errno : EIO;
    r->offset += size;
    return !s->error;
}

static bool read_piece(sorter *s, run *r)
{
    piece_header header;
    r->piece.size = 0;
    if (r->offset >= r->end || !read_at(s, r, &header, sizeof header) || !bytes_reserve(&s->packed, header.stored) ||
        !bytes_reserve(&r->piece, header.unpacked) || !read_at(s, r, s->packed.data, header.stored))
        return false;
    if (ZSTD_decompressDCtx(s->unpacker, r->piece.data, header.unpacked, s->packed.data, header.stored) !=
        header.unpacked)
        s->error = EIO;
    r->unread = scanner_of((text){r->piece.data, header.unpacked});
    return !s->error;
}

/* Moves the entry on to the next record of its run. */
static bool advance(sorter *s, entry *e)
{
    run *r = &s->runs.items[e->offset];
    if (!scanner_more(&r->unread) && !read_piece(s, r))
        return false;
    text key = ztk_scan_bytes(&r->unread, offsetof(entry, offset));
    memcpy(e, key.data, key.size);
    r->record = ztk_scan_sized(&r->unread);
    return true;
}

static void sink_first(sorter *s)
{
    entry *heap = s->entries.items;
    entry moved = heap[0];
    uint32_t at = 0;
    for (uint32_t child = 1; child < s->entries.count; at = child, child = 2 * child + 1) {
        child += child + 1 < s->entries.count && in_order(&heap[child + 1], &heap[child]) < 0;
        if (in_order(&heap[child], &moved) > 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void start_reading(sorter *s)
{
    s->reading = true;
    if (s->runs.count > 0) {
        write_run(s);
        ztk_bytes_free(&s->records);
        vec_free(&s->entries);
    }
    for (uint32_t i = 0; i < s->runs.count && !s->error; i++) {
        entry first = {.offset = i};
        if (advance(s, &first))
            *vec_add(&s->entries) = first;
    }
    vec_sort(&s->entries, in_order);
}

bool sorter_next(sorter *s, sort_key *key, text *record)
{
    bool merging = s->runs.count > 0;
    if (!s->reading) {
        start_reading(s);
    } else if (!merging) {
        s->next += s->next < s->entries.count;
    } else if (s->entries.count > 0) {
        if (!advance(s, &s->entries.items[0]))
            s->entries.items[0] = s->entries.items[--s->entries.count];
        sink_first(s);
    }
    if (s->error || !s->entries.items || s->next == s->entries.count)
        return false;
    const entry *e = &s->entries.items[s->next];
    *key = (sort_key){e->first, e->second, e->third};
    *record = merging ? s->runs.items[e->offset].record : record_of(s, e);
    return true;
}

uint64_t sorter_count(const sorter *s)
{
    return s->count;
}

int sorter_error(const sorter *s)
{
    return s->error;
}

void sorter_free(sorter *s)
{
    if (!s)
        return;
    vec_each (run, r, &s->runs)
        ztk_bytes_free(&r->piece);
    vec_free(&s->runs);
    vec_free(&s->entries);
    ztk_bytes_free(&s->records);
    ztk_bytes_free(&s->piece);
    ztk_bytes_free(&s->packed);
    ZSTD_freeCCtx(s->packer);
    ZSTD_freeDCtx(s->unpacker);
    if (s->fd >= 0)
        close(s->fd);
    free(s);
}
