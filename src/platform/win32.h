/* What the files for Windows share. Text is UTF-8 on our side, and UTF-16 on the system's. */
#ifndef ZTK_PLATFORM_WIN32_H
#define ZTK_PLATFORM_WIN32_H

#include "platform/os.h"

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#define NOGDI
#define NOUSER
#include <windows.h>

/* The system's codes stand where errno values do, below zero. */
static inline int last_error(void)
{
    return -(int)GetLastError();
}

static inline bool to_wide(const char *narrow, wchar_t *wide, size_t capacity)
{
    return MultiByteToWideChar(CP_UTF8, 0, narrow, -1, wide, (int)capacity) > 0;
}

static inline bool from_wide(const wchar_t *wide, char *narrow, size_t capacity)
{
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, narrow, (int)capacity, NULL, NULL) > 0;
}

/* As copy_name. */
void ztk_win32_copy_name(char *to, size_t capacity, const wchar_t *name);

/* A function that not every version of Windows has, from a library that is loaded already; or NULL. */
typedef void (*any_function)(void);
any_function ztk_win32_function(const wchar_t *library, const char *name);

/* Keeps the module that holds this code loaded for good. Returns whether that is a DLL. */
bool ztk_win32_pin_module(void);

#endif
