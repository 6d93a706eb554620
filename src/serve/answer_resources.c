/* Answers about what threads share: locks and memory. */
#include "query/replay/lock_replay.h"
#include "query/reports/locks.h"
#include "query/reports/memory.h"
#include "serve/request.h"

/* Of each table. The page is told how many there are in all. */
enum { MOST_ROWS = 500 };

static uint32_t shown(uint32_t count)
{
    return (uint32_t)min_u64(count, MOST_ROWS);
}

static void start_reply(page_request *r, const selection *range)
{
    reply(r, "{'lost':%u,", caveats_of_range(r->trace, range).lost_events);
}

static void start_lock(page_request *r, uint32_t site)
{
    reply(r, "{'site':%i,'name':%s,", site, lock_name(&r->trace->catalog, site));
}

/* 0 for nobody, and null for threads that are too many to tell apart. */
static double party(uint32_t track)
{
    return track == MANY_THREADS ? (double)NAN : (double)track;
}

void answer_locks(page_request *r)
{
    stats_request asked = {.of = OF_LOCKS, .range = request_range(r), .name = text_of("")};
    if (r->status)
        return;
    asked.replay_from_ns = replays_locks_reach(r->replays, &r->edition, asked.range.from_ns);
    locks_result result;
    locks_query(r->trace, &asked, &result);
    start_reply(r, &asked.range);
    reply(r, "'rowCount':%i,'blockingCount':%i,'rows':[", result.rows.count, result.blocking.count);
    for (uint32_t i = 0; i < shown(result.rows.count); i++) {
        const lock_row *row = &result.rows.items[i];
        start_lock(r, row->site);
        reply(r, "'acquisitions':%u,'contended':%u,'wait':%u,'longestWait':%u,'hold':%u,'longestHold':%u},",
              row->acquisitions, row->contended, row->wait_ns, row->longest_wait_ns, row->hold_ns,
              row->longest_hold_ns);
    }
    reply(r, "],'blocking':[");
    for (uint32_t i = 0; i < shown(result.blocking.count); i++) {
        const blocking_row *row = &result.blocking.items[i];
        start_lock(r, row->site);
        reply(r, "'holder':%r,'holderZone':%i,'waiter':%r,'waiterZone':%i,'wait':%u},", party(row->holder_track),
              row->holder_zone, party(row->waiter_track), row->waiter_zone, row->wait_ns);
    }
    reply(r, "],'deadlocks':[");
    vec_each (const deadlock_step, step, &result.deadlocks) {
        start_lock(r, step->site);
        reply(r, "'waiter':%i,'holder':%i,'since':%t},", step->waiter_track, step->holder_track, step->since_ns);
    }
    reply(r, "]}");
    locks_result_free(&result);
}

void answer_memory(page_request *r)
{
    stats_request asked = {.of = OF_MEMORY, .range = request_range(r), .name = text_of("")};
    if (r->status)
        return;
    memory_result result;
    memory_query(r->trace, &asked, &result);
    start_reply(r, &asked.range);
    reply(r, "'rowCount':%i,'liveCount':%i,'rows':[", result.rows.count, result.live.count);
    for (uint32_t i = 0; i < shown(result.rows.count); i++) {
        const memory_row *row = &result.rows.items[i];
        reply(r, "{'site':%i,'allocations':%u,'frees':%u,'allocated':%u,'live':%u,'peak':%u,'peakAt':%t,'usage':[",
              row->site, row->allocations, row->frees, row->allocated_bytes, row->live_bytes, row->peak_bytes,
              max_u64(row->peak_ns, result.from_ns));
        for (uint32_t step = 0; step < USAGE_STEPS; step++)
            reply(r, "%u,", row->usage[step]);
        reply(r, "]},");
    }
    reply(r, "],'live':[");
    for (uint32_t i = 0; i < shown(result.live.count); i++) {
        const live_row *row = &result.live.items[i];
        reply(r, "{'site':%i,'zone':%i,'blocks':%u,'bytes':%u,'oldest':%t,'frames':", row->site, row->zone, row->blocks,
              row->bytes, row->oldest_ns);
        reply_stack(r, &result.stacks, row->stack);
        reply(r, "},");
    }
    reply(r, "],'stackedCount':%i,'stacked':[", result.stacked.count);
    for (uint32_t i = 0; i < shown(result.stacked.count); i++) {
        const memory_row *row = &result.stacked.items[i];
        reply(r, "{'site':%i,'allocations':%u,'allocated':%u,'live':%u,'frames':", row->site, row->allocations,
              row->allocated_bytes, row->live_bytes);
        reply_stack(r, &result.stacks, (uint32_t)row->group);
        reply(r, "},");
    }
    reply(r, "]}");
    memory_result_free(&result);
}
