/* Numbers for functions, and sites for them. Nothing here takes a lock. If two threads meet a function at once it may
 * get two numbers, which lead to one site. */
#include "client/events/choosing.h"
#include "client/events/stacks.h"
#include "preload/functions/functions.h"

_Atomic uint32_t function_ids[FUNCTION_LIMIT];
hooked_function *_Atomic hooked_functions;
hooked_module *_Atomic hooked_modules;

static _Atomic uint32_t functions_numbered;

static void count_want_of_room(void)
{
    static _Atomic bool said;
    atomic_fetch_add(&client()->pool.header->lost_without_writer, 1);
    if (!atomic_exchange(&said, true))
        ztk_complain("some functions are not recorded: memory is short, or there are more than %d", FUNCTION_LIMIT - 1);
}

uint32_t number_functions(uint32_t count)
{
    size_t size = FUNCTION_LIMIT * sizeof(hooked_function);
    hooked_function *own = hooked_functions ? NULL : ztk_os_map_unlocked(size);
    if (own && !atomic_compare_exchange_strong(&hooked_functions, &(hooked_function *){NULL}, own))
        ztk_os_unmap(own, size);
    uint32_t before = PEEK(functions_numbered);
    do {
        if (!hooked_functions || count >= FUNCTION_LIMIT - before) {
            count_want_of_room();
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&functions_numbered, &before, before + count));
    return before + 1;
}

hooked_module *meet_module(const os_module *loaded)
{
    uint32_t site = ztk_register_module(loaded);
    hooked_module *m = hooked_modules;
    while (m && (m->site != site || m->size != loaded->size))
        m = m->next;
    bool is_new = !m;
    if (is_new && site != POOL_SITE_OVERFLOW)
        m = ztk_os_map_unlocked(sizeof *m + (loaded->size / BYTES_A_CALLING_FUNCTION + 1) * sizeof *m->callers);
    if (!m) {
        count_want_of_room();
        return NULL;
    }
    m->site = site;
    m->size = loaded->size;
    m->bias = loaded->bias;
    m->start = loaded->start;
    for (m->next = is_new ? hooked_modules : m->next;
         is_new && !atomic_compare_exchange_weak(&hooked_modules, &m->next, m);)
        continue;
    return m;
}

uint32_t function_starting_at(uintptr_t address)
{
    os_module loaded;
    hooked_module *m = known_module_at(address);
    _Atomic uint32_t *known = m ? &m->callers[(address - m->start) / BYTES_A_CALLING_FUNCTION] : NULL;
    if (known && *known != 0)
        return *known;
    if (!ztk_os_module_at(address, &loaded) || (!m && !(m = meet_module(&loaded))))
        return 0;
    uint32_t number = number_functions(1);
    if (number != 0) {
        hooked_functions[number] = (hooked_function){(uint32_t)(address - m->bias), m->site, .hooks = NULL};
        ask_about_functions(&loaded, &hooked_functions[number], 1);
        m->callers[(address - m->start) / BYTES_A_CALLING_FUNCTION] = number;
    }
    return number;
}

uint32_t patched_function_at(uintptr_t address)
{
    const hooked_module *m = known_module_at(address);
    if (!m)
        return 0;
    uint32_t found = m->first_function;
    for (uint32_t left = m->function_count; left > 1; left -= left / 2)
        found += hooked_functions[found + left / 2].address <= address - m->bias ? left / 2 : 0;
    return found;
}

uint32_t register_function(uint32_t number)
{
    uint32_t id = function_ids[number];
    if (id != 0)
        return id;
    const hooked_function *f = &hooked_functions[number];
    uint32_t bits = ztk_site_register(client(), &(ztk_site){.line = f->address, .color = FUNCTION_STYLE + f->module});
    if (atomic_compare_exchange_strong(&function_ids[number], &id, f->skipped ? bits | SITE_LEFT_OUT : bits) &&
        f->skipped)
        ztk_note_absence(client(), bits, ABSENT_SKIPPED);
    return function_ids[number];
}

void cull_function(uint32_t number)
{
    uint32_t id = atomic_fetch_or(&function_ids[number], SITE_LEFT_OUT);
    if (!(id & SITE_LEFT_OUT))
        ztk_note_absence(client(), id, ABSENT_CULLED);
}
