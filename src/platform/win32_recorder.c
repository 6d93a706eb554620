/* Windows: the client's way to the recorder, as portable_recorder.h describes it. */
#include "platform/portable_recorder.h"
#include "platform/socket.h"
#include "platform/win32.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void *ztk_os_map_pool(size_t size, int *fd, bool *can_grow)
{
    *can_grow = false;
    if (!fd)
        return ztk_os_map(size);
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, (DWORD)size, NULL);
    void *pages = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size) : NULL;
    *fd = pages ? HandleToLong(section) : -1;
    if (section && !pages)
        CloseHandle(section);
    if (!pages)
        errno = ENOMEM;
    return pages;
}

void ztk_os_close_shared(int fd)
{
    CloseHandle(LongToHandle(fd));
}

/* Copies that recorder's notice, if this process is in its job and it is the nearest so far. */
static void read_notice(int number, recorder_notice *nearest)
{
    char name[64];
    BOOL inside = FALSE;
    snprintf(name, sizeof name, RECORDER_JOB_FORMAT, number);
    HANDLE job = OpenJobObjectA(JOB_OBJECT_QUERY, FALSE, name);
    if (!job)
        return;
    IsProcessInJob(GetCurrentProcess(), job, &inside);
    CloseHandle(job);
    snprintf(name, sizeof name, RECORDER_SECTION_FORMAT, number);
    HANDLE section = inside ? OpenFileMappingA(FILE_MAP_READ, FALSE, name) : NULL;
    if (!section)
        return;
    const recorder_notice *notice = MapViewOfFile(section, FILE_MAP_READ, 0, 0, sizeof *notice);
    if (notice && notice->start_ns > nearest->start_ns)
        *nearest = *notice;
    if (notice)
        UnmapViewOfFile(notice);
    CloseHandle(section);
}

bool ztk_os_recorder_of_ancestor(char *variable, size_t key_size, size_t capacity)
{
    HANDLE any = OpenEventA(SYNCHRONIZE, FALSE, RECORDERS_EVENT);
    if (!any)
        return false;
    CloseHandle(any);
    recorder_notice nearest = {0};
    for (int number = 0; number < RECORDER_NUMBERS; number++)
        read_notice(number, &nearest);
    return snprintf(variable, capacity, "%.*s", (int)sizeof nearest.variable, nearest.variable) > (int)key_size;
}

static int32_t copy_into(HANDLE recorder, HANDLE own)
{
    HANDLE copy;
    bool copied = DuplicateHandle(GetCurrentProcess(), own, recorder, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    return copied ? HandleToLong(copy) : -1;
}

int ztk_os_recorder_greet(const char *name, const void *greeting, size_t size, int pool_fd)
{
    char path[128];
    snprintf(path, sizeof path, "%s%s", RECORDER_MAILSLOT, name);
    /* The process first: if the mailslot is still there afterwards, that id had not passed to another. */
    HANDLE recorder = OpenProcess(PROCESS_DUP_HANDLE, FALSE, strtoul(name, NULL, 10));
    HANDLE mailslot =
        CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    int error = 0;
    if (mailslot == INVALID_HANDLE_VALUE) {
        error = GetLastError() == ERROR_ACCESS_DENIED ? EACCES : ECONNREFUSED;
    } else {
        /* Without the handles it still goes, and tells the recorder that this process is missed. */
        handover message = {{GetCurrentProcessId(), -1, -1}, {0}};
        if (recorder && pool_fd >= 0) {
            message.header.pool = copy_into(recorder, LongToHandle(pool_fd));
            message.header.process = copy_into(recorder, GetCurrentProcess());
        }
        memcpy(message.greeting, greeting, size);
        DWORD written;
        if (!WriteFile(mailslot, &message, sizeof message, &written, NULL) || message.header.pool < 0)
            error = EACCES;
        CloseHandle(mailslot);
    }
    if (recorder)
        CloseHandle(recorder);
    return error;
}
