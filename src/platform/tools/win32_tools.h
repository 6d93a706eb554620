/* What the tools' files for Windows share. */
#ifndef ZTK_PLATFORM_TOOLS_WIN32_TOOLS_H
#define ZTK_PLATFORM_TOOLS_WIN32_TOOLS_H

#include "platform/tools/win32_posix.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <windows.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

/* The errno value for a code of the system's or of its sockets'. strerror has words for every one. */
int errno_of(DWORD code);

/* 0 after a call that succeeded. Otherwise -1, with errno set from GetLastError. */
int posix_result(bool succeeded);

static inline HANDLE handle_of(int fd)
{
    return fd < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(fd); /* NOLINT(performance-no-int-to-ptr) */
}

/* Takes over what CreateFile gave, which may be its failure. */
int descriptor_of(HANDLE file);

/* Replaces the six characters at the end with random ones. */
void randomise_ending(char *name);

/* Calls `move`, which puts a file at the path. One that is open there, as in a viewer, cannot be replaced; so if the
 * call fails, that one is moved aside for a second call, and then removed. Returns as posix_result. */
int replace_file(const char *path, bool (*move)(const void *context, const char *path), const void *context);

/* False if the descriptor is no console. */
bool write_to_console(int fd, const char *data, size_t size);

#endif
