/* Walking stacks, and finding the module that an address is in, on Linux. */
#include "platform/stacks.h"

#include "platform/os.h"
#include "platform/unwind.h"

#include "platform/linux/return_address.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <execinfo.h>
#else
#include <unwind.h>
#endif

/* NOLINTBEGIN(performance-no-int-to-ptr): stacks and the loader give integers */

/* ---- Frame pointers ---- */

/* On these a frame pointer leads to the caller's, and the return address lies after that. */
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define HAS_FRAME_RECORDS 1
#else
#define HAS_FRAME_RECORDS 0
#endif

enum { FRAME_LIMIT_BYTES = 8 << 20, STACK_REACH_BYTES = 64 << 20, PRIVATE_FUTEX_WAIT = 128 };

/* From `low` to `top` is the thread's own stack, which stays mapped. Nothing below `floor` is. */
static OS_THREAD_LOCAL struct {
    uintptr_t floor, low, top;
    bool unwinding;
} own_stack;

/* The kernel reads the word, and says so if it cannot. */
static bool is_readable(uintptr_t address)
{
    int saved_errno = errno;
    const long no_time[2] = {0, 0};
    bool readable = syscall(SYS_futex, address, PRIVATE_FUTEX_WAIT, 0x7A746B31, no_time, NULL, 0) == 0 ||
                    errno == EAGAIN || errno == ETIMEDOUT;
    errno = saved_errno;
    return readable;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~(uintptr_t)(OS_PAGE_BYTES - 1);
}

/* The kernel keeps the program's name above the first thread's stack, and the C library a thread's descriptor above
 * that of any other. pthread_getattr_np would tell too, but it calls malloc. The child of a fork may be on either. */
static uintptr_t top_above(uintptr_t frame)
{
    int saved_errno = errno;
    uintptr_t name = getauxval(AT_EXECFN);
    errno = saved_errno;
    if (name - frame < STACK_REACH_BYTES)
        return name;
    uintptr_t descriptor = (uintptr_t)pthread_self();
    return descriptor - frame < STACK_REACH_BYTES && ztk_os_thread_id() != ztk_os_process_id() ? descriptor : 0;
}

/* A frame is on the thread's own stack if no hole or guard page lies between it and the top. Each page is tried once.
 */
static __attribute__((noinline)) bool extend_own_stack(uintptr_t frame)
{
    uintptr_t top = own_stack.top ? own_stack.top : top_above(frame);
    if (frame < own_stack.floor || top - frame >= STACK_REACH_BYTES)
        return false;
    for (uintptr_t page = page_of(frame) + OS_PAGE_BYTES; page < (own_stack.top ? own_stack.low : top);
         page += OS_PAGE_BYTES) {
        if (!is_readable(page)) {
            own_stack.floor = page;
            return false;
        }
    }
    own_stack.low = page_of(frame);
    atomic_signal_fence(memory_order_seq_cst);
    own_stack.top = top;
    return true;
}

bool ztk_os_on_own_stack(uintptr_t address)
{
    return (address >= own_stack.low && address < own_stack.top) || extend_own_stack(address);
}

os_stack_stretch ztk_os_readable_stack(uintptr_t address)
{
    if (address % sizeof address != 0)
        return (os_stack_stretch){0, 0};
    if ((address < own_stack.low || address >= own_stack.top) && !is_readable(address))
        return (os_stack_stretch){0, 0};
    return ztk_os_on_own_stack(address) ? (os_stack_stretch){own_stack.low, own_stack.top - own_stack.low}
                                        : (os_stack_stretch){page_of(address), OS_PAGE_BYTES};
}

__attribute__((no_sanitize("address", "thread"))) size_t ztk_os_walk_frames(const void *frame, uintptr_t *addresses,
                                                                            size_t limit)
{
    const uintptr_t record_bytes = 2 * sizeof(uintptr_t);
    uintptr_t at = (uintptr_t)frame;
    /* On any other stack, such as a fiber's, the kernel is asked about each new page. */
    bool own = ztk_os_on_own_stack(at);
    uintptr_t readable_end = own ? own_stack.top : page_of(at + record_bytes - 1) + OS_PAGE_BYTES;
    size_t count = 0;
    while (HAS_FRAME_RECORDS && count < limit) {
        const uintptr_t *record = (const uintptr_t *)at;
        addresses[count++] = plain_return_address(record[1]);
        uintptr_t next = record[0];
        if (next <= at || next - at > FRAME_LIMIT_BYTES || next % sizeof next != 0)
            break;
        if (next > readable_end - record_bytes) {
            uintptr_t last = next + sizeof next;
            if (own || !is_readable(next) || (page_of(last) != page_of(next) && !is_readable(last)))
                break;
            readable_end = page_of(last) + OS_PAGE_BYTES;
        }
        at = next;
    }
    return count;
}

