/* Sites that are made at run time, and last for good.
 *
 * They lie in one mapping, of which only what is used takes memory, and are found through chains that are only ever
 * pushed on. So a look-up takes no lock, and is safe inside malloc and in a signal handler. */
#include "client/events/adapting.h"
#include "format/bytes.h"
#include "format/pool.h"
#include "platform/os.h"

#include <errno.h>

enum { MADE_BYTES = 16 << 20, MADE_CHAIN_BITS = 14, MADE_PARTS = 3 };

/* Its name, function and file follow it. */
typedef struct made_site {
    lasting_site kept;
    struct made_site *next;
    uint32_t sizes[MADE_PARTS];
} made_site;

typedef struct {
    _Atomic size_t used;
    made_site *_Atomic chains[1 << MADE_CHAIN_BITS];
    alignas(64) char room[MADE_BYTES / (sizeof(void *) < 8 ? 8 : 1)];
} made_site_store;

static made_site_store *_Atomic made_sites;

/* It has the id for which the drain reports too many sites. */
static lasting_site one_too_many = {.site = {.id = POOL_SITE_OVERFLOW << 8, .name = "", .function = "", .file = ""}};

/* NULL if there is no memory. */
static made_site_store *site_store(void)
{
    made_site_store *store = atomic_load_explicit(&made_sites, memory_order_acquire);
    if (LIKELY(store))
        return store;
    int saved_errno = errno;
    made_site_store *own = ztk_os_map_unlocked(sizeof *own);
    if (!own || atomic_compare_exchange_strong(&made_sites, &store, own))
        store = own;
    else
        ztk_os_unmap(own, sizeof *own);
    errno = saved_errno;
    return store;
}

void *ztk_site_room(size_t size)
{
    made_site_store *store = site_store();
    size = (size + 7) & ~(size_t)7;
    size_t used = store ? PEEK(store->used) : 0;
    do {
        if (!store || size > sizeof store->room - used)
            return NULL;
    } while (!atomic_compare_exchange_weak(&store->used, &used, used + size));
    return store->room + used;
}

static uint64_t mix_word(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15U;
}

static uint64_t mix_text(uint64_t hash, text t)
{
    if (t.size < sizeof(uint64_t)) {
        uint64_t word = 0;
        for (size_t i = 0; i < t.size; i++)
            word = word << 8 | (unsigned char)t.data[i];
        return mix_word(hash, word);
    }
    for (size_t i = 0; i + sizeof(uint64_t) < t.size; i += sizeof(uint64_t))
        hash = mix_word(hash, load_u64(t.data + i));
    return mix_word(hash, load_u64(t.data + t.size - sizeof(uint64_t)));
}

/* One byte past the limit has the client mark it as cut. */
static text site_part(const char *data, size_t size)
{
    return data ? (text){data, (size_t)min_u64(size, TEXT_LIMIT + 1)} : (text){"", 0};
}

static bool is_made_of(const made_site *made, uint32_t line, uint32_t style, const text parts[MADE_PARTS])
{
    const char *at = (const char *)(made + 1);
    for (size_t i = 0; i < MADE_PARTS; at += parts[i++].size + 1) {
        if (made->sizes[i] != parts[i].size || (parts[i].size > 0 && memcmp(at, parts[i].data, parts[i].size) != 0))
            return false;
    }
    return made->kept.site.line == line && made->kept.site.color == style;
}

static made_site *make_site(uint32_t line, uint32_t style, const text parts[MADE_PARTS])
{
    made_site *made = ztk_site_room(sizeof *made + parts[0].size + parts[1].size + parts[2].size + MADE_PARTS);
    if (!made)
        return NULL;
    const char *copies[MADE_PARTS];
    char *at = (char *)(made + 1);
    for (size_t i = 0; i < MADE_PARTS; at += parts[i++].size + 1) {
        copies[i] = memcpy(at, parts[i].data, parts[i].size);
        made->sizes[i] = (uint32_t)parts[i].size;
    }
    made->kept.site = (ztk_site){0, line, style, copies[0], copies[1], copies[2], NULL};
    return made;
}

ztk_site *ztk_site_make(const char *name, size_t name_size, const char *function, size_t function_size,
                        const char *file, size_t file_size, uint32_t line, uint32_t style)
{
    made_site_store *store = site_store();
    if (!store)
        return &one_too_many.site;
    const text parts[] = {site_part(name, name_size), site_part(function, function_size), site_part(file, file_size)};
    uint64_t hash = mix_text(mix_text((uint64_t)style << 32 | line, parts[0]), parts[2]);
    made_site *_Atomic *chain = &store->chains[hash >> (64 - MADE_CHAIN_BITS)];
    made_site *head = atomic_load_explicit(chain, memory_order_acquire);
    made_site *own = NULL;
    do {
        for (made_site *made = head; made; made = made->next) {
            if (is_made_of(made, line, style, parts))
                return &made->kept.site;
        }
        if (!own && !(own = make_site(line, style, parts)))
            return &one_too_many.site;
        own->next = head;
    } while (!atomic_compare_exchange_strong(chain, &head, own));
    return &own->kept.site;
}

ztk_site *ztk_site_named(const ztk_site *like, const char *name, size_t size)
{
    text own = name ? (text){name, size} : text_of("(null)");
    text function = text_of(like->function);
    text file = text_of(like->file);
    return ztk_site_make(own.data, own.size, function.data, function.size, file.data, file.size, like->line,
                         like->color);
}
