#include "platform/tools/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>

int unnamed_file_open(const char *folder, mode_t mode)
{
    return access("/proc/self/fd", X_OK) == 0 ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode) : -1;
}

static bool is_in_memory(const struct statfs *disk)
{
    return disk->f_type == TMPFS_MAGIC || disk->f_type == RAMFS_MAGIC;
}
#else
#include <string.h>
#include <sys/mount.h>

int unnamed_file_open(const char *folder, mode_t mode)
{
    (void)folder, (void)mode;
    errno = EOPNOTSUPP;
    return -1;
}

static bool is_in_memory(const struct statfs *disk)
{
    return strcmp(disk->f_fstypename, "tmpfs") == 0;
}
#endif

/* A process's own locks are weaker: they end when it closes any descriptor of the folder. */
#ifndef F_OFD_SETLK
#define F_OFD_SETLK F_SETLK
#define F_OFD_GETLK F_GETLK
#endif

bool unnamed_file_link(int fd, const char *path, bool replace)
{
    (void)replace;
    char descriptor[40];
    snprintf(descriptor, sizeof descriptor, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, descriptor, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

const char *temporary_folder(bool large)
{
    const char *folder = getenv("TMPDIR");
    /* Many systems keep /tmp in memory. */
    return folder && *folder ? folder : large && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

uint64_t room_on_disk(int fd, unsigned share)
{
    struct statfs disk;
    struct rlimit size_limit;
    if (fstatfs(fd, &disk) != 0 || is_in_memory(&disk) || disk.f_bavail <= 0 ||
        getrlimit(RLIMIT_FSIZE, &size_limit) != 0)
        return 0;
    uint64_t room = (uint64_t)disk.f_bavail / share * (uint64_t)disk.f_bsize;
    return room < (uint64_t)size_limit.rlim_cur ? room : (uint64_t)size_limit.rlim_cur;
}

void release_mapped_pages(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

/* A claim is a lock on one byte of the folder. A folder takes only shared locks: each process takes one, and then looks
 * for another's. */
bool folder_claim(const char *folder, uint64_t number)
{
    static int fd = -1;
    if (fd >= 0)
        close(fd);
    fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct flock own = {.l_type = F_RDLCK, .l_start = (off_t)(number >> 2), .l_len = 1};
    struct flock other = {.l_type = F_WRLCK, .l_start = own.l_start, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &own) != 0 || fcntl(fd, F_OFD_GETLK, &other) != 0 || other.l_type == F_UNLCK;
}

intptr_t folder_lock(const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        flock(fd, LOCK_EX);
    return fd;
}

void folder_unlock(intptr_t lock)
{
    if (lock >= 0)
        close((int)lock);
}

char **files_matching(const char *pattern)
{
    (void)pattern;
    return NULL;
}
