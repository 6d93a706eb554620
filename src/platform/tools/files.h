/* What the tools need of files beyond POSIX. A descriptor is closed by exec, and is -1, with errno set, on failure. */
#ifndef ZTK_PLATFORM_TOOLS_FILES_H
#define ZTK_PLATFORM_TOOLS_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

/* Between the folders of a list, as in PATH; and between the parts of a path. */
#ifdef _WIN32
#define LIST_SEPARATOR ";"
#define PATH_SEPARATORS "/\\:"
#else
#define LIST_SEPARATOR ":"
#define PATH_SEPARATORS "/"
#endif

/* The last part of a path of this system. */
static inline const char *file_name_in(const char *path)
{
    for (const char *next; (next = strpbrk(path, PATH_SEPARATORS));)
        path = next + 1;
    return path;
}

/* A file to read and write that leaves nothing behind, even if we are killed, until it is given a name. Not every
 * system and file system has them. */
int unnamed_file_open(const char *folder, mode_t mode);

/* Fails with EEXIST if the name is taken; with `replace`, only on the systems that cannot replace in this way. */
bool unnamed_file_link(int fd, const char *path, bool replace);

/* Where shells leave wildcards to the program, the paths that match those in the pattern's last part: sorted, ending in
 * NULL, and never freed. NULL elsewhere, or if there are none. */
char **files_matching(const char *pattern);

/* The user's folder for temporary files. For large ones, a folder on disk is preferred to one in memory. */
const char *temporary_folder(bool large);

/* How large the file could grow if it took one part in `share` of its disk's free space. 0 if it lies in memory. */
uint64_t room_on_disk(int fd, unsigned share);

/* Takes the pages of a mapped file out of our memory. They can still be read. */
void release_mapped_pages(void *pages, size_t size);

/* Claims a number in a folder against other processes, until the next claim or our end. It leaves nothing behind. False
 * if another process has it. Where there are no locks, every claim is granted. */
bool folder_claim(const char *folder, uint64_t number);

/* Waits until no other thread or process has the folder's lock. */
intptr_t folder_lock(const char *folder);
void folder_unlock(intptr_t lock);

#endif
