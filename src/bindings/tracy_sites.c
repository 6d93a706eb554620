/* Sites for what Tracy's API names by a string or by a constant struct, neither of which has room for a site's id. As
 * in the client, a look-up takes no lock. */
#include "bindings/tracy.h"

#include "format/bytes.h"
#include "format/pool.h"

enum { CHAIN_BITS = 14 };

/* A site by the address of its place. The place is compared too, since an address may come to hold another. */
typedef struct known_place {
    struct known_place *next;
    tracy_place place;
    uint32_t style;
    ztk_site site;
} known_place;

static known_place *_Atomic place_chains[1 << CHAIN_BITS];

ztk_site *ztk_tracy_site_named(const char *name, size_t size, uint32_t style)
{
    return ztk_site_make(name, size, "", 0, "", 0, 0, style);
}

ztk_site *ztk_tracy_site_at(uint32_t line, const char *file, size_t file_size, const char *function,
                            size_t function_size, uint32_t color)
{
    return ztk_site_make(function, function_size, function, function_size, file, file_size, line,
                         ZTK_I_TRACY_COLOR(color));
}

ztk_site **ztk_tracy_stand_in(ztk_site *site)
{
    return &((lasting_site *)site)->stand_in;
}

/* Two threads may add one place at once, which only wastes an entry. */
static OUT_OF_LINE ztk_site *add_place(known_place *_Atomic *chain, const void *at, uint32_t style)
{
    tracy_place place;
    memcpy(&place, at, sizeof place);
    ztk_site like = {0, place.line, ZTK_I_TRACY_COLOR(place.color) | style, NULL, place.function, place.file, NULL};
    text name = text_of(place.name ? place.name : place.function);
    ztk_site *site = ztk_site_named(&like, name.data, name.size);
    known_place *known = ztk_site_room(sizeof *known);
    if (!known)
        return site;
    *known = (known_place){
        PEEK(*chain), place, style, {0, site->line, site->color, site->name, site->function, site->file, NULL}};
    if (atomic_load_explicit(AS_ATOMIC(uint32_t, site->id), memory_order_relaxed) == POOL_SITE_OVERFLOW << 8)
        known->site.id = POOL_SITE_OVERFLOW << 8;
    while (!atomic_compare_exchange_weak(chain, &known->next, known))
        continue;
    return &known->site;
}

static inline ztk_site *find_place(const tracy_place *place, uint32_t style)
{
    static const tracy_place nowhere = {.name = "(null)"};
    place = LIKELY(place) ? place : &nowhere;
    known_place *_Atomic *chain = &place_chains[(uintptr_t)place / sizeof *place % COUNT_OF(place_chains)];
    for (known_place *known = atomic_load_explicit(chain, memory_order_acquire); known; known = known->next) {
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): it has no padding */
        if (LIKELY(memcmp(&known->place, place, sizeof *place) == 0 && known->style == style))
            return &known->site;
    }
    return add_place(chain, place, style);
}

ztk_site *ztk_tracy_site_of(const tracy_place *place)
{
    return find_place(place, 0);
}

ztk_site *ztk_tracy_styled_site(const tracy_place *place, uint32_t style)
{
    return find_place(place, style);
}
