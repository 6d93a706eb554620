#include "base/output.h"

#include "base/file_mode.h"
#include "base/paths.h"
#include "platform/tools/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_failed(const output_file *file, int code, error *e)
{
    if (code == EEXIST)
        return fail(e, "%s exists already; add -f to replace it", file->path.data);
    return fail(e, "cannot write %s: %s", file->path.data, strerror(code));
}

static const char *temporary_name(output_file *file)
{
    file->temporary.size = 0;
    bytes_printf(&file->temporary, "%s.%d.%d.part", file->path.data, (int)getpid(), file->fd);
    return bytes_c_string(&file->temporary);
}

static int open_hidden(output_file *file, char *const *sources)
{
    mode_t mode = mode_for_new(0666, file->path.data, sources);
    bytes folder = {0};
    int fd = unnamed_file_open(folder_name(file->path.data, &folder), mode);
    ztk_bytes_free(&folder);
    if (fd < 0)
        fd = open(temporary_name(file), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd >= 0)
        settle_mode(fd, file->path.data, sources);
    return fd;
}

/* So that replacing a link replaces what it leads to, as writing to it would. */
static void follow_link(output_file *file)
{
    struct stat status;
    char *target =
        lstat(file->path.data, &status) == 0 && S_ISLNK(status.st_mode) ? realpath(file->path.data, NULL) : NULL;
    if (target) {
        file->path.size = 0;
        bytes_add(&file->path, text_of(target));
        bytes_c_string(&file->path);
    }
    free(target);
}

bool output_open(output_file *file, const char *path, bool replace, error *e)
{
    return output_open_from(file, path, replace, NULL, e);
}

bool output_open_from(output_file *file, const char *path, bool replace, char *const *sources, error *e)
{
    *file = (output_file){.fd = -1, .replace = replace};
    bytes_add(&file->path, text_of(path));
    bytes_c_string(&file->path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0) {
        file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
        file->published = true;
    } else if (exists && !S_ISREG(status.st_mode)) {
        file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        file->published = true;
    } else if (!*path || (exists && !replace)) {
        errno = *path ? EEXIST : ENOENT;
    } else {
        follow_link(file);
        file->fd = open_hidden(file, sources);
    }
    file->open = file->fd >= 0;
    if (!file->open) {
        output_failed(file, errno, e);
        output_close(file);
    }
    return file->open;
}

static bool take_name(output_file *file)
{
    if (file->temporary.size == 0) {
        if (unnamed_file_link(file->fd, file->path.data, file->replace))
            return true;
        if (errno != EEXIST || !file->replace || !unnamed_file_link(file->fd, temporary_name(file), false))
            return false;
    }
    if (!file->replace && access(file->path.data, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(file->temporary.data, file->path.data) == 0;
}

static bool publish(output_file *file, error *e)
{
    if (!file->published && !take_name(file))
        return output_failed(file, errno, e);
    file->published = true;
    return true;
}

bool output_publish(output_file *file, error *e)
{
    struct stat status;
    if (!file->published && file->replace && stat(file->path.data, &status) == 0 && status.st_size > 0) {
        /* Never over an earlier one, which may be the only good one. */
        bytes_printf(&file->old, "%s.old", file->path.data);
        if (link(file->path.data, bytes_c_string(&file->old)) != 0)
            file->old.size = 0;
    }
    return publish(file, e);
}

void output_now_whole(output_file *file)
{
    if (file->old.size > 0)
        unlink(file->old.data);
    file->old.size = 0;
}

bool output_commit(output_file *file, error *e)
{
    /* Some file systems report a failed write only when a descriptor is closed. */
    int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    bool written = copy < 0 || close(copy) == 0 || output_failed(file, errno, e);
    bool done = written && publish(file, e);
    output_close(file);
    return done;
}

void output_close(output_file *file)
{
    if (file->open)
        close(file->fd);
    if (file->open && !file->published && file->temporary.size > 0)
        unlink(file->temporary.data);
    ztk_bytes_free(&file->path);
    ztk_bytes_free(&file->old);
    ztk_bytes_free(&file->temporary);
    file->open = false;
}

void numbered_path(bytes *out, const char *path, uint64_t number)
{
    size_t size = strlen(path);
    if (size >= 4 && strcmp(path + size - 4, ".ztk") == 0)
        size -= 4;
    out->size = 0;
    bytes_printf(out, "%.*s.%" PRIu64 ".ztk", (int)size, path, number);
    bytes_c_string(out);
}
