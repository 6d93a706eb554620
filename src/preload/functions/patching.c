/* Turns the room that `zonetick cc` left in functions into calls of the hooks, and back. Only on x86-64.
 *
 *                    as compiled         patched                        taken out
 *   an entry         11 bytes of no-op   mov $number, %r11d; call hook  mov $number, %r11d; test $..., %eax
 *   gcc's exit       5 bytes of no-op    call hook                      test $..., %eax
 *   clang's return   ret; 10 bytes       call hook; ret                 test $..., %eax; ret
 *   its tail call    11 bytes of no-op   call hook; 6 bytes of no-op    test $..., %eax; 6 bytes of no-op
 *
 * A module is patched before its constructors run. Taking a hook out changes one byte, and no instruction's length, so
 * other threads may be running it. */
#include "preload/functions/functions.h"

#if ON_X86_64

#include <stdlib.h>
#include <sys/mman.h>

/* NOLINTBEGIN(performance-no-int-to-ptr) */

enum { OPCODE_CALL = 0xE8, OPCODE_TEST = 0xA9, OPCODE_RETURN = 0xC3, CALL_BYTES = 5, ENTRY_BYTES = 11 };
enum { OPCODE_MOVE_HIGH = 0x41, OPCODE_MOVE_R11 = 0xBB };
enum { JUMP_BYTES = 16, JUMP_PAGE_STEP = 256 << 10, JUMP_PAGE_TRIES = 2048 };

static bool protect(uintptr_t start, uintptr_t end, int protection)
{
    uintptr_t page = start & ~(uintptr_t)(OS_PAGE_BYTES - 1);
    return mprotect((void *)page, end - page, protection) == 0;
}

static bool reaches(const os_module *loaded, uintptr_t target)
{
    return (uint64_t)llabs((long long)(target - loaded->start)) + loaded->size + OS_PAGE_BYTES < INT32_MAX;
}

/* A call reaches 2 GB, so a module that lies far from here gets a page nearby that jumps on. */
static bool find_targets(const os_module *loaded, uintptr_t targets[2])
{
    static uint8_t *last_page;
    targets[0] = (uintptr_t)patched_entry_hook;
    targets[1] = (uintptr_t)patched_exit_hook;
    if (reaches(loaded, targets[0]))
        return true;
    uint8_t *page = last_page && reaches(loaded, (uintptr_t)last_page) ? last_page : NULL;
    uintptr_t place = loaded->start & ~(uintptr_t)(OS_PAGE_BYTES - 1);
    for (size_t i = 0; !page && i < JUMP_PAGE_TRIES && place > JUMP_PAGE_STEP; i++) {
        place -= JUMP_PAGE_STEP;
        uint8_t *mapped =
            mmap((void *)place, OS_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED)
            return false;
        for (size_t k = 0; k < 2; k++)
            memcpy((uint8_t *)memcpy(mapped + k * JUMP_BYTES, "\xFF\x25\0\0\0\0", 6) + 6, &targets[k], sizeof *targets);
        if (reaches(loaded, (uintptr_t)mapped) && mprotect(mapped, OS_PAGE_BYTES, PROT_READ | PROT_EXEC) == 0)
            page = last_page = mapped;
        else
            munmap(mapped, OS_PAGE_BYTES);
    }
    targets[0] = (uintptr_t)page;
    targets[1] = (uintptr_t)page + JUMP_BYTES;
    return page != NULL;
}

/* Not so if the hook is patched already, or holds a debugger's breakpoint. */
static bool is_as_compiled(const os_module *loaded, const hook_place *hook)
{
    const uint8_t *at = (const uint8_t *)(loaded->bias + hook->address);
    if (hook->kind == HOOK_EXIT)
        return memcmp(at, "\x2E\x0F\x1F\x40\0", CALL_BYTES) == 0;
    return hook->kind == HOOK_RETURN ? *at == OPCODE_RETURN
                                     : memcmp(at, "\xEB\x09", 2) == 0 || memcmp(at, "\x2E\x66\x66\x0F\x1F", 5) == 0;
}

static void write_hook(uint8_t *at, hook_kind kind, uint32_t number, uintptr_t target)
{
    if (kind == HOOK_ENTRY) {
        at[0] = OPCODE_MOVE_HIGH;
        at[1] = OPCODE_MOVE_R11;
        memcpy(at + 2, &number, sizeof number);
        at += ENTRY_BYTES - CALL_BYTES;
    }
    uint32_t distance = (uint32_t)(target - (uintptr_t)at - CALL_BYTES);
    *at = OPCODE_CALL;
    memcpy(at + 1, &distance, sizeof distance);
    if (kind == HOOK_RETURN)
        at[CALL_BYTES] = OPCODE_RETURN;
    if (kind == HOOK_LONG_EXIT)
        memcpy(at + CALL_BYTES, "\x66\x0F\x1F\x44\0\0", ENTRY_BYTES - CALL_BYTES);
}

