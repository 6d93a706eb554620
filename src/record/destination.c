#include "record/destination.h"

#include "record/series.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* A claim is a lock on one byte of the folder, chosen by the name, so it leaves nothing behind. A folder takes only
 * shared locks: each recorder takes one, and then looks for another's. Where locks do not work, every claim is granted.
 */
bool destination_claim(const char *path)
{
    static int folder = -1;
    if (folder >= 0)
        close(folder);
    bytes copy = {0};
    bytes_printf(&copy, "%s", path);
    const char *slash = strrchr(path, '/');
    off_t place = (off_t)(ztk_hash(text_of(slash ? slash + 1 : path)) >> 2);
    folder = open(dirname(copy.data), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    ztk_bytes_free(&copy);
    struct flock own = {.l_type = F_RDLCK, .l_start = place, .l_len = 1};
    struct flock other = {.l_type = F_WRLCK, .l_start = place, .l_len = 1};
    return fcntl(folder, F_OFD_SETLK, &own) != 0 || fcntl(folder, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK;
}

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

const char *destination_default(const char *program, bool replace, bool for_snapshots, bytes *path)
{
    const char *slash = strrchr(program, '/');
    const char *name = slash ? slash + 1 : program;
    bytes_printf(path, "%s.ztk", name);
    /* The claim comes first, since its last holder made its file before it let go. */
    for (unsigned number = 2;
         !destination_claim(path->data) ||
         ((!replace || number > 2) && (for_snapshots ? series_exists(path->data) : is_taken(path->data)));
         number++) {
        path->size = 0;
        bytes_printf(path, "%s%c%u.ztk", name, for_snapshots ? '-' : '.', number);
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
    int from = open(descriptor, O_RDONLY | O_CLOEXEC);
    ssize_t copied;
    while ((copied = sendfile(copy.fd, from, NULL, 1 << 30)) > 0) {
    }
    bool done = copied == 0 ? output_commit(&copy, e) : output_failed(&copy, errno, e);
    output_close(&copy);
    if (from >= 0)
        close(from);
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
