/* Included before every file of the tools on macOS: what they use and it lacks, or has under another name. */
#ifndef ZTK_PLATFORM_TOOLS_MACOS_POSIX_H
#define ZTK_PLATFORM_TOOLS_MACOS_POSIX_H

#include <sys/types.h>

#include <sys/random.h>
#include <unistd.h>

#include "platform/tools/gnu_strings.h"

#define st_mtim st_mtimespec

double lgamma_r(double x, int *sign);

#endif
