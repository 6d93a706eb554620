#include "base/output_folder.h"

#include "base/file_mode.h"
#include "platform/tools/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *next_name(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
    return NULL;
}

static const char *path_in(bytes *out, const char *folder, const char *name)
{
    out->size = 0;
    bytes_printf(out, "%s/%s", folder, name);
    return bytes_c_string(out);
}

static bool cannot_write(const output_folder *folder, error *e)
{
    return fail(e, "cannot write %s: %s", folder->path.data, strerror(errno));
}

static bool may_take_name(const output_folder *folder, error *e)
{
    const char *path = folder->path.data;
    DIR *listing = opendir(path);
    if (!listing && errno == ENOTDIR && access(path, F_OK) == 0)
        return fail(e, "%s is a file, and this format is a folder of files", path);
    if (!listing)
        return (errno == ENOENT && *path) || cannot_write(folder, e);
    bool may = true;
    bytes file = {0};
    for (const char *name; may && (name = next_name(listing));) {
        struct stat status;
        if (!folder->is_ours(name) || lstat(path_in(&file, path, name), &status) != 0 || !S_ISREG(status.st_mode))
            may = fail(e, "%s holds %s, which is no part of an export; name a new or empty folder", path, name);
        else if (!folder->replace)
            may = fail(e, "%s exists already; add -f to replace it", path);
    }
    ztk_bytes_free(&file);
    closedir(listing);
    return may;
}

static void remove_folder(const char *path)
{
    DIR *listing = opendir(path);
    if (!listing)
        return;
    bytes file = {0};
    for (const char *name; (name = next_name(listing));)
        unlink(path_in(&file, path, name));
    ztk_bytes_free(&file);
    closedir(listing);
    rmdir(path);
}

bool output_folder_open(output_folder *folder, const char *path, bool replace, bool (*is_ours)(const char *file_name),
                        char *const *sources, error *e)
{
    *folder = (output_folder){.fd = -1, .replace = replace, .is_ours = is_ours};
    char *resolved = realpath(path, NULL);
    bytes_add(&folder->path, text_of(resolved ? resolved : path));
    free(resolved);
    while (folder->path.size > 1 && !*file_name_in(bytes_c_string(&folder->path)))
        folder->path.size--;
    bytes_c_string(&folder->path);
    if (!may_take_name(folder, e))
        return false;
    bytes_printf(&folder->temporary, "%s.%d.part", folder->path.data, (int)getpid());
    if (mkdir(bytes_c_string(&folder->temporary), mode_for_new(0777, folder->path.data, sources)) != 0) {
        folder->temporary.size = 0;
        return cannot_write(folder, e);
    }
    folder->fd = open(folder->temporary.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->fd >= 0)
        settle_mode(folder->fd, folder->path.data, sources);
    return folder->fd >= 0 || cannot_write(folder, e);
}

bool output_folder_commit(output_folder *folder, error *e)
{
    if (!may_take_name(folder, e))
        return false;
    const char *path = folder->path.data;
    bytes old = {0};
    bytes_printf(&old, "%s.%d.old", path, (int)getpid());
    bool moved_aside = rename(path, bytes_c_string(&old)) == 0;
    bool done = rename(folder->temporary.data, path) == 0 || cannot_write(folder, e);
    if (done)
        folder->temporary.size = 0;
    if (moved_aside && done)
        remove_folder(old.data);
    else if (moved_aside)
        rename(old.data, path);
    ztk_bytes_free(&old);
    return done;
}

void output_folder_close(output_folder *folder)
{
    if (folder->fd >= 0)
        close(folder->fd);
    if (folder->temporary.size > 0)
        remove_folder(folder->temporary.data);
    ztk_bytes_free(&folder->path);
    ztk_bytes_free(&folder->temporary);
}
