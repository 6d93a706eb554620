/* Call stacks. Each address is placed in its module at once, since another may be loaded there later. A module is a
 * site, so it reaches the child of a fork, and a capture that comes late, as any other does. */
#include "client/events/stacks.h"

#include "client/events/emit.h"
#include "format/stacks.h"
#include "platform/unwind.h"

_Static_assert(ZTK_STACK_LIMIT == STACK_LIMIT, "the header states the format's limit");

enum {
    KNOWN_MODULES = 64,
    RECENT_MODULES = 256,
    HOMES = 256,
    LINE_BYTES = 64,
    SAMPLED_CODE_BYTES = 256,
    MODULE_PATH_BYTES = 1024
};

typedef struct {
    uintptr_t start, size, bias;
    uint32_t site;
    bool permanent;
} placed_module;

typedef struct {
    placed_module module;
    /* For one that can be unloaded: where it lies, and the first word of its build id, which is in its first page. */
    uintptr_t base, size;
    const void *build_id;
    uint64_t build_word;
    _Atomic bool ready;
} known_module;

/* Only ever added to. */
static known_module known_modules[KNOWN_MODULES];
static _Atomic uint32_t known_module_count;

/* Sites, each above the rest of the module's fingerprint, as a code_address has it above the offset. */
static POOL_U64 recent_modules[RECENT_MODULES];

/* Asking the loader whether a plug-in is still the same one takes longer than the walk. But a macro's site lies in its
 * plug-in, and starts without an id each time that is loaded; so it is asked once for each. These are addresses of such
 * sites, each times KNOWN_MODULES and plus the index of its home. */
static POOL_U64 homes[HOMES];

static _Atomic bool always_unwind;

CONSTRUCTOR(choose_unwinder, 102)
{
    const char *asked = ztk_os_variable("ZONETICK_UNWIND");
    if (asked && strcmp(asked, "0") != 0) {
#if OS_HAS_FRAME_RULES
        if (!ztk_os_unwind_by_rules(FRAME_ADDRESS(), &(os_unwinding){.limit = 0}))
#endif
            ztk_os_prepare_unwinder();
        POKE(always_unwind, true);
    }
}

OUT_OF_LINE uint32_t ztk_register_module(const os_module *module)
{
    char path[MODULE_PATH_BYTES];
    char identity[IDENTITY_BYTES] = "";
    ztk_os_module_path(module, path, sizeof path);
    if (module->build_id_size > 0)
        ztk_identity_of_build(module->build_id, module->build_id_size, identity);
    else if (module->first_code)
        ztk_identity_of_code(module->first_code, module->first_code_size, identity);
    return tag_site(ztk_site_register(client(), &(ztk_site){.name = ztk_module_name(path), identity, path, NULL}));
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
        known->size = module->mapped_size;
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
        recent = address_of(ztk_register_module(&module), fingerprint);
        atomic_store_explicit(slot, recent, memory_order_release);
    }
    *space = (placed_module){module.start, module.size, module.bias, address_module(recent), module.permanent};
    remember_module(&module, *space);
    return space;
}

static _Atomic uint64_t *home_slot(const ztk_site *site)
{
    return &homes[(uintptr_t)site / sizeof *site % HOMES];
}

/* `site` is a macro's, or NULL. */
static bool is_still_loaded(const known_module *known, uintptr_t address, const ztk_site *site)
{
    uint64_t home = (uint64_t)(uintptr_t)site * KNOWN_MODULES + (uint64_t)(known - known_modules);
    if (site && PEEK(*home_slot(site)) == home)
        return true;
    if (ztk_os_module_base(address) != known->base || load_u64(known->build_id) != known->build_word)
        return false;
    if (site && (uintptr_t)site - known->base < known->size)
        POKE(*home_slot(site), home);
    return true;
}

/* NULL if the address is in no module's code. */
static const placed_module *module_holding(uintptr_t address, const ztk_site *site, placed_module *space)
{
    for (const known_module *known = known_modules;
         known < known_modules + KNOWN_MODULES && atomic_load_explicit(&known->ready, memory_order_acquire); known++) {
        if (address - known->module.start < known->module.size &&
            (known->base == 0 || is_still_loaded(known, address, site)))
            return &known->module;
    }
    return ask_loader(address, space);
}

/* The stack ends before the first address that is in no module's code. */
static uint32_t place_stack(const uintptr_t *returns, size_t count, const ztk_site *site, code_address *stack)
{
    placed_module space;
    size_t placed = 0;
    for (const placed_module *found; placed < count && (found = module_holding(returns[placed] - 1, site, &space));) {
        const uintptr_t start = found->start + 1;
        const uintptr_t size = found->size;
        const code_address first = address_of(found->site, found->start - found->bias);
        for (uintptr_t within; placed < count && (within = returns[placed] - start) < size; placed++)
            stack[placed] = first + within;
    }
    return (uint32_t)placed;
}

#if OS_HAS_FRAME_RULES
typedef struct {
    const ztk_site *site;
    placed_module last; /* it has a frame on this stack, and so stays loaded */
} code_naming;

