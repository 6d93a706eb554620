/* Sites for what Tracy's API names by a string or by a constant struct, neither of which has room for a site's id.
 *
 * They lie in one arena, of which only what is used takes memory, and are found through chains that are only ever
 * pushed on. So a look-up takes no lock, and is safe inside malloc and in a signal handler. */
#include "bindings/tracy.h"

#include "format/bytes.h"
#include "format/pool.h"

enum { ARENA_BYTES = 16 << 20, CHAIN_BITS = 14 };
enum { NAME, FUNCTION, FILE_NAME, PARTS };

/* A site by its content. Its texts follow it. */
typedef struct known_site {
    ztk_site site;
    struct known_site *next;
    ztk_site *stand_in;
    uint32_t sizes[PARTS];
} known_site;

/* A site by the address of its place. The place is compared too, since an address may come to hold another. */
typedef struct known_place {
    struct known_place *next;
    tracy_place place;
    uint32_t style;
    ztk_site site;
} known_place;

static alignas(64) char arena[ARENA_BYTES];
static _Atomic size_t arena_used;
static known_site *_Atomic site_chains[1 << CHAIN_BITS];
static known_place *_Atomic place_chains[1 << CHAIN_BITS];

/* It has the id for which the drain reports too many sites. */
static known_site overflow = {.site = {.id = POOL_SITE_OVERFLOW << 8, .name = "", .function = "", .file = ""}};

static void *take_room(size_t size)
{
    size = (size + 7) & ~(size_t)7;
    size_t used = PEEK(arena_used);
    do {
        if (size > ARENA_BYTES - used)
            return NULL;
    } while (!atomic_compare_exchange_weak(&arena_used, &used, used + size));
    return arena + used;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15U;
}

static uint64_t mix_text(uint64_t hash, text t)
{
    if (t.size < sizeof(uint64_t)) {
        uint64_t word = 0;
        for (size_t i = 0; i < t.size; i++)
            word = word << 8 | (unsigned char)t.data[i];
        return mix(hash, word);
    }
    for (size_t i = 0; i + sizeof(uint64_t) < t.size; i += sizeof(uint64_t))
        hash = mix(hash, load_u64(t.data + i));
    return mix(hash, load_u64(t.data + t.size - sizeof(uint64_t)));
}

/* One byte past the limit has the client mark it as cut. */
static text part_of(const char *data, size_t size)
{
    return data ? (text){data, (size_t)min_u64(size, TEXT_LIMIT + 1)} : (text){"", 0};
}

static text part_of_string(const char *string)
{
    return part_of(string, string ? strlen(string) : 0);
}

static bool site_holds(const known_site *known, uint32_t line, uint32_t style, const text parts[PARTS])
{
    const char *at = (const char *)(known + 1);
    for (size_t i = 0; i < PARTS; at += parts[i++].size + 1) {
        if (known->sizes[i] != parts[i].size || (parts[i].size > 0 && memcmp(at, parts[i].data, parts[i].size) != 0))
            return false;
    }
    return known->site.line == line && known->site.color == style;
}

static known_site *new_site(uint32_t line, uint32_t style, const text parts[PARTS])
{
    known_site *known = take_room(sizeof *known + parts[0].size + parts[1].size + parts[2].size + PARTS);
    if (!known)
        return NULL;
    const char *copies[PARTS];
    char *at = (char *)(known + 1);
    for (size_t i = 0; i < PARTS; at += parts[i++].size + 1) {
        copies[i] = memcpy(at, parts[i].data, parts[i].size);
        known->sizes[i] = (uint32_t)parts[i].size;
    }
    known->site = (ztk_site){0, line, style, copies[NAME], copies[FUNCTION], copies[FILE_NAME]};
    return known;
}

static ztk_site *site_for(uint32_t line, uint32_t style, const text parts[PARTS])
{
    uint64_t hash = mix_text(mix_text((uint64_t)style << 32 | line, parts[NAME]), parts[FILE_NAME]);
    known_site *_Atomic *chain = &site_chains[hash >> (64 - CHAIN_BITS)];
    known_site *head = atomic_load_explicit(chain, memory_order_acquire);
    known_site *made = NULL;
    do {
        for (known_site *known = head; known; known = known->next) {
            if (site_holds(known, line, style, parts))
                return &known->site;
        }
        if (!made && !(made = new_site(line, style, parts)))
            return &overflow.site;
        made->next = head;
    } while (!atomic_compare_exchange_strong(chain, &head, made));
    return &made->site;
}

ztk_site *ztk_tracy_site_named(const char *name, size_t size, uint32_t style)
{
    return site_for(0, style, (text[PARTS]){part_of(name, size), {"", 0}, {"", 0}});
}

ztk_site *ztk_tracy_site_at(uint32_t line, const char *file, size_t file_size, const char *function,
                            size_t function_size, uint32_t color)
{
    text named = part_of(function, function_size);
    return site_for(line, ZTK_I_TRACY_COLOR(color), (text[PARTS]){named, named, part_of(file, file_size)});
}

ztk_site *ztk_tracy_renamed_site(const ztk_site *site, const char *name, size_t size)
{
    return site_for(site->line, site->color,
                    (text[PARTS]){part_of(name, size), part_of_string(site->function), part_of_string(site->file)});
}

ztk_site **ztk_tracy_stand_in(ztk_site *site)
{
    return &((known_site *)site)->stand_in;
}

/* Two threads may add one place at once, which only wastes an entry. */
static __attribute__((noinline)) ztk_site *add_place(known_place *_Atomic *chain, const void *at, uint32_t style)
{
    tracy_place place;
    memcpy(&place, at, sizeof place);
    ztk_site *site = site_for(place.line, ZTK_I_TRACY_COLOR(place.color) | style,
                              (text[PARTS]){part_of_string(place.name ? place.name : place.function),
                                            part_of_string(place.function), part_of_string(place.file)});
    known_place *known = site == &overflow.site ? NULL : take_room(sizeof *known);
    if (!known)
        return site;
    *known =
        (known_place){PEEK(*chain), place, style, {0, site->line, site->color, site->name, site->function, site->file}};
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
