/* The timeline of a shared page, in layers. Each is all tracks, or the zones of one, over one range and at one grain. A
 * grain of 0 is exact. */
#include "query/timeline/marks.h"
#include "query/timeline/timeline.h"
#include "serve/share.h"

enum { FEWEST_GRAINS = 8, MOST_GRAINS = 16384, FIRST_WINDOWS_IN_TRACE = 256, BYTES_OF_AN_ITEM = 8 };

typedef struct {
    page_request *request;
    trace *sources[2]; /* the second is the replay, or NULL */
    range_list exact;
    map one_track;
} layering;

typedef struct {
    uint64_t items; /* zones and marks */
    uint64_t lanes; /* and series of marks */
} weight;

/* It lasts until the next. */
static selection selection_of(layering *work, time_range range, kind_set kinds)
{
    map_free(&work->one_track);
    map_set(&work->one_track, range.track, 1);
    return (selection){range.from_ns, range.to_ns, kinds, range.track ? &work->one_track : NULL, false};
}

/* From the indexes, so it may be somewhat too much. */
static weight weigh(layering *work, time_range range)
{
    weight found = {0, 0};
    uint64_t grain_ns = (range.to_ns - range.from_ns) / FEWEST_GRAINS;
    selection wanted = selection_of(work, range, KINDS_ALL_EVENTS);
    for (size_t i = 0; i < COUNT_OF(work->sources) && work->sources[i]; i++) {
        span_list spans = {0};
        mark_list marks = {0};
        timeline_spans(work->sources[i], &wanted, grain_ns, &spans);
        if (!range.track)
            marks_query(work->sources[i], range.from_ns, range.to_ns, grain_ns, 0, &marks);
        vec_each (const zone_span, s, &spans) {
            found.items += s->count;
            found.lanes += s == spans.items || s->track != s[-1].track || s->depth != s[-1].depth;
        }
        vec_each (const mark, m, &marks) {
            found.items += m->run.count;
            found.lanes += m == marks.items || m->kind != m[-1].kind || m->owner != m[-1].owner;
        }
        vec_free(&spans);
        vec_free(&marks);
    }
    return found;
}

static void put_numbers(json_writer *j, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_put(j, NULL, INTEGER_CELL(numbers[i]));
}

#define PUT_NUMBERS(j, ...) put_numbers(j, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

/* A lane is its track and depth, and then for each span the gap before it, its width and its site. The site is
 * negative, less 1, where its other fields follow, which they need not for one sound zone. */
static void reply_lanes(page_request *r, trace *t, const selection *wanted, uint64_t grain_ns)
{
    json_writer *j = &r->json;
    span_list spans = {0};
    timeline_spans(t, wanted, grain_ns, &spans);
    for (const zone_span *s = spans.items, *end = s ? s + spans.count : NULL; s != end;) {
        const zone_span *lane = s;
        json_begin_array(j, NULL);
        PUT_NUMBERS(j, lane->track, lane->depth);
        for (uint64_t last_ns = t->start_ns; s != end && s->track == lane->track && s->depth == lane->depth; s++) {
            bool plain = s->count == 1 && s->flaws == 0;
            PUT_NUMBERS(j, (int64_t)(s->begin_ns - last_ns), (int64_t)(s->end_ns - s->begin_ns),
                        plain ? s->longest_site : -1 - (int64_t)s->longest_site);
            if (!plain)
                PUT_NUMBERS(j, (int64_t)s->count, (int64_t)s->busy_ns, (int64_t)s->longest_ns,
                            (int64_t)(s->end_ns - s->longest_end_ns), s->flaws & ~(1U << EVENT_END_SUSPENSION));
            last_ns = s->end_ns;
        }
        json_end(j);
    }
    vec_free(&spans);
}

/* A series is whether it is of the replay, its kind and its owner; and then for each mark the gap before it, its width,
 * amount and site, and of a plot its least, greatest and last values. */
static void reply_series(page_request *r, trace *t, time_range range, uint64_t grain_ns)
{
    json_writer *j = &r->json;
    mark_list marks = {0};
    marks_query(t, range.from_ns, range.to_ns, grain_ns, SITE_LIMIT, &marks);
    for (const mark *m = marks.items, *end = m ? m + marks.count : NULL; m != end;) {
        const mark *series = m;
        json_begin_array(j, NULL);
        PUT_NUMBERS(j, t != r->trace, series->kind, series->owner);
        for (uint64_t last_ns = t->start_ns; m != end && m->kind == series->kind && m->owner == series->owner; m++) {
            const mark_run *run = &m->run;
            PUT_NUMBERS(j, (int64_t)(run->begin_ns - last_ns), (int64_t)(run->end_ns - run->begin_ns),
                        (int64_t)run->amount, tag_site(run->tag));
            if (m->kind == MARK_PLOT)
                json_members(j, JSON(NULL, run->min), JSON(NULL, run->max), JSON(NULL, run->last));
            last_ns = run->end_ns;
        }
        json_end(j);
    }
    vec_free(&marks);
}

/* Each is the track, depth and begin of its zone, and then the note. Returns whether all of them fit. */
static bool reply_zone_notes(page_request *r, trace *t, selection wanted, size_t until_size)
{
    tracepoint_book book = {0};
    bytes words = {0};
    event_cursor c;
    wanted.kinds = NOTE_KINDS | TRACEPOINT_KINDS;
    cursor_open(&c, t, &wanted, CURSOR_AS_STORED);
    const event *e;
    while ((e = cursor_next(&c)) && r->body.size < until_size) {
        if (e->depth == 0 || !is_zone_note(e))
            continue;
        zone_note note = zone_note_of(t, e, &words);
        json_begin_array(&r->json, NULL);
        PUT_NUMBERS(&r->json, e->track, e->depth - 1, page_time(r, c.walker.stack[e->depth].begin_ns));
        reply_note(r, &book, &note);
        json_end(&r->json);
    }
    cursor_close(&c);
    ztk_bytes_free(&words);
    tracepoint_book_free(&book);
    return e == NULL;
}

