#include "symbols/locate.h"

#include "symbols/sections.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define DEBUGINFOD_LIBRARY "libdebuginfod.so.1"

typedef struct {
    const char *path, *identity;
    elf_file *binary, *debug, *package;
    const char *link; /* the name that the binary gives its debug file, or NULL */
    GElf_Word link_checksum;
    bytes candidate;
} hunt;

enum { KEPT_LIMIT = 128 };

static struct {
    pthread_mutex_t lock;
    size_t count;
    struct {
        char identity[IDENTITY_BYTES];
        int fd;
    } files[KEPT_LIMIT];
} kept = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int kept_file(const char *identity)
{
    int fd = -1;
    pthread_mutex_lock(&kept.lock);
    for (size_t i = 0; i < kept.count; i++)
        fd = strcmp(kept.files[i].identity, identity) == 0 ? kept.files[i].fd : fd;
    pthread_mutex_unlock(&kept.lock);
    return fd;
}

void keep_module_file(const elf_file *f)
{
    if (kept_file(f->identity) >= 0)
        return;
    pthread_mutex_lock(&kept.lock);
    if (kept.count < KEPT_LIMIT) {
        memcpy(kept.files[kept.count].identity, f->identity, IDENTITY_BYTES);
        kept.files[kept.count++].fd = fcntl(f->fd, F_DUPFD_CLOEXEC, 0);
    }
    pthread_mutex_unlock(&kept.lock);
}

static bool has_section(const elf_file *f, const char *name)
{
    return section_named(f, name, &(GElf_Shdr){0}) != NULL;
}

static bool has_lines(const elf_file *f)
{
    return has_section(f, ".debug_info") || has_section(f, ".zdebug_info");
}

static bool is_done(const hunt *h)
{
    return has_lines(h->binary) || has_lines(h->debug);
}

static bool has_build_id(const hunt *h)
{
    return h->identity[strspn(h->identity, "0123456789abcdef")] == '\0' && strlen(h->identity) > 2;
}

/* The debug file of a binary without a build id is known by the checksum in the binary's link. */
static bool is_linked_to(const hunt *h, const elf_file *f)
{
    size_t size;
    const char *content = h->link && !has_build_id(h) ? elf_rawfile(f->elf, &size) : NULL;
    return content && crc32_z(0, (const Bytef *)content, size) == h->link_checksum;
}

/* Returns whether there is an ELF file of another build at that path. */
__attribute__((format(printf, 2, 3))) static bool try_path(hunt *h, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    h->candidate.size = 0;
    bytes_vprintf(&h->candidate, format, arguments);
    va_end(arguments);
    elf_file f;
    if (is_done(h) || !elf_file_open(&f, bytes_c_string(&h->candidate)))
        return false;
    bool same = strcmp(f.identity, h->identity) == 0 || is_linked_to(h, &f);
    bool only_debug = !has_section(&f, ".text") && (has_lines(&f) || has_section(&f, ".symtab"));
    if (same && !h->binary->elf && !only_debug) {
        *h->binary = f;
        h->link = dwelf_elf_gnu_debuglink(f.elf, &h->link_checksum);
    } else if (same && (has_lines(&f) || (!h->debug->elf && has_section(&f, ".symtab")))) {
        elf_file_close(h->debug);
        *h->debug = f;
    } else {
        elf_file_close(&f);
    }
    return !same;
}

static void try_package(hunt *h, text folder, const char *name)
{
    h->candidate.size = 0;
    bytes_printf(&h->candidate, "%.*s%s%s.dwp", (int)folder.size, folder.data, folder.size ? "/" : "", name);
    if (!h->package->elf)
        elf_file_open(h->package, bytes_c_string(&h->candidate));
}

static void try_folder(hunt *h, text folder)
{
    int size = (int)folder.size;
    const char *name = ztk_module_name(h->path);
    if (has_build_id(h))
        try_path(h, "%.*s/.build-id/%.2s/%s.debug", size, folder.data, h->identity, h->identity + 2);
    try_path(h, "%.*s/%s", size, folder.data, h->path);
    try_path(h, "%.*s/%s", size, folder.data, name);
    try_path(h, "%.*s/%s.debug", size, folder.data, name);
    try_package(h, folder, h->path);
    try_package(h, folder, name);
    if (h->link) {
        try_path(h, "%.*s/%s", size, folder.data, h->link);
        try_path(h, "%.*s/%.*s%s", size, folder.data, (int)(name - h->path), h->path, h->link);
    }
}

static void try_folders(hunt *h, const char *list)
{
    for (const char *at = list; at && *at; at += *at == ':') {
        size_t size = strcspn(at, ":");
        if (size > 0)
            try_folder(h, (text){at, size});
        at += size;
    }
}

/* It is loaded only when asked for, as libdw would load it, since it brings a whole network library along. */
static void *debuginfod_function(const char *name)
{
    void *library = dlopen(DEBUGINFOD_LIBRARY, RTLD_NOW | RTLD_NODELETE);
    void *function = library ? dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return function;
}

bool debuginfod_usable(error *e)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers)
        return fail(e, "DEBUGINFOD_URLS names no server to ask");
    return debuginfod_function("debuginfod_find_debuginfo") ||
           fail(e, "cannot load " DEBUGINFOD_LIBRARY "; on Debian it is in the package libdebuginfod1");
}

static void try_debuginfod(hunt *h)
{
    union {
        void *found[3];
        struct {
            void *(*begin)(void);
            int (*find)(void *client, const unsigned char *build_id, int size, char **path);
            void (*end)(void *client);
        };
    } calls = {{debuginfod_function("debuginfod_begin"), debuginfod_function("debuginfod_find_debuginfo"),
                debuginfod_function("debuginfod_end")}};
    void *client = calls.begin && calls.find && calls.end ? calls.begin() : NULL;
    if (!client)
        return;
    char *path = NULL;
    /* A size of 0 says that the build id is in hexadecimal. */
    int fd = calls.find(client, (const unsigned char *)h->identity, 0, &path);
    if (fd >= 0) {
        close(fd);
        try_path(h, "%s", path);
    }
    free(path);
    calls.end(client);
}

symbol_state locate_module(const symbol_search *search, const char *path, const char *identity, module_files *out)
{
    *out = (module_files){0};
    if (!*identity)
        return *path == '[' ? SYMBOL_NONE : SYMBOL_MISSING;
    hunt h = {
        .path = path, .identity = identity, .binary = &out->binary, .debug = &out->debug, .package = &out->package};
    bool mismatched = try_path(&h, "%s", path);
    if (kept_file(identity) >= 0)
        try_path(&h, "/proc/self/fd/%d", kept_file(identity));
    int folder_size = (int)(ztk_module_name(path) - path);
    if (h.link) {
        try_path(&h, "%.*s%s", folder_size, path, h.link);
        try_path(&h, "%.*s.debug/%s", folder_size, path, h.link);
    }
    try_path(&h, "%s.debug", path);
    try_package(&h, text_of(""), path);
    try_folders(&h, search->folders);
    try_folders(&h, getenv(DEBUG_PATH_VARIABLE));
    try_folders(&h, SYSTEM_DEBUG_FOLDER);
    if (search->debuginfod && has_build_id(&h) && !is_done(&h))
        try_debuginfod(&h);
    ztk_bytes_free(&h.candidate);
    if (out->binary.elf || out->debug.elf)
        return SYMBOL_NAMED;
    return mismatched ? SYMBOL_MISMATCHED : SYMBOL_MISSING;
}

void close_module_files(module_files *files)
{
    elf_file_close(&files->binary);
    elf_file_close(&files->debug);
    elf_file_close(&files->package);
}
