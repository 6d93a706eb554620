#include "query/scan/range.h"

#include "trace/index/statistics.h"

enum { NAMES_LISTED = 12 };

uint64_t file_time(const trace *t, int64_t relative_ns)
{
    return relative_ns < 0 && 0 - (uint64_t)relative_ns > t->start_ns ? 0 : t->start_ns + (uint64_t)relative_ns;
}

static bool has_thread_name(const track_record *track)
{
    return runs_code(track) || track->kind == TRACK_SYSTEM || track->kind == TRACK_GPU;
}

static bool fail_with_thread_names(const trace *t, const char *name, error *e)
{
    bytes names = {0};
    map seen = {0};
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        text known = record->track.name;
        if (!has_thread_name(&record->track) || known.size == 0 || map_get(&seen, ztk_hash(known)))
            continue;
        map_set(&seen, ztk_hash(known), 1);
        if (seen.count <= NAMES_LISTED)
            bytes_printf(&names, "%s\"%.40s\"", names.size ? ", " : "", known.data);
    }
    fail(e, "no thread has the name or id \"%s\"; the trace has %s%s", name,
         names.size ? bytes_c_string(&names) : "none", seen.count > NAMES_LISTED ? " and more" : "");
    ztk_bytes_free(&names);
    map_free(&seen);
    return false;
}

bool select_threads(const trace *t, const char *name, map *tracks, error *e)
{
    char *rest;
    uint64_t id = strtoull(name, &rest, 10);
    bool may_be_id = rest != name && !*rest;
    size_t before = tracks->count;
    vec_each (const meta_record, record, &t->catalog.tracks.records) {
        const track_record *track = &record->track;
        if (has_thread_name(track) && (text_equal(track->name, text_of(name)) ||
                                       (may_be_id && track->kind != TRACK_GPU && track->system_id == id)))
            map_set(tracks, record->id, 1);
    }
    return tracks->count > before || fail_with_thread_names(t, name, e);
}

typedef struct {
    trace *trace;
    const selection *wanted;
    bool by_track;
    tally *out;
    walker walker;
} tallying;

static bool enter_node(void *context, const index_node *node, const extent *whole)
{
    tallying *work = context;
    return !selects_time(work->wanted, whole->first_ns) || !selects_time(work->wanted, whole->last_ns) ||
           !statistics_read(&work->trace->file, node->statistics, work->wanted->tracks, work->by_track, work->out);
}

static void add_events(void *context, const batch *b)
{
    tallying *work = context;
    tally_add_batch(work->out, &work->walker, b, work->by_track ? b->track : 0, work->wanted->from_ns,
                    work->wanted->to_ns);
}

void tally_range(trace *t, const selection *wanted, bool by_track, tally *out)
{
    tallying work = {t, wanted, by_track, out, {0}};
    trace_visit(t, wanted, &(visitor){enter_node, NULL, add_events, &work});
    walker_free(&work.walker);
}

typedef struct {
    uint64_t to_ns, lost;
    map passed; /* the tracks whose first loss after the range has been seen */
    walker walker;
} later_losses;

static bool enter_first_loss(void *context, const extent *block)
{
    return !map_get(&((later_losses *)context)->passed, block->track);
}

static void add_later_losses(void *context, const batch *b)
{
    later_losses *later = context;
    walker_start(&later->walker, b);
    for (event e; walker_next(&later->walker, &e);) {
        if (e.kind == EVENT_LOST && e.time_ns >= later->to_ns) {
            later->lost += loss_begins_ns(&e) < later->to_ns ? event_word(&e, 0) : 0;
            map_set(&later->passed, b->track, 1);
        }
    }
}

/* A loss is recorded when its gap ends. */
static uint64_t lost_across_end(trace *t, const selection *range)
{
    later_losses later = {.to_ns = range->to_ns};
    if (range->to_ns <= t->end_ns && t->kinds & KIND_BIT(EVENT_LOST))
        trace_visit(t, &(selection){range->to_ns, UINT64_MAX, KIND_BIT(EVENT_LOST), range->tracks, false},
                    &(visitor){NULL, enter_first_loss, add_later_losses, &later});
    map_free(&later.passed);
    walker_free(&later.walker);
    return later.lost;
}

caveats caveats_in(trace *t, const selection *range, const tally *counted)
{
    caveats found = {.lost_events = lost_across_end(t, range)};
    vec_each (tally_row *, each, &counted->rows) {
        const tally_row *row = *each;
        event_kind kind = tag_kind(row->tag);
        found.stalls += kind == EVENT_STALL ? row->count : 0;
        if (kind == EVENT_LOST)
            found.lost_events += row->whole.total;
        else if (kind == EVENT_STALL)
            found.stall_ns += row->whole.total;
        else if (kind == EVENT_END_UNFINISHED)
            found.unfinished_zones += row->count;
        else if (CAVEAT_KINDS & KIND_BIT(kind))
            found.flagged_zones += row->count;
    }
    return found;
}

caveats caveats_of_range(trace *t, const selection *wanted)
{
    selection narrowed = *wanted;
    narrowed.kinds = CAVEAT_KINDS;
    tally counted = {0};
    tally_range(t, &narrowed, false, &counted);
    caveats found = caveats_in(t, wanted, &counted);
    tally_free(&counted);
    return found;
}
