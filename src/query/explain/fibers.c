/* What fibers did while a frame's thread ran them. Their zones lie on tracks of their own, but are the frame's phases
 * as much as the thread's are. Each run becomes a closed stretch of events, which begins and ends the zones that stay
 * open from run to run. */
#include "query/explain/work.h"
#include "query/replay/lock_replay.h"

enum { FIBER_EVENT_LIMIT = 2000000 };

typedef struct {
    uint32_t track;
    uint32_t thread; /* the frames' thread that runs it now, or 0 */
    uint64_t resumed_ns, last_ns, next_sequence;
    bool open; /* the run has begun in the list */
    uint32_t depth;
} fiber_state;

typedef struct {
    explain_work *work;
    map fibers;
    event_cursor cursor;
} collecting;

static void add(const collecting *c, fiber_state *f, event_kind kind, uint32_t site, uint64_t time_ns)
{
    explain_work *work = c->work;
    f->depth += (uint32_t)(kind == EVENT_BEGIN) - (uint32_t)kind_closes(kind);
    f->last_ns = time_ns;
    work->out->fibers_left_out |= work->fiber_events.count == FIBER_EVENT_LIMIT;
    uint32_t place = work->fiber_events.count;
    if (!work->out->fibers_left_out)
        *vec_add(&work->fiber_events) =
            (fiber_event){f->resumed_ns, time_ns, f->thread, f->track, tag_of(kind, site), place};
}

static void end_run(const collecting *c, fiber_state *f, uint64_t time_ns)
{
    while (f->depth > 0)
        add(c, f, EVENT_END, SITE_UNKNOWN, time_ns);
    f->open = false;
    f->thread = 0;
}

static uint32_t frames_thread(const explain_work *work, uint32_t fiber, uint64_t system_id)
{
    const catalog *c = &work->trace->catalog;
    vec_each (const frame_series, series, &work->series) {
        const track_record *thread = catalog_track(c, series->thread);
        if (thread->kind == TRACK_THREAD && thread->system_id == system_id &&
            thread->process == catalog_track(c, fiber)->process)
            return series->thread;
    }
    return 0;
}

static void follow_event(const collecting *c, fiber_state *f, const event *e)
{
    const explain_work *work = c->work;
    if (e->kind == EVENT_RESUME) {
        end_run(c, f, f->last_ns);
        f->thread = e->time_ns <= work->last_ns ? frames_thread(work, f->track, event_word(e, 1)) : 0;
        f->resumed_ns = max_u64(e->time_ns, work->first_ns);
    }
    if (f->thread == 0)
        return;
    if (!f->open && e->time_ns >= work->first_ns) {
        f->open = true;
        /* The zones that were open before this event: a closing one's own is still there, just above the rest. */
        for (uint32_t depth = 1; depth <= e->depth + kind_closes(e->kind); depth++)
            add(c, f, EVENT_BEGIN, c->cursor.walker.stack[depth].site, f->resumed_ns);
    }
    if (e->time_ns > work->last_ns ||
        (e->kind == EVENT_BEGIN && site_is_pause(catalog_site(&work->trace->catalog, e->site), PAUSE_SUSPENSION)))
        end_run(c, f, e->time_ns);
    else if (f->open && (e->kind <= EVENT_SKIPPED_ZONE || LOCK_KINDS & KIND_BIT(e->kind)))
        add(c, f, e->kind, e->kind <= EVENT_SKIPPED_ZONE ? e->site : lock_site_of(work->trace, e), e->time_ns);
}

static void follow_block(collecting *c)
{
    const event *e = cursor_next_in_block(&c->cursor);
    if (!e)
        return;
    const batch *b = c->cursor.walker.batch;
    fiber_state *f = map_find(&c->fibers, b->track);
    if (!f) {
        map_put(&c->fibers, b->track, f = NEW(fiber_state));
        f->track = b->track;
    }
    if (b->sequence != f->next_sequence || (f->open && b->opening_depth != f->depth))
        end_run(c, f, f->last_ns);
    f->next_sequence = b->sequence + 1;
    for (; e; e = cursor_next_in_block(&c->cursor))
        follow_event(c, f, e);
}

static int by_thread_and_run(const void *left, const void *right)
{
    const fiber_event *a = left;
    const fiber_event *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->resumed_ns != b->resumed_ns)
        return COMPARE(a->resumed_ns, b->resumed_ns);
    return a->fiber != b->fiber ? COMPARE(a->fiber, b->fiber) : COMPARE(a->place, b->place);
}

void explain_collect_fibers(explain_work *work)
{
    if (work->series.count == 0 || !(work->trace->kinds & KIND_BIT(EVENT_RESUME)))
        return;
    collecting c = {.work = work};
    cursor_open(&c.cursor, work->trace, &EVERYTHING, CURSOR_AS_STORED);
    for (const extent *block; (block = cursor_next_block(&c.cursor));) {
        if (catalog_track(&work->trace->catalog, block->track)->kind == TRACK_FIBER)
            follow_block(&c);
    }
    map_each (entry, &c.fibers) {
        fiber_state *f = entry->value.pointer;
        end_run(&c, f, f->last_ns);
        free(f);
    }
    if (work->out->fibers_left_out)
        vec_free(&work->fiber_events);
    vec_sort(&work->fiber_events, by_thread_and_run);
    map_free(&c.fibers);
    cursor_close(&c.cursor);
}
