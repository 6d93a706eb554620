/* The bytes go through zlib and then libarchive, and each passes on what is not its own. libarchive knows gzip too, but
 * does not verify its checksum, and drops the last 64 KiB of a file that is cut short. */
#include "convert/import/text_source.h"

#include "base/loaded_library.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

enum { READ_BYTES = 128 << 10 };

#define ARCHIVE_FUNCTIONS(X) \
    X(entry_filetype) \
    X(entry_pathname) \
    X(error_string) \
    X(filter_count) \
    X(format) \
    X(read_data_block) \
    X(read_free) \
    X(read_new) \
    X(read_next_header) \
    X(read_open) \
    X(read_support_filter_bzip2) \
    X(read_support_filter_xz) \
    X(read_support_filter_zstd) \
    X(read_support_format_empty) \
    X(read_support_format_raw) \
    X(read_support_format_tar) \
    X(read_support_format_zip_streamable)

static struct {
#define ARCHIVE_MEMBER(name) __typeof__(archive_##name) *(name);
    ARCHIVE_FUNCTIONS(ARCHIVE_MEMBER)
    bool loaded;
    error why_not;
} libarchive;

static void load_libarchive(void)
{
#define ARCHIVE_ROW(name) LOADED_FUNCTION(archive_##name, libarchive.name)
    libarchive.loaded = load_library(ARCHIVE_LIBRARY, (const loaded_function[]){ARCHIVE_FUNCTIONS(ARCHIVE_ROW){0}},
                                     "an import needs libarchive", &libarchive.why_not);
}

static bool give_up(text_source *s, const char *cause)
{
    s->failed = true;
    return fail(&s->cause, "%s", cause);
}

static la_ssize_t read_stored(struct archive *unused, void *context, const void **data)
{
    (void)unused;
    text_source *s = context;
    bytes_reserve(&s->stored, READ_BYTES);
    *data = s->stored.data;
    int got = s->broken || s->failed ? 0 : gzread(s->file, s->stored.data, READ_BYTES);
    int code;
    gzerror(s->file, &code);
    if (code == Z_ERRNO && !s->failed)
        give_up(s, strerror(errno));
    s->broken |= code != Z_OK && got < READ_BYTES;
    s->compressed |= !gzdirect(s->file);
    got = got < 0 ? 0 : got;
    z_off_t offset = gzoffset(s->file);
    s->taken = offset < 0 ? s->taken + (uint64_t)got : (uint64_t)offset;
    return got;
}

/* Passes over folders, and over what macOS adds to an archive. */
static bool next_file(text_source *s)
{
    struct archive_entry *entry;
    for (int status; (status = libarchive.read_next_header(s->archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            s->broken = s->compressed = true;
            break;
        }
        const char *path = libarchive.entry_pathname(entry);
        const char *name = path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        if (libarchive.entry_filetype(entry) == AE_IFREG && !(name && strncmp(name, "._", 2) == 0))
            return true;
    }
    return false;
}

static bool start(text_source *s)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_libarchive);
    s->started = true;
    if (!libarchive.loaded)
        return give_up(s, libarchive.why_not.message);
    int fd = fcntl(s->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || !(s->file = gzdopen(fd, "rb")) || !(s->archive = libarchive.read_new()))
        return give_up(s, strerror(errno));
    libarchive.read_support_filter_bzip2(s->archive);
    libarchive.read_support_filter_xz(s->archive);
    libarchive.read_support_filter_zstd(s->archive);
    libarchive.read_support_format_empty(s->archive);
    libarchive.read_support_format_raw(s->archive);
    libarchive.read_support_format_tar(s->archive);
    libarchive.read_support_format_zip_streamable(s->archive);
    if (libarchive.read_open(s->archive, s, NULL, read_stored, NULL) != ARCHIVE_OK) {
        s->broken = s->compressed = true;
        return false;
    }
    bool found = next_file(s);
    int format = libarchive.format(s->archive);
    s->compressed |=
        libarchive.filter_count(s->archive) > 1 || (format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY);
    return found;
}

/* Empty at the end. */
static text next_piece(text_source *s)
{
    const void *data = "";
    size_t size = 0;
    int status = ARCHIVE_OK;
    for (la_int64_t offset; status == ARCHIVE_OK && size == 0;)
        status = libarchive.read_data_block(s->archive, &data, &size, &offset);
    if (status == ARCHIVE_OK)
        return (text){data, size};
    if (status == ARCHIVE_FAILED && !s->decoder.started && libarchive.error_string(s->archive))
        give_up(s, libarchive.error_string(s->archive)); /* such as a zip file with a password */
    else if (status != ARCHIVE_EOF)
        s->broken = true;
    else if (next_file(s))
        give_up(s, "it is an archive of several files; unpack it, and merge them or choose one");
    return text_of("");
}

bool text_source_read(text_source *s, bytes *out)
{
    size_t before = out->size;
    if (!s->started)
        s->ended = !start(s);
    while (!s->ended && out->size == before) {
        text piece = next_piece(s);
        decode_text(&s->decoder, piece, out);
        s->ended = piece.size == 0 || s->failed;
    }
    return out->size > before;
}

void text_source_free(text_source *s)
{
    if (s->archive)
        libarchive.read_free(s->archive);
    if (s->file)
        gzclose(s->file);
    ztk_bytes_free(&s->stored);
    text_decoder_free(&s->decoder);
}
