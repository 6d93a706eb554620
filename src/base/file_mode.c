#include "base/file_mode.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The most that a file of that group may allow. What the other allows its own group is nothing to another. */
static mode_t no_more_than(const struct stat *other, const gid_t *group)
{
    mode_t mode = other->st_mode & 0777;
    if (group && *group != other->st_gid)
        mode &= 0707 | (mode & 07) << 3;
    return mode | (mode & 0444) >> 2 | S_IRWXU;
}

static mode_t limit_of_sources(char *const *sources, const gid_t *group)
{
    mode_t limit = 0777;
    for (struct stat status; sources && *sources; sources++) {
        if ((strcmp(*sources, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(*sources, &status)) == 0 &&
            S_ISREG(status.st_mode))
            limit &= no_more_than(&status, group);
    }
    return limit;
}

mode_t mode_for_new(mode_t usual, const char *path, char *const *sources)
{
    struct stat old;
    return usual & (stat(path, &old) == 0 ? S_IRWXU : limit_of_sources(sources, NULL));
}

void settle_mode(int fd, const char *path, char *const *sources)
{
    struct stat old;
    struct stat made;
    bool replaces = stat(path, &old) == 0;
    if (replaces && fchown(fd, old.st_uid, old.st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, old.st_gid);
    if (fstat(fd, &made) != 0)
        return;
    mode_t mode = replaces ? old.st_mode & no_more_than(&old, &made.st_gid) : made.st_mode & 0777;
    mode = (mode & limit_of_sources(sources, &made.st_gid)) | (made.st_mode & S_ISGID);
    if (mode != (made.st_mode & 07777))
        fchmod(fd, mode);
}