static void reply_layer(layering *work, time_range range, uint64_t grain_ns, uint64_t budget)
{
    page_request *r = work->request;
    json_writer *j = &r->json;
    selection wanted = selection_of(work, range, KINDS_ALL_EVENTS);
    size_t sources = work->sources[1] ? 2 : 1;
    json_open(j, NULL, JSON("from", page_time(r, range.from_ns)), JSON("to", page_time(r, range.to_ns)),
              JSON("grain", grain_ns), JSON("track", range.track));
    json_begin_array(j, "lanes");
    for (size_t i = 0; i < sources; i++)
        reply_lanes(r, work->sources[i], &wanted, grain_ns);
    json_end(j);
    json_begin_array(j, "series");
    for (size_t i = 0; i < sources && !range.track; i++)
        reply_series(r, work->sources[i], range, grain_ns);
    json_end(j);

    /* Their keys repeat, and take next to nothing once compressed. */
    size_t until_size = r->body.size + (size_t)budget * BYTES_OF_AN_ITEM * 4;
    bool all_notes = grain_ns == 0;
    json_begin_array(j, "notes");
    for (size_t i = 0; i < sources && all_notes; i++)
        all_notes = reply_zone_notes(r, work->sources[i], wanted, until_size);
    json_end(j);
    log_page messages;
    log_query(r->trace, &wanted, text_of(""), false, (uint32_t)(budget / (grain_ns ? 32 : 4)) + 1, &messages);
    reply_messages(r, &messages);
    json_members(j, JSON("allNotes", all_notes), JSON("allMessages", (bool)!messages.more));
    json_end(j);
    log_page_free(&messages);
    if (grain_ns == 0)
        *vec_add(&work->exact) = range;
}

static void reply_outline(layering *work, time_range range, uint64_t budget)
{
    /* A lane has up to two spans a grain, and each is several times as large as a lone zone. */
    uint64_t grains = budget / 4 / max_u64(weigh(work, range).lanes, 1);
    reply_layer(work, range, (range.to_ns - range.from_ns) / max_u64(min_u64(grains, MOST_GRAINS), 1) + 1, budget);
}

static bool is_exact_already(const layering *work, time_range range)
{
    vec_each (const time_range, done, &work->exact) {
        if (done->from_ns <= range.from_ns && range.to_ns <= done->to_ns &&
            (!done->track || done->track == range.track))
            return true;
    }
    return false;
}

static bool reply_if_fits(layering *work, time_range range, uint64_t budget)
{
    if (is_exact_already(work, range))
        return true;
    bool fits = weigh(work, range).items <= budget;
    if (fits)
        reply_layer(work, range, 0, budget);
    return fits;
}

/* The widest window round it that fits. If none does: its own track, or else an outline of its own; and its middle. */
static void reply_detail(layering *work, time_range wanted, uint64_t budget)
{
    const trace *t = work->request->trace;
    uint64_t from_ns = max_u64(wanted.from_ns, t->from_ns);
    uint64_t to_ns = min_u64(wanted.to_ns, t->end_ns) + 1;
    if (from_ns >= to_ns || is_exact_already(work, (time_range){from_ns, to_ns, wanted.track}))
        return;
    uint64_t width_ns = to_ns - from_ns;
    for (uint64_t margin_ns = max_u64(width_ns, (t->end_ns - t->from_ns) / FIRST_WINDOWS_IN_TRACE);
         margin_ns > width_ns / 16; margin_ns /= 2) {
        if (reply_if_fits(work, (time_range){from_ns - min_u64(margin_ns, from_ns), to_ns + margin_ns, 0}, budget))
            return;
    }
    if (reply_if_fits(work, (time_range){from_ns, to_ns, 0}, budget))
        return;
    if (!wanted.track || !reply_if_fits(work, (time_range){from_ns, to_ns, wanted.track}, budget))
        reply_outline(work, (time_range){from_ns, to_ns, 0}, budget / 2);
    for (uint64_t middle_ns = from_ns + width_ns / 2; (width_ns /= 2) > 0;) {
        if (reply_if_fits(work, (time_range){middle_ns - width_ns / 2, middle_ns + width_ns / 2 + 1, 0}, budget / 2))
            return;
    }
}

bool reply_layers(page_request *r, trace *replay, const range_list *focus, const range_list *others, uint64_t budget)
{
    layering work = {r, {r->trace, replay}, {0}, {0}};
    time_range all = {min_u64(r->trace->start_ns, r->trace->from_ns), r->trace->end_ns + 1, 0};
    bool whole = weigh(&work, all).items <= budget;
    json_begin_array(&r->json, NULL);
    if (whole) {
        reply_layer(&work, all, 0, budget);
    } else {
        reply_outline(&work, (time_range){r->trace->from_ns, all.to_ns, 0}, budget / 3);
        vec_each (const time_range, range, focus)
            reply_detail(&work, *range, budget / 3 / focus->count);
        vec_each (const time_range, range, others)
            reply_detail(&work, *range, budget / (focus->count ? 3 : 2) / others->count);
    }
    json_end(&r->json);
    vec_free(&work.exact);
    map_free(&work.one_track);
    return whole;
}
