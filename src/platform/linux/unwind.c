/* The walk of unwind.h, and what it keeps of each address. */
#include "platform/unwind.h"

#include "platform/linux/return_address.h"

#if OS_HAS_FRAME_RULES

#include "platform/os.h"

#include <errno.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): stacks hold integers */

enum { KNOWN_CODE_SLOTS = 1 << 16, KNOWN_CODE_PROBES = 16 };

/* A key is the address of permanent code. Code that can be unloaded goes by its name, with this bit. */
#define KEY_IS_NAME (UINT64_C(1) << 63)
#define KEY_BEING_FILLED UINT64_MAX

typedef struct {
    _Atomic uint64_t key;
    uint64_t name;
    os_frame_rule rule;
} known_code;

/* Slots are filled once and never change. A rule that finds none is worked out each time. */
static known_code *_Atomic known_codes;

static __attribute__((noinline)) known_code *map_known_codes(void)
{
    int saved_errno = errno;
    size_t size = (KNOWN_CODE_SLOTS + KNOWN_CODE_PROBES) * sizeof(known_code);
    known_code *mapped = ztk_os_map_unlocked(size);
    known_code *earlier = NULL;
    if (mapped && !atomic_compare_exchange_strong(&known_codes, &earlier, mapped))
        ztk_os_unmap(mapped, size);
    errno = saved_errno;
    return earlier ? earlier : mapped;
}

static inline known_code *first_slot(known_code *table, uint64_t key)
{
    return &table[(key ^ key >> 16) % KNOWN_CODE_SLOTS];
}

/* Acquire: pairs with the release that ends the slot's filling. */
static inline uint64_t key_in(const known_code *slot)
{
    return atomic_load_explicit(&slot->key, memory_order_acquire);
}

/* The slot that has the key, or else the first that is empty, or else the last. */
static known_code *probe_slots(known_code *table, uint64_t key)
{
    known_code *slot = first_slot(table, key);
    for (size_t i = 1; i < KNOWN_CODE_PROBES && key_in(slot) != key && key_in(slot) != 0; i++)
        slot++;
    return slot;
}

/* NULL if the address is in no module. */
static __attribute__((noinline)) const known_code *learn_code(known_code *table, uintptr_t address,
                                                              const os_unwinding *u, known_code *space)
{
    known_code *slot = probe_slots(table, address);
    if (key_in(slot) == address)
        return slot;
    bool permanent = false;
    space->name = u->name(u->context, address, &permanent);
    if (space->name == 0)
        return NULL;
    uint64_t key = permanent ? address : space->name | KEY_IS_NAME;
    slot = probe_slots(table, key);
    if (key_in(slot) == key)
        return slot;
    space->rule = ztk_os_frame_rule(address);
    uint64_t empty = 0;
    if (atomic_compare_exchange_strong(&slot->key, &empty, KEY_BEING_FILLED)) {
        slot->name = space->name;
        slot->rule = space->rule;
        atomic_store_explicit(&slot->key, key, memory_order_release);
    }
    return space;
}

/* A function that is waiting for its callee: an address within its call, and two of its registers. */
typedef struct {
    uintptr_t address, stack, pointer;
} caller_state;

#define READS_STACKS __attribute__((no_sanitize("address", "thread")))

static inline READS_STACKS __attribute__((always_inline)) bool read_stack(os_stack_stretch *readable, uintptr_t at,
                                                                          uintptr_t *word)
{
    if (__builtin_expect((at - readable->start >= readable->size) | (at % sizeof at != 0), 0)) {
        *readable = ztk_os_readable_stack(at);
        if (readable->size == 0)
            return false;
    }
    *word = *(const uintptr_t *)at;
    return true;
}

static inline READS_STACKS __attribute__((always_inline)) bool step_outwards(caller_state *at, os_frame_rule rule,
                                                                             os_stack_stretch *readable)
{
    uintptr_t base = rule.flags & RULE_BY_FRAME_POINTER ? at->pointer : at->stack;
    uintptr_t end = base + (uintptr_t)rule.end;
    uintptr_t return_at = end + (uintptr_t)rule.return_place;
    uintptr_t pointer_at = end + (uintptr_t)rule.pointer_place;
    uintptr_t into_call = 1;
    if (__builtin_expect(rule.flags > RULE_BY_FRAME_POINTER, 0)) {
        if (rule.flags >= RULE_OUTERMOST || !read_stack(readable, end, &end))
            return false;
        into_call = !(rule.flags & RULE_SIGNAL);
        return_at = (into_call ? end : base) + (uintptr_t)rule.return_place;
        pointer_at = base + (uintptr_t)rule.pointer_place;
    }
    uintptr_t address;
    uintptr_t pointer;
    /* Only a signal's handler may be on another stack. */
    if ((end <= at->stack && into_call) || !read_stack(readable, return_at, &address) ||
        !read_stack(readable, pointer_at, &pointer))
        return false;
    *at = (caller_state){plain_return_address(address) - into_call, end, rule.saves_pointer ? pointer : at->pointer};
    return true;
}

__attribute__((noinline)) READS_STACKS bool ztk_os_unwind_by_rules(const void *frame, os_unwinding *u)
{
    static _Atomic bool has_tables;
    if (!atomic_load_explicit(&has_tables, memory_order_relaxed)) {
        if (ztk_os_frame_rule((uintptr_t)__builtin_return_address(0) - 1).flags & RULE_UNKNOWN)
            return false;
        atomic_store_explicit(&has_tables, true, memory_order_relaxed);
    }
    known_code *table = atomic_load_explicit(&known_codes, memory_order_acquire);
    if (!table && !(table = map_known_codes()))
        return false;
#if defined(__x86_64__)
    const uintptr_t *record = frame;
    caller_state at = {record[1] - 1, (uintptr_t)(record + 2), record[0]};
#else
    /* A frame's record does not tell where the frame ends, so the walk starts here and passes over our own. */
    const uintptr_t *record = __builtin_frame_address(0);
    caller_state at = {plain_return_address(record[1]) - 1, (uintptr_t)__builtin_dwarf_cfa(), record[0]};
#endif
    os_stack_stretch readable = ztk_os_readable_stack((uintptr_t)record);
    known_code space;
    uint64_t *next = u->names;
    const uint64_t *const limit = next + u->limit;
    for (bool ours = record != frame; next < limit;) {
        const known_code *code = first_slot(table, at.address);
        if (__builtin_expect(key_in(code) != at.address || (intptr_t)at.address <= 0, 0)) {
            /* Some libraries start a fiber with a return address of 0. */
            u->whole = at.address + 1 == 0;
            if ((intptr_t)at.address <= 0 || !(code = learn_code(table, at.address, u, &space)))
                break;
        }
        ours = ours && at.stack <= (uintptr_t)frame;
        *next = code->name;
        next += !ours;
        if (!step_outwards(&at, code->rule, &readable)) {
            u->whole = code->rule.flags & RULE_OUTERMOST;
            break;
        }
    }
    u->count = (size_t)(next - u->names);
    return true;
}

/* NOLINTEND(performance-no-int-to-ptr) */

#endif
