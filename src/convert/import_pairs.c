/* Pairs each thread's begins and ends into zones, in order of time. */
#include "convert/importer.h"

/* An end looks this far out for a zone of its name. Past the limits on open zones, the outer half stay unfinished. */
enum { SEARCH_DEPTH = 256, OPEN_LIMIT = 1 << 16, OPEN_LIMIT_BYTES = 32 << 20, EARLY_LIMIT_BYTES = 1 << 20 };

typedef struct {
    record_head head;
    uint64_t time_ns;
    bytes notes;
} open_begin;

typedef struct {
    importer *im;
    VEC(open_begin) open;
    size_t open_bytes;
    sort_key now;
    bytes early; /* ends of this moment that matched nothing, and may yet match a begin of the same moment */
} pairing;

static void make_zone(pairing *p, open_begin *begin, uint64_t end_ns, text more_notes)
{
    p->open_bytes -= begin->notes.size;
    bytes_add(&begin->notes, more_notes);
    begin->head.kind = RECORD_ZONE;
    begin->head.flags = RECORD_AFTER_CHILDREN;
    add_record(p->im, begin->time_ns, end_ns, begin->head, bytes_text(&begin->notes));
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
    p->im->report->changes[REPAIR_NO_END] += count;
    for (uint32_t i = count; i-- > 0;)
        make_zone(p, &p->open.items[i], NEVER_NS, text_of(""));
    remove_open(p, 0, count);
}

/* One more than the place of the innermost begin with the end's name, or 0. In a file that is not in order, a begin of
 * this very moment is likelier to follow the end than to match it, so it is the last choice. */
static uint32_t begin_for(const pairing *p, const record_head *end, bool *innermost)
{
    uint32_t last_choice = 0;
    *innermost = true;
    for (uint32_t i = p->open.count; i > 0 && p->open.count - i < SEARCH_DEPTH; i--) {
        const open_begin *begin = &p->open.items[i - 1];
        bool matches = end->name == 0 || end->name == begin->head.name;
        bool may_follow = begin->time_ns == p->now.second && begin->head.run != end->run;
        if (matches && !may_follow)
            return i;
        last_choice = matches && !last_choice ? i : last_choice;
        *innermost &= begin->time_ns == p->now.second;
    }
    *innermost = last_choice != 0;
    return last_choice;
}

static void take_end(pairing *p, text encoded, bool may_wait)
{
    record end = record_of(encoded);
    bool innermost;
    uint32_t place = begin_for(p, &end.head, &innermost);
    if (place == 0 && may_wait && thread_at(p->im, end.head.thread)->run > 0 && p->early.size < EARLY_LIMIT_BYTES) {
        ztk_bytes_sized(&p->early, encoded);
    } else if (p->open.count == 0) {
        count_change(p->im, SKIP_NO_BEGIN);
    } else {
        place = place ? place : p->open.count;
        p->im->report->changes[REPAIR_END_NAME] += !innermost;
        make_zone(p, &p->open.items[place - 1], p->now.second, end.body);
        remove_open(p, place - 1, 1);
    }
}

static void move_on(pairing *p, sort_key to)
{
    if (to.first == p->now.first && to.second == p->now.second)
        return;
    for (scanner early = scanner_of(bytes_text(&p->early)); scanner_more(&early);)
        take_end(p, ztk_scan_sized(&early), false);
    p->early.size = 0;
    if (to.first != p->now.first)
        give_up_on_outermost(p, p->open.count);
    p->now = to;
}

void pair_halves(importer *im)
{
    pairing p = {.im = im};
    sort_key key;
    uint64_t done = 0;
    for (text encoded; sorter_next(im->halves, &key, &encoded); done++) {
        if (done % 4096 == 0)
            tell_progress(im, STAGE_PAIRING, done, sorter_count(im->halves));
        move_on(&p, key);
        record half = record_of(encoded);
        if (half.head.kind == RECORD_END) {
            take_end(&p, encoded, true);
            continue;
        }
        if (p.open.count == OPEN_LIMIT || p.open_bytes > OPEN_LIMIT_BYTES)
            give_up_on_outermost(&p, p.open.count / 2);
        open_begin *begin = vec_add(&p.open);
        *begin = (open_begin){half.head, key.second, {0}};
        if (half.body.size > 0)
            bytes_add(&begin->notes, half.body);
        p.open_bytes += half.body.size;
    }
    move_on(&p, (sort_key){0});
    vec_free(&p.open);
    ztk_bytes_free(&p.early);
}