/* A function that is left out keeps its entry until it has been called, so that the trace can tell that it was. */
static bool patch_function(const os_module *loaded, uint32_t number, const uintptr_t targets[2])
{
    const hooked_function *f = &hooked_functions[number];
    uint32_t count = f->skipped ? 1 : f->hook_count;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_as_compiled(loaded, &f->hooks[i]))
            return false;
    }
    for (uint32_t i = 0; i < count; i++)
        write_hook((uint8_t *)(loaded->bias + f->hooks[i].address), f->hooks[i].kind, number, targets[i > 0]);
    return true;
}

/* Each exit belongs to the entry before it. */
static bool number_module(const os_module *loaded, hooked_module *m, const hook_place *hooks, size_t count)
{
    uint32_t entries = 0;
    for (size_t i = 0; i < count; i++)
        entries += hooks[i].kind == HOOK_ENTRY;
    uint32_t first = number_functions(entries);
    for (uint32_t i = 0, next = first; first != 0 && i < count; i++) {
        if (hooks[i].kind == HOOK_ENTRY)
            hooked_functions[next++] = (hooked_function){hooks[i].address, m->site, &hooks[i], .hook_count = 0};
        if (next > first)
            hooked_functions[next - 1].hook_count++;
    }
    if (first != 0)
        ask_about_functions(loaded, &hooked_functions[first], entries);
    m->first_function = first;
    m->function_count = first != 0 ? entries : 0;
    return first != 0;
}

bool patch_module(const os_module *loaded, const hook_place *hooks, size_t count)
{
    if (*(const uint8_t *)(loaded->bias + hooks->address) == OPCODE_MOVE_HIGH)
        return false;
    hooked_module *m = meet_module(loaded);
    bool keeps_hooks = m && m->first_function == 0 && number_module(loaded, m, hooks, count);
    if (!m)
        return false;
    unsigned words[4];
    CPUID(words, 1);
    processor_has_xsave = words[2] >> 27 & 1;
    uintptr_t targets[2];
    uint32_t failures = m->function_count;
    if (find_targets(loaded, targets) &&
        protect(loaded->start, loaded->start + loaded->size, PROT_READ | PROT_WRITE | PROT_EXEC)) {
        for (uint32_t i = 0; i < m->function_count; i++)
            failures -= patch_function(loaded, m->first_function + i, targets);
        protect(loaded->start, loaded->start + loaded->size, PROT_READ | PROT_EXEC);
    }
    if (failures > 0) {
        atomic_fetch_add(&client()->pool.header->lost_without_writer, failures);
        ztk_complain("cannot change the code of %s, so %u of its functions are not recorded",
                     *loaded->name ? loaded->name : "the program", failures);
    }
    return keeps_hooks;
}

void unpatch_function(uint32_t number, uintptr_t after_entry, uint32_t count)
{
    /* Two threads could undo each other's leave to write. Whichever gives way will try again. */
    static _Atomic uint32_t changer;
    uint32_t process = ztk_os_process_id();
    if (atomic_exchange(&changer, process) == process)
        return;
    const hooked_function *f = &hooked_functions[number];
    uintptr_t bias = after_entry - ENTRY_BYTES - f->address;
    uintptr_t end = bias + f->hooks[count - 1].address + ENTRY_BYTES;
    if (protect(bias + f->address, end, PROT_READ | PROT_WRITE | PROT_EXEC)) {
        for (uint32_t i = 0; i < count; i++)
            *(volatile uint8_t *)(bias + f->hooks[i].address + (i == 0 ? ENTRY_BYTES - CALL_BYTES : 0)) = OPCODE_TEST;
        protect(bias + f->address, end, PROT_READ | PROT_EXEC);
    }
    changer = 0;
}

/* NOLINTEND(performance-no-int-to-ptr) */

#else

bool patch_module(const os_module *loaded, const hook_place *hooks, size_t count)
{
    (void)loaded;
    (void)hooks;
    (void)count;
    return false;
}

void unpatch_function(uint32_t number, uintptr_t after_entry, uint32_t count)
{
    (void)number;
    (void)after_entry;
    (void)count;
}

#endif
