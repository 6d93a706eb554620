/* Settles the order of records that are too close in time for the sort to: zones with the same begin and end, and a
 * child that begins a rounding error before its parent. */
#include "convert/import/importer.h"

/* A zone is compared with no more than SEARCH_LENGTH that began just before it. */
enum { WINDOW_LIMIT_BYTES = 1 << 20, SEARCH_LENGTH = 64 };

typedef struct {
    sort_key key; /* of a zone: its begin, its end inverted, and its thread. Any other has no thread */
    size_t start, size;
    uint32_t earlier; /* one more than the place of its thread's zone before it, or 0 */
} held_record;

/* Records that each come no later than a rounding error after the last. */
typedef struct {
    VEC(held_record) held;
    bytes encoded;
} window;

bool is_rounding_error(const importer *im, uint64_t error_ns, uint64_t duration_ns)
{
    return !im->is_ours && error_ns <= max_u64(1, min_u64(im->step_ns, duration_ns / 100));
}

static record record_at(const window *w, uint32_t place)
{
    return record_of((text){w->encoded.data + w->held.items[place].start, w->held.items[place].size});
}

/* The other ways in which two zones can fit together are settled as they are played. */
static bool starts_early_inside(const importer *im, sort_key child, sort_key parent)
{
    uint64_t child_end_ns = ~child.second;
    uint64_t end_ns = ~parent.second;
    return child.first < parent.first && child_end_ns > parent.first && child_end_ns < end_ns &&
           is_rounding_error(im, parent.first - child.first, child_end_ns - child.first) &&
           !is_rounding_error(im, child_end_ns - parent.first, child_end_ns - child.first) &&
           !is_rounding_error(im, end_ns - child_end_ns, end_ns - parent.first);
}

/* Whether it moved the begin of any. */
static bool widen_parents(importer *im, window *w)
{
    held_record *held = w->held.items;
    bool moved = false;
    for (uint32_t i = 0; i < w->held.count; i++) {
        if (held[i].key.third == 0)
            continue;
        uint32_t *last = &thread_at(im, held[i].key.third)->last_held;
        held[i].earlier = *last > 0 && *last <= i && held[*last - 1].key.third == held[i].key.third ? *last : 0;
        *last = i + 1;
        uint32_t place = held[i].earlier;
        for (int tried = 0; place > 0 && tried < SEARCH_LENGTH; place = held[place - 1].earlier, tried++) {
            if (held[i].key.first - held[place - 1].key.first > im->step_ns)
                break;
            if (starts_early_inside(im, held[place - 1].key, held[i].key)) {
                count_change(im, REPAIR_ROUNDING);
                held[i].key.first = held[place - 1].key.first;
                moved = true;
                break;
            }
        }
    }
    return moved;
}

static int compare_keys(sort_key a, sort_key b)
{
    return a.first != b.first     ? COMPARE(a.first, b.first)
           : a.second != b.second ? COMPARE(a.second, b.second)
                                  : COMPARE(a.third, b.third);
}

static int by_key_and_place(const void *left, const void *right)
{
    const held_record *a = left;
    const held_record *b = right;
    int order = compare_keys(a->key, b->key);
    return order ? order : COMPARE(a->start, b->start);
}

/* Of zones with the same begin and end, only the order in the file tells which is inside. */
static void hand_on(importer *im, window *w, record_handler *handle)
{
    if (w->held.count > 1 && widen_parents(im, w))
        vec_sort(&w->held, by_key_and_place);
    for (uint32_t first = 0, end; first < w->held.count; first = end) {
        sort_key key = w->held.items[first].key;
        for (end = first + 1; end < w->held.count && compare_keys(w->held.items[end].key, key) == 0;)
            end++;
        bool reversed = key.third != 0 && (record_at(w, end - 1).head.flags & RECORD_AFTER_CHILDREN ||
                                           (thread_at(im, key.third)->children_first > 0 && !im->is_ours));
        for (uint32_t i = first; i < end; i++) {
            record r = record_at(w, reversed ? first + end - 1 - i : i);
            handle(im, key, &r);
        }
    }
    w->held.count = 0;
    w->encoded.size = 0;
}

void each_record_in_order(importer *im, record_handler *handle)
{
    window w = {0};
    sort_key key;
    sort_key last = {0};
    uint64_t done = 0;
    for (text encoded; sorter_next(im->records, &key, &encoded); done++, last = key) {
        if (done % 4096 == 0)
            tell_progress(im, STAGE_WRITING, done, sorter_count(im->records));
        /* A window that is getting full ends at the first chance that parts no equal zones. */
        if (key.first - last.first > im->step_ns ||
            w.encoded.size > (compare_keys(key, last) == 0 ? 2 * WINDOW_LIMIT_BYTES : WINDOW_LIMIT_BYTES))
            hand_on(im, &w, handle);
        *vec_add(&w.held) = (held_record){key, w.encoded.size, encoded.size, 0};
        bytes_add(&w.encoded, encoded);
    }
    hand_on(im, &w, handle);
    vec_free(&w.held);
    ztk_bytes_free(&w.encoded);
}
