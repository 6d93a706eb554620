#include "trace/file.h"

#include "format/codec/crc32c.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PEEK_BYTES = 4 << 10, SEARCH_BYTES = 256 << 10, MARKER_BYTES = sizeof BLOCK_MARKER - 1, MOST_NODES_TRIED = 64 };

static bool read_exactly(const trace_file *f, uint64_t offset, char *to, size_t size)
{
    while (size > 0) {
        ssize_t got = pread(f->fd, to, size, (off_t)offset);
        if (got <= 0 && !(got < 0 && errno == EINTR))
            return false;
        size_t step = got > 0 ? (size_t)got : 0;
        to += step;
        offset += step;
        size -= step;
    }
    return true;
}

/* The bytes at that place, by way of the window, which is refilled with `ahead` bytes if need be. NULL past the end. */
static const char *look(trace_file *f, uint64_t offset, size_t size, size_t ahead)
{
    if (offset > f->size || size > f->size - offset)
        return NULL;
    if (offset < f->window_offset || offset + size > f->window_offset + f->window.size || !f->window.data) {
        size_t wanted = (size_t)min_u64(max_u64(size, ahead), f->size - offset);
        f->window.size = 0;
        if (!bytes_reserve(&f->window, wanted) || !read_exactly(f, offset, f->window.data, wanted))
            return NULL;
        f->window.size = wanted;
        f->window_offset = offset;
    }
    return f->window.data + (offset - f->window_offset);
}

static bool header_at(trace_file *f, uint64_t offset, block_header *header)
{
    const char *stored = look(f, offset, sizeof *header, PEEK_BYTES);
    if (stored)
        memcpy(header, stored, sizeof *header);
    return stored && ztk_block_header_sound(header);
}

#define TRACY_CAPTURE \
    "it is a Tracy capture, and Tracy's file format, which changes between releases, is not supported; build the " \
    "program with zonetick-tracy, which needs no change to its source, and record it again"

