/* Async events and flows, which are put together by their ids. Producers use one id again and again, and for several
 * at once, so each span and each flow is given one that tells it apart. */
#include "convert/import/importer.h"
#include "query/scan/events.h"

#include <inttypes.h>
#include <stdio.h>

/* Of open spans, and of open flows. An end looks at no more than SEARCH_LENGTH that share its id. */
enum { OPEN_LIMIT = 500000, SEARCH_LENGTH = 1024, EARLY_LIMIT_BYTES = 16 << 10 };

#define FIRST_MADE_UP_ID (UINT64_C(1) << 48)

typedef struct open_id {
    struct open_id *earlier; /* with the same key */
    uint64_t number;
    union {
        struct {
            uint64_t begin_ns, notes_hash;
            uint32_t site, run;
            bool keeps_id;
        }; /* of a span */
        uint64_t finished_ns; /* of a flow, or 0 */
    };
    uint32_t name, thread;
    char *label; /* of a flow */
} open_id;

static id_record id_of(const record *r, text *rest)
{
    id_record id;
    memcpy(&id, r->body.data, sizeof id);
    *rest = (text){r->body.data + sizeof id, r->body.size - sizeof id};
    return id;
}

static open_id *add_open(map *open, uint64_t key, const record *r, uint64_t number)
{
    open_id *made = NEW(open_id);
    *made = (open_id){map_find(open, key), number, .name = r->head.name, .thread = r->head.thread};
    map_put(open, key, made);
    return made;
}

static void remove_open(map *open, uint64_t key, open_id *unwanted)
{
    open_id *later = map_find(open, key);
    if (later == unwanted && unwanted->earlier) {
        map_put(open, key, unwanted->earlier);
    } else if (later == unwanted) {
        map_remove(open, key);
    } else {
        while (later->earlier != unwanted)
            later = later->earlier;
        later->earlier = unwanted->earlier;
    }
    free(unwanted->label);
    free(unwanted);
}

/* Gives how many there were of spans, or of flows that had not finished. */
static uint64_t forget_all(map *open, bool are_flows)
{
    uint64_t count = 0;
    map_each (entry, open) {
        for (open_id *each = entry->value.pointer, *earlier; each; each = earlier) {
            earlier = each->earlier;
            count += !are_flows || each->finished_ns == 0;
            free(each->label);
            free(each);
        }
    }
    map_free(open);
    return count;
}

/* ---- Spans ---- */

/* What a reader pairs a span's halves by. */
static uint64_t identity_of(const importer *im, uint32_t thread, uint32_t name, uint64_t number)
{
    return HASH_OF(thread_at(im, thread)->process, name, number);
}

/* The latest of that name; but one of the end's own thread, or else of its process, before any other. In a file that is
 * not in order, a begin of this very moment is likelier to follow the end than to match it; and of two begins of one
 * moment, the end goes with the one that was written in the same run. */
static open_id *span_for(const importer *im, uint64_t key, const record_head *end, uint64_t time_ns)
{
    enum { NEAREST = 5 };
    open_id *best = NULL;
    int best_nearness = -1;
    open_id *each = map_find(&im->spans, key);
    for (int i = 0; each && i < SEARCH_LENGTH; each = each->earlier, i++) {
        if (best_nearness == NEAREST && (best->run == end->run || each->begin_ns != best->begin_ns))
            break;
        bool same_thread = each->thread == end->thread;
        bool same_run = same_thread && each->run == end->run;
        bool same_process = thread_at(im, each->thread)->process == thread_at(im, end->thread)->process;
        int nearness = 2 * (same_thread + same_process) + (same_run || each->begin_ns != time_ns);
        if ((end->name == 0 || end->name == each->name) &&
            (nearness > best_nearness || (best_nearness == NEAREST && same_run))) {
            best = each;
            best_nearness = nearness;
        }
    }
    return best;
}