static uint64_t name_code(void *context, uintptr_t address, bool *permanent)
{
    code_naming *naming = context;
    placed_module *last = &naming->last;
    if (address - last->start >= last->size) {
        const placed_module *found = module_holding(address, naming->site, last);
        if (!found || found->site == POOL_SITE_OVERFLOW)
            return 0;
        *last = *found;
    }
    *permanent = last->permanent;
    return address_of(last->site, address - last->bias);
}
#endif

/* A stack that ends early says so, unless it has the smaller depth that was asked for. */
static uint32_t unwind_stack(const void *frame, size_t limit, const ztk_site *site, code_address *stack)
{
    os_unwinding u = {.names = stack, .limit = limit};
#if OS_HAS_FRAME_RULES
    code_naming naming = {.site = site};
    u.name = name_code;
    u.context = &naming;
    if (!ztk_os_unwind_by_rules(frame, &u))
#endif
    {
        uintptr_t returns[STACK_LIMIT];
        size_t found = ztk_os_unwind(frame, returns, limit);
        u.count = place_stack(returns, found, site, stack);
        u.whole = u.count == found && found < limit;
    }
    if (!u.whole && (u.count < limit || limit == STACK_LIMIT)) {
        u.count -= u.count == STACK_LIMIT;
        stack[u.count++] = STACK_CUT;
    }
    return (uint32_t)u.count;
}

uint32_t ztk_unwind_stack(const void *frame, code_address stack[STACK_LIMIT])
{
    return unwind_stack(frame, STACK_LIMIT, NULL, stack);
}

static uint32_t walk_stack(const void *frame, size_t limit, const ztk_site *site, code_address *stack)
{
    uintptr_t returns[STACK_LIMIT];
    return place_stack(returns, ztk_os_walk_frames(frame, returns, limit), site, stack);
}

/* Each record asks for one line ahead, and a stack may be several long. */
static void fetch_room(size_t size)
{
    const char *next = (const char *)ztk_thread.writer + PEEK(ztk_thread.writer->cursor);
    for (size_t ahead = 0; ahead < size; ahead += LINE_BYTES)
        prefetch_to_write(next + ahead + LINE_BYTES, PREFETCH_BYTES);
}

OUT_OF_LINE ztk_site *ztk_with_stack(ztk_site *site, int depth, const void *frame)
{
    /* Before the site gets its id, whose release orders this for other threads. */
    if (UNLIKELY(site_bits(site) == 0))
        POKE(*home_slot(site), 0);
    size_t limit = depth > 0 ? (size_t)min_u64((unsigned)depth & ~(unsigned)ZTK_UNWIND, STACK_LIMIT) : 0;
    uint32_t session = limit > 0 ? ztk_current_session() : 0;
    if (session == 0)
        return site;
    code_address stack[STACK_LIMIT];
    const ztk_site *of_macro = frame ? NULL : site;
    frame = frame ? frame : FRAME_ADDRESS();
    uint32_t count = depth & ZTK_UNWIND || PEEK(always_unwind) ? unwind_stack(frame, limit, of_macro, stack)
                                                               : walk_stack(frame, limit, of_macro, stack);
    uint32_t size = count * (uint32_t)sizeof *stack;
    fetch_room(size);
    if (size > 0)
        emit_text(WORD_STACK, site, (stored_text){(const char *)stack, size, 0});
    return site;
}

void ztk_alloc_with_stack(ztk_site *site, event_kind kind, uintptr_t address, size_t size, const void *frame)
{
    uint32_t session = ztk_current_session();
    if (session == 0)
        return;
    code_address stack[STACK_LIMIT];
    stored_text stored = {(const char *)stack, unwind_stack(frame, STACK_LIMIT, NULL, stack) * (uint32_t)sizeof *stack,
                          0};
    uint32_t first_bytes = sized_record_bytes(stored.size);
    uint32_t both_bytes = first_bytes + record_size(word_for_event(EVENT_ALLOC), NO_TEXT);
    fetch_room(both_bytes);

    /* As events_ordered.c explains. */
    counter_fence();
    pool_writer *w = ztk_thread.writer;
    uint64_t nesting = PEEK(w->nesting_and_busy);
    uint32_t id = site_bits(site);
    record r;
    if (UNLIKELY(id == 0) || UNLIKELY(fast_depth(nesting) > NESTING_IN_FIBER) ||
        UNLIKELY(!record_try(w, nesting, both_bytes, true, &r))) {
        if (!(w = ztk_writer_enter(session, stack_pointer())))
            return;
        id = ztk_site_register(client(), site);
        if (!ztk_record_reserve(w, both_bytes, 0, &r)) {
            writer_leave(w);
            return;
        }
    }
    record_fill_text(&r, id + WORD_STACK, stored);
    r.halves += first_bytes / sizeof *r.halves;
    fill_and_commit(w, &r, word_for_event(kind == EVENT_ALLOC ? EVENT_ALLOC : EVENT_REALLOC_END), id, address, size,
                    NO_TEXT);
    writer_leave(w);
}
