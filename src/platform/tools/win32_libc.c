/* POSIX on Windows: errors, the standard streams, and the functions on text that its C library lacks. */
#include "platform/heap.h"
#include "platform/os.h"
#include "platform/tools/win32_tools.h"

#include <bcrypt.h>

/* ---- Errors ---- */

static const struct {
    DWORD system;
    int code;
    const char *words; /* where the C library has none, or others than Linux */
} errors[] = {
    {ERROR_FILE_NOT_FOUND, ENOENT, NULL},
    {ERROR_PATH_NOT_FOUND, ENOENT, NULL},
    {ERROR_ACCESS_DENIED, EACCES, NULL},
    {ERROR_FILE_EXISTS, EEXIST, NULL},
    {ERROR_ALREADY_EXISTS, EEXIST, NULL},
    {ERROR_DIRECTORY, ENOTDIR, NULL},
    {ERROR_DISK_FULL, ENOSPC, NULL},
    {ERROR_HANDLE_DISK_FULL, ENOSPC, NULL},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM, NULL},
    {ERROR_INVALID_HANDLE, EBADF, NULL},
    {ERROR_BROKEN_PIPE, EPIPE, NULL},
    {ERROR_NO_DATA, EPIPE, NULL},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC, NULL},
    {ERROR_INVALID_NAME, EINVAL, NULL},
    {ERROR_SHARING_VIOLATION, EBUSY, "Another program has it open"},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG, "File name too long"},
    {WSAEWOULDBLOCK, EAGAIN, NULL},
    {WSAEACCES, EACCES, NULL},
    {WSAEADDRINUSE, EADDRINUSE, "Address already in use"},
    {WSAECONNREFUSED, ECONNREFUSED, "Connection refused"},
    {WSAETIMEDOUT, ETIMEDOUT, "Connection timed out"},
    {WSAENETUNREACH, ENETUNREACH, "Network is unreachable"},
    {WSAEHOSTUNREACH, EHOSTUNREACH, "No route to host"},
};

/* Callers keep flags in the high bits of an errno value, so a code without one is passed on above this, not below 0. */
enum { SYSTEM_CODES = 1 << 16 };

int errno_of(DWORD code)
{
    for (size_t i = 0; i < ARRAYSIZE(errors); i++) {
        if (errors[i].system == code)
            return errors[i].code;
    }
    return SYSTEM_CODES + (int)(code % SYSTEM_CODES);
}

int posix_result(bool succeeded)
{
    if (!succeeded)
        errno = errno_of(GetLastError());
    return succeeded ? 0 : -1;
}

char *strerror(int code)
{
    for (size_t i = 0; i < ARRAYSIZE(errors); i++) {
        if (errors[i].code == code && errors[i].words)
            return (char *)errors[i].words;
    }
    return (char *)ztk_error_text(code < SYSTEM_CODES ? code : SYSTEM_CODES - code);
}

/* ---- The standard streams ---- */

/* Typed input stays text, so that Ctrl-Z ends it. */
__attribute__((constructor)) static void make_streams_binary(void)
{
    for (int fd = isatty(STDIN_FILENO) ? STDOUT_FILENO : STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        _setmode(fd, O_BINARY);
}

static bool is_console(int fd)
{
    return isatty(fd) && GetConsoleMode(handle_of(fd), &(DWORD){0});
}

/* To set the console's code page instead would change what a recorded program prints. */
bool write_to_console(int fd, const char *data, size_t size)
{
    enum { PIECE = 4096, LONGEST_CHARACTER = 4 };
    if (!is_console(fd))
        return false;
    for (size_t taken; size > 0; data += taken, size -= taken) {
        taken = size < PIECE ? size : PIECE;
        while (taken < size && taken > PIECE - LONGEST_CHARACTER && (data[taken] & 0xC0) == 0x80)
            taken--;
        wchar_t wide[PIECE];
        int units = MultiByteToWideChar(CP_UTF8, 0, data, (int)taken, wide, PIECE);
        WriteConsoleW(handle_of(fd), wide, (DWORD)units, &(DWORD){0}, NULL);
    }
    return true;
}

#undef fwrite

size_t posix_fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    int fd = _fileno(stream);
    if (is_console(fd) && fflush(stream) == 0 && write_to_console(fd, data, size * count))
        return count;
    size_t written = fwrite(data, size, count, stream);
    /* The C library buffers it when it is a pipe or a file. */
    if (stream == stderr)
        fflush(stream);
    return written;
}

int fputs(const char *string, FILE *stream)
{
    return posix_fwrite(string, 1, strlen(string), stream) == strlen(string) ? 0 : EOF;
}

int puts(const char *string)
{
    return fprintf(stdout, "%s\n", string);
}

__attribute__((format(printf, 2, 0))) static int print(FILE *stream, const char *format, va_list values)
{
    char *whole = NULL;
    int size = __mingw_vasprintf(&whole, format, values);
    if (size > 0 && posix_fwrite(whole, (size_t)size, 1, stream) != 1)
        size = EOF;
    free(whole);
    return size;
}