/* ---- The system's unwinder, for where ours cannot serve ---- */

/* It starts at our own frames, of which there are fewer than SPARE_FRAMES. */
enum { SPARE_FRAMES = 8, UNWOUND_LIMIT = 128 + SPARE_FRAMES };

#ifdef __GLIBC__

static size_t unwind_all(void **found, size_t limit)
{
    return (size_t)backtrace(found, (int)limit);
}

#else

/* Only a program that links an unwinder has one, as any in C++ does. */
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetIP

typedef struct {
    void **next, **end;
} unwinding;

static _Unwind_Reason_Code take_unwound(struct _Unwind_Context *context, void *argument)
{
    unwinding *u = argument;
    *u->next++ = (void *)_Unwind_GetIP(context);
    return u->next < u->end ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static size_t unwind_all(void **found, size_t limit)
{
    unwinding u = {found, found + limit};
    if (_Unwind_Backtrace && _Unwind_GetIP)
        _Unwind_Backtrace(take_unwound, &u);
    return (size_t)(u.next - found);
}

#endif

size_t ztk_os_unwind(const void *frame, uintptr_t *addresses, size_t limit)
{
    void *found[UNWOUND_LIMIT];
    size_t count = 0;
    uintptr_t first = 0;
    /* The unwinder may call malloc, which may be what asks for stacks. */
    if (!own_stack.unwinding && ztk_os_walk_frames(frame, &first, 1) == 1) {
        int saved_errno = errno;
        own_stack.unwinding = true;
        count = unwind_all(found, limit + SPARE_FRAMES < UNWOUND_LIMIT ? limit + SPARE_FRAMES : UNWOUND_LIMIT);
        own_stack.unwinding = false;
        errno = saved_errno;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < limit; i++) {
        if (kept > 0 || (uintptr_t)found[i] == first)
            addresses[kept++] = (uintptr_t)found[i];
    }
    return kept > 0 ? kept : ztk_os_walk_frames(frame, addresses, limit);
}

void ztk_os_prepare_unwinder(void)
{
    uintptr_t address;
    ztk_os_unwind(__builtin_frame_address(0), &address, 1);
}

/* ---- Modules ---- */

/* Zig's headers declare _dl_find_object even for a glibc that lacks it. */
#if defined(DLFO_STRUCT_HAS_EH_DBASE) && __GLIBC_MINOR__ >= 35
#define HAS_FIND_OBJECT 1
#else
#define HAS_FIND_OBJECT 0
#endif

static void find_build_id(const char *at, size_t size, size_t alignment, os_module *module)
{
    for (const char *end = at + size; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const void *)at;
        const char *description = at + ((sizeof *note + note->n_namesz + alignment - 1) & ~(alignment - 1));
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
            module->build_id = description;
            module->build_id_size = note->n_descsz;
            return;
        }
        at = description + ((note->n_descsz + alignment - 1) & ~(alignment - 1));
    }
}

static bool describe_module(const struct dl_phdr_info *loaded, uintptr_t address, os_module *module)
{
    *module = (os_module){.bias = loaded->dlpi_addr, .name = loaded->dlpi_name ? loaded->dlpi_name : ""};
    for (const ElfW(Phdr) *segment = loaded->dlpi_phdr; segment < loaded->dlpi_phdr + loaded->dlpi_phnum; segment++) {
        uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_NOTE && !module->build_id)
            find_build_id((const char *)start, segment->p_memsz, segment->p_align == 8 ? 8 : 4, module);
        if (segment->p_type == PT_GNU_EH_FRAME)
            module->unwind_index = (const void *)start;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (!module->first_code && segment->p_flags & PF_R) {
            module->first_code = (const void *)start;
            module->first_code_size = segment->p_filesz;
        }
        if (address - start < segment->p_memsz) {
            module->start = start;
            module->size = segment->p_memsz;
        }
    }
