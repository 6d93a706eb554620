/* Who may read a new file: those who could read the one that it replaces, and nobody who could not read its sources. */
#ifndef ZTK_BASE_FILE_MODE_H
#define ZTK_BASE_FILE_MODE_H

#include <sys/types.h>

/* `sources` are paths, with "-" for standard input. The list ends in NULL, and may be NULL itself. */

/* The mode to create it with, which the umask then narrows. `usual` is 0666, or 0777 for a folder. */
mode_t mode_for_new(mode_t usual, const char *path, char *const *sources);

/* Call it before anything is written. A file system that has no modes is left alone. */
void settle_mode(int fd, const char *path, char *const *sources);

#endif
