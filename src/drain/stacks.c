/* From a pool's call stacks, whose modules are sites of the pool, to the trace's. */
#include "drain/stacks.h"

#include "format/stacks.h"
#include "platform/heap.h"

static OUT_OF_LINE uint32_t meet_module(source *s, uint32_t key)
{
    site_record site;
    if (key == POOL_SITE_OVERFLOW || !ztk_read_site(s, key, &site))
        return SITE_UNKNOWN;
    site.kind = SITE_MODULE;
    return ztk_source_keep_site(s, key, &site);
}

static void remember_stack(source *s, const uint64_t *words, size_t count, text stored)
{
    if (!s->recent_stacks)
        s->recent_stacks = ztk_heap_zeroed(RECENT_STACK_COUNT * sizeof *s->recent_stacks);
    if (!s->recent_stacks || count > RECENT_STACK_WORDS || stored.size >= RECENT_STACK_BYTES)
        return;
    recent_stack *recent = &s->recent_stacks[recent_stack_place(words, count)];
    recent->size = count * sizeof *words;
    memcpy(recent->words, words, count * sizeof *words);
    recent->stored[0] = (char)stored.size;
    memcpy(recent->stored + 1, stored.data, stored.size);
}

void ztk_mark_stack(source *s, track_builder *b, uint32_t site, text addresses, uint64_t time_ns)
{
    code_address words[STACK_LIMIT];
    char stored[STACK_LIMIT * STORED_ADDRESS_MAX_BYTES];
    char *at = stored;
    const uint64_t *in_pool = (const void *)addresses.data;
    size_t count = (size_t)min_u64(addresses.size / sizeof *words, STACK_LIMIT);
    for (size_t i = 0; i < count; i++) {
        words[i] = read_word(&in_pool[i]);
        uint32_t key = address_module(words[i]);
        uint32_t module = known_site(s->sites, key);
        at = put_address(at, address_of(LIKELY(module != SITE_UNKNOWN) ? module : meet_module(s, key), words[i]));
    }
    ztk_builder_mark(b, tag_of(EVENT_STACK, site), time_ns, (text){stored, (size_t)(at - stored)});
    remember_stack(s, words, count, (text){stored, (size_t)(at - stored)});
}

void ztk_forget_stacks(source *s)
{
    ztk_heap_free(s->recent_stacks, s->recent_stacks ? RECENT_STACK_COUNT * sizeof *s->recent_stacks : 0);
    s->recent_stacks = NULL;
}