#ifdef __GLIBC__
    module->permanent = !*module->name || (uintptr_t)&getpid - module->start < module->size;
#else
    module->permanent = true; /* musl's dlclose does nothing */
#endif
    return module->size > 0;
}

typedef struct {
    uintptr_t address;
    os_module *module;
} module_search;

static int try_module(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    const module_search *search = context;
    return describe_module(loaded, search->address, search->module);
}

#if HAS_FIND_OBJECT
/* The loader's own entry stands among the libraries that the program started with, which are never unloaded, and dlopen
 * adds only to the end of the list. So the part before that entry never changes, and can be read without the lock. */
static bool came_with_program(const struct link_map *library)
{
    struct dl_find_object loader;
    if (_dl_find_object((void *)getauxval(AT_BASE), &loader) != 0)
        return false;
    const struct link_map *earlier = loader.dlfo_link_map;
    while (earlier && earlier != library)
        earlier = earlier->l_prev;
    return earlier != NULL;
}
#endif

bool ztk_os_module_at(uintptr_t address, os_module *module)
{
#if HAS_FIND_OBJECT
    /* Unlike the walk of the loader's list below, this takes no lock. */
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    struct dl_phdr_info loaded = {.dlpi_addr = found.dlfo_link_map->l_addr, .dlpi_name = found.dlfo_link_map->l_name};
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (!*loaded.dlpi_name) {
        loaded.dlpi_phdr = (const void *)getauxval(AT_PHDR);
        loaded.dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= OS_PAGE_BYTES) {
        loaded.dlpi_phdr = (const void *)((const char *)header + header->e_phoff);
        loaded.dlpi_phnum = header->e_phnum;
    }
    if (loaded.dlpi_phdr) {
        bool in_code = describe_module(&loaded, address, module);
        module->base = (uintptr_t)found.dlfo_map_start;
        module->mapped_size = (uintptr_t)found.dlfo_map_end - module->base;
        module->permanent = module->permanent || came_with_program(found.dlfo_link_map);
        return in_code;
    }
#endif
    return dl_iterate_phdr(try_module, &(module_search){address, module}) != 0;
}

static int take_first_module(struct dl_phdr_info *loaded, size_t size, void *module)
{
    (void)size;
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        if (describe_module(loaded, loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr, module))
            return 1;
    }
    return -1;
}

bool ztk_os_program_module(os_module *module)
{
    return dl_iterate_phdr(take_first_module, module) == 1;
}

uintptr_t ztk_os_module_base(uintptr_t address)
{
#if HAS_FIND_OBJECT
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? (uintptr_t)found.dlfo_map_start : 0;
#else
    (void)address;
    return 0;
#endif
}

/* As in `ld.so ./program`: it asks for a loader, but the kernel loaded none. The process's file is then the loader. */
static bool was_started_by_loader(void)
{
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
    bool asks = false;
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
        asks |= segments[i].p_type == PT_INTERP;
    return asks && getauxval(AT_BASE) == 0;
}

void ztk_os_module_path(const os_module *module, char *path, size_t capacity)
{
    static const char deleted[] = " (deleted)";
    int saved_errno = errno;
    bool is_program = getauxval(AT_ENTRY) - (uintptr_t)module->first_code < module->first_code_size || !*module->name;
    const char *name = is_program ? "" : module->name;
    if (is_program && was_started_by_loader() && getauxval(AT_EXECFN)) {
        is_program = false;
        name = (const char *)getauxval(AT_EXECFN);
    }
    ssize_t found = 0;
    if (is_program || (*name != '/' && strchr(name, '/')))
        found = readlink(is_program ? "/proc/self/exe" : "/proc/self/cwd", path, capacity - 2);
    size_t size = found > 0 ? (size_t)found : 0;
    if (size >= sizeof deleted && memcmp(path + size - (sizeof deleted - 1), deleted, sizeof deleted - 1) == 0)
        size -= sizeof deleted - 1;
    if (size > 0 && !is_program)
        path[size++] = '/';
    name += size > 0 && strncmp(name, "./", 2) == 0 ? 2 : 0;
    size_t rest = strnlen(name, capacity - 1 - size);
    memcpy(path + size, name, rest);
    path[size + rest] = '\0';
    errno = saved_errno;
}

/* NOLINTEND(performance-no-int-to-ptr) */
