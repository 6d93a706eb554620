/* The paths of source files, as compilers on any system wrote them. The files need not be here. */
#ifndef ZTK_BASE_PATHS_H
#define ZTK_BASE_PATHS_H

#include "base/vec.h"

text last_part_of_path(text path);

/* "." for a file that has none; empty only for an empty path. */
text folder_of_path(text path);

/* Puts a path's folder in *out, in place of what was there. */
const char *folder_name(const char *path, bytes *out);

bool is_absolute_path(text path);

/* Whether they are equal once "." and ".." are worked out, or one is relative and the other ends in it. */
bool paths_may_be_one(text a, text b);

#endif
