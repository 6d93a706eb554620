#include "serve/source.h"

#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOURCE_LIMIT_BYTES = 16 << 20 };

bool source_roots_open(source_roots *roots, const char *given, error *e)
{
    *roots = (source_roots){realpath(".", NULL), given ? realpath(given, NULL) : NULL};
    return !given || roots->given || fail(e, "cannot use %s as the source root: %s", given, strerror(errno));
}

void source_roots_free(source_roots *roots)
{
    free(roots->working);
    free(roots->given);
}

static bool lies_under(const char *path, const char *root)
{
    size_t size = root ? strlen(root) : 0;
    return root && strncmp(path, root, size) == 0 && (path[size] == '/' || root[size - 1] == '/');
}

static bool read_if_allowed(const source_roots *roots, const char *folder, const char *path, source_file *out)
{
    bytes joined = {0};
    bytes_printf(&joined, "%s%s%s", folder, *folder ? "/" : "", path);
    char *real = realpath(bytes_c_string(&joined), NULL);
    struct stat status;
    bool allowed = real && (lies_under(real, roots->working) || lies_under(real, roots->given)) &&
                   stat(real, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= SOURCE_LIMIT_BYTES;
    int fd = allowed ? open(real, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    ssize_t size = -1;
    if (fd >= 0) {
        bytes_reserve(&out->content, (size_t)status.st_size + 1);
        size = pread(fd, out->content.data, (size_t)status.st_size, 0);
        out->modified_wall_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        close(fd);
    }
    out->content.size = size > 0 ? (size_t)size : 0;
    free(real);
    ztk_bytes_free(&joined);
    return size >= 0;
}

bool source_read(const source_roots *roots, text path, source_file *out)
{
    if (path.size == 0 || strlen(path.data) != path.size)
        return false;
    /* On Windows, two separators at the start name another machine, which a trace must not make us call. */
    const char *local = path.data;
    while (strspn(local, "/\\") > 1)
        local++;
    if (read_if_allowed(roots, is_absolute_path(text_of(local)) ? "" : ".", local, out))
        return true;
    for (const char *rest = path.data; rest && roots->given; rest = strpbrk(rest + 1, "/\\")) {
        if (read_if_allowed(roots, roots->given, rest, out))
            return true;
    }
    return false;
}
