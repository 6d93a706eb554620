/* What call stacks need of a system. linux_stacks.c has it for Linux. portable_stacks.c stands in elsewhere, and finds
 * no modules, so that stacks are empty. All but the unwinder is signal-safe with glibc 2.35; no call changes errno. */
#ifndef ZTK_PLATFORM_STACKS_H
#define ZTK_PLATFORM_STACKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each stores up to `limit` return addresses, from that of the function whose __builtin_frame_address(0) is `frame`
 * outwards, and returns how many. Those after a function without a frame pointer may be anything. */
size_t ztk_os_walk_frames(const void *frame, uintptr_t *addresses, size_t limit);
size_t ztk_os_unwind(const void *frame, uintptr_t *addresses, size_t limit);

/* Loads the unwinder, which may call malloc, so that its first use does not. */
void ztk_os_prepare_unwinder(void);

typedef struct {
    uintptr_t start, size; /* of the segment of code that holds the address */
    uintptr_t bias;        /* what loading added to its addresses as linked */
    const char *name;      /* as the loader has it */
    const void *build_id, *first_code;
    const void *unwind_index; /* its .eh_frame_hdr, or NULL */
    size_t build_id_size, first_code_size;
    uintptr_t base;        /* as ztk_os_module_base gives it */
    uintptr_t mapped_size; /* from there, with its data */
    bool permanent;        /* it is never unloaded */
} os_module;

/* False if the address is in no module's code. What the result points to lasts while the module is loaded. */
bool ztk_os_module_at(uintptr_t address, os_module *module);

/* The same of the program's executable. */
bool ztk_os_program_module(os_module *module);

/* Quickly, where the module that holds the address starts, so that its first page may be read; else 0. */
uintptr_t ztk_os_module_base(uintptr_t address);

/* As absolute as can be told. */
void ztk_os_module_path(const os_module *module, char *path, size_t capacity);

#endif