static void put_span_texts(importer *im, const open_id *span, uint64_t time_ns, text notes)
{
    scanner in = scanner_of(notes);
    for (event note; next_note(&in, &note);) {
        im->scratch.size = 0;
        ztk_bytes_append(&im->scratch, &span->number, sizeof span->number);
        bytes_add(&im->scratch, note.payload);
        put_mark(im, span->thread, tag_of(EVENT_SPAN_TEXT, span->site), time_ns, bytes_text(&im->scratch));
    }
}

static void put_half(importer *im, event_kind kind, const open_id *span, uint64_t time_ns)
{
    put_mark(im, span->thread, tag_of(kind, span->site), time_ns,
             (text){(const char *)&span->number, sizeof span->number});
}

static void begin_span(importer *im, uint64_t time_ns, const record *r, id_record id, text notes)
{
    /* Spans past the limit on names all have one name, and those that were forgotten still have their ids. */
    bool may_clash = im->report->changes[REPAIR_TOO_MANY_NAMES] > 0 || im->forgot_spans || r->head.name == 0;
    uint64_t identity = identity_of(im, r->head.thread, r->head.name, id.number);
    bool made_up = may_clash || map_get(&im->span_ids, identity);
    open_id *span = add_open(&im->spans, id.key, r, made_up ? FIRST_MADE_UP_ID + im->made_up_ids++ : id.number);
    span->begin_ns = time_ns;
    span->notes_hash = ztk_hash(notes);
    span->site = r->head.site;
    span->run = r->head.run;
    span->keeps_id = !made_up;
    if (span->keeps_id)
        map_set(&im->span_ids, identity, 1);
    im->open_spans++;
    put_half(im, EVENT_SPAN_BEGIN, span, time_ns);
    put_span_texts(im, span, time_ns, notes);
}

static void forget_spans(importer *im)
{
    im->report->changes[REPAIR_SPAN_NO_END] += forget_all(&im->spans, false);
    map_free(&im->span_ids);
    im->open_spans = 0;
}

static bool end_span(importer *im, uint64_t time_ns, const record *r)
{
    text notes;
    uint64_t key = id_of(r, &notes).key;
    open_id *span = span_for(im, key, &r->head, time_ns);
    if (!span)
        return false;
    if (ztk_hash(notes) != span->notes_hash)
        put_span_texts(im, span, time_ns, notes);
    put_half(im, EVENT_SPAN_END, span, time_ns);
    if (span->keeps_id)
        map_remove(&im->span_ids, identity_of(im, span->thread, span->name, span->number));
    remove_open(&im->spans, key, span);
    im->open_spans--;
    return true;
}

/* A span of no length may have had its end written first, unless both are of one thread that is in order. */
static void try_early_ends(importer *im, uint64_t time_ns, const record *begin, uint64_t key)
{
    for (scanner in = scanner_of(bytes_text(&im->early_ends)); scanner_more(&in);) {
        size_t start = im->early_ends.size - scanner_left(&in);
        text notes;
        record end = record_of(ztk_scan_sized(&in));
        bool in_order = end.head.thread == begin->head.thread && thread_at(im, end.head.thread)->async_run == 0;
        if (!in_order && id_of(&end, &notes).key == key && end_span(im, time_ns, &end)) {
            im->report->changes[SKIP_SPAN_NO_BEGIN]--;
            memmove(im->early_ends.data + start, in.at, scanner_left(&in));
            im->early_ends.size = start + scanner_left(&in);
            return;
        }
    }
}

void play_span(importer *im, uint64_t time_ns, const record *r)
{
    if (time_ns != im->early_ns)
        im->early_ends.size = 0;
    im->early_ns = time_ns;
    if (r->head.kind == RECORD_SPAN_BEGIN) {
        if (im->open_spans == OPEN_LIMIT) {
            forget_spans(im);
            im->forgot_spans = true;
        }
        text notes;
        id_record id = id_of(r, &notes);
        begin_span(im, time_ns, r, id, notes);
        try_early_ends(im, time_ns, r, id.key);
    } else if (!end_span(im, time_ns, r)) {
        count_change(im, SKIP_SPAN_NO_BEGIN);
        if (im->early_ends.size < EARLY_LIMIT_BYTES) {
            ztk_bytes_varint(&im->early_ends, sizeof r->head + r->body.size);
            ztk_bytes_append(&im->early_ends, &r->head, sizeof r->head);
            bytes_add(&im->early_ends, r->body);
        }
    }
}

