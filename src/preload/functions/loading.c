/* Meets each module as it is loaded, and reads from its file where its hooks are. */
#include "client/events/stacks.h"
#include "preload/functions/functions.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr) */

typedef ElfW(Shdr) section;

typedef struct {
    const os_module *loaded;
    const char *data;
    size_t size;
    const section *sections;
    size_t count;
} module_file;

/* An entry of clang's xray_instr_map, in its version 2. */
typedef struct {
    int64_t distance, distance_to_function;
    uint8_t kind, always, version, unused[13];
} xray_sled;

/* NULL if it does not lie in the file. */
static const char *content_of(const module_file *f, size_t index)
{
    const section *s = &f->sections[index];
    return index < f->count && s->sh_offset <= f->size && s->sh_size <= f->size - s->sh_offset ? f->data + s->sh_offset
                                                                                               : NULL;
}

static bool is_named(const module_file *f, size_t strings, size_t offset, const char *name)
{
    return content_of(f, strings) && offset + strlen(name) < f->sections[strings].sh_size &&
           strcmp(content_of(f, strings) + offset, name) == 0;
}

/* Appends the hooks that a section lists, if it is such a list. With no room given, it only counts them. */
static size_t read_hooks(const module_file *f, size_t index, hook_place *out)
{
    static const hook_kind xray_kinds[] = {HOOK_ENTRY, HOOK_RETURN, HOOK_LONG_EXIT, HOOK_ENTRY};
    const section *s = &f->sections[index];
    const ElfW(Ehdr) *header = (const void *)f->data;
    size_t names = header->e_shstrndx;
    bool is_xray = is_named(f, names, s->sh_name, "xray_instr_map");
    size_t step = is_xray ? sizeof(xray_sled) : sizeof(listed_hook);
    size_t count = 0;
    const char *list = is_xray || is_named(f, names, s->sh_name, HOOKS_SECTION) ? content_of(f, index) : NULL;
    for (size_t at = 0; list && at + step <= s->sh_size; at += step) {
        xray_sled sled = {0};
        listed_hook hook = {0};
        memcpy(is_xray ? (void *)&sled : (void *)&hook, list + at, step);
        uint64_t address = s->sh_addr + at + (uint64_t)(is_xray ? sled.distance : hook.distance);
        if (f->loaded->bias + address - f->loaded->start >= f->loaded->size || address > UINT32_MAX ||
            (is_xray && (sled.version != 2 || sled.kind >= COUNT_OF(xray_kinds))))
            continue;
        if (out)
            out[count] = (hook_place){(uint32_t)address, is_xray        ? xray_kinds[sled.kind]
                                                         : hook.is_exit ? HOOK_EXIT
                                                                        : HOOK_ENTRY};
        count++;
    }
    return count;
}

static int by_address(const void *a, const void *b)
{
    uint32_t left = ((const hook_place *)a)->address;
    uint32_t right = ((const hook_place *)b)->address;
    return (left > right) - (left < right);
}

static void patch_hooks(const module_file *f)
{
    size_t count = 0;
    for (size_t i = 0; i < f->count; i++)
        count += read_hooks(f, i, NULL);
    hook_place *hooks = count > 0 ? ztk_os_map_unlocked(count * sizeof *hooks) : NULL;
    if (!hooks)
        return;
    for (size_t i = 0, done = 0; i < f->count; i++)
        done += read_hooks(f, i, hooks + done);
    qsort(hooks, count, sizeof *hooks, by_address);
    if (!patch_module(f->loaded, hooks, count))
        ztk_os_unmap(hooks, count * sizeof *hooks);
}

/* The loader has made the whole pages of PT_GNU_RELRO read-only. */
static void write_slot(const module_file *f, uintptr_t address, void *value)
{
    const ElfW(Ehdr) *header = (const void *)f->data;
    const ElfW(Phdr) *segments = (const void *)(f->data + header->e_phoff);
    uintptr_t page = address & ~(uintptr_t)(getpagesize() - 1);
    bool read_only = false;
    for (const ElfW(Phdr) *s = segments; s < segments + header->e_phnum; s++)
        read_only |= s->p_type == PT_GNU_RELRO && address >= s->p_vaddr &&
                     page + (uintptr_t)getpagesize() <= s->p_vaddr + s->p_memsz;
    if (read_only && mprotect((void *)(f->loaded->bias + page), 1, PROT_READ | PROT_WRITE) != 0)
        return;
    *(void **)(f->loaded->bias + address) = value;
    if (read_only)
        mprotect((void *)(f->loaded->bias + page), 1, PROT_READ);
}

