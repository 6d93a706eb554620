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
