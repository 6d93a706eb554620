/* Windows: clocks, memory and the process. */
#include "platform/win32.h"

#include "platform/clock.h"
#include "platform/cpu.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <tlhelp32.h>
#include <wchar.h>

/* A FILETIME counts steps of 100 ns from 1601. */
#define STEPS_TO_1970 UINT64_C(116444736000000000)

/* Copies share their state only if they agree on its layout: change this when that changes. */
#define ANCHOR_NAME "zonetick-state-2"

void ztk_win32_copy_name(char *to, size_t capacity, const wchar_t *name)
{
    enum { MOST_UNITS = 1024 };
    char whole[3 * MOST_UNITS + 1] = {0};
    WideCharToMultiByte(CP_UTF8, 0, name, (int)wcsnlen(name, MOST_UNITS), whole, sizeof whole - 1, NULL, NULL);
    copy_name(to, capacity, whole);
}

const char *ztk_error_text(int error)
{
    static char message[256];
    wchar_t wide[200];
    if (error >= 0)
        return strerror(error);
    DWORD size = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, (DWORD)-error, 0,
                                wide, sizeof wide / sizeof *wide, NULL);
    while (size > 0 && wcschr(L". \r\n", wide[size - 1]))
        wide[--size] = 0;
    if (size > 0)
        ztk_win32_copy_name(message, sizeof message, wide);
    else
        snprintf(message, sizeof message, "Windows error %d", -error);
    return message;
}

/* ---- Clocks ---- */

bool ztk_os_counter_trusted(void)
{
    return ztk_cpu_has(CPU_STEADY_COUNTER);
}

uint64_t ztk_os_monotonic_ns(void)
{
    LARGE_INTEGER now;
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&now);
    uint64_t steps = (uint64_t)now.QuadPart;
    uint64_t per_s = (uint64_t)frequency.QuadPart;
    return steps / per_s * NS_PER_S + steps % per_s * NS_PER_S / per_s;
}

static uint64_t steps_of(FILETIME time)
{
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

uint64_t ztk_os_wall_ns(void)
{
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (steps_of(now) - STEPS_TO_1970) * 100;
}

/* ---- Memory ---- */

void *ztk_os_map(size_t size)
{
    void *pages = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!pages)
        errno = ENOMEM;
    return pages;
}

void *ztk_os_map_shared(size_t size, size_t mapped_size)
{
    (void)size, (void)mapped_size;
    return NULL;
}

void ztk_os_unmap(void *pages, size_t size)
{
    (void)size;
    /* A pool that is shared with the recorder is a view. */
    if (!VirtualFree(pages, 0, MEM_RELEASE))
        UnmapViewOfFile(pages);
}

void *ztk_os_allocate(size_t size)
{
    return HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, size);
}

void ztk_os_free(void *block)
{
    HeapFree(GetProcessHeap(), 0, block);
}

void ztk_os_exclude_from_dumps(void *pages, size_t size)
{
    (void)pages, (void)size;
}

void ztk_os_wipe_on_fork(void *page)
{
    (void)page;
}

void ztk_os_prefault(void *pages, size_t size)
{
    (void)pages, (void)size;
}

/* ---- The process ---- */

uint32_t ztk_os_process_id(void)
{
    return GetCurrentProcessId();
}

uint32_t ztk_os_parent_id(void)
{
    HANDLE processes = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (processes == INVALID_HANDLE_VALUE)
        return 0;
    PROCESSENTRY32W each = {.dwSize = sizeof each};
    BOOL more = Process32FirstW(processes, &each);
    while (more && each.th32ProcessID != GetCurrentProcessId())
        more = Process32NextW(processes, &each);
    CloseHandle(processes);
    return more ? each.th32ParentProcessID : 0;
}

void ztk_os_process_name(char *name, size_t capacity)
{
    wchar_t path[1024] = {0};
    GetModuleFileNameW(NULL, path, sizeof path / sizeof *path - 1);
    const wchar_t *separator = wcsrchr(path, L'\\');
    ztk_win32_copy_name(name, capacity, separator ? separator + 1 : path);
}

void ztk_os_host_name(char *name, size_t capacity)
{
    wchar_t host[256] = {0};
    DWORD size = sizeof host / sizeof *host;
    GetComputerNameExW(ComputerNameDnsHostname, host, &size);
    ztk_win32_copy_name(name, capacity, host);
}

uint64_t ztk_os_process_identity(void)
{
    FILETIME times[4] = {{0}};
    GetProcessTimes(GetCurrentProcess(), &times[0], &times[1], &times[2], &times[3]);
    return steps_of(times[0]) << 16 ^ GetCurrentProcessId();
}

bool ztk_os_environment_ready(void)
{
    return true;
}

/* A value is kept for good, as getenv's is. Only a few are ever read. */
const char *ztk_os_variable(const char *name)
{
    wchar_t wide_name[64];
    DWORD units = to_wide(name, wide_name, 64) ? GetEnvironmentVariableW(wide_name, NULL, 0) : 0;
    size_t capacity = 3 * (size_t)units;
    wchar_t *wide = units > 1 ? ztk_os_allocate(units * sizeof *wide + capacity) : NULL;
    if (!wide)
        return NULL;
    char *value = (char *)(wide + units);
    GetEnvironmentVariableW(wide_name, wide, units);
    return from_wide(wide, value, capacity) && *value ? value : NULL;
}

void ztk_os_set_variable(const char *name, const char *value)
{
    wchar_t wide_name[64];
    wchar_t wide_value[OS_PATH_BYTES];
    if (!to_wide(name, wide_name, 64) || !to_wide(value, wide_value, OS_PATH_BYTES))
        return;
    /* The C library keeps a copy of the environment, for its spawn and system. DllMain may not have it allocate. */
    if (ztk_win32_holds_loader_lock())
        SetEnvironmentVariableW(wide_name, wide_value);
    else
        _wputenv_s(wide_name, wide_value);
}

void ztk_os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before, (void)in_parent, (void)in_child;
}

void ztk_os_on_quick_exit(void (*handler)(void))
{
    (void)handler;
}

bool ztk_os_after_destructors(void (*handler)(int status, void *unused))
{
    (void)handler;
    return false;
}

void ztk_os_on_exit(void (*handler)(int status, void *unused))
{
    (void)handler;
}

/* ---- Several copies of the client ---- */

/* The others find the state by its anchor, when they are loaded or asked to start. */
void ztk_os_each_copy(void (*visit)(struct client_copy *copy, void *context), void *context)
{
    visit(&ztk_this_copy, context);
}

/* A named mapping, which stays for as long as the process does. */
win32_anchor *ztk_win32_anchor(bool create)
{
    char name[64];
    snprintf(name, sizeof name, "Local\\" ANCHOR_NAME "-%llx", (unsigned long long)ztk_os_process_identity());
    HANDLE mapping = create ? CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, OS_PAGE_BYTES, name)
                            : OpenFileMappingA(FILE_MAP_WRITE, FALSE, name);
    return mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, OS_PAGE_BYTES) : NULL;
}

void *ztk_os_anchor_create(size_t size)
{
    void *state = ztk_os_map(size);
    win32_anchor *anchor = state ? ztk_win32_anchor(true) : NULL;
    if (anchor)
        anchor->state = state;
    return state;
}

void *ztk_os_anchor_find(void)
{
    const win32_anchor *anchor = ztk_win32_anchor(false);
    return anchor ? anchor->state : NULL;
}
