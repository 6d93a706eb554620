/* Pairs each thread's begins and ends into zones: in the order of the file if that is sound, and else in that of time.
 */
#include "convert/import/importer.h"
#include "query/scan/events.h"

/* An end looks this far out for a zone of its name. Past the limits on open zones, the outer half stay unfinished. */
enum { SEARCH_DEPTH = 256, OPEN_LIMIT = 1 << 16, OPEN_LIMIT_BYTES = 32 << 20, EARLY_LIMIT_BYTES = 1 << 20 };
enum { WRITTEN_OPEN_LIMIT = 1 << 19 }; /* of all threads */

/* ---- As the file is read ---- */

static void doubt_order(importer *im, imported_thread *thread)
{
    im->written_open -= thread->written.count;
    vec_free(&thread->written);
    thread->order_unsound = true;
}

/* The order is sound while each end has the name of the last begin that is open, and each zone holds those inside. */
static uint32_t pair_as_written(importer *im, imported_thread *thread, uint64_t time_ns, const record_head *half)
{
    uint32_t depth = thread->written.count;
    written_begin last = depth > 0 ? thread->written.items[depth - 1] : (written_begin){0};
    if (half->kind == RECORD_BEGIN && time_ns >= last.begin_ns && im->written_open < WRITTEN_OPEN_LIMIT) {
        im->written_open++;
        *vec_add(&thread->written) = (written_begin){time_ns, time_ns, half->name, ++thread->begins};
        return thread->begins;
    }
    if (half->kind == RECORD_BEGIN || depth == 0 || time_ns < last.latest_ns ||
        (half->name && half->name != last.name)) {
        doubt_order(im, thread);
        return 0;
    }
    im->written_open--;
    if (--thread->written.count > 0)
        thread->written.items[depth - 2].latest_ns = max_u64(thread->written.items[depth - 2].latest_ns, time_ns);
    return last.pair;
}

void add_half(importer *im, uint64_t time_ns, record_head head, text notes)
{
    imported_thread *thread = thread_at(im, head.thread);
    thread->run += time_ns < thread->last_half_ns;
    thread->last_half_ns = time_ns;
    head.run = thread->run;
    head.pair = thread->order_unsound ? 0 : pair_as_written(im, thread, time_ns, &head);
    sorter_add(im->halves, (sort_key){head.thread, time_ns, 0}, encode_record(im, head, notes));
}

/* ---- Once they are sorted ---- */

typedef struct {
    record_head head;
    uint64_t time_ns, serial;
    bytes notes;
    bool may_be_empty; /* an end of its name came just before it, at its own moment */
} open_begin;

typedef struct {
    importer *im;
    VEC(open_begin) open;
    map written; /* by their pair, the open begins of a thread that goes by the file's order */
    size_t open_bytes;
    uint64_t begins;
    sort_key now;
    /* Ends of this moment that matched nothing, and may yet match a begin of it; each after the begins before it. */
    bytes early;
} pairing;

static uint64_t hash_of_note(const event *note)
{
    return ztk_hash(note->payload) + tag_of(note->kind, note->site);
}

/* Some producers repeat the begin's arguments on the end. */
static void add_new_notes(bytes *notes, text more)
{
    if (more.size == 0 || text_equal(more, bytes_text(notes)))
        return;
    map known = {0};
    event note;
    for (scanner in = scanner_of(bytes_text(notes)); next_note(&in, &note);)
        map_set(&known, hash_of_note(&note), 1);
    for (scanner in = scanner_of(more); next_note(&in, &note);) {
        if (!map_get(&known, hash_of_note(&note)))
            append_note(notes, note.kind, note.site, note.payload);
    }
    map_free(&known);
}

static void make_zone(pairing *p, open_begin *begin, uint64_t end_ns, text more_notes)
{
    bool is_empty = begin->may_be_empty && end_ns == NEVER_NS;
    p->im->report->changes[SKIP_NO_BEGIN] += begin->may_be_empty && !is_empty;
    p->im->report->changes[REPAIR_NO_END] += end_ns == NEVER_NS && !is_empty;
    p->open_bytes -= begin->notes.size;
    add_new_notes(&begin->notes, more_notes);
    begin->head.kind = RECORD_ZONE;
    begin->head.flags = RECORD_AFTER_CHILDREN;
    add_record(p->im, begin->time_ns, is_empty ? begin->time_ns : end_ns, begin->head, bytes_text(&begin->notes));
    ztk_bytes_free(&begin->notes);
}

static void remove_open(pairing *p, uint32_t first, uint32_t count)
{
    p->open.count -= count;
    if (p->open.count > first)
        memmove(&p->open.items[first], &p->open.items[first + count], (p->open.count - first) * sizeof(open_begin));
}

static void give_up_on_outermost(pairing *p, uint32_t count)
{
    for (uint32_t i = count; i-- > 0;)
        make_zone(p, &p->open.items[i], NEVER_NS, text_of(""));
    remove_open(p, 0, count);
}

static void give_up_on_written(pairing *p)
{
    map_each (entry, &p->written) {
        make_zone(p, entry->value.pointer, NEVER_NS, text_of(""));
        free(entry->value.pointer);
    }
    map_free(&p->written);
}

