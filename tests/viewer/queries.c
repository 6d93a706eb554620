/* The viewer's queries, on seeded random traces with a deep index, against the list of what was written. */
#include "script.h"

#include "query/reports/call_tree.h"
#include "query/timeline/instances.h"
#include "query/timeline/log.h"
#include "query/timeline/marks.h"
#include "query/timeline/timeline.h"
#include "query/timeline/zone.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum { TRACKS = 3, SITES = 5, DEPTHS = 6, STEPS = 40000, QUESTIONS = 150 };

typedef struct {
    uint64_t begin_ns, end_ns, self_ns;
    uint32_t track, depth, site;
} known_zone;

static VEC(known_zone) zones;
static VEC(uint64_t) point_times_ns; /* each has a message, and a plot's point whose value is its place here */
static uint32_t sites[SITES];
static trace *written;
static uint64_t seed = 1;

static uint64_t below(uint64_t limit)
{
    seed = seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (seed >> 24) % limit;
}

static void close_zone(track_builder *b, uint64_t now_ns)
{
    const building_zone *open = &b->stack[b->depth];
    *vec_add(&zones) = (known_zone){open->begin_ns, now_ns,       now_ns - open->begin_ns - open->child_ns,
                                    b->batch.track, b->depth - 1, open->site};
    ztk_builder_close(b, EVENT_END, now_ns);
}

static int write_trace(void **state)
{
    (void)state;
    int fd = memfd_create("trace", 0);
    script s;
    script_open(&s, fd, (index_shape){400, 8, 3, 1000});
    track_builder tracks[TRACKS];
    for (size_t i = 0; i < TRACKS; i++)
        script_track(&s, &tracks[i], TRACK_THREAD, "thread");
    for (size_t i = 0; i < SITES; i++)
        sites[i] = script_site(&s, (char[]){(char)('a' + i), '\0'});
    uint64_t now_ns = SCRIPT_START_NS;
    for (size_t step = 0; step < STEPS; step++) {
        track_builder *b = &tracks[below(TRACKS)];
        now_ns += 1 + below(UINT64_C(1) << below(12));
        if (below(20) == 0) {
            uint64_t bits = bits_of_real(point_times_ns.count);
            ztk_builder_mark(b, tag_of(EVENT_PLOT, script_site(&s, "plot")), now_ns,
                             (text){(const char *)&bits, sizeof bits});
            ztk_builder_mark(b, EVENT_MESSAGE, now_ns, text_of(point_times_ns.count % 2 ? "Odd" : "even"));
            *vec_add(&point_times_ns) = now_ns;
        } else if (b->depth == 0 || (b->depth < DEPTHS && below(2))) {
            ztk_builder_open(b, sites[below(SITES)], 0, now_ns);
        } else {
            close_zone(b, now_ns);
        }
        if (below(60) == 0)
            ztk_builder_flush(b);
    }
    for (size_t i = 0; i < TRACKS; i++) {
        while (tracks[i].depth > 0)
            close_zone(&tracks[i], ++now_ns);
        script_end_track(&tracks[i]);
    }
    error e;
    return script_close(&s) != 0 || !(written = trace_open_descriptor(fd, "trace", &e));
}

static int close_trace(void **state)
{
    (void)state;
    trace_close(written);
    vec_free(&zones);
    vec_free(&point_times_ns);
    return 0;
}

static selection any_range(void)
{
    selection range = EVERYTHING;
    range.from_ns = SCRIPT_START_NS + below(written->end_ns - SCRIPT_START_NS);
    range.to_ns = range.from_ns + 1 + below(UINT64_C(1) << below(25));
    return range;
}

static bool span_holds(const zone_span *span, const known_zone *zone)
{
    return span->track == zone->track && span->depth == zone->depth && span->begin_ns <= zone->begin_ns &&
           span->end_ns >= zone->end_ns;
}

