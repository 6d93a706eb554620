/* POSIX on Windows: the calls that take descriptors. */
#include "platform/os.h"
#include "platform/tools/win32_tools.h"

enum { MOST_BYTES_A_CALL = 1 << 24 };

static DWORD size_for_one_call(size_t size)
{
    return size < MOST_BYTES_A_CALL ? (DWORD)size : MOST_BYTES_A_CALL;
}

int posix_write_all(int fd, const void *data, size_t size)
{
    if (write_to_console(fd, data, size))
        return 0;
    DWORD written = 0;
    for (const char *at = data; size > 0; at += written, size -= written) {
        if (!WriteFile(handle_of(fd), at, size_for_one_call(size), &written, NULL))
            return errno_of(GetLastError());
    }
    return 0;
}

/* F_SETFL is only ever asked for O_APPEND, against other writers. A file from unnamed_file_open admits none. */
int fcntl(int fd, int command, int argument)
{
    (void)argument;
    if (command != F_DUPFD_CLOEXEC)
        return 0;
    HANDLE copy = INVALID_HANDLE_VALUE;
    HANDLE self = GetCurrentProcess();
    if (handle_of(fd) == INVALID_HANDLE_VALUE)
        SetLastError(ERROR_INVALID_HANDLE);
    else if (!DuplicateHandle(self, handle_of(fd), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
        copy = INVALID_HANDLE_VALUE;
    return descriptor_of(copy);
}

/* The C library's seems to succeed on a pipe. */
off_t lseek(int fd, off_t offset, int whence)
{
    if (GetFileType(handle_of(fd)) == FILE_TYPE_DISK)
        return _lseeki64(fd, offset, whence);
    errno = ESPIPE;
    return -1;
}

/* Windows moves the file's position too, so that is put back. */
static ssize_t transfer_at(int fd, void *data, size_t size, off_t offset, bool writing)
{
    HANDLE file = handle_of(fd);
    LARGE_INTEGER position;
    if (GetFileType(file) != FILE_TYPE_DISK || !SetFilePointerEx(file, (LARGE_INTEGER){0}, &position, FILE_CURRENT)) {
        errno = ESPIPE;
        return -1;
    }
    OVERLAPPED place = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    DWORD moved = 0;
    bool done =
        writing ? WriteFile(file, data, size_for_one_call(size), &moved, &place)
                : ReadFile(file, data, size_for_one_call(size), &moved, &place) || GetLastError() == ERROR_HANDLE_EOF;
    int result = posix_result(done);
    SetFilePointerEx(file, position, NULL, FILE_BEGIN);
    return result == 0 ? (ssize_t)moved : -1;
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    return transfer_at(fd, data, size, offset, false);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return transfer_at(fd, (void *)data, size, offset, true);
}

ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset)
{
    ssize_t total = 0;
    for (const struct iovec *part = parts; part < parts + count; total += (ssize_t)part++->iov_len) {
        if (pwrite(fd, part->iov_base, part->iov_len, offset + total) != (ssize_t)part->iov_len)
            return -1;
    }
    return total;
}

int ftruncate(int fd, off_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = size};
    return posix_result(SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end));
}

int flock(int fd, int operation)
{
    if (!(operation & LOCK_SH))
        return 0;
    HANDLE alone = ReOpenFile(handle_of(fd), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, 0);
    if (alone != INVALID_HANDLE_VALUE)
        return posix_result(CloseHandle(alone));
    errno = GetLastError() == ERROR_SHARING_VIOLATION ? EWOULDBLOCK : ENOLCK;
    return -1;
}

void *mmap(void *place, size_t size, int protection, int flags, int fd, off_t offset)
{
    (void)place, (void)flags;
    uint64_t end = (uint64_t)offset + size;
    HANDLE mapping = CreateFileMappingA(handle_of(fd), NULL, PAGE_READWRITE, (DWORD)(end >> 32), (DWORD)end, NULL);
    DWORD access = protection & PROT_WRITE ? FILE_MAP_WRITE : FILE_MAP_READ;
    void *pages = mapping ? MapViewOfFile(mapping, access, (DWORD)(offset >> 32), (DWORD)offset, size) : NULL;
    posix_result(pages != NULL);
    if (mapping)
        CloseHandle(mapping);
    return pages;
}

int munmap(void *pages, size_t size)
{
    (void)size;
    return posix_result(UnmapViewOfFile(pages));
}
