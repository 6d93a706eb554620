#include "platform/tools/files.h"

#include "platform/tools/win32_tools.h"

#include <inttypes.h>

static bool set_to_vanish(HANDLE file, bool vanish)
{
    return SetFileInformationByHandle(file, FileDispositionInfo, &(FILE_DISPOSITION_INFO){vanish},
                                      sizeof(FILE_DISPOSITION_INFO));
}

/* It has a name, but is marked to be deleted when it is closed. Nobody else may write to it. */
int unnamed_file_open(const char *folder, mode_t mode)
{
    (void)mode;
    char path[PATH_MAX + 20];
    snprintf(path, sizeof path, "%s/zonetick.XXXXXX", folder);
    randomise_ending(path);
    HANDLE file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE | DELETE, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file != INVALID_HANDLE_VALUE)
        set_to_vanish(file, true);
    return descriptor_of(file);
}

typedef struct {
    HANDLE file;
    bool replace;
} naming;

static bool give_name(const void *context, const char *path)
{
    const naming *asked = context;
    union {
        FILE_RENAME_INFO info;
        char room[sizeof(FILE_RENAME_INFO) + PATH_MAX * sizeof(wchar_t)];
    } to = {.room = {0}};
    wchar_t given[PATH_MAX];
    wchar_t *name = (wchar_t *)(to.room + offsetof(FILE_RENAME_INFO, FileName));
    DWORD units =
        MultiByteToWideChar(CP_ACP, 0, path, -1, given, PATH_MAX) ? GetFullPathNameW(given, PATH_MAX, name, NULL) : 0;
    to.info.FileNameLength = units < PATH_MAX ? units * (DWORD)sizeof *name : 0;
    to.info.ReplaceIfExists = asked->replace;
    return SetFileInformationByHandle(asked->file, FileRenameInfo, &to, sizeof to);
}

bool unnamed_file_link(int fd, const char *path, bool replace)
{
    naming asked = {handle_of(fd), replace};
    set_to_vanish(asked.file, false);
    bool named = (replace ? replace_file(path, give_name, &asked) : posix_result(give_name(&asked, path))) == 0;
    if (!named)
        set_to_vanish(asked.file, true);
    return named;
}

const char *temporary_folder(bool large)
{
    (void)large;
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : getenv("TEMP");
    return folder && *folder ? folder : ".";
}

/* Only scratch files are asked about. */
uint64_t room_on_disk(int fd, unsigned share)
{
    (void)fd;
    ULARGE_INTEGER room;
    return GetDiskFreeSpaceExA(temporary_folder(true), &room, NULL, NULL) ? room.QuadPart / share : 0;
}

/* Unlocking pages that are not locked takes them out of the working set. */
void release_mapped_pages(void *pages, size_t size)
{
    VirtualUnlock(pages, size);
}

/* A mutex, named for the folder and the number. GetLastError then tells whether it was there before. */
static HANDLE open_mutex(const char *folder, uint64_t number)
{
    struct stat status = {0};
    stat(folder, &status);
    char name[80];
    snprintf(name, sizeof name, "zonetick-%" PRIx64 "-%" PRIx64 "-%" PRIx64, status.st_dev, status.st_ino, number);
    return CreateMutexA(NULL, FALSE, name);
}

bool folder_claim(const char *folder, uint64_t number)
{
    static HANDLE claim;
    if (claim)
        CloseHandle(claim);
    claim = open_mutex(folder, number);
    return !claim || GetLastError() != ERROR_ALREADY_EXISTS;
}

intptr_t folder_lock(const char *folder)
{
    HANDLE mutex = open_mutex(folder, 0);
    WaitForSingleObject(mutex, INFINITE);
    return HandleToLong(mutex);
}

void folder_unlock(intptr_t lock)
{
    ReleaseMutex(LongToHandle((long)lock));
    CloseHandle(LongToHandle((long)lock));
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **files_matching(const char *pattern)
{
    const char *name = file_name_in(pattern);
    WIN32_FIND_DATAA found;
    HANDLE search = strpbrk(name, "*?") ? FindFirstFileA(pattern, &found) : INVALID_HANDLE_VALUE;
    if (search == INVALID_HANDLE_VALUE)
        return NULL;
    char **paths = NULL;
    size_t count = 0;
    do {
        if (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
            continue;
        size_t size = strlen(pattern) + strlen(found.cFileName) + 1;
        char **more = (char **)realloc((void *)paths, (count + 2) * sizeof *paths);
        if (!more || !(more[count] = malloc(size)))
            abort();
        paths = more;
        snprintf(paths[count++], size, "%.*s%s", (int)(name - pattern), pattern, found.cFileName);
        paths[count] = NULL;
    } while (FindNextFileA(search, &found));
    FindClose(search);
    if (paths)
        qsort((void *)paths, count, sizeof *paths, compare_paths);
    return paths;
}
