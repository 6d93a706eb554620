/* What keeps the preloaded library from serving a program, as far as its file tells. The recorder asks before it starts
 * one, and the library before each exec. So these call no malloc, and may be used after vfork. They may change errno.
 */
#ifndef ZTK_PRELOAD_OBSTACLES_H
#define ZTK_PRELOAD_OBSTACLES_H

#include "format/meta.h"

#include <limits.h>

/* The start of the file name of both forms of the library, with the heap's wrappers and without. */
#define PRELOAD_LIBRARY_STEM "libzonetick-preload"
#define PRELOAD_VARIABLE "ZONETICK_PRELOAD"

/* Copies a value of LD_PRELOAD, without any library of ours. `others` must have room for all of it. */
void copy_other_libraries(const char *libraries, char *others);

/* Finds a program as execvp would. False if there is none that may be run. */
bool find_on_path(const char *program, char path[PATH_MAX]);

/* Of a script, `path` becomes its interpreter's. UNRECORDED_NO also if it cannot be read or run. */
unrecorded_cause obstacle_to_preloading(char path[PATH_MAX]);

/* Whether the file has an allocator's functions under names of their own, such as je_malloc. */
bool has_renamed_allocator(const char *path);

#endif
