/* Finds the other copies of the client in the process. An ELF note does it, where a symbol could not: a program or a
 * plug-in that links the client statically need not export anything. */
#include "platform/linux/recorder.h"
#include "platform/os.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define ANCHOR_NAME "zonetick-state-" QUOTED(CLIENT_NOTE_TYPE)
#define QUOTED_(number) #number
#define QUOTED(number) QUOTED_(number)

/* The note holds the distance from itself to ztk_this_copy, which needs no relocation. */
__asm__(".pushsection .note.zonetick, \"a\", %note\n"
        ".balign 4\n"
        ".long 9, 4, " QUOTED(CLIENT_NOTE_TYPE) "\n"
                                                ".asciz \"" CLIENT_NOTE_OWNER "\"\n"
                                                ".balign 4\n"
                                                ".long ztk_this_copy - .\n"
                                                ".popsection\n");

typedef struct {
    void (*visit)(struct client_copy *copy, void *context);
    void *context;
} visitor;

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

static void visit_notes(const visitor *v, char *at, size_t size, size_t alignment)
{
    for (const char *end = at + size; at + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (void *)at;
        char *description = at + padded(sizeof *note + note->n_namesz, alignment);
        if (note->n_type == CLIENT_NOTE_TYPE && note->n_namesz == sizeof CLIENT_NOTE_OWNER &&
            memcmp(note + 1, CLIENT_NOTE_OWNER, sizeof CLIENT_NOTE_OWNER) == 0) {
            int32_t distance;
            memcpy(&distance, description, sizeof distance);
            v->visit((void *)(description + distance), v->context);
        }
        at = description + padded(note->n_descsz, alignment);
    }
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives integers */
            visit_notes(context, (char *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                        segment->p_align == 8 ? 8 : 4);
    }
    return 0;
}

void ztk_os_each_copy(void (*visit)(struct client_copy *copy, void *context), void *context)
{
    dl_iterate_phdr(visit_module, &(visitor){visit, context});
}

#ifdef ZTK_NEVER_UNLOADED

static bool can_be_unloaded(void)
{
    return false;
}

#else

/* The first module is the program itself. */
static int first_module_holds_us(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)&ztk_this_copy - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return 1;
    }
    return -1;
}

static bool can_be_unloaded(void)
{
    return dl_iterate_phdr(first_module_holds_us, NULL) < 0;
}

#endif

void ztk_os_on_exit(void (*handler)(int status, void *unused))
{
#ifdef __GLIBC__
    if (!can_be_unloaded())
        on_exit(handler, NULL);
#else
    (void)handler;
#endif
}

/* glibc calls all destructors from one handler of exit, and then any handler that was added meanwhile. */
bool ztk_os_after_destructors(void (*handler)(int status, void *unused))
{
#if defined(__GLIBC__) && !defined(ZTK_NEVER_UNLOADED)
    /* A sanitizer's library calls _exit from its destructor if it has found anything. */
    extern void __sanitizer_print_stack_trace(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-*,cert-dcl*) */
    return !__sanitizer_print_stack_trace && !can_be_unloaded() && on_exit(handler, NULL) == 0;
#else
    (void)handler;
    return false;
#endif
}

/* A private mapping of a named memfd: its name is all that a later copy needs to find it in /proc/self/maps. */
void *ztk_os_anchor_create(size_t size)
{
    struct rlimit limit;
    if (!can_be_unloaded() || getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
        return ztk_os_map(size);
    int fd = memfd_create(ANCHOR_NAME, MFD_CLOEXEC);
    if (fd < 0)
        return ztk_os_map(size);
    void *pages = MAP_FAILED;
    if (ftruncate(fd, (off_t)size) == 0)
        pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    close(fd);
    return pages == MAP_FAILED ? ztk_os_map(size) : pages;
}

void *ztk_os_anchor_find(void)
{
    int fd = can_be_unloaded() ? open("/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    uintptr_t anchor = 0;
    char input[2048];
    char line[160];
    size_t used = 0;
    for (ssize_t size; !anchor && (size = read(fd, input, sizeof input)) > 0;) {
        for (ssize_t i = 0; i < size && !anchor; i++) {
            if (input[i] != '\n') {
                if (used < sizeof line - 1)
                    line[used++] = input[i];
                continue;
            }
            line[used] = '\0';
            used = 0;
            if (strstr(line, "/memfd:" ANCHOR_NAME " "))
                anchor = (uintptr_t)strtoull(line, NULL, 16);
        }
    }
    close(fd);
    return (void *)anchor; /* NOLINT(performance-no-int-to-ptr): the kernel gives text */
}
