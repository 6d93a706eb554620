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

/* What all copies of the client in the process share. NULL if there is none, or none can be made. */
typedef struct {
    void *state;
    bool program_has_handler; /* of exit */
} win32_anchor;
win32_anchor *ztk_win32_anchor(bool create);

/* If ztk_os_listen has been put off, loads the libraries that it needs. Not for DllMain. */
void ztk_win32_prepare_sockets(void);

/* ---- win32_loader.c ---- */

/* A function that not every version of Windows has, from a library that is loaded already; or NULL. */
typedef void (*any_function)(void);
any_function ztk_win32_function(const wchar_t *library, const char *name);

/* NULL if there is none. Keeps the last error. */
HMODULE ztk_win32_module_at(uintptr_t address);

/* Keeps the module that holds this code loaded for good. Returns whether that is a DLL. */
bool ztk_win32_pin_module(void);

/* Whether this thread is inside DllMain, as a DLL's constructors and destructors are. It may then not load a library,
 * start Winsock, start a thread or wait for one to start or end, or use the C library's heap. */
bool ztk_win32_holds_loader_lock(void);

/* Whether this is the last thread of a process that is ending. */
bool ztk_win32_threads_are_killed(void);

/* Has a DLL hear of exit from whichever C library the program may be using. Not for DllMain. */
void ztk_win32_watch_c_libraries(void);

#endif
