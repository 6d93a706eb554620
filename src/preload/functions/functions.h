/* A zone for each call of a function that has a compiler's hooks.
 *
 * `zonetick cc` leaves room for a call at each function's entry and before each of its returns. When a module is
 * loaded, patching.c makes those call hooks.c. Code from -finstrument-functions calls it by itself. No call's return
 * address is ever changed, so exceptions and unwinders work as they did; but they skip exits, and so each thread keeps
 * its open calls with their places on the stack, by which calls.c tells which are over. */
#ifndef ZTK_PRELOAD_FUNCTIONS_FUNCTIONS_H
#define ZTK_PRELOAD_FUNCTIONS_FUNCTIONS_H

#include "client/events/adapting.h"
#include "client/events/zones.h"
#include "format/functions.h"
#include "platform/stacks.h"
#include "preload/preload.h"

/* ---- modules.c: the functions, which are numbered from 1 ---- */

enum { FUNCTION_LIMIT = 1 << 21, BYTES_A_CALLING_FUNCTION = 16 };

typedef struct {
    uint32_t address; /* as linked */
    uint32_t kind;    /* a hook_kind */
} hook_place;

typedef enum { HOOK_ENTRY, HOOK_EXIT, HOOK_RETURN, HOOK_LONG_EXIT } hook_kind;

typedef struct {
    uint32_t address;        /* as linked */
    uint32_t module;         /* its site in the pool */
    const hook_place *hooks; /* its entry and then its exits; NULL if it calls the hooks by itself */
    uint32_t hook_count;
    _Atomic uint16_t looks; /* that found it culled and still open */
    bool skipped;
    ztk_cull_tally tally;
} hooked_function;

#define NOT_LOADED (UINTPTR_MAX / 2)

/* A module keeps its functions' numbers when it is loaded again. */
typedef struct hooked_module {
    struct hooked_module *next;
    uint32_t site;
    _Atomic uintptr_t start; /* of its code; NOT_LOADED once another is known to lie there */
    uintptr_t size, bias;
    uint32_t first_function, function_count; /* of those that are patched, in the order of their addresses */
    _Atomic uint32_t callers[];              /* the others' numbers, by their places in the code */
} hooked_module;

/* Each is as a ztk_site's id, with the same flags. They lie apart, since every call reads one. */
extern HIDDEN _Atomic uint32_t function_ids[FUNCTION_LIMIT];
extern HIDDEN hooked_function *_Atomic hooked_functions;
extern HIDDEN hooked_module *_Atomic hooked_modules;

ALWAYS_INLINE hooked_module *known_module_at(uintptr_t address)
{
    hooked_module *m = atomic_load_explicit(&hooked_modules, memory_order_acquire);
    while (m && address - PEEK(m->start) >= m->size)
        m = m->next;
    return m;
}

/* These are signal-safe. The first gives NULL, and the others 0, if there is no room; that is counted as a loss. */
hooked_module *meet_module(const os_module *loaded);
uint32_t number_functions(uint32_t count);
uint32_t function_starting_at(uintptr_t address);

/* The patched function that holds the address, or 0. */
uint32_t patched_function_at(uintptr_t address);

/* Its id, which it gets at its first call. */
uint32_t register_function(uint32_t number);
void cull_function(uint32_t number);

/* ---- asking.c ---- */

/* Reads the environment, before the program can change it. Only while recording. */
void prepare_asking(void);

/* Has the recorder tell which of those functions are skipped. Signal-safe. */
void ask_about_functions(const os_module *loaded, hooked_function *first, uint32_t count);

/* ---- patching.c ---- */

/* The hooks are in the order of their addresses. Returns whether it has kept them, for good. */
bool patch_module(const os_module *loaded, const hook_place *hooks, size_t count);

/* Takes a function's first hooks out, given where its entry's hook returns to. Other threads may be running it. */
void unpatch_function(uint32_t number, uintptr_t after_entry, uint32_t count);

/* ---- calls.c: the open calls of a thread, and the general way through the hooks ---- */

typedef struct {
    /* Where its return address lies, plus HOLDER_OF_FUNCTION. Of a function that calls the hooks by itself: its stack
     * pointer. */
    uintptr_t stack;
    uint32_t nesting; /* the writer's, while it is the innermost zone */
    uint32_t id;
    _Atomic uint32_t function; /* 0 above the innermost call, but while one is being entered */
    uint32_t address;          /* the low half of what such a function passes, made odd; else 0 */
    uint32_t begin_ticks;
    uint32_t call_site; /* likewise, if it has an address */
} open_call;

enum {
    COUNTED_FUNCTIONS = 1 << 18, /* a later one's calls go to its tally one by one */
    PENDING_CALLS_SHIFT = 56,    /* so the sign turns at 128 */
    LEFT_OUT_CALLS_A_LOOK = 1024,
};

/* It belongs to one of the pool's writers, and so passes to a later thread. */
typedef struct {
    const pool_writer *writer;
    open_call *_Atomic top; /* the first of `calls` is none, and lies above all */
    const open_call *last;  /* that may be open */
    bool culls;
    uint32_t until_look; /* calls of functions that are left out, before one is looked at for unpatching */
    open_call calls[DEPTH_LIMIT + 2];
    uint64_t pending[COUNTED_FUNCTIONS]; /* calls and their ticks, which the function's tally does not have yet */
} call_stack;

/* Until the thread's first call, it has no writer. */
extern HIDDEN OS_THREAD_LOCAL call_stack *own_calls;

/* What a hook knows of a call. */
typedef struct {
    uintptr_t stack;     /* as in open_call */
    uintptr_t address;   /* the function's; or where a patched hook returns to */
    uintptr_t call_site; /* 0 for a patched hook */
} hook_call;

/* Each keeps errno. */
void enter_patched_slow(uintptr_t stack, uint32_t number);
void exit_patched_slow(uintptr_t stack);
void enter_calling_slow(uintptr_t stack, uintptr_t address, uintptr_t call_site);
void exit_calling_slow(uintptr_t stack, uintptr_t address);

/* The program goes on with that stack pointer, so the calls below it are over. */
void end_calls_below(uintptr_t stack);

/* ---- hooks.c ---- */

/* The fast paths for a patched hook. False if the slow one is needed. */
bool try_patched_entry(uintptr_t stack, uint32_t number);
bool try_patched_exit(uintptr_t stack);

/* ---- hooks_x86_64.c ---- */

/* What patched code calls, the first with the function's number in r11. They keep all other registers. */
void patched_entry_hook(void);
void patched_exit_hook(void);
extern HIDDEN bool processor_has_xsave;

/* ---- contexts.c ---- */

/* The ids of its fibers count up from here, far from those that programs give. */
#define FIRST_CONTEXT UINT64_C(0x7A74000000000000)

/* A longjmp to that stack pointer is about to be made, which may leave a context. */
void follow_jump(uintptr_t stack);

/* ---- jumps.c ---- */

/* What a module is to call in the place of __cxa_begin_catch, given where it would find that; or NULL. */
void *catch_wrapper_for(void *real);

#endif
