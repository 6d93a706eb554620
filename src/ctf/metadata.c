/* The file `metadata`, which is only ever appended to. An event's id is where its declaration begins. */
#include "ctf/writer.h"

#include "ctf/flags.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <unistd.h>

static const char preamble[] =
    "/* CTF 1.8 */\n"
    "/* Written by zonetick. */\n"
    "typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
    "trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; u32 stream_id; }; };\n"
    "env { tracer_name = \"zonetick\"; };\n"
    "clock { name = wall; freq = 1000000000; absolute = true; };\n"
    "typealias integer { size = 64; align = 8; signed = false; map = clock.wall.value; } := wall_ns;\n"
    "stream {\n"
    "    id = 0;\n"
    "    packet.context := struct {\n"
    "        wall_ns timestamp_begin; wall_ns timestamp_end; u64 content_size; u64 packet_size; u64 events_discarded;\n"
    "    };\n"
    "    event.header := struct { u32 id; wall_ns timestamp; };\n"
    "    event.context := struct { u32 _pid; u32 _tid; };\n"
    "};\n";

int ztk_ctf_open_file(ctf_folder folder, const char *name, int flags)
{
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder.path, name) < sizeof path)
        return openat(folder.base, path, flags | O_CLOEXEC | O_NOFOLLOW, 0666);
    errno = ENAMETOOLONG;
    return -1;
}

