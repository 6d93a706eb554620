/* Windows: files and sockets. A handle has 32 significant bits, so it fits where a descriptor does. */
#include "platform/clock.h"
#include "platform/win32.h"

#include <errno.h>
#include <winsock2.h>
#include <ws2tcpip.h>

#include "platform/sockaddr.h"

#ifdef _MSC_VER
#pragma comment(lib, "ws2_32")
#endif

/* Programs here do not close handles that they did not open. */
bool ztk_os_handle_intact(const os_handle *handle)
{
    return handle->open;
}

void ztk_os_handle_close(os_handle *handle)
{
    if (handle->open && handle->socket)
        closesocket((SOCKET)handle->fd);
    else if (handle->open)
        CloseHandle(LongToHandle(handle->fd));
    handle->open = false;
}

/* ---- Files ---- */

static HANDLE open_path(const char *path, DWORD access, DWORD sharing, DWORD creation)
{
    wchar_t wide[OS_PATH_BYTES];
    if (!to_wide(path, wide, OS_PATH_BYTES))
        return INVALID_HANDLE_VALUE;
    return CreateFileW(wide, access, sharing | FILE_SHARE_READ | FILE_SHARE_DELETE, NULL, creation,
                       FILE_ATTRIBUTE_NORMAL, NULL);
}

static int busy_or_last_error(void)
{
    return GetLastError() == ERROR_SHARING_VIOLATION ? EBUSY : last_error();
}

int ztk_os_file_claim(os_handle *file, const char *path, const char *model)
{
    (void)model;
    HANDLE opened = open_path(path, GENERIC_WRITE, 0, OPEN_ALWAYS);
    if (opened == INVALID_HANDLE_VALUE)
        return busy_or_last_error();
    *file = (os_handle){.fd = HandleToLong(opened), .open = true, .regular = GetFileType(opened) == FILE_TYPE_DISK};
    return 0;
}

int ztk_os_file_set_aside(os_handle *file, const char *path, const char *new_name)
{
    wchar_t from[OS_PATH_BYTES];
    wchar_t to[OS_PATH_BYTES];
    bool moved = to_wide(path, from, OS_PATH_BYTES) && to_wide(new_name, to, OS_PATH_BYTES) && MoveFileW(from, to);
    int error = moved ? 0 : busy_or_last_error();
    ztk_os_handle_close(file);
    return error ? error : ztk_os_file_claim(file, path, path);
}

bool ztk_os_file_exists(const char *path)
{
    wchar_t wide[OS_PATH_BYTES];
    return to_wide(path, wide, OS_PATH_BYTES) && GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
}

bool ztk_os_file_lost(const os_handle *file, uint64_t written_bytes)
{
    (void)written_bytes; /* nobody else can write to it */
    FILE_STANDARD_INFO info;
    return file->open && file->regular &&
           GetFileInformationByHandleEx(LongToHandle(file->fd), FileStandardInfo, &info, sizeof info) &&
           info.DeletePending;
}

int ztk_os_file_reclaim(os_handle *file, const char *path)
{
    (void)file, (void)path;
    return EBADF;
}

bool ztk_os_file_read_start(const char *path, void *data, size_t size)
{
    /* A pipe's server would take this for the connection. */
    if (strncmp(path, "\\\\.\\", 4) == 0)
        return false;
    HANDLE file = open_path(path, GENERIC_READ, FILE_SHARE_WRITE, OPEN_EXISTING);
    if (file == INVALID_HANDLE_VALUE)
        return false;
    DWORD got = 0;
    ReadFile(file, data, (DWORD)size, &got, NULL);
    CloseHandle(file);
    return got == size;
}

int ztk_os_file_truncate(const os_handle *file, uint32_t size)
{
    HANDLE handle = LongToHandle(file->fd);
    LARGE_INTEGER end = {.QuadPart = size};
    return !file->regular || (SetFilePointerEx(handle, end, NULL, FILE_BEGIN) && SetEndOfFile(handle)) ? 0
                                                                                                       : last_error();
}

int ztk_os_write_all(int fd, const void *data, size_t size)
{
    DWORD written = 0;
    for (const char *at = data; size > 0; at += written, size -= written) {
        if (!WriteFile(LongToHandle(fd), at, size < INT32_MAX ? (DWORD)size : INT32_MAX, &written, NULL))
            return last_error();
    }
    return 0;
}

