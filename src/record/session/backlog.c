#include "record/session/backlog.h"

#include "base/scratch_file.h"
#include "base/vec.h"
#include "platform/clock.h"
#include "platform/tools/files.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

/* A few seconds of the drain's work, which is how far a live view may then lag. */
enum { CAPACITY_BYTES = 1 << 30, PIECE_LIMIT = 1 << 17 };

/* It takes at most this share of the disk's free space, and all the backlogs of one recording as much as two could. */
enum { SHARE_OF_DISK = 8, MOST_BYTES_OF_ALL = 2 * (uint32_t)CAPACITY_BYTES - 1 };
static uint64_t bytes_of_all;

/* A file in memory would only be a larger pool, which nobody asked for. */
static bool open_file(backlog *b)
{
    b->fd = scratch_file_open();
    if (b->fd >= 0)
        b->capacity =
            min_u64(CAPACITY_BYTES, room_on_disk(b->fd, SHARE_OF_DISK)) / LARGE_CHUNK_BYTES * LARGE_CHUNK_BYTES;
    void *mapping = b->capacity > 0 ? mmap(NULL, b->capacity, PROT_READ, MAP_SHARED, b->fd, 0) : MAP_FAILED;
    b->impossible = mapping == MAP_FAILED;
    b->mapping = b->impossible ? NULL : mapping;
    if (b->impossible && b->fd >= 0)
        close(b->fd);
    return !b->impossible;
}

static copied_piece *copy_piece(void *context, const uint64_t *at, size_t size)
{
    backlog *b = context;
    assert(size > 0 && size <= LARGE_CHUNK_BYTES && b->read <= b->written);
    uint64_t start = b->written;
    if (start % b->capacity + size > b->capacity)
        start += b->capacity - start % b->capacity;
    if (start + size - b->read > b->capacity || pwrite(b->fd, at, size, (off_t)(start % b->capacity)) != (ssize_t)size)
        return NULL;
    bytes_of_all += start + size - b->written;
    b->written = start + size;
    b->pieces++;
    copied_piece *piece = NEW(copied_piece);
    piece->at = (const void *)(b->mapping + start % b->capacity);
    piece->end = piece->at + size / sizeof *at;
    piece->place = start;
    *(b->oldest ? &b->newest->next : &b->oldest) = piece;
    b->next_round = b->next_round ? b->next_round : piece;
    return b->newest = piece;
}

static void start_next_round(backlog *b)
{
    b->source->read_until_ns = b->next_round ? b->next_round->round_ns : 0;
    while (b->next_round && b->next_round->round_ns == b->source->read_until_ns)
        b->next_round = b->next_round->next;
}

bool backlog_copy_round(backlog *b)
{
    uint64_t most_bytes = 2 * (uint64_t)b->source->pool.shape.large_chunks * LARGE_CHUNK_BYTES;
    if (b->impossible || (!b->mapping && !open_file(b)) || b->written - b->read + most_bytes > b->capacity ||
        bytes_of_all + most_bytes > MOST_BYTES_OF_ALL || b->pieces > PIECE_LIMIT)
        return false;
    b->impossible = !ztk_source_copy_out(b->source, copy_piece, b);
    if (!backlog_has_rounds(b))
        start_next_round(b);
    return !b->impossible;
}

static void free_oldest(backlog *b)
{
    copied_piece *piece = b->oldest;
    assert(piece != b->next_round);
    b->oldest = piece->next;
    b->pieces--;
    free(piece);
}

void backlog_advance(backlog *b)
{
    if (backlog_has_rounds(b) && b->source->settled_ns == b->source->read_until_ns)
        start_next_round(b);
    if (!b->oldest)
        return;
    while (b->oldest && b->oldest->at == b->oldest->end)
        free_oldest(b);
    /* Pages that have been read would otherwise count as the recorder's memory. */
    release_mapped_pages(b->mapping, b->capacity);
    bytes_of_all -= (b->oldest ? b->oldest->place : b->written) - b->read;
    /* The next burst starts at the front, so that the file grows no longer than the longest. */
    b->read = b->oldest ? b->oldest->place : 0;
    b->written = b->oldest ? b->written : 0;
}

void backlog_free(backlog *b)
{
    assert(!backlog_has_rounds(b));
    while (b->oldest)
        free_oldest(b);
    bytes_of_all -= b->written - b->read;
    if (b->mapping) {
        munmap(b->mapping, b->capacity);
        close(b->fd);
    }
    *b = (backlog){.source = b->source};
}