/* One more than the place of the innermost begin with the end's name, or 0. In a file that is not in order, a begin of
 * this very moment is likelier to follow the end than to match it, so it is the last choice. */
static uint32_t begin_for(const pairing *p, const record_head *end, bool *innermost)
{
    uint32_t last_choice = 0;
    *innermost = true;
    for (uint32_t i = p->open.count; i > 0 && p->open.count - i < SEARCH_DEPTH; i--) {
        const open_begin *begin = &p->open.items[i - 1];
        bool matches = (end->name == 0 || end->name == begin->head.name) &&
                       !(begin->may_be_empty && begin->time_ns == p->now.second);
        bool may_follow = begin->time_ns == p->now.second && begin->head.run != end->run;
        if (matches && !may_follow)
            return i;
        last_choice = matches && !last_choice ? i : last_choice;
        *innermost &= begin->time_ns == p->now.second;
    }
    *innermost = last_choice != 0;
    return last_choice;
}

static void close_begin(pairing *p, uint32_t place, bool innermost, const record *end)
{
    p->im->report->changes[REPAIR_END_NAME] += !innermost;
    make_zone(p, &p->open.items[place - 1], p->now.second, end->body);
    remove_open(p, place - 1, 1);
}

/* An end that matched nothing before it, once all of its moment has come. */
static void take_early_end(pairing *p, const record *end, uint64_t begins_before)
{
    bool innermost;
    uint32_t place = begin_for(p, &end->head, &innermost);
    uint32_t was_open = p->open.count;
    while (was_open > 0 && p->open.count - was_open < SEARCH_DEPTH &&
           p->open.items[was_open - 1].serial > begins_before)
        was_open--;
    /* With nothing open, it may also be the end of what began before the file does. A later end would show that. */
    if (place > 0 && was_open == 0 && thread_at(p->im, end->head.thread)->run == 0)
        p->open.items[place - 1].may_be_empty = true;
    else if (place > 0 || was_open > 0)
        close_begin(p, place ? place : was_open, innermost, end);
    else
        count_change(p->im, SKIP_NO_BEGIN);
}

static void take_end(pairing *p, text encoded)
{
    record end = record_of(encoded);
    bool innermost;
    uint32_t place = begin_for(p, &end.head, &innermost);
    if (place > 0) {
        close_begin(p, place, innermost, &end);
    } else if (p->early.size < EARLY_LIMIT_BYTES) {
        ztk_bytes_varint(&p->early, p->begins);
        ztk_bytes_sized(&p->early, encoded);
    } else {
        take_early_end(p, &end, p->begins);
    }
}

static open_begin begin_of(pairing *p, const record *half)
{
    open_begin begin = {half->head, p->now.second, ++p->begins, {0}, false};
    if (half->body.size > 0)
        bytes_add(&begin.notes, half->body);
    p->open_bytes += half->body.size;
    return begin;
}

static void take_written(pairing *p, const record *half)
{
    open_begin *begin = map_find(&p->written, half->head.pair);
    if (half->head.kind == RECORD_BEGIN && (p->written.count == OPEN_LIMIT || p->open_bytes > OPEN_LIMIT_BYTES)) {
        count_change(p->im, SKIP_LIMIT);
    } else if (half->head.kind == RECORD_BEGIN) {
        *(begin = NEW(open_begin)) = begin_of(p, half);
        map_put(&p->written, half->head.pair, begin);
    } else if (begin) {
        make_zone(p, begin, p->now.second, half->body);
        map_remove(&p->written, half->head.pair);
        free(begin);
    }
}

static void move_on(pairing *p, sort_key to)
{
    if (to.first == p->now.first && to.second == p->now.second)
        return;
    for (scanner early = scanner_of(bytes_text(&p->early)); scanner_more(&early);) {
        uint64_t begins_before = scan_varint(&early);
        record end = record_of(ztk_scan_sized(&early));
        take_early_end(p, &end, begins_before);
    }
    p->early.size = 0;
    if (to.first != p->now.first) {
        give_up_on_outermost(p, p->open.count);
        give_up_on_written(p);
    }
    p->now = to;
}

void pair_halves(importer *im)
{
    vec_each (const imported_thread, thread, &im->threads)
        im->report->changes[REPAIR_ORDER] += thread->order_unsound ? thread->run : 0;
    pairing p = {.im = im};
    vec_reserve(&p.open, SEARCH_DEPTH);
    sort_key key;
    uint64_t done = 0;
    for (text encoded; sorter_next(im->halves, &key, &encoded); done++) {
        if (done % 4096 == 0)
            tell_progress(im, STAGE_PAIRING, done, sorter_count(im->halves));
        move_on(&p, key);
        record half = record_of(encoded);
        const imported_thread *thread = thread_at(im, half.head.thread);
        if (thread->run > 0 && !thread->order_unsound) {
            take_written(&p, &half);
        } else if (half.head.kind == RECORD_END) {
            take_end(&p, encoded);
        } else {
            if (p.open.count == OPEN_LIMIT || p.open_bytes > OPEN_LIMIT_BYTES)
                give_up_on_outermost(&p, p.open.count / 2);
            *vec_add(&p.open) = begin_of(&p, &half);
        }
    }
    move_on(&p, (sort_key){0});
    vec_free(&p.open);
    ztk_bytes_free(&p.early);
}
