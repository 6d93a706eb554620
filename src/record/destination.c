#include "record/destination.h"

#include "base/paths.h"
#include "platform/os.h"
#include "platform/tools/files.h"
#include "record/series.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 64 << 10 };

bool destination_claim(const char *path)
{
    bytes folder = {0};
    bool granted = folder_claim(folder_name(path, &folder), ztk_hash(text_of(file_name_in(path))));
    ztk_bytes_free(&folder);
    return granted;
}

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

const char *destination_default(const char *program, bool replace, bool for_snapshots, bytes *path)
{
    const char *name = file_name_in(program);
    int size = (int)strlen(name);
    size -= size > 4 && strcasecmp(name + size - 4, ".exe") == 0 ? 4 : 0;
    bytes_printf(path, "%.*s.ztk", size, name);
    /* The claim comes first, since its last holder made its file before it let go. */
    for (unsigned number = 2;
         !destination_claim(path->data) ||
         ((!replace || number > 2) && (for_snapshots ? series_exists(path->data) : is_taken(path->data)));
         number++) {
        path->size = 0;
        bytes_printf(path, "%.*s%c%u.ztk", size, name, for_snapshots ? '-' : '.', number);
    }
    return path->data;
}

bool destination_open(output_file *file, const char *path, bool replace, error *e)
{
    if (!output_open(file, path, replace, e))
        return false;
    if (!file->published) {
        /* So that the size shows if someone cuts the file, and a program that writes its own leaves this one alone. */
        fcntl(file->fd, F_SETFL, O_APPEND);
        flock(file->fd, LOCK_EX | LOCK_NB);
    }
    return true;
}

static void next_free_name(const char *path, bytes *name)
{
    uint64_t number = 2;
    do
        numbered_path(name, path, number++);
    while (is_taken(name->data));
}

bool destination_publish(output_file *file, const observer *tell, error *e)
{
    bytes asked = {0};
    bytes_add(&asked, bytes_text(&file->path));
    bool done;
    while (!(done = output_publish(file, e)) && !file->replace && is_taken(file->path.data))
        next_free_name(bytes_c_string(&asked), &file->path);
    if (done && !text_equal(bytes_text(&asked), bytes_text(&file->path)))
        tell->notice("another file has become %s, so this recording goes to %s", asked.data, file->path.data);
    ztk_bytes_free(&asked);
    return done;
}

static bool copy_beside(const output_file *file, bytes *name, error *e)
{
    char descriptor[40];
    snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", file->fd);
    next_free_name(file->path.data, name);
    output_file copy;
    if (!output_open_from(&copy, name->data, false, (char *[]){descriptor, NULL}, e))
        return false;
    char piece[COPY_BYTES];
    int code = 0;
    ssize_t size;
    for (off_t at = 0; code == 0 && (size = pread(file->fd, piece, sizeof piece, at)) != 0; at += size)
        code = size < 0 ? errno : ztk_os_write_all(copy.fd, piece, (size_t)size);
    bool done = code == 0 ? output_commit(&copy, e) : output_failed(&copy, code, e);
    output_close(&copy);
    return done;
}

bool destination_verify(const output_file *file, uint64_t written_bytes, error *e)
{
    const char *path = file->path.data;
    struct stat own;
    struct stat there;
    if (!file->published || strcmp(path, "-") == 0 || fstat(file->fd, &own) != 0 || !S_ISREG(own.st_mode))
        return true;
    if ((uint64_t)own.st_size != written_bytes)
        return fail(e, "%s was emptied or written to by another program during the recording, which is lost", path);
    if (stat(path, &there) != 0)
        return fail(e, "%s was %s during the recording%s", path, own.st_nlink ? "moved" : "removed",
                    own.st_nlink ? "" : ", which is lost");
    if (there.st_dev == own.st_dev && there.st_ino == own.st_ino)
        return true;
    bytes name = {0};
    error cause;
    if (copy_beside(file, &name, &cause))
        fail(e, "%s was replaced during the recording, which is kept as %s", path, name.data);
    else
        fail(e, "%s was replaced during the recording, which is lost: %s", path, cause.message);
    ztk_bytes_free(&name);
    return false;
}
