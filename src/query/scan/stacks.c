#include "query/scan/stacks.h"

#include "query/scan/events.h"

#include <inttypes.h>

enum { STACKS_LIMIT_BYTES = 64 << 20 };

/* In `addresses`, a value is the place of the address's first frame above the count of its frames. */
enum { COUNT_BITS = 8 };

static bool is_marked_with_stack(event_kind kind)
{
    return kind == EVENT_BEGIN || kind == EVENT_SKIPPED_ZONE || kind == EVENT_MESSAGE ||
           kind == EVENT_MESSAGE_LITERAL || kind == EVENT_ALLOC || kind == EVENT_REALLOC_END || kind == EVENT_FREE;
}

uint32_t stack_number(stack_table *s, text stored)
{
    uint32_t known = stored.size > 0 ? ztk_intern_find(&s->stacks, stored) : 0;
    if (known || stored.size == 0)
        return known;
    if (s->stacks.keys.size >= STACKS_LIMIT_BYTES) {
        scanner in = scanner_of(stored);
        next_address(&in, &(code_address){0});
        stored.size -= scanner_left(&in);
        s->shortened = true;
    }
    return ztk_intern(&s->stacks, stored);
}

static const symbol *symbol_at(stack_table *s, code_address address)
{
    catalog *c = &s->trace->catalog;
    if (!symbol_store_find(&c->symbols, address)) {
        if (!s->resolver)
            s->resolver = resolver_open((symbol_search){0});
        const symbol *found = resolve(s->resolver, catalog_site(c, address_module(address)), address_offset(address));
        symbol_store_put(&c->symbols, address, found);
        s->looked_up |= found->state == SYMBOL_NAMED;
    }
    return symbol_store_find(&c->symbols, address);
}

static void add_frame(stack_table *s, stack_frame frame)
{
    bytes key = {0};
    ztk_bytes_sized(&key, catalog_site(&s->trace->catalog, frame.module)->name);
    bytes_add(&key, frame.function);
    frame.function_id = ztk_intern(&s->function_keys, bytes_text(&key));
    ztk_bytes_free(&key);
    if (frame.function_id > s->functions.count)
        *vec_add(&s->functions) = frame;
    *vec_add(&s->frames) = frame;
}

static void count_nameless(stack_table *s, uint32_t module, symbol_state state)
{
    for (uint32_t i = s->nameless.count; i-- > 0;) {
        if (s->nameless.items[i].module == module && s->nameless.items[i].state == state) {
            s->nameless.items[i].addresses++;
            return;
        }
    }
    *vec_add(&s->nameless) = (nameless_module){module, state, 1};
}

static void add_nameless(stack_table *s, stack_frame frame, const symbol *found)
{
    const site_record *module = catalog_site(&s->trace->catalog, frame.module);
    bytes name = {0};
    bytes_add(&name, address_of(frame.module, frame.offset) == STACK_CUT ? text_of("(stack cut)") : module->name);
    if (module->kind == SITE_MODULE) {
        bytes_printf(&name, "+0x%" PRIx64, frame.offset - found->into_function);
        count_nameless(s, frame.module, found->state);
    }
    frame.function = arena_copy(&s->texts, bytes_text(&name));
    frame.file = text_of("");
    ztk_bytes_free(&name);
    add_frame(s, frame);
}

static uint64_t expand(stack_table *s, code_address address)
{
    uint32_t first = s->frames.count;
    const symbol *found = symbol_at(s, address);
    stack_frame frame = {.module = address_module(address), .offset = address_offset(address)};
    if (found->count == 0)
        add_nameless(s, frame, found);
    if (found->lacks_split_unit)
        count_nameless(s, frame.module, SYMBOL_NAMED);
    for (uint32_t i = s->without_inlines && found->count > 0 ? found->count - 1 : 0; i < found->count; i++) {
        frame.function = found->frames[i].function;
        frame.file = found->frames[i].file;
        frame.line = found->frames[i].line;
        frame.inlined = i + 1 < found->count;
        frame.named = true;
        add_frame(s, frame);
    }
    return (uint64_t)first << COUNT_BITS | (s->frames.count - first);
}

void stack_frames(stack_table *s, uint32_t stack, frame_list *out)
{
    out->count = 0;
    scanner in = scanner_of(stack ? ztk_intern_key(&s->stacks, stack) : text_of(""));
    code_address address;
    for (size_t depth = 0; depth < STORED_STACK_LIMIT && next_address(&in, &address); depth++) {
        uint64_t place = map_get(&s->addresses, address);
        if (place == 0)
            map_set(&s->addresses, address, place = expand(s, address));
        for (uint64_t i = 0; i < place % (1U << COUNT_BITS); i++)
            *vec_add(out) = s->frames.items[(place >> COUNT_BITS) + i];
    }
}

uint32_t stack_by_source(stack_table *s, uint32_t stack)
{
    while (s->sources.count <= stack)
        *vec_add(&s->sources) = 0;
    if (stack == 0 || s->sources.items[stack] != 0)
        return s->sources.items[stack];
    frame_list frames = {0};
    bytes key = {0};
    stack_frames(s, stack, &frames);
    vec_each (const stack_frame, frame, &frames) {
        ztk_bytes_varint(&key, frame->function_id);
        ztk_bytes_varint(&key, frame->line);
        ztk_bytes_varint(&key, (uint32_t)ztk_hash(frame->file));
    }
    uint32_t source = ztk_intern(&s->source_keys, bytes_text(&key));
    if (source > s->first_of_source.count)
        *vec_add(&s->first_of_source) = stack;
    vec_free(&frames);
    ztk_bytes_free(&key);
    s->sources.items[stack] = s->first_of_source.items[source - 1];
    return s->sources.items[stack];
}

