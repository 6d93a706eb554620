/* POSIX on Windows: the calls that take paths. */
#include "platform/tools/win32_tools.h"

int descriptor_of(HANDLE file)
{
    if (file == INVALID_HANDLE_VALUE)
        return posix_result(false);
    int fd = _open_osfhandle((intptr_t)file, O_NOINHERIT);
    if (fd < 0)
        CloseHandle(file);
    return fd;
}

/* Of a file or a folder, to ask about it. */
static HANDLE look_at(const char *path)
{
    return CreateFileA(path, FILE_READ_ATTRIBUTES, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

static int status_of(HANDLE file, struct stat *status)
{
    const int64_t steps_to_1970 = INT64_C(116444736000000000);
    const int64_t steps_a_second = 10000000;
    DWORD type = GetFileType(file);
    *status = (struct stat){.st_mode = type == FILE_TYPE_PIPE ? S_IFIFO : S_IFCHR};
    BY_HANDLE_FILE_INFORMATION info;
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR)
        return 0;
    if (!GetFileInformationByHandle(file, &info))
        return posix_result(false);
    int64_t steps =
        ((int64_t)info.ftLastWriteTime.dwHighDateTime << 32 | info.ftLastWriteTime.dwLowDateTime) - steps_to_1970;
    *status = (struct stat){.st_dev = info.dwVolumeSerialNumber,
                            .st_ino = (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow,
                            .st_mode = info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? S_IFDIR : S_IFREG,
                            .st_nlink = info.nNumberOfLinks,
                            .st_size = (off_t)info.nFileSizeHigh << 32 | info.nFileSizeLow,
                            .st_mtim = {steps / steps_a_second, (long)(steps % steps_a_second * 100)}};
    return 0;
}

int fstat(int fd, struct stat *status)
{
    return status_of(handle_of(fd), status);
}

int stat(const char *path, struct stat *status)
{
    HANDLE file = look_at(path);
    if (file == INVALID_HANDLE_VALUE)
        return posix_result(false);
    int result = status_of(file, status);
    CloseHandle(file);
    return result;
}

int open(const char *path, int flags, ...)
{
    DWORD access = flags & O_RDWR ? GENERIC_READ | GENERIC_WRITE : flags & O_WRONLY ? GENERIC_WRITE : GENERIC_READ;
    DWORD creation = flags & O_TRUNC ? TRUNCATE_EXISTING : OPEN_EXISTING;
    if (flags & O_CREAT)
        creation = flags & O_EXCL ? CREATE_NEW : flags & O_TRUNC ? CREATE_ALWAYS : OPEN_ALWAYS;
    DWORD kind = access == GENERIC_READ ? FILE_FLAG_BACKUP_SEMANTICS : FILE_ATTRIBUTE_NORMAL;
    int fd = descriptor_of(CreateFileA(path, access, SHARE_ALL, NULL, creation, kind, NULL));
    struct stat status = {0};
    if (fd < 0 && (errno == EACCES || errno == EEXIST) && !(flags & O_EXCL))
        errno = stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return fd;
}

/* It starts with \\?\, and takes only backslashes. Half of the room is left free. */
static bool final_path(HANDLE file, char path[2 * PATH_MAX])
{
    DWORD size = GetFinalPathNameByHandleA(file, path, PATH_MAX, 0);
    if (size >= PATH_MAX)
        SetLastError(ERROR_FILENAME_EXCED_RANGE);
    return posix_result(size > 0 && size < PATH_MAX) == 0;
}

int openat(int folder, const char *path, int flags, ...)
{
    char whole[2 * PATH_MAX];
    if (!final_path(handle_of(folder), whole))
        return -1;
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    snprintf(whole + strlen(whole), PATH_MAX, "\\%s", path);
    return open(whole, flags);
}

char *realpath(const char *path, char *resolved)
{
    char whole[2 * PATH_MAX];
    HANDLE file = look_at(path);
    if (posix_result(file != INVALID_HANDLE_VALUE) != 0)
        return NULL;
    bool found = final_path(file, whole);
    CloseHandle(file);
    if (!found)
        return NULL;
    for (char *at = whole; (at = strchr(at, '\\'));)
        *at = '/';
    char *plain = whole + strlen("//?/");
    if (strncmp(plain, "UNC/", 4) == 0)
        *(plain += 2) = '/';
    return resolved ? memcpy(resolved, plain, strlen(plain) + 1) : strdup(plain);
}

FILE *fopen(const char *path, const char *mode)
{
    int fd = open(path, *mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC);
    return fd < 0 ? NULL : _fdopen(fd, *mode == 'r' ? "rb" : "wb");
}

void randomise_ending(char *name)
{
    unsigned char random[6] = {0};
    getentropy(random, sizeof random);
    for (size_t i = 0, start = strlen(name) - sizeof random; i < sizeof random; i++)
        name[start + i] = "0123456789abcdefghijklmnopqrstuv"[random[i] % 32];
}

int mkostemp(char *pattern, int flags)
{
    int fd;
    do {
        randomise_ending(pattern);
        fd = open(pattern, flags | O_RDWR | O_CREAT | O_EXCL);
    } while (fd < 0 && errno == EEXIST);
    return fd;
}

char *mkdtemp(char *pattern)
{
    int result;
    do {
        randomise_ending(pattern);
        result = _mkdir(pattern);
    } while (result != 0 && errno == EEXIST);
    return result == 0 ? pattern : NULL;
}

int replace_file(const char *path, bool (*move)(const void *context, const char *path), const void *context)
{
    if (move(context, path))
        return 0;
    int code = errno_of(GetLastError());
    char aside[PATH_MAX + 8];
    snprintf(aside, sizeof aside, "%s.XXXXXX", path);
    randomise_ending(aside);
    bool made_room = (code == EACCES || code == EBUSY) &&
                     !(GetFileAttributesA(path) & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_READONLY)) &&
                     MoveFileA(path, aside);
    if (made_room && move(context, path)) {
        DeleteFileA(aside);
        return 0;
    }
    if (made_room)
        MoveFileA(aside, path);
    errno = code;
    return -1;
}

static bool move_by_name(const void *from, const char *to)
{
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
}

int rename(const char *from, const char *to)
{
    return replace_file(to, move_by_name, from);
}

int link(const char *from, const char *to)
{
    return posix_result(CreateHardLinkA(to, from, NULL));
}
