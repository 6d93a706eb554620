/* Call stacks. Each address is placed in its module at once, since another may be loaded there later. A module is a
 * site, so it reaches the child of a fork, and a capture that comes late, as any other does. */
#include "client/emit.h"

#include "format/stacks.h"
#include "platform/stacks.h"

_Static_assert(ZTK_STACK_LIMIT == STACK_LIMIT, "the header states the format's limit");

enum { KNOWN_MODULES = 64, RECENT_MODULES = 256, SAMPLED_CODE_BYTES = 256, MODULE_PATH_BYTES = 1024 };

typedef struct {
    uintptr_t start, size, bias;
    uint32_t site;
} placed_module;

typedef struct {
    placed_module module;
    /* For one that can be unloaded: where it starts, and the first word of its build id, which lies in that page. */
    uintptr_t base;
    const void *build_id;
    uint64_t build_word;
    _Atomic bool ready;
} known_module;

/* Only ever added to. */
static known_module known_modules[KNOWN_MODULES];
static _Atomic uint32_t known_module_count;

/* Sites, each above the rest of the module's fingerprint, as a code_address has it above the offset. */
static POOL_U64 recent_modules[RECENT_MODULES];

static _Atomic bool always_unwind;

__attribute__((constructor(102))) static void choose_unwinder(void)
{
    const char *asked = ztk_os_variable("ZONETICK_UNWIND");
    if (asked && strcmp(asked, "0") != 0) {
        ztk_os_prepare_unwinder();
        POKE(always_unwind, true);
    }
}

static OUT_OF_LINE uint32_t register_module(const os_module *module)
{
    char path[MODULE_PATH_BYTES];
    char identity[IDENTITY_BYTES] = "";
    ztk_os_module_path(module, path, sizeof path);
    if (module->build_id_size > 0)
        ztk_identity_of_build(module->build_id, module->build_id_size, identity);
    else if (module->first_code)
        ztk_identity_of_code(module->first_code, module->first_code_size, identity);
    return tag_site(ztk_site_register(client(), &(ztk_site){0, 0, 0, ztk_module_name(path), identity, path}));
}

static uint64_t fingerprint_of(const os_module *module)
{
    if (module->build_id_size > 0)
        return ztk_hash((text){module->build_id, module->build_id_size});
    size_t size = (size_t)min_u64(module->first_code_size, SAMPLED_CODE_BYTES);
    const char *code = module->first_code ? module->first_code : "";
    return ztk_hash(text_of(module->name)) + 3 * ztk_hash((text){code, size}) +
           5 * ztk_hash((text){code + module->first_code_size - size, size}) + module->first_code_size;
}

static void remember_module(const os_module *module, placed_module placed)
{
    bool recognisable = module->base != 0 && module->build_id_size >= sizeof(uint64_t) &&
                        (uintptr_t)module->build_id - module->base <= OS_PAGE_BYTES - sizeof(uint64_t);
    if (!(module->permanent || recognisable) || PEEK(known_module_count) >= KNOWN_MODULES)
        return;
    uint32_t index = atomic_fetch_add(&known_module_count, 1);
    if (index >= KNOWN_MODULES)
        return;
    known_module *known = &known_modules[index];
    known->module = placed;
    if (!module->permanent) {
        known->base = module->base;
        known->build_id = module->build_id;
        known->build_word = load_u64(module->build_id);
    }
    atomic_store_explicit(&known->ready, true, memory_order_release);
}

static OUT_OF_LINE const placed_module *ask_loader(uintptr_t address, placed_module *space)
{
    os_module module;
    if (!ztk_os_module_at(address, &module))
        return NULL;
    uint64_t fingerprint = fingerprint_of(&module);
    _Atomic uint64_t *slot = &recent_modules[(fingerprint >> CODE_OFFSET_BITS) % RECENT_MODULES];
    /* Acquire and release: as for a site's own id. */
    uint64_t recent = atomic_load_explicit(slot, memory_order_acquire);
    if (recent == 0 || address_offset(recent) != address_offset(fingerprint)) {
        recent = address_of(register_module(&module), fingerprint);
        atomic_store_explicit(slot, recent, memory_order_release);
    }
    *space = (placed_module){module.start, module.size, module.bias, address_module(recent)};
    remember_module(&module, *space);
    return space;
}

/* NULL if the address is in no module's code. */
static const placed_module *module_holding(uintptr_t address, placed_module *space)
{
    for (const known_module *known = known_modules;
         known < known_modules + KNOWN_MODULES && atomic_load_explicit(&known->ready, memory_order_acquire); known++) {
        if (address - known->module.start < known->module.size &&
            (known->base == 0 ||
             (ztk_os_module_base(address) == known->base && load_u64(known->build_id) == known->build_word)))
            return &known->module;
    }
    return ask_loader(address, space);
}

/* The stack ends before the first address that is in no module's code. */
static uint32_t place_stack(const uintptr_t *returns, size_t count, code_address *stack)
{
    placed_module space;
    size_t placed = 0;
    for (const placed_module *found; placed < count && (found = module_holding(returns[placed] - 1, &space));) {
        const placed_module module = *found;
        for (; placed < count && returns[placed] - 1 - module.start < module.size; placed++)
            stack[placed] = address_of(module.site, returns[placed] - 1 - module.bias);
    }
    return (uint32_t)placed;
}

OUT_OF_LINE ztk_site *ztk_with_stack(ztk_site *site, int depth, const void *frame)
{
    size_t limit = depth > 0 ? (size_t)min_u64((unsigned)depth & ~(unsigned)ZTK_UNWIND, STACK_LIMIT) : 0;
    uint32_t session = limit > 0 ? ztk_current_session() : 0;
    if (session == 0)
        return site;
    uintptr_t returns[STACK_LIMIT];
    code_address stack[STACK_LIMIT];
    frame = frame ? frame : __builtin_frame_address(0);
    size_t count = depth & ZTK_UNWIND || PEEK(always_unwind) ? ztk_os_unwind(frame, returns, limit)
                                                             : ztk_os_walk_frames(frame, returns, limit);
    uint32_t size = place_stack(returns, count, stack) * (uint32_t)sizeof *stack;
    if (size > 0)
        emit_text(WORD_STACK, site, (stored_text){(const char *)stack, size, 0});
    return site;
}
