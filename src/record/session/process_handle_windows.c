#include "record/session/process_handle.h"

#include "platform/tools/win32_tools.h"

struct process_handle {
    HANDLE process;
    void *pages;
};

process_handle *process_handle_open(const arrival *from, void **pages, size_t *size)
{
    process_handle *h = NEW(process_handle);
    h->process = from->pid_fd < 0 ? NULL : LongToHandle(from->pid_fd);
    if (from->pool_fd >= 0) {
        h->pages = h->process ? MapViewOfFile(LongToHandle(from->pool_fd), FILE_MAP_WRITE, 0, 0, 0) : NULL;
        CloseHandle(LongToHandle(from->pool_fd));
    }
    MEMORY_BASIC_INFORMATION region;
    *size = h->pages && VirtualQuery(h->pages, &region, sizeof region) ? region.RegionSize : 0;
    *pages = h->pages;
    return h;
}

void process_handle_begin(process_handle *h)
{
    (void)h;
}

void process_handle_unmap(process_handle *h, size_t discard_from)
{
    (void)discard_from;
    if (h->pages)
        UnmapViewOfFile(h->pages);
    h->pages = NULL;
}

bool process_handle_ended(const process_handle *h)
{
    return WaitForSingleObject(h->process, 0) != WAIT_TIMEOUT;
}

pool_hold process_handle_hold(const process_handle *h)
{
    return process_handle_ended(h) ? POOL_LEFT : POOL_HELD;
}

process_end process_handle_end(const process_handle *h)
{
    DWORD code;
    return GetExitCodeProcess(h->process, &code) ? process_end_of((int)code) : (process_end){.how = ENDING_GONE};
}

void process_handle_close(process_handle *h)
{
    process_handle_unmap(h, SIZE_MAX);
    if (h->process)
        CloseHandle(h->process);
    free(h);
}
