#include "serve/replays.h"

#include "base/scratch_file.h"
#include "platform/memory_file.h"
#include "query/timeline/timeline.h"

#include <errno.h>
#include <unistd.h>

enum { FEW_HOLDS = 1 << 18 };

static void refresh(void *context, edition *e, bool hold)
{
    (void)hold;
    const replays *r = context;
    if (e->fd >= 0 && e->fd != r->made.fd)
        close(e->fd);
    *e = r->made;
}

void replays_open(replays *r)
{
    *r = (replays){.made.fd = -1};
    pthread_mutex_init(&r->making, NULL);
    readers_open(&r->readers, (feed){"the replay of locks, memory and spans", NULL, refresh, r});
}

/* A rolling history is bounded, and its program may have no folder to write to. */
static int open_temporary(bool rolling)
{
    int fd = rolling ? -1 : scratch_file_open();
    return fd >= 0 ? fd : memory_file_open("zonetick-replay");
}

bool replays_update(replays *r, trace *t, const edition *of, error *e)
{
    if (r->made.fd >= 0 && r->made.version == of->version)
        return true;
    if (r->made.identity != of->identity)
        replay_legend_free(&r->legend);
    int fd = open_temporary(of->rolling);
    int code = fd < 0 ? errno : replay_to_trace(t, &r->legend, fd);
    if (code != 0 || trace_cancelled(t)) {
        if (fd >= 0)
            close(fd);
        r->made.version = ~of->version;
        return code != 0 ? scratch_file_failed(code, e) : fail(e, "the replay was cancelled");
    }
    r->made = (edition){.fd = fd, .identity = of->identity, .version = of->version, .rolling = true};
    readers_refresh(&r->readers, false);
    return true;
}

/* False unless every hold and wait has its place in a lane, and there are many. */
static bool list_lock_lanes(const replay_legend *legend, map *tracks)
{
    uint64_t holds = 0;
    uint64_t left_out = legend->left_out;
    vec_each (const replayed_row, row, &legend->rows) {
        holds += row->kind == REPLAYED_LOCK ? row->count : 0;
        left_out += row->kind == REPLAYED_LOCK ? row->left_out : 0;
    }
    for (uint32_t i = 0; i < legend->lanes.count; i++) {
        if (legend->rows.items[legend->lanes.items[i].row].kind == REPLAYED_LOCK)
            map_set(tracks, track_of_lane(i), 1);
    }
    return left_out == 0 && holds > FEW_HOLDS;
}

uint64_t replays_locks_reach(replays *r, const edition *of, uint64_t time_ns)
{
    if (pthread_mutex_trylock(&r->making) != 0)
        return 0;
    map tracks = {0};
    edition borrowed;
    error e;
    bool usable = r->made.fd >= 0 && r->made.version == of->version && list_lock_lanes(&r->legend, &tracks);
    trace *t = usable ? readers_borrow(&r->readers, &borrowed, &e) : NULL;
    uint64_t reach_ns = t ? time_ns : 0;
    if (t) {
        span_list open = {0};
        timeline_spans(t, &(selection){time_ns, time_ns + 1, KINDS_ALL_EVENTS, &tracks, false}, 0, &open);
        vec_each (const zone_span, span, &open)
            reach_ns = min_u64(reach_ns, span->begin_ns);
        vec_free(&open);
        readers_return(&r->readers, t, &borrowed);
    }
    pthread_mutex_unlock(&r->making);
    map_free(&tracks);
    return reach_ns;
}

void replays_close(replays *r)
{
    readers_close(&r->readers);
    replay_legend_free(&r->legend);
    pthread_mutex_destroy(&r->making);
}
