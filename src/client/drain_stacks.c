/* From a pool's call stacks, whose modules are sites of the pool, to the trace's. */
#include "client/drain.h"

#include "format/stacks.h"

static __attribute__((noinline)) uint32_t meet_module(source *s, uint32_t key)
{
    site_record site;
    if (key == POOL_SITE_OVERFLOW || !ztk_read_site(s, key, &site) ||
        !ARRAY_RESERVE(s->sites, s->site_capacity, key + 1))
        return SITE_UNKNOWN;
    site.kind = SITE_MODULE;
    s->sites[key] = ztk_stream_site(&s->drain->stream, &site);
    return s->sites[key];
}

void ztk_mark_stack(source *s, track_builder *b, uint32_t site, text addresses, uint64_t time_ns)
{
    char stored[STACK_LIMIT * STORED_ADDRESS_MAX_BYTES];
    char *at = stored;
    const uint64_t *words = (const void *)addresses.data;
    for (size_t i = 0; i < min_u64(addresses.size / sizeof *words, STACK_LIMIT); i++) {
        code_address address = read_word(&words[i]);
        uint32_t key = address_module(address);
        bool met = key < s->site_capacity && s->sites[key] != SITE_UNKNOWN;
        at = put_address(at, address_of(LIKELY(met) ? s->sites[key] : meet_module(s, key), address));
    }
    ztk_builder_mark(b, tag_of(EVENT_STACK, site), time_ns, (text){stored, (size_t)(at - stored)});
}
