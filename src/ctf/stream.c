/* Stream files: their packets and their events. */
#include "ctf/writer.h"

#include "format/bytes.h"

#include <zonetick/detail/trace_spell.h>

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#define CTF_MAGIC 0xC1FC1FC1

enum { UNIT_BYTES = 4096, UNITS_A_WRITE = 16, USUAL_PACKET_BYTES = 256 << 10, EVENT_LIMIT_BYTES = 256 << 20 };

_Static_assert(sizeof(ctf_packet) == 48, "as the metadata declares it");

/* ---- Packets ---- */

static int open_stream(ctf_stream *s)
{
    static _Atomic unsigned made;
    if (*s->name)
        return ztk_ctf_open_file(s->folder, s->name, O_RDWR);
    int fd;
    do {
        snprintf(s->name, sizeof s->name, CTF_STREAM_PREFIX "%ld_%u", (long)getpid(), made++);
        fd = ztk_ctf_open_file(s->folder, s->name, O_RDWR | O_CREAT | O_EXCL);
    } while (fd < 0 && errno == EEXIST);
    if (fd < 0)
        *s->name = '\0';
    return fd;
}

/* Each unit is an empty packet of its own, so that a write which a kill cuts short leaves none cut. They are written
 * out, since a full disk would otherwise show as a signal when the mapping is written to. */
static int add_units(int fd, uint64_t at, uint64_t size, ctf_packet empty)
{
    static const char zeroes[UNIT_BYTES - sizeof empty];
    struct iovec parts[2 * UNITS_A_WRITE];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = i % 2 ? (struct iovec){(void *)zeroes, sizeof zeroes} : (struct iovec){&empty, sizeof empty};
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && at + size > limit.rlim_cur)
        return EFBIG;
    for (uint64_t done = 0; done < size;) {
        uint64_t units = min_u64((size - done) / UNIT_BYTES, UNITS_A_WRITE);
        ssize_t written = pwritev(fd, parts, (int)(2 * units), (off_t)(at + done));
        if (written != (ssize_t)(units * UNIT_BYTES))
            return written < 0 ? errno : ENOSPC;
        done += units * UNIT_BYTES;
    }
    return 0;
}

static int map_packet(ctf_stream *s, int fd, uint64_t at, size_t size)
{
    size_t before = (size_t)(at % (uint64_t)sysconf(_SC_PAGESIZE));
    char *mapping = mmap(NULL, before + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)(at - before));
    if (mapping == MAP_FAILED)
        return errno;
    ztk_ctf_close(s, false);
    s->mapping = mapping;
    s->mapped_bytes = before + size;
    s->file_bytes = at + size;
    s->packet = (void *)(mapping + before);
    s->packet->packet_bits = 8 * (uint64_t)size;
    s->packet->discarded = s->discarded;
    return 0;
}

/* Packets grow with the file, so that a thread which says little takes little. */
static int next_packet(ctf_stream *s, size_t needed)
{
    uint64_t size = max_u64(sizeof(ctf_packet) + needed, min_u64(s->file_bytes, USUAL_PACKET_BYTES));
    size = (size + UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES;
    int fd = open_stream(s);
    if (fd < 0)
        return errno;
    /* Readers count what was discarded from one packet to the next, so the first is empty and has none. */
    uint64_t first = s->file_bytes == 0 ? UNIT_BYTES : 0;
    ctf_packet empty = {
        CTF_MAGIC, 0, s->last_ns, s->last_ns, 8 * sizeof empty, UINT64_C(8) * UNIT_BYTES, first ? 0 : s->discarded};
    int code = add_units(fd, s->file_bytes, first + size, empty);
    code = code ? code : map_packet(s, fd, s->file_bytes + first, (size_t)size);
    if (code != 0 && ftruncate(fd, (off_t)s->file_bytes) != 0)
        code = errno;
    close(fd);
    return code;
}

void ztk_ctf_discard(ctf_stream *s, uint64_t count)
{
    s->discarded += count;
    if (s->packet)
        s->packet->discarded = s->discarded;
}

int ztk_ctf_close(ctf_stream *s, bool trim)
{
    if (!s->packet)
        return 0;
    if (trim) {
        s->file_bytes -= (s->packet->packet_bits - s->packet->content_bits) / 8;
        s->packet->packet_bits = s->packet->content_bits;
    }
    munmap(s->mapping, s->mapped_bytes);
    s->packet = NULL;
    if (!trim)
        return 0;
    int fd = open_stream(s);
    int code = fd < 0 || ftruncate(fd, (off_t)s->file_bytes) != 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    return code;
}

/* ---- Events ---- */

static inline void put_single(ztk_i_buffer *out, const ztk_field *field, ztk_value value)
{
    if (field->type == ZTK_FIELD_TEXT) {
        ztk_i_put_text(out, value, EVENT_LIMIT_BYTES);
        ztk_i_put(out, "", 1);
    } else if (LIKELY(out->size + sizeof value.bits <= out->capacity)) {
        /* One store of a whole word is quicker. What is left of it lies past the content. */
        memcpy(out->data + out->size, &value.bits, sizeof value.bits);
        out->size += ztk_i_width(field->type);
    } else {
        ztk_i_put(out, &value.bits, ztk_i_width(field->type));
    }
}

static void put_event(ztk_i_buffer *out, const ctf_event *event, uint64_t time_ns)
{
    uint32_t head[] = {event->id, (uint32_t)time_ns, (uint32_t)(time_ns >> 32), event->process_id, event->thread_id};
    if (LIKELY(sizeof head <= out->capacity))
        memcpy(out->data, head, sizeof head);
    out->size = sizeof head;
    for (uint32_t i = 0; i < event->count; i++) {
        const ztk_field *field = &event->fields[i];
        const ztk_value *value = &event->values[i];
        if (!field->is_array && field->type != ZTK_FIELD_BYTES) {
            put_single(out, field, *value);
            continue;
        }
        uint32_t count = value->data ? (uint32_t)min_u64(value->bits, EVENT_LIMIT_BYTES) : 0;
        ztk_i_put(out, &count, sizeof count);
        if (!field->is_array)
            ztk_i_put(out, value->data, count);
        for (uint32_t j = 0; field->is_array && j < count && out->size <= EVENT_LIMIT_BYTES; j++)
            put_single(out, field, ztk_i_element(field, value, j));
    }
}

static ztk_i_buffer room_in(ctf_packet *packet)
{
    if (!packet)
        return (ztk_i_buffer){0};
    return (ztk_i_buffer){(char *)packet + packet->content_bits / 8, 0,
                          (size_t)((packet->packet_bits - packet->content_bits) / 8)};
}

int ztk_ctf_append(ctf_stream *s, const ctf_event *event)
{
    s->last_ns = max_u64(s->last_ns, event->time_ns);
    ztk_i_buffer out = room_in(s->packet);
    put_event(&out, event, s->last_ns);
    /* Twice only if another thread made a text longer meanwhile. */
    while (!s->packet || out.size > out.capacity) {
        int held = ctf_hold_cancel();
        int code = out.size > EVENT_LIMIT_BYTES ? E2BIG : next_packet(s, out.size);
        ctf_restore_cancel(held);
        if (code != 0)
            return code;
        out = room_in(s->packet);
        put_event(&out, event, s->last_ns);
    }
    s->packet->end_ns = s->last_ns;
    /* Release: whoever reads the file, also after a kill, sees no part of an event. */
    __atomic_store_n(&s->packet->content_bits, s->packet->content_bits + 8 * (uint64_t)out.size, __ATOMIC_RELEASE);
    return 0;
}
