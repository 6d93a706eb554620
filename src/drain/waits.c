/* From a pool's waits to zones. The program does not count them among its open zones, so that a call which never
 * returns, as after a longjmp, leaves nothing amiss. */
#include "format/waits.h"

#include "drain/drain.h"

static uint32_t site_of_wait(source *s, uint32_t key)
{
    site_record site;
    if (known_site(s->sites, key) != SITE_UNKNOWN || !ztk_read_site(s, key, &site))
        return known_site(s->sites, key);
    site.kind = SITE_WAIT;
    return ztk_source_keep_site(s, key, &site);
}

/* Not `last_ns`, which the start of a chunk moves on. */
static uint64_t last_event_ns(const track_builder *b)
{
    return b->batch.count > 0 ? b->batch.times_ns[b->batch.count - 1] : b->flushed_ns;
}

static bool open_wait(thread_reader *r, uint64_t time_ns)
{
    track_builder *b = builder_of(r);
    uint32_t depth = b->depth;
    if (depth < DEPTH_LIMIT)
        ztk_builder_open(b, r->wait_site, NO_KEY, time_ns);
    else
        ztk_mark_loss(b, LOSS_TOO_DEEP, 1, b->last_ns, b->last_ns);
    return r->waiting = b->depth > depth;
}

static void name_wait(thread_reader *r, text payload, size_t from, uint64_t time_ns)
{
    if (payload.size > from)
        ztk_builder_mark(builder_of(r), tag_of(EVENT_TEXT, r->wait_site), time_ns,
                         (text){payload.data + from, payload.size - from});
}

bool ztk_wait_begin(source *s, thread_reader *r, uint32_t key, text payload, uint32_t frames, uint64_t since_ns)
{
    track_builder *b = builder_of(r);
    uint64_t stack_bytes = (uint64_t)frames * sizeof(uint64_t);
    r->wait_site = site_of_wait(s, key);
    if (r->wait_site == SITE_UNKNOWN || payload.size < sizeof(wait_begin) + stack_bytes)
        return false;
    since_ns = max_u64(since_ns, last_event_ns(b));
    if (frames > 0)
        ztk_mark_stack(s, b, r->wait_site, (text){payload.data + sizeof(wait_begin), (size_t)stack_bytes}, since_ns);
    if (!open_wait(r, since_ns))
        return true;
    name_wait(r, payload, sizeof(wait_begin) + (size_t)stack_bytes, since_ns);
    uint64_t holder = load_u64(payload.data + offsetof(wait_begin, holder));
    if (holder != 0)
        ztk_builder_mark(b, tag_of(EVENT_HELD_BY, r->wait_site), since_ns, (text){(char *)&holder, sizeof holder});
    return true;
}

bool ztk_wait_end(thread_reader *r, text payload, uint64_t time_ns)
{
    if (payload.size < sizeof(wait_end))
        return false;
    /* After an interruption, the rest of the call is a wait of its own. */
    if (r->wait_site != SITE_UNKNOWN && (r->waiting || open_wait(r, last_event_ns(builder_of(r))))) {
        name_wait(r, payload, sizeof(wait_end), time_ns);
        ztk_builder_mark(builder_of(r), tag_of(EVENT_WOKEN, r->wait_site), time_ns,
                         (text){payload.data, sizeof(wait_end)});
        ztk_wait_interrupt(r, EVENT_END, time_ns);
    }
    r->wait_site = SITE_UNKNOWN;
    return true;
}

void ztk_wait_interrupt(thread_reader *r, event_kind how, uint64_t time_ns)
{
    track_builder *b = builder_of(r);
    if (r->waiting && b->depth > 0)
        ztk_builder_close(b, how, max_u64(time_ns, b->last_ns));
    r->waiting = false;
}