static void spans_hold_each_zone_once_within_the_grain(void **state)
{
    (void)state;
    for (int i = 0; i < QUESTIONS; i++) {
        selection range = any_range();
        uint64_t grain_ns = (range.to_ns - range.from_ns) >> below(6);
        span_list spans = {0};
        uint32_t slack = i % 2 ? 1 : 4;
        timeline_loose_spans(written, &range, grain_ns, slack, &spans);
        vec_each (const zone_span, span, &spans)
            assert_true(span->count == 1 || (span->end_ns - span->begin_ns) / slack <= grain_ns);
        uint64_t touching = 0;
        vec_each (const known_zone, zone, &zones) {
            if (zone->end_ns < range.from_ns || zone->begin_ns >= range.to_ns)
                continue;
            uint64_t holders = 0;
            vec_each (const zone_span, span, &spans)
                holders += span_holds(span, zone) && span->longest_ns >= zone->end_ns - zone->begin_ns;
            assert_int_equal(holders, 1);
            touching++;
        }
        uint64_t counted = 0;
        vec_each (const zone_span, span, &spans)
            counted += span->count;
        assert_in_range(counted, touching, zones.count);
        vec_free(&spans);
    }
}

static void a_zone_has_its_parents_children_and_self_time(void **state)
{
    (void)state;
    for (int i = 0; i < QUESTIONS; i++) {
        const known_zone *zone = &zones.items[below(zones.count)];
        zone_details details;
        assert_true(zone_query(written, zone->track, zone->depth, zone->begin_ns, &details));
        assert_int_equal(details.stack.count, zone->depth + 1);
        assert_int_equal(details.stack.items[zone->depth].end_ns, zone->end_ns);
        assert_int_equal(details.self_ns, zone->self_ns);
        uint64_t children_ns = 0;
        vec_each (const zone_child, child, &details.children)
            children_ns += child->total_ns;
        assert_int_equal(children_ns + zone->self_ns, zone->end_ns - zone->begin_ns);
        zone_details_free(&details);
    }
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

static void the_slowest_of_a_band_are_those_of_a_plain_sort(void **state)
{
    (void)state;
    for (int i = 0; i < QUESTIONS; i++) {
        selection range = i % 2 ? any_range() : EVERYTHING;
        uint32_t site = sites[below(SITES)];
        uint64_t least_ns = below(2000);
        uint64_t most_ns = least_ns + below(UINT64_C(1) << below(20));
        VEC(uint64_t) expected = {0};
        vec_each (const known_zone, zone, &zones) {
            uint64_t ns = zone->end_ns - zone->begin_ns;
            if (zone->site == site && selects_time(&range, zone->end_ns) && ns >= least_ns && ns <= most_ns)
                *vec_add(&expected) = ns;
        }
        vec_sort(&expected, largest_first);
        instance_list found = {0};
        slowest_query(written, &range, site, least_ns, most_ns, 10, &found);
        assert_int_equal(found.count, min_u64(expected.count, 10));
        for (uint32_t j = 0; j < found.count && j < expected.count; j++)
            assert_int_equal(found.items[j].duration_ns, expected.items[j]);
        vec_free(&found);
        vec_free(&expected);
    }
}

static void call_trees_add_up_to_the_time_in_range(void **state)
{
    (void)state;
    for (int i = 0; i < QUESTIONS; i++) {
        selection range = any_range();
        uint64_t expected_ns = 0;
        vec_each (const known_zone, zone, &zones) {
            if (zone->depth == 0 && zone->end_ns >= range.from_ns && zone->begin_ns < range.to_ns)
                expected_ns += min_u64(zone->end_ns, range.to_ns) - max_u64(zone->begin_ns, range.from_ns);
        }
        call_tree tree;
        call_tree_query(written, &range, i % 2, &tree);
        uint64_t self_ns = 0;
        vec_each (const call_node, node, &tree.nodes)
            self_ns += node->self_ns;
        assert_int_equal(tree.nodes.items[0].total_ns, expected_ns);
        assert_int_equal(self_ns, expected_ns);
        call_tree_free(&tree);
    }
}

static void a_page_of_the_log_is_the_first_or_last_that_match(void **state)
{
    (void)state;
    for (int i = 0; i < QUESTIONS; i++) {
        selection range = any_range();
        VEC(uint64_t) expected = {0};
        for (uint32_t j = 1; j < point_times_ns.count; j += 2) {
            if (selects_time(&range, point_times_ns.items[j]))
                *vec_add(&expected) = point_times_ns.items[j];
        }
        log_page page;
        log_query(written, &range, text_of("odd"), i % 2, 7, &page);
        assert_int_equal(page.lines.count, min_u64(expected.count, 7));
        assert_int_equal(page.more, expected.count > 7);
        for (uint32_t j = 0; j < page.lines.count && j < expected.count; j++)
            assert_int_equal(page.lines.items[j].time_ns,
                             expected.items[i % 2 ? expected.count - page.lines.count + j : j]);
        log_page_free(&page);
        vec_free(&expected);
    }
}

static void marks_cover_each_point_and_the_one_before(void **state)
{
    (void)state;
    for (int i = 0; i < QUESTIONS; i++) {
        selection range = any_range();
        mark_list marks = {0};
        marks_query(written, range.from_ns, range.to_ns, (range.to_ns - range.from_ns) / 256, 1, &marks);
        for (uint32_t j = 0; j + 1 < point_times_ns.count; j++) {
            uint64_t time_ns = point_times_ns.items[j];
            bool covered = time_ns >= range.to_ns || point_times_ns.items[j + 1] < range.from_ns;
            for (const mark *m = marks.items; !covered && m && m < marks.items + marks.count; m++)
                covered = m->kind == MARK_PLOT && m->run.begin_ns <= time_ns && m->run.end_ns >= time_ns &&
                          m->run.min <= j && m->run.max >= j;
            assert_true(covered);
        }
        vec_each (const mark, m, &marks) {
            bool touches = m->run.end_ns >= range.from_ns && m->run.begin_ns < range.to_ns;
            assert_true(!touches || m->run.end_ns - m->run.begin_ns <= (range.to_ns - range.from_ns) / 256);
            assert_true(m->kind != MARK_PLOT || point_times_ns.items[(size_t)m->run.last] == m->run.end_ns);
        }
        vec_free(&marks);
    }
}

static void marks_count_each_event_once(void **state)
{
    (void)state;
    for (unsigned shift = 0; shift < 28; shift++) {
        mark_list marks = {0};
        marks_query(written, 0, TIME_LIMIT_NS, UINT64_C(1) << shift, 1, &marks);
        uint64_t amounts[MARK_GAP + 1] = {0};
        vec_each (const mark, m, &marks)
            amounts[m->kind] += m->run.amount;
        assert_int_equal(amounts[MARK_PLOT], point_times_ns.count);
        assert_int_equal(amounts[MARK_MESSAGE], point_times_ns.count);
        vec_free(&marks);
    }
}

static void a_growing_file_opens_again_as_it_would_afresh(void **state)
{
    (void)state;
    int fd = memfd_create("growing", 0);
    trace_bookmark bookmark = {0};
    char part[3001];
    uint64_t open_tracks = 0;
    for (ssize_t size, at = 0; (size = pread(written->file.fd, part, sizeof part, at)) > 0; at += size) {
        assert_int_equal(write(fd, part, (size_t)size), size);
        error e;
        trace *again = trace_open_again(dup(fd), "again", &bookmark, &e);
        trace *afresh = trace_open_descriptor(dup(fd), "afresh", &e);
        assert_int_equal(again->closers.count, afresh->closers.count);
        for (uint32_t i = 0; i < again->closers.count; i++, open_tracks++) {
            assert_int_equal(again->closers.items[i].track, afresh->closers.items[i].track);
            assert_int_equal(again->closers.items[i].sequence, afresh->closers.items[i].sequence);
        }
        trace_close(again);
        trace_close(afresh);
    }
    assert_true(open_tracks > 100);
    map_free(&bookmark.open_blocks);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_hold_each_zone_once_within_the_grain),
        cmocka_unit_test(a_zone_has_its_parents_children_and_self_time),
        cmocka_unit_test(the_slowest_of_a_band_are_those_of_a_plain_sort),
        cmocka_unit_test(call_trees_add_up_to_the_time_in_range),
        cmocka_unit_test(a_page_of_the_log_is_the_first_or_last_that_match),
        cmocka_unit_test(marks_cover_each_point_and_the_one_before),
        cmocka_unit_test(marks_count_each_event_once),
        cmocka_unit_test(a_growing_file_opens_again_as_it_would_afresh),
    };
    return cmocka_run_group_tests(tests, write_trace, close_trace);
}