/* Opens it for this caller alone, until it is let go of. */
static int hold_metadata(ctf_folder folder, int *fd, off_t *size)
{
    *fd = ztk_ctf_open_file(folder, CTF_METADATA_NAME, O_RDWR | O_CREAT);
    if (*fd < 0)
        return errno;
    while (flock(*fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
    *size = lseek(*fd, 0, SEEK_END);
    return *size < 0 ? errno : 0;
}

static void let_go(int fd)
{
    if (fd < 0)
        return;
    /* A child that was forked meanwhile would keep the lock. */
    flock(fd, LOCK_UN);
    close(fd);
}

/* Leaves none of it, if it cannot all be written. */
static int append_whole(int fd, off_t size, const char *data, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = pwrite(fd, data + done, count - done, size + (off_t)done);
        int code = errno;
        if (written < 0 && code != EINTR)
            return ftruncate(fd, size) == 0 ? code : errno;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

int ztk_ctf_begin(ctf_folder folder)
{
    int fd;
    off_t size = 0;
    char start[sizeof preamble - 1];
    int code = hold_metadata(folder, &fd, &size);
    if (code == 0 && size == 0)
        code = append_whole(fd, 0, preamble, sizeof start);
    else if (code == 0 &&
             (pread(fd, start, sizeof start, 0) != sizeof start || memcmp(start, preamble, sizeof start) != 0))
        code = EEXIST;
    let_go(fd);
    return code;
}

/* ---- Declarations ---- */

static char identifier_character(char c)
{
    return (char)((c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ? c : '_');
}

static void put_in_quotes(ztk_i_buffer *out, const char *name)
{
    for (; *name; name++)
        ztk_i_put(out, (uint8_t)*name < ' ' || *name == '"' || *name == '\\' ? "_" : name, 1);
}

static bool spelt_alike(const char *a, const char *b)
{
    for (; *a && *b && identifier_character(*a) == identifier_character(*b); a++)
        b++;
    return !*a && !*b;
}

/* Readers take one underscore off, which lets a field be named as a keyword is. */
static void put_field_name(ztk_i_buffer *out, const ztk_field *fields, uint32_t index)
{
    ztk_i_put_string(out, "_");
    for (const char *at = fields[index].name; *at; at++)
        ztk_i_put(out, &(char){identifier_character(*at)}, 1);
    for (uint32_t i = 0; i < index; i++) {
        if (spelt_alike(fields[i].name, fields[index].name)) {
            ztk_i_put_digits(out, "_", index, 10);
            return;
        }
    }
}

static void put_label(ztk_i_buffer *out, const ztk_field *field, const ztk_label *label)
{
    ztk_field plain = {.type = field->type == ZTK_FIELD_ENUM ? ZTK_FIELD_I64 : ZTK_FIELD_U64};
    uint64_t sign = (uint64_t)(field->type == ZTK_FIELD_ENUM) << 63;
    ztk_i_put_string(out, "            \"");
    put_in_quotes(out, label->name);
    ztk_i_put_string(out, "\" = ");
    ztk_i_put_number(out, &plain, label->first);
    if ((label->last ^ sign) > (label->first ^ sign)) {
        ztk_i_put_string(out, " ... ");
        ztk_i_put_number(out, &plain, label->last);
    }
    ztk_i_put_string(out, ",\n");
}

static void put_labels(ztk_i_buffer *out, const ztk_field *field)
{
    char name[FLAG_NAME_BYTES];
    uint64_t bits;
    ztk_i_put_string(out, " {\n");
    for (uint32_t i = 0; i < field->label_count; i++)
        put_label(out, field, &field->labels[i]);
    for (uint32_t at = 0; field->type == ZTK_FIELD_FLAGS && next_flag_combination(field, &at, &bits, name);)
        put_label(out, field, &(ztk_label){name, bits, bits});
    ztk_i_put_string(out, "        }");
}

static void put_type(ztk_i_buffer *out, const ztk_field *field)
{
    ztk_field_type type = field->type;
    if (type == ZTK_FIELD_TEXT) {
        ztk_i_put_string(out, "string");
    } else if (type == ZTK_FIELD_FLOAT) {
        ztk_i_put_string(out, "floating_point { exp_dig = 8; mant_dig = 24; align = 8; }");
    } else if (type == ZTK_FIELD_DOUBLE) {
        ztk_i_put_string(out, "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }");
    } else {
        bool named = field->label_count > 0 && ztk_i_width(type) == sizeof(uint64_t) && type != ZTK_FIELD_I64;
        ztk_i_put_string(out, named ? "enum : " : "");
        ztk_i_put_digits(out, "integer { size = ", type == ZTK_FIELD_BYTES ? 8 : 8 * ztk_i_width(type), 10);
        ztk_i_put_string(out, ztk_i_is_signed(type) ? "; align = 8; signed = true; " : "; align = 8; signed = false; ");
        ztk_i_put_string(out, type == ZTK_FIELD_ADDRESS || type == ZTK_FIELD_BYTES ? "base = 16; }" : "}");
        if (named)
            put_labels(out, field);
    }
}

static void put_field(ztk_i_buffer *out, const ztk_field *fields, uint32_t index)
{
    bool counted = fields[index].is_array || fields[index].type == ZTK_FIELD_BYTES;
    ztk_i_put_string(out, counted ? "        u32 _" : "        ");
    if (counted) {
        put_field_name(out, fields, index);
        ztk_i_put_string(out, "_length;\n        ");
    }
    put_type(out, &fields[index]);
    ztk_i_put_string(out, " ");
    put_field_name(out, fields, index);
    if (counted) {
        ztk_i_put_string(out, "[_");
        put_field_name(out, fields, index);
    }
    ztk_i_put_string(out, counted ? "_length];\n" : ";\n");
}

static void put_event(ztk_i_buffer *out, const char *provider, const char *name, const ztk_field *fields,
                      uint32_t count, uint32_t id)
{
    ztk_i_put_string(out, "event {\n    name = \"");
    put_in_quotes(out, provider);
    ztk_i_put_string(out, ":");
    put_in_quotes(out, name);
    ztk_i_put_digits(out, "\";\n    id = ", id, 10);
    ztk_i_put_string(out, ";\n    stream_id = 0;\n    fields := struct {\n");
    for (uint32_t i = 0; i < count; i++)
        put_field(out, fields, i);
    ztk_i_put_string(out, "    };\n};\n");
}

int ztk_ctf_declare(ctf_folder folder, const char *provider, const char *name, const ztk_field *fields, uint32_t count,
                    uint32_t *id)
{
    int fd;
    off_t size = 0;
    int code = hold_metadata(folder, &fd, &size);
    /* If it is empty, it was removed since it was begun. */
    if (code == 0 && (size == 0 || size > INT32_MAX))
        code = size == 0 ? ENOENT : EFBIG;
    *id = (uint32_t)size;
    ztk_i_buffer out = {0};
    put_event(&out, provider, name, fields, count, *id);
    out = (ztk_i_buffer){malloc(out.size), 0, out.size};
    if (code == 0 && out.data) {
        put_event(&out, provider, name, fields, count, *id);
        code = append_whole(fd, size, out.data, out.size);
    }
    code = code == 0 && !out.data ? ENOMEM : code;
    free(out.data);
    let_go(fd);
    return code;
}