static uint64_t waiting_key(uint32_t track, uint32_t site)
{
    return (uint64_t)track << 32 | site;
}

/* A zone that is named at run time has a site of its own, made from the one that its stack was recorded at. */
static uint32_t site_in_source(const stack_table *s, uint32_t site)
{
    uint64_t base = catalog_site(&s->trace->catalog, site)->base;
    return base != SITE_UNKNOWN ? (uint32_t)base : site;
}

uint32_t stack_of_event(stack_table *s, const event *e)
{
    if (e->kind == EVENT_STACK) {
        uint32_t stack = stack_number(s, e->payload);
        if (stack != 0)
            map_set(&s->waiting, waiting_key(e->track, e->site), stack);
    } else if (e->kind == EVENT_LOST && e->site == LOSS_POOL_FULL) {
        /* The event that a stack waits for may be among those lost. */
        map kept = {0};
        map_each (entry, &s->waiting) {
            if (entry->key >> 32 != e->track)
                map_set(&kept, entry->key, entry->value.number);
        }
        map_free(&s->waiting);
        s->waiting = kept;
    } else if (s->waiting.count > 0 && is_marked_with_stack(e->kind)) {
        uint64_t key = waiting_key(e->track, site_in_source(s, e->site));
        uint32_t stack = (uint32_t)map_get(&s->waiting, key);
        map_remove(&s->waiting, key);
        return stack_by_source(s, stack);
    }
    return 0;
}

typedef struct {
    stack_table *table;
    uint32_t site, stack;
    uint64_t time_ns;
} stack_search;

static void try_event(void *context, const event *e, text unused)
{
    (void)unused;
    stack_search *search = context;
    uint32_t stack = stack_of_event(search->table, e);
    if (stack != 0 && e->time_ns == search->time_ns && e->site == search->site)
        search->stack = stack;
}

static bool note_latest(void *latest_ns, const extent *block)
{
    *(uint64_t *)latest_ns = max_u64(*(uint64_t *)latest_ns, block->first_ns);
    return false;
}

uint32_t stack_at(stack_table *s, uint32_t track, uint32_t site, uint64_t time_ns)
{
    if (!(s->trace->kinds & KIND_BIT(EVENT_STACK)))
        return 0;
    map tracks = {0};
    map_set(&tracks, track, 1);
    /* Its stack is in the last block with stacks that begins before it, or in one that begins with it. */
    uint64_t from_ns = 0;
    trace_visit(s->trace, &(selection){0, time_ns, KIND_BIT(EVENT_STACK), &tracks, false},
                &(visitor){.enter_block = note_latest, .context = &from_ns});
    stack_search search = {s, site, 0, time_ns};
    each_event(s->trace, &(selection){from_ns ? from_ns : time_ns, time_ns + 1, KINDS_ALL_EVENTS, &tracks, false},
               false, try_event, &search);
    map_free(&s->waiting);
    map_free(&tracks);
    return search.stack;
}

bool stack_is_cut(const stack_table *s, uint32_t stack)
{
    scanner in = scanner_of(stack ? ztk_intern_key(&s->stacks, stack) : text_of(""));
    code_address last = 0;
    while (next_address(&in, &last)) {
    }
    return last == STACK_CUT;
}

void stack_table_free(stack_table *s)
{
    vec_free(&s->functions);
    vec_free(&s->nameless);
    ztk_intern_free(&s->stacks);
    ztk_intern_free(&s->function_keys);
    ztk_intern_free(&s->source_keys);
    vec_free(&s->first_of_source);
    vec_free(&s->sources);
    map_free(&s->addresses);
    map_free(&s->waiting);
    vec_free(&s->frames);
    resolver_close(s->resolver);
    arena_free(&s->texts);
    *s = (stack_table){0};
}

/* ---- Naming a whole trace ---- */

static void list_addresses(void *addresses, const event *e, text unused)
{
    (void)unused;
    scanner in = scanner_of(split_stacked(e->kind, e->payload).stack);
    for (code_address address; next_address(&in, &address);)
        map_set(addresses, address, 1);
}

static int knowledge_in(const symbol *s)
{
    if (s->state == SYMBOL_NAMED)
        return s->frames[0].file.size > 0 ? 5 - s->lacks_split_unit : 3;
    return s->state == SYMBOL_NONE ? 1 + (s->into_function > 0) : 0;
}

naming_totals name_addresses(trace *t, symbol_search search, bool again)
{
    naming_totals totals = {0};
    if (!(t->kinds & STACKED_KINDS))
        return totals;
    map addresses = {0};
    each_event(t, &(selection){0, UINT64_MAX, STACKED_KINDS, NULL, false}, false, list_addresses, &addresses);
    resolver *r = resolver_open(search);
    symbol_store *store = &t->catalog.symbols;
    map_each (entry, &addresses) {
        const symbol *known = symbol_store_find(store, entry->key);
        if (!known || again) {
            const symbol *found =
                resolve(r, catalog_site(&t->catalog, address_module(entry->key)), address_offset(entry->key));
            if (!known || knowledge_in(found) > knowledge_in(known))
                symbol_store_put(store, entry->key, found);
        }
        totals.addresses++;
        totals.named += symbol_store_find(store, entry->key)->state == SYMBOL_NAMED;
    }
    resolver_close(r);
    map_free(&addresses);
    return totals;
}