static bool name_foreign_file(const char *name, text start, error *e)
{
    static const struct {
        const char *magic, *what;
    } known[] = {
        {"\x7F"
         "ELF",
         "it is a program; to record it: zonetick record -- PROGRAM"},
        {"tlZ\x04", TRACY_CAPTURE},
        {"tZst", TRACY_CAPTURE},
        {"tr\xFDP", TRACY_CAPTURE},
        {"\x1F\x8B", "it is compressed with gzip"},
        {"\x28\xB5\x2F\xFD", "it is compressed with zstd"},
        {"\x89ZTK", "its line ends were changed, as by a transfer in text mode"},
        {"{", "it looks like JSON"},
        {"[", "it looks like JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        text magic = text_of(known[i].magic);
        if (start.size >= magic.size && text_equal((text){start.data, magic.size}, magic))
            return fail(e, "%s is not a zonetick trace: %s", name, known[i].what);
    }
    const char *extension = strrchr(name, '.');
    return fail(e, "%s is not a zonetick trace: %s", name,
                extension && strcmp(extension, ".tracy") == 0 ? "by its name " TRACY_CAPTURE
                                                              : "it does not begin as one");
}

static bool check_preamble(trace_file *f, const char *name, error *e)
{
    size_t size = (size_t)min_u64(f->size, sizeof f->preamble);
    if (!read_exactly(f, 0, (char *)&f->preamble, size))
        return fail(e, "cannot read %s: %s", name, strerror(errno));
    if (size < sizeof f->preamble && memcmp(&f->preamble, PREAMBLE_MAGIC, (size_t)min_u64(size, 8)) == 0)
        return fail(e, "%s is cut short: it ends after %zu bytes, before any block", name, size);

    preamble_verdict verdict = ztk_preamble_check(&f->preamble);
    block_header first;
    if (verdict == PREAMBLE_TOO_NEW)
        return fail(e, "%s is of format version %u, and this zonetick reads up to version %d; upgrade zonetick", name,
                    f->preamble.version, FORMAT_VERSION);
    if (verdict == PREAMBLE_SOUND)
        return true;
    if (header_at(f, sizeof f->preamble, &first)) {
        f->preamble = (preamble){0};
        trace_file_note_damage(f, 0);
        return true;
    }
    if (verdict == PREAMBLE_FOREIGN)
        return name_foreign_file(name, (text){(const char *)&f->preamble, size}, e);
    return fail(e, "%s is damaged from its first bytes on, or is of another format version (it says %u)", name,
                f->preamble.version);
}

bool trace_file_open(trace_file *f, int fd, const char *name, error *e)
{
    *f = (trace_file){.fd = fd};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail(e, "cannot read %s: %s", name, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail(e, "%s is a folder, not a trace", name);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return fail(e, "%s is a pipe, and a trace is read out of order; save it to a file first", name);
    f->size = (uint64_t)status.st_size;
    if (f->size == 0)
        return fail(e, "%s is empty: nothing was recorded into it", name);
    return check_preamble(f, name, e);
}

trace_file trace_file_share(const trace_file *f)
{
    return (trace_file){.fd = f->fd, .shared = true, .size = f->size, .preamble = f->preamble};
}

void trace_file_close(trace_file *f)
{
    if (!f->shared)
        close(f->fd);
    map_free(&f->damage);
    ztk_bytes_free(&f->window);
    unpacker_free(&f->unpacker);
    for (size_t i = 0; i < COUNT_OF(f->callees); i++)
        callee_table_free(&f->callees[i]);
    map_free(&f->callee_copies);
}

void trace_file_note_damage(trace_file *f, uint64_t offset)
{
    map_set(&f->damage, offset, 1);
}

static const char *body_at(trace_file *f, uint64_t offset, const block_header *header)
{
    return look(f, offset + sizeof *header, header->size, PEEK_BYTES);
}

static bool read_quietly(trace_file *f, uint64_t offset, block_kind kind, block_header *header, columns *body)
{
    const char *stored = header_at(f, offset, header) && header->kind == kind ? body_at(f, offset, header) : NULL;
    return stored && unpack_block(&f->unpacker, header, stored, body);
}

static bool sound_or_noted(trace_file *f, uint64_t offset, bool sound)
{
    if (!sound)
        trace_file_note_damage(f, offset);
    return sound;
}

bool trace_file_read(trace_file *f, uint64_t offset, block_kind kind, block_header *header, columns *body)
{
    return sound_or_noted(f, offset, read_quietly(f, offset, kind, header, body));
}

static bool read_callees_quietly(trace_file *f, uint64_t offset, callee_table *table)
{
    block_header header;
    columns body;
    return read_quietly(f, offset, BLOCK_CALLEES, &header, &body) && callee_table_decode(body.column[0], table);
}

/* A table's id is the offset at which it was first written. Where it is not sound there, the file has a second copy. */
static bool read_callees(trace_file *f, uint64_t id, callee_table *table)
{
    if (id == 0 || sound_or_noted(f, id, read_callees_quietly(f, id, table) && table->id == id))
        return true;
    block_header header;
    for (uint64_t at = sizeof(preamble); !f->searched_for_callees && trace_file_next(f, &at, f->size, &header);
         at += sizeof header + header.size) {
        if (header.kind == BLOCK_CALLEES && read_callees_quietly(f, at, table))
            map_set(&f->callee_copies, table->id, at);
    }
    f->searched_for_callees = true;
    return read_callees_quietly(f, map_get(&f->callee_copies, id), table) && table->id == id;
}

/* Brings that table to the front of those that are kept. */
static bool need_callees(trace_file *f, uint64_t id)
{
    size_t place = 0;
    while (place + 1 < COUNT_OF(f->callees) && f->callees[place].id != id)
        place++;
    callee_table table = f->callees[place];
    memmove(f->callees + 1, f->callees, place * sizeof table);
    f->callees[0] = (callee_table){0};
    if (table.id != id)
        callee_table_free(&table);
    bool sound = table.id == id || read_callees(f, id, &table);
    if (!sound)
        callee_table_free(&table);
    f->callees[0] = table;
    return sound;
}

static bool read_batch_quietly(trace_file *f, uint64_t offset, batch *b)
{
    block_header header;
    columns body;
    uint64_t id;
    if (!read_quietly(f, offset, BLOCK_EVENTS, &header, &body))
        return false;
    if (!coded_by_callees(&body, &id))
        return ztk_columns_decode(&header, &body, b);
    /* Reading a table takes the place of the columns, so they are read again. */
    if (f->callees[0].id != id && !(need_callees(f, id) && read_quietly(f, offset, BLOCK_EVENTS, &header, &body)))
        return false;
    return callees_decode(&f->unpacker.callees, &f->callees[0], &header, &body, b);
}

bool trace_file_read_batch(trace_file *f, uint64_t offset, batch *b)
{
    return sound_or_noted(f, offset, read_batch_quietly(f, offset, b));
}

static bool read_node_quietly(trace_file *f, uint64_t offset, index_node *node)
{
    block_header header;
    columns body;
    return read_quietly(f, offset, BLOCK_NODE, &header, &body) && node_decode(body.column[0], node) &&
           node->offset == offset;
}

bool trace_file_read_node(trace_file *f, uint64_t offset, index_node *node)
{
    return sound_or_noted(f, offset, read_node_quietly(f, offset, node));
}

bool trace_file_check(trace_file *f, uint64_t offset, const block_header *header)
{
    const char *stored = body_at(f, offset, header);
    return sound_or_noted(f, offset, stored && ztk_crc32c(stored, header->size) == header->body_checksum);
}

/* The offset of the first marker at or after `offset`, or the file's size. */
static uint64_t find_marker(trace_file *f, uint64_t offset)
{
    while (look(f, offset, MARKER_BYTES, SEARCH_BYTES)) {
        size_t skipped = (size_t)(offset - f->window_offset);
        const char *found = memmem(f->window.data + skipped, f->window.size - skipped, BLOCK_MARKER, MARKER_BYTES);
        if (found)
            return f->window_offset + (uint64_t)(found - f->window.data);
        offset = f->window_offset + f->window.size - (MARKER_BYTES - 1);
    }
    return f->size;
}

bool trace_file_next(trace_file *f, uint64_t *offset, uint64_t end, block_header *header)
{
    for (uint64_t start = *offset; *offset < end; *offset = find_marker(f, *offset + 1)) {
        if (f->size - min_u64(*offset, f->size) < sizeof *header)
            return false;
        if (header_at(f, *offset, header))
            return header->size <= f->size - *offset - sizeof *header;
        trace_file_note_damage(f, start);
    }
    return false;
}

/* The offset of the last sound header of that kind which starts before `before` and not before `floor`, or 0. */
static uint64_t find_backwards(trace_file *f, block_kind kind, uint64_t before, uint64_t floor, block_header *header)
{
    while (before > floor) {
        uint64_t start = before - min_u64(before - floor, SEARCH_BYTES);
        size_t size = (size_t)(min_u64(before + sizeof *header, f->size) - start);
        const char *window = look(f, start, size, 0);
        for (const char *at = window ? window + (before - start) : NULL; at && at > window;) {
            at = memrchr(window, BLOCK_MARKER[0], (size_t)(at - window));
            if (!at || (size_t)(at - window) + sizeof *header > size)
                continue;
            memcpy(header, at, sizeof *header);
            if (header->kind == kind && ztk_block_header_sound(header))
                return start + (uint64_t)(at - window);
        }
        before = start;
    }
    return 0;
}

bool trace_file_end(trace_file *f, end_record *end)
{
    block_header header;
    columns body;
    uint64_t offset = find_backwards(f, BLOCK_END, f->size, f->size - min_u64(f->size, PEEK_BYTES), &header);
    if (offset == 0 || offset + sizeof header + header.size != f->size ||
        !trace_file_read(f, offset, BLOCK_END, &header, &body) || body.column[0].size < sizeof *end)
        return false;
    memcpy(end, body.column[0].data, sizeof *end);
    /* If it is not where it was written, bytes have gone missing or been added before it. */
    return sound_or_noted(f, offset, end->offset == offset && end->root < offset);
}

uint64_t trace_file_last_node(trace_file *f)
{
    index_node node = {0};
    block_header header;
    uint64_t offset = f->size;
    bool sound = false;
    for (int tried = 0; !sound && offset > 0 && tried < MOST_NODES_TRIED; tried++) {
        offset = find_backwards(f, BLOCK_NODE, offset, sizeof(preamble), &header);
        sound = offset > 0 && read_node_quietly(f, offset, &node);
    }
    vec_free(&node.children);
    return sound ? offset : 0;
}
