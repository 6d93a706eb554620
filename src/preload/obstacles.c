#include "preload/obstacles.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

/* As the kernel has it. */
enum { MOST_INTERPRETERS = 4 };

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name for our own header */
extern HIDDEN const ElfW(Ehdr) __ehdr_start;

void copy_other_libraries(const char *libraries, char *others)
{
    char *end = others;
    for (const char *at = libraries; *(at += strspn(at, ": ")); at += strcspn(at, ": ")) {
        size_t size = strcspn(at, ": ");
        const char *slash = memrchr(at, '/', size);
        if (strncmp(slash ? slash + 1 : at, PRELOAD_LIBRARY_STEM, strlen(PRELOAD_LIBRARY_STEM)) == 0)
            continue;
        if (end > others)
            *end++ = ':';
        end = mempcpy(end, at, size);
    }
    *end = '\0';
}

static bool may_run(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool join_path(char path[PATH_MAX], text folder, text name)
{
    if (folder.size + 1 + name.size >= PATH_MAX)
        return false;
    memcpy(path, folder.data, folder.size);
    path[folder.size] = '/';
    char *rest = path + folder.size + (folder.size > 0);
    memcpy(rest, name.data, name.size);
    rest[name.size] = '\0';
    return true;
}

bool find_on_path(const char *program, char path[PATH_MAX])
{
    const char *folders = strchr(program, '/') ? "" : getenv("PATH");
    struct stat status;
    for (const char *at = folders ? folders : "/bin:/usr/bin", *end;; at = end + 1) {
        end = strchrnul(at, ':');
        if (join_path(path, (text){at, (size_t)(end - at)}, text_of(program)) && may_run(path, &status))
            return true;
        if (!*end)
            return false;
    }
}

/* Empty if it cannot be read. These are no calls at which a thread can be cancelled. */
static text map_file(const char *path)
{
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    void *pages = fd >= 0 && fstat(fd, &status) == 0 ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                                                     : MAP_FAILED;
    if (fd >= 0)
        syscall(SYS_close, fd);
    return pages == MAP_FAILED ? text_of("") : (text){pages, (size_t)status.st_size};
}

static void unmap_file(text file)
{
    if (file.size > 0)
        munmap((void *)file.data, file.size);
}

/* Empty if the file is too short. */
static text part_of(text file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset ? (text){file.data + offset, (size_t)size} : text_of("");
}

static bool read_part(text file, uint64_t offset, void *into, size_t size)
{
    text part = part_of(file, offset, size);
    memcpy(into, part.data, part.size);
    return part.size > 0;
}

static bool read_header(text file, ElfW(Ehdr) * header)
{
    return read_part(file, 0, header, sizeof *header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
}

static bool read_section(text file, size_t index, ElfW(Shdr) * section)
{
    ElfW(Ehdr) header;
    return read_header(file, &header) && index < header.e_shnum &&
           read_part(file, header.e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool is_among(text strings, size_t at, const char *const *names)
{
    for (; at < strings.size && *names; names++) {
        if (strings.data[at] == **names && strlen(*names) < strings.size - at &&
            memcmp(strings.data + at, *names, strlen(*names) + 1) == 0)
            return true;
    }
    return false;
}

/* Whether the file defines or needs one of these, which end in NULL. One that it only looks for does not count. */
static bool has_symbol(text file, bool dynamic_only, const char *const *names)
{
    ElfW(Shdr) table;
    ElfW(Shdr) strings;
    for (size_t i = 0; read_section(file, i, &table); i++) {
        if ((table.sh_type != SHT_DYNSYM && (table.sh_type != SHT_SYMTAB || dynamic_only)) ||
            !read_section(file, table.sh_link, &strings))
            continue;
        text symbols = part_of(file, table.sh_offset, table.sh_size);
        ElfW(Sym) symbol;
        for (size_t at = 0; read_part(symbols, at, &symbol, sizeof symbol); at += sizeof symbol) {
            if ((symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_WEAK) &&
                is_among(part_of(file, strings.sh_offset, strings.sh_size), symbol.st_name, names))
                return true;
        }
    }
    return false;
}

/* The loader itself asks for no loader, and has a name as a library. */
static bool names_itself(text dynamic)
{
    ElfW(Dyn) entry;
    for (size_t at = 0; read_part(dynamic, at, &entry, sizeof entry); at += sizeof entry) {
        if (entry.d_tag == DT_SONAME)
            return true;
    }
    return false;
}

static bool holds(text whole, const char *part)
{
    return memmem(whole.data, whole.size, part, strlen(part)) != NULL;
}

static unrecorded_cause obstacle_in_binary(text file)
{
    static const char *const sanitizers[] = {"__asan_init",   "__tsan_init", "__msan_init",
                                             "__hwasan_init", "__lsan_init", NULL};
    ElfW(Ehdr) header;
    if (!read_header(file, &header))
        return UNRECORDED_NO;
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] || header.e_machine != __ehdr_start.e_machine)
        return UNRECORDED_OTHER_PROCESSOR;
    text loader = text_of("");
    bool is_loader = false;
    ElfW(Phdr) segment;
    for (size_t i = 0;
         i < header.e_phnum && read_part(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment); i++) {
        text content = part_of(file, segment.p_offset, segment.p_filesz);
        loader = segment.p_type == PT_INTERP ? content : loader;
        is_loader |= segment.p_type == PT_DYNAMIC && names_itself(content);
    }
    if (loader.size == 0)
        return is_loader ? UNRECORDED_NO : UNRECORDED_STATIC;
#ifdef __GLIBC__
    if (holds(loader, "ld-musl"))
#else
    if (!holds(loader, "ld-musl"))
#endif
        return UNRECORDED_OTHER_LIBC;
    return has_symbol(file, true, sanitizers) ? UNRECORDED_SANITIZED : UNRECORDED_NO;
}

static bool is_privileged(const char *path, const struct stat *status)
{
    return (status->st_mode & S_ISUID && status->st_uid != getuid()) ||
           (status->st_mode & S_ISGID && status->st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool read_interpreter(text file, char path[PATH_MAX])
{
    if (file.size < 2 || memcmp(file.data, "#!", 2) != 0)
        return false;
    const char *start = file.data + 2;
    const char *limit = file.data + min_u64(file.size, PATH_MAX);
    while (start < limit && (*start == ' ' || *start == '\t'))
        start++;
    const char *end = start;
    while (end < limit && !strchr(" \t\n", *end))
        end++;
    return join_path(path, text_of(""), (text){start, (size_t)(end - start)});
}

unrecorded_cause obstacle_to_preloading(char path[PATH_MAX])
{
    struct stat status;
    for (int depth = 0; depth <= MOST_INTERPRETERS && may_run(path, &status); depth++) {
        text file = map_file(path);
        bool is_script = read_interpreter(file, path);
        unrecorded_cause cause = obstacle_in_binary(file);
        unmap_file(file);
        if (!is_script)
            return is_privileged(path, &status) ? UNRECORDED_PRIVILEGED : cause;
    }
    return UNRECORDED_NO;
}

bool has_renamed_allocator(const char *path)
{
    static const char *const names[] = {"je_malloc",         "je_mallocx", "_rjem_malloc", "_rjem_mallocx", "mi_malloc",
                                        "mi_malloc_aligned", NULL};
    text file = map_file(path);
    bool found = has_symbol(file, false, names);
    unmap_file(file);
    return found;
}