int fprintf(FILE *stream, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int size = print(stream, format, values);
    va_end(values);
    return size;
}

#ifndef __clang__
int printf(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int size = print(stdout, format, values);
    va_end(values);
    return size;
}
#endif

/* ---- Text ---- */

/* By the main blocks of Unicode's East Asian widths, and by the system's list of marks that take no room. */
int posix_wcwidth(uint32_t code)
{
    static const uint32_t wide[][2] = {{0x1100, 0x115F},   {0x2E80, 0x303E},   {0x3041, 0xA4CF},   {0xAC00, 0xD7A3},
                                       {0xF900, 0xFAFF},   {0xFE30, 0xFE6F},   {0xFF01, 0xFF60},   {0xFFE0, 0xFFE6},
                                       {0x1F300, 0x1F64F}, {0x1F680, 0x1F6FF}, {0x1F900, 0x1FAFF}, {0x20000, 0x3FFFD}};
    WORD kind = 0;
    if (code >= 0x300 && code <= 0xFFFF)
        GetStringTypeW(CT_CTYPE3, &(wchar_t){(wchar_t)code}, 1, &kind);
    if (kind & C3_NONSPACING || (code >= 0x200B && code <= 0x200F))
        return 0;
    for (size_t i = 0; i < ARRAYSIZE(wide) && code >= wide[i][0]; i++) {
        if (code <= wide[i][1])
            return 2;
    }
    return 1;
}

void *memmem(const void *data, size_t size, const void *wanted, size_t wanted_size)
{
    for (const char *at = data; size >= wanted_size; at++, size--) {
        if (memcmp(at, wanted, wanted_size) == 0)
            return (void *)at;
    }
    return NULL;
}

char *strndup(const char *string, size_t most)
{
    size_t size = strnlen(string, most);
    return memcpy(ztk_heap_zeroed(size + 1), string, size);
}

char *strsep(char **rest, const char *separators)
{
    char *first = *rest;
    *rest = first ? strpbrk(first, separators) : NULL;
    if (*rest)
        *(*rest)++ = '\0';
    return first;
}

static const char *next_character(const char *string)
{
    do
        string++;
    while ((*string & 0xC0) == 0x80);
    return string;
}

/* What follows the pattern's first element if that matches the string's first character, or else NULL. */
static const char *match_one(const char *pattern, const char *string)
{
    size_t size = (size_t)(next_character(string) - string);
    bool negated = *pattern == '[' && (pattern[1] == '!' || pattern[1] == '^');
    const char *first = pattern + 1 + negated;
    const char *end = *pattern == '[' && *first ? strchr(first + 1, ']') : NULL;
    if (!end)
        return *pattern == '?' || strncmp(pattern, string, size) == 0 ? next_character(pattern) : NULL;
    bool listed = false;
    for (const char *low = first; low < end;) {
        const char *after = next_character(low);
        const char *high = *after == '-' && after + 1 < end ? after + 1 : low;
        listed |= strncmp(low, string, size) <= 0 && strncmp(string, high, size) <= 0;
        low = next_character(high);
    }
    return listed != negated ? end + 1 : NULL;
}

int fnmatch(const char *pattern, const char *string, int flags)
{
    (void)flags;
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*string) {
        const char *rest = *pattern && *pattern != '*' ? match_one(pattern, string) : NULL;
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = string;
        } else if (rest) {
            pattern = rest;
            string = next_character(string);
        } else if (after_star) {
            pattern = after_star;
            string = star_end = next_character(star_end);
        } else {
            return FNM_NOMATCH;
        }
    }
    return pattern[strspn(pattern, "*")] ? FNM_NOMATCH : 0;
}

/* ---- The rest ---- */

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    char *spare = ztk_heap_resize(NULL, 0, count * size);
    char *from = items;
    char *to = spare;
    size_t total = count * size;
    for (size_t run = size; run < total; run *= 2) {
        for (size_t start = 0; start < total; start += 2 * run) {
            size_t middle = start + run < total ? start + run : total;
            size_t end = middle + run < total ? middle + run : total;
            for (size_t left = start, right = middle, at = start; at < end; at += size) {
                size_t *next =
                    right == end || (left < middle && compare(from + left, from + right) <= 0) ? &left : &right;
                memcpy(to + at, from + *next, size);
                *next += size;
            }
        }
        char *merged = to;
        to = from;
        from = merged;
    }
    if (from == spare)
        memcpy(items, spare, total);
    free(spare);
}

int setenv(const char *name, const char *value, int replace)
{
    return replace || !getenv(name) ? _putenv_s(name, value) : 0;
}

int getentropy(void *data, size_t size)
{
    return posix_result(BCRYPT_SUCCESS(BCryptGenRandom(NULL, data, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG)));
}
