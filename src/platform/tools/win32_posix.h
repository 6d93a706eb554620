/* Included before every file of the tools on Windows. It gives them the part of POSIX that they use, where MinGW lacks
 * it or means something else by it, so that they are written once. The headers that MinGW lacks are empty files.
 *
 * Descriptors are the C library's. Files are binary, and can be renamed or removed while they are open. Text is UTF-8:
 * zonetick.manifest makes that the code page of all narrow calls, and what goes to a console is converted. */
#ifndef ZTK_PLATFORM_TOOLS_WIN32_POSIX_H
#define ZTK_PLATFORM_TOOLS_WIN32_POSIX_H

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#define NOUSER
#define _POSIX_THREAD_SAFE_FUNCTIONS 200112L /* NOLINT: MinGW's switch for gmtime_r */

/* First, so that the names below do not change their declarations. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <winerror.h>

#include "platform/tools/gnu_strings.h"

/* Windows has other meanings for these names of ours. */
#undef SEVERITY_ERROR
#define tell our_tell

/* MinGW's own convert their argument to every real type, which is a warning. */
#undef isfinite
#undef isinf
#undef isnan
#undef signbit
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit __builtin_signbit

#undef PATH_MAX
#define PATH_MAX 4096
#undef EWOULDBLOCK
#define EWOULDBLOCK EAGAIN
#undef X_OK
#define X_OK F_OK

/* ---- Paths: win32_paths.c ---- */

#define O_CLOEXEC 0 /* all are */
#define O_NOCTTY 0
#define O_NONBLOCK 0
#define O_NOFOLLOW 0
#define O_DIRECTORY (1 << 24)
#define S_ISLNK(mode) ((void)(mode), 0)
#define S_ISSOCK(mode) ((void)(mode), 0)

#undef stat
#undef fstat
#define stat posix_stat
#define lstat posix_stat
#define fstat posix_fstat
#define open posix_open
#define fopen posix_fopen
#define rename posix_rename
#define mkdir(path, mode) ((void)(mode), _mkdir(path))

struct stat {
    uint64_t st_dev, st_ino;
    uint32_t st_mode, st_nlink;
    off_t st_size;
    struct timespec st_mtim;
};

int _mkdir(const char *path); /* NOLINT: <direct.h> has it, with names that we use */
int stat(const char *path, struct stat *status);
int fstat(int fd, struct stat *status);
int open(const char *path, int flags, ...);
int openat(int folder, const char *path, int flags, ...);
FILE *fopen(const char *path, const char *mode);
int mkostemp(char *pattern, int flags);
char *mkdtemp(char *pattern);
int rename(const char *from, const char *to);
int link(const char *from, const char *to);

/* With forward slashes. */
char *realpath(const char *path, char *resolved);

/* ---- Descriptors: win32_descriptors.c ---- */

enum { F_DUPFD_CLOEXEC = 1, F_SETFL };
enum { LOCK_SH = 1, LOCK_EX = 2, LOCK_NB = 4, LOCK_UN = 8 };
enum { PROT_READ = 1, PROT_WRITE = 2, MAP_SHARED = 1 };
#define MAP_FAILED NULL

#undef ftruncate
#undef lseek
#define ftruncate posix_ftruncate
#define lseek posix_lseek
#define sysconf(page_size) (64 << 10) /* at which a mapping may start */

/* The client's takes a handle. */
#define ztk_os_write_all posix_write_all

struct iovec {
    void *iov_base;
    size_t iov_len;
};

/* No limit is ever set. */
struct rlimit {
    uint64_t rlim_cur;
};
#define RLIM_INFINITY UINT64_MAX
#define getrlimit(resource, limit) ((limit)->rlim_cur = RLIM_INFINITY, 0)

int fcntl(int fd, int command, int argument);
off_t lseek(int fd, off_t offset, int whence);
ssize_t pread(int fd, void *data, size_t size, off_t offset);
ssize_t pwrite(int fd, const void *data, size_t size, off_t offset);
ssize_t pwritev(int fd, const struct iovec *parts, int count, off_t offset);
int ftruncate(int fd, off_t size);

/* To have a file open for writing is to hold its exclusive lock. So only LOCK_SH does anything: it fails if one has. */
int flock(int fd, int operation);

/* Of a file that is open for writing too, which grows to hold the mapping. */
void *mmap(void *place, size_t size, int protection, int flags, int fd, off_t offset);
int munmap(void *pages, size_t size);

/* ---- The rest: win32_libc.c ---- */

#define fwrite posix_fwrite
#define fputs posix_fputs
#define puts posix_puts
#define fprintf posix_fprintf
#define strerror posix_strerror
#define qsort stable_qsort /* as glibc's is, so that rows which tie come in the same order */
#define wcwidth(code) posix_wcwidth((uint32_t)(code))

/* To gcc, `printf` in a format attribute is Microsoft's, and this one is ours. */
#ifdef __clang__
#define printf(...) fprintf(stdout, __VA_ARGS__)
#else
#define printf gnu_printf
__attribute__((format(printf, 1, 2))) int printf(const char *format, ...);
#endif

size_t fwrite(const void *data, size_t size, size_t count, FILE *stream);
int fputs(const char *string, FILE *stream);
int puts(const char *string);
__attribute__((format(printf, 2, 3))) int fprintf(FILE *stream, const char *format, ...);
char *strerror(int code);
void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
int posix_wcwidth(uint32_t code);
int setenv(const char *name, const char *value, int replace);
int getentropy(void *data, size_t size);
void *memmem(const void *data, size_t size, const void *wanted, size_t wanted_size);
char *strndup(const char *string, size_t most);
char *strsep(char **rest, const char *separators);

enum { FNM_NOMATCH = 1, FNM_NOESCAPE = 2 };

/* Always as with FNM_NOESCAPE. */
int fnmatch(const char *pattern, const char *string, int flags);

/* Only the command is built here, and it leaves numbers in the C locale. */
typedef void *locale_t;
#define newlocale(mask, name, base) (base)

static inline locale_t uselocale(locale_t locale)
{
    return locale;
}

#define lgamma_r(x, sign) ((void)(sign), lgamma(x))

#endif