bool ztk_os_absolute_path(const char *path, char absolute[OS_PATH_BYTES])
{
    wchar_t given[OS_PATH_BYTES];
    wchar_t full[OS_PATH_BYTES];
    DWORD size = to_wide(path, given, OS_PATH_BYTES) ? GetFullPathNameW(given, OS_PATH_BYTES, full, NULL) : 0;
    return size > 0 && size < OS_PATH_BYTES && from_wide(full, absolute, OS_PATH_BYTES);
}

int ztk_os_write_quietly(int fd, const void *data, size_t size)
{
    DWORD programs_error = GetLastError();
    int error = ztk_os_write_all(fd, data, size);
    SetLastError(programs_error);
    return error;
}

/* A program with windows of its own has no standard error, and then a debugger is the only one to tell. */
void ztk_os_print_error(const char *line, size_t size)
{
    DWORD saved = GetLastError();
    if (ztk_os_write_all(HandleToLong(GetStdHandle(STD_ERROR_HANDLE)), line, size) != 0) {
        char copy[1024] = {0};
        memcpy(copy, line, size < sizeof copy ? size : sizeof copy - 1);
        OutputDebugStringA(copy);
    }
    SetLastError(saved);
}

/* ---- Sockets ---- */

bool ztk_os_numeric_address(const char *host, uint16_t port, os_address *address)
{
    return parse_numeric_address(host, port, address);
}

static os_handle adopt_socket(SOCKET opened)
{
    ioctlsocket(opened, (long)FIONBIO, &(u_long){1});
    return (os_handle){.fd = (int)opened, .open = true, .socket = true};
}

static SOCKET open_socket(int family)
{
    WSADATA library;
    int error = WSAStartup(MAKEWORD(2, 2), &library);
    SetLastError((DWORD)error);
    return error ? INVALID_SOCKET
                 : WSASocketW(family, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
}

static _Atomic int family_put_off;

void ztk_win32_prepare_sockets(void)
{
    int family = atomic_exchange(&family_put_off, 0);
    SOCKET opened = family ? open_socket(family) : INVALID_SOCKET;
    if (opened != INVALID_SOCKET)
        closesocket(opened);
}

int ztk_os_listen(os_handle *listener, const os_address *address)
{
    if (ztk_win32_holds_loader_lock()) {
        atomic_store(&family_put_off, address->v6 ? AF_INET6 : AF_INET);
        return EINPROGRESS;
    }
    system_address place;
    socklen_t size = to_system_address(address, &place);
    SOCKET opened = open_socket(place.any.sa_family);
    if (opened == INVALID_SOCKET)
        return -WSAGetLastError();
    /* No SO_REUSEADDR, which here would take a port from a program that is using it. */
    if (bind(opened, &place.any, size) != 0 || listen(opened, SOMAXCONN) != 0) {
        int error = WSAGetLastError();
        closesocket(opened);
        return error == WSAEADDRINUSE ? EADDRINUSE : -error;
    }
    *listener = adopt_socket(opened);
    return 0;
}

bool ztk_os_has_caller(const os_handle *listener)
{
    return listener->open;
}

bool ztk_os_accept(const os_handle *listener, os_handle *peer)
{
    SOCKET accepted = accept((SOCKET)listener->fd, NULL, NULL);
    if (accepted == INVALID_SOCKET)
        return false;
    setsockopt(accepted, IPPROTO_TCP, TCP_NODELAY, (const char *)&(BOOL){TRUE}, sizeof(BOOL));
    *peer = adopt_socket(accepted);
    return true;
}

static ptrdiff_t moved_or_gone(int result)
{
    if (result > 0)
        return result;
    return result < 0 && WSAGetLastError() == WSAEWOULDBLOCK ? 0 : -1;
}

ptrdiff_t ztk_os_send(const os_handle *peer, const void *data, size_t size)
{
    enum { MOST_BYTES = 1 << 20 };
    return peer->open ? moved_or_gone(send((SOCKET)peer->fd, data, size < MOST_BYTES ? (int)size : MOST_BYTES, 0)) : -1;
}

ptrdiff_t ztk_os_receive(const os_handle *peer, void *data, size_t capacity)
{
    return peer->open ? moved_or_gone(recv((SOCKET)peer->fd, data, (int)capacity, 0)) : -1;
}

void ztk_os_wait_writable(const os_handle *peer, uint64_t timeout_ns)
{
    WSAPoll(&(WSAPOLLFD){.fd = (SOCKET)peer->fd, .events = POLLWRNORM}, 1, (int)(timeout_ns / NS_PER_MS));
}

void ztk_os_stop_sending(const os_handle *peer)
{
    if (peer->open)
        shutdown((SOCKET)peer->fd, SD_SEND);
}
