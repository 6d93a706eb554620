#include "convert/chrome.h"

#include "query/async.h"
#include "query/lock_replay.h"
#include "query/memory_replay.h"
#include "query/requests.h"

#include <inttypes.h>
#include <stdio.h>

static bool touches_range(const exporter *x, uint32_t track, uint64_t begin_ns, uint64_t end_ns)
{
    return selects_track(x->range, track) && end_ns >= x->range->from_ns && begin_ns < x->range->to_ns;
}

static void put_span(void *context, const event *span, text unused)
{
    (void)unused;
    exporter *x = context;
    char arguments[48];
    snprintf(arguments, sizeof arguments, "{\"id\":%" PRIu64 "}", event_word(span, 0));
    chrome_put_pair(x, span->track, span->begin_ns, span->kind == EVENT_END ? span->time_ns : 0, "span",
                    catalog_site(&x->trace->catalog, span->site)->name, arguments);
}

static void put_lock_time(exporter *x, const char *category, const lock *l, const lock_party *party, uint64_t end_ns)
{
    char arguments[96];
    snprintf(arguments, sizeof arguments, "{\"address\":\"0x%" PRIx64 "\",\"shared\":%s}", l->address,
             party->shared ? "true" : "false");
    if (touches_range(x, party->track, party->since_ns, end_ns))
        chrome_put_pair(x, party->track, party->since_ns, end_ns, category, lock_name(&x->trace->catalog, l->site),
                        arguments);
}

static void put_wait(void *x, const lock *l, const lock_party *waiter, uint64_t end_ns, wait_ending how)
{
    (void)how;
    put_lock_time(x, "lock wait", l, waiter, end_ns);
}

static void put_hold(void *x, const lock *l, const lock_party *holder, uint64_t end_ns)
{
    put_lock_time(x, "lock hold", l, holder, end_ns);
}

typedef struct {
    exporter *exporter;
    map levels; /* for each process and pool, one more than its live bytes */
} memory_export;

static void put_level(void *context, memory_change change, const memory_block *block, uint64_t time_ns)
{
    memory_export *m = context;
    exporter *x = m->exporter;
    const catalog *c = &x->trace->catalog;
    if (change == MEMORY_UNMATCHED || change == MEMORY_STILL_LIVE)
        return;
    uint64_t key = catalog_track(c, block->track)->process << 32 | block->pool;
    uint64_t level =
        max_u64(map_get(&m->levels, key), 1) - 1 + (change <= MEMORY_REALLOCATED ? block->size : 0 - block->size);
    map_set(&m->levels, key, max_u64(level + 1, 1));
    if (!touches_range(x, block->track, time_ns, time_ns))
        return;
    x->scratch.size = 0;
    bytes_printf(&x->scratch, "memory: %s", catalog_site(c, block->site)->name.data);
    chrome_begin_event(x, 'C', block->track, time_ns, "memory", bytes_text(&x->scratch));
    bytes_printf(&x->out, ",\"args\":{\"bytes\":%" PRIu64 "}}", level);
}

/* A flow, with a step at the begin of each phase. */
static void put_request(exporter *x, const request *r, text id)
{
    for (uint32_t i = 0; r->phase_count > 1 && i < r->phase_count; i++) {
        const phase *p = &r->phases[i];
        if (!touches_range(x, p->track, p->begin_ns, p->end_ns))
            continue;
        chrome_begin_event(x, "stf"[(i > 0) + (i + 1 == r->phase_count)], p -> track, p -> begin_ns, "request", id);
        bytes_printf(&x->out, ",\"id\":%u,\"bp\":\"e\"}", r->id);
    }
}

void chrome_put_across_threads(exporter *x)
{
    selection spans = *x->range;
    spans.overlapping = true;
    each_span(x->trace, &spans, NULL, put_span, x);
    replay_locks(x->trace, UINT64_MAX, &(lock_listener){.waited = put_wait, .held = put_hold, .context = x});

    memory_export memory = {.exporter = x};
    replay_memory(x->trace, x->range->to_ns, NULL, put_level, &memory);
    map_free(&memory.levels);

    requests_result requests;
    requests_query(x->trace, &(stats_request){.range = EVERYTHING}, &requests);
    vec_each (const request, r, &requests.requests)
        put_request(x, r, ztk_intern_key(&requests.ids, r->id));
    requests_result_free(&requests);
}