/* ---- Flows ---- */

static void forget_flows(importer *im)
{
    im->report->changes[REPAIR_FLOW_NO_FINISH] += forget_all(&im->flows, true);
    im->open_flows = 0;
}

/* The latest of that name. Some producers give each step a name of its own, so a later step takes the latest of any. */
static open_id *flow_for(const importer *im, uint64_t key, const record_head *step)
{
    open_id *latest = map_find(&im->flows, key);
    open_id *each = latest;
    for (int i = 0; each && i < SEARCH_LENGTH; each = each->earlier, i++) {
        if (each->name == step->name)
            return each;
    }
    return step->kind == RECORD_FLOW_START ? NULL : latest;
}

/* The id that the file gave it; and if other flows have had that, a number that tells it from them. */
static void label_flow(importer *im, open_id *flow, text given)
{
    uint64_t key = ztk_hash(given);
    uint64_t use = map_get(&im->flow_labels, key) + 1;
    im->flow_count++;
    if (use > 1 || im->flow_labels.count < OPEN_LIMIT)
        map_set(&im->flow_labels, key, use);
    else
        use = im->flow_count;
    size_t room = given.size + sizeof " #18446744073709551615";
    free(flow->label);
    flow->label = ztk_heap_zeroed(room);
    memcpy(flow->label, given.data, given.size);
    if (use > 1)
        snprintf(flow->label + given.size, room - given.size, " #%" PRIu64, use);
}

void follow_flow(importer *im, uint64_t time_ns, const record *r, bytes *notes)
{
    text own_notes;
    uint64_t key = id_of(r, &own_notes).key;
    scanner rest = scanner_of(own_notes);
    event link;
    next_note(&rest, &link);
    if (im->open_flows == OPEN_LIMIT)
        forget_flows(im);
    bool starts = r->head.kind == RECORD_FLOW_START;
    bool may_repeat = r->head.flags & RECORD_MAY_REPEAT;
    open_id *flow = flow_for(im, key, &r->head);
    bool had_started = flow != NULL;
    if (!flow) {
        flow = add_open(&im->flows, key, r, 0);
        im->open_flows++;
    }

    /* One that finished with no start is remembered, since the start may be of the same moment and come after it. */
    bool finished_early = had_started && !may_repeat && flow->finished_ns != 0;
    bool completes = finished_early && starts && flow->finished_ns == time_ns;
    had_started &= !finished_early;
    if (completes) {
        im->report->changes[REPAIR_FLOW_NO_START]--;
    } else if (starts || !had_started) {
        im->report->changes[REPAIR_FLOW_NO_FINISH] += had_started && flow->finished_ns == 0;
        im->report->changes[REPAIR_FLOW_NO_START] += !starts;
        label_flow(im, flow, r->head.flags & RECORD_OWN_LABEL ? text_of("") : link.payload);
        flow->finished_ns = 0;
    }
    notes->size = 0;
    append_note(notes, EVENT_LINK_TEXT, link.site,
                r->head.flags & RECORD_OWN_LABEL ? link.payload : text_of(flow->label));
    bytes_add(notes, (text){rest.at, scanner_left(&rest)});
    if (r->head.kind == RECORD_FLOW_FINISH)
        flow->finished_ns = time_ns;
    if (completes || (r->head.kind == RECORD_FLOW_FINISH && had_started && !may_repeat)) {
        remove_open(&im->flows, key, flow);
        im->open_flows--;
    }
}

void end_ids(importer *im)
{
    forget_spans(im);
    forget_flows(im);
    map_free(&im->flow_labels);
}