/* A slot that is not bound yet points into its own module. */
static void wrap_catches(const module_file *f, const section *relocations)
{
    const ElfW(Rela) *list = (const void *)content_of(f, (size_t)(relocations - f->sections));
    const ElfW(Sym) *symbols = (const void *)content_of(f, relocations->sh_link);
    for (size_t i = 0; list && symbols && i < relocations->sh_size / sizeof *list; i++) {
        const section *table = &f->sections[relocations->sh_link];
        uint64_t symbol = sizeof(void *) == 8 ? (uint64_t)list[i].r_info >> 32 : list[i].r_info >> 8;
        if (symbol == 0 || symbol >= table->sh_size / sizeof *symbols ||
            !is_named(f, table->sh_link, symbols[symbol].st_name, "__cxa_begin_catch"))
            continue;
        void *real = dlsym(RTLD_DEFAULT, "__cxa_begin_catch");
        void *now = *(void **)(f->loaded->bias + list[i].r_offset);
        if (!real)
            dlerror();
        else if ((now == real || (uintptr_t)now - f->loaded->start < f->loaded->size) && catch_wrapper_for(real))
            write_slot(f, list[i].r_offset, catch_wrapper_for(real));
    }
}

/* Whether the file is the one that was loaded, as far as its headers tell, and they lie in it. */
static bool find_sections(module_file *f)
{
    const ElfW(Ehdr) *header = (const void *)f->data;
    if (f->size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shoff + header->e_shnum * sizeof(section) > f->size ||
        header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > f->size ||
        (f->loaded->build_id && !memmem(f->data, f->size, f->loaded->build_id, f->loaded->build_id_size)))
        return false;
    f->sections = (const void *)(f->data + header->e_shoff);
    f->count = header->e_shnum;
    return true;
}

static void read_module(const os_module *loaded)
{
    char path[OS_PATH_BYTES];
    struct stat status;
    ztk_os_module_path(loaded, path, sizeof path);
    int fd = *path == '/' ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    module_file f = {loaded, MAP_FAILED, fstat(fd, &status) == 0 ? (size_t)status.st_size : 0, NULL, 0};
    if (f.size > 0)
        f.data = mmap(NULL, f.size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (f.data == MAP_FAILED)
        return;
    if (find_sections(&f)) {
        patch_hooks(&f);
        for (const section *s = f.sections; s < f.sections + f.count; s++) {
            if (s->sh_type == SHT_RELA && s->sh_flags & SHF_ALLOC)
                wrap_catches(&f, s);
        }
    }
    munmap((void *)(uintptr_t)f.data, f.size);
}

/* The loader's lock is held, or else the program has not yet begun. */
static void take_module_at(uintptr_t address)
{
    int saved_errno = errno;
    bool was_inside = preload_inside;
    preload_inside = true;
    os_module loaded;
    if (preload_wants(PRELOAD_FUNCTIONS) && ztk_current_session() != 0 && ztk_os_module_at(address, &loaded)) {
        /* A module with no build id is known by its code, which has changed if this is the second look at it. */
        const hooked_module *known = known_module_at(address);
        uint32_t site = !known ? 0 : loaded.permanent ? known->site : ztk_register_module(&loaded);
        for (hooked_module *m = hooked_modules; m; m = m->next) {
            if ((m->site != site || m->start != loaded.start) && m->start < loaded.start + loaded.size &&
                loaded.start < m->start + m->size)
                m->start = NOT_LOADED;
        }
        prepare_asking();
        read_module(&loaded);
    }
    preload_inside = was_inside;
    errno = saved_errno;
}

/* With glibc, each module calls this if it exists, before its constructors and also under dlopen. It is meant for
 * gprof. */
PRELOAD_EXPORT void module_starts(void) __asm__("__gmon_start__");

void module_starts(void)
{
    take_module_at((uintptr_t)__builtin_return_address(0));
}

static int take_listed_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (const ElfW(Phdr) *s = module->dlpi_phdr; s < module->dlpi_phdr + module->dlpi_phnum; s++) {
        if (s->p_type == PT_LOAD && s->p_flags & PF_X)
            take_module_at(module->dlpi_addr + s->p_vaddr);
    }
    return 0;
}

/* For those that make no such call. */
__attribute__((constructor(103))) static void take_first_modules(void)
{
    if (preload_wants(PRELOAD_FUNCTIONS))
        dl_iterate_phdr(take_listed_module, NULL);
}

/* NOLINTEND(performance-no-int-to-ptr) */
