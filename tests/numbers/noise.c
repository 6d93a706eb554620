/* How often diff is wrong, on seeded synthetic runs; and its statistics against printed tables. */
#include "../unit/script.h"
#include "../unit/unit.h"
#include "format/builder.h"
#include "query/diff/diff.h"
#include "query/diff/significance.h"
#include "trace/writer.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

enum { ZONES = 100, RUNS = 5, TRIALS = 100 };

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(((double)dice_below(seed, 1U << 30) + 1) / 0x1p30));
    return radius * cos(2 * M_PI * (double)dice_below(seed, 1U << 30) / 0x1p30);
}

/* Of each zone in a run by itself, of all in a run together, and of every tenth zone. */
typedef struct {
    double own, shared, tenth;
} noise;

static trace *make_run(uint64_t *seed, noise n, uint64_t slower_zone)
{
    int fd = scratch_file();
    trace_writer *w = trace_writer_open(fd, USUAL_INDEX_SHAPE);
    stream s = {.sink = trace_writer_sink(w)};
    track_builder b;
    ztk_builder_init(&b, &s, ztk_stream_new_track(&s));
    double shared = 1 + n.shared * normal(seed);
    for (uint64_t zone = 0; zone < ZONES; zone++) {
        char name[16];
        snprintf(name, sizeof name, "%d", (int)zone);
        double ns = 1e4 * (double)(zone + 1) * shared * exp((zone % 10 ? n.own : n.tenth) * normal(seed));
        ztk_builder_open(&b, ztk_stream_site(&s, &(site_record){.name = text_of(name)}), 0, b.last_ns + 1);
        ztk_builder_close(&b, EVENT_END, b.last_ns + (uint64_t)(zone == slower_zone ? 1.2 * ns : ns));
    }
    ztk_builder_flush(&b);
    ztk_builder_free(&b);
    ztk_stream_free(&s);
    assert_int_equal(trace_writer_end(w, TRACE_WHOLE), 0);
    trace_writer_free(w);
    error e;
    trace *t = trace_open_descriptor(fd, "a run", &e);
    assert_non_null(t);
    return t;
}

typedef struct {
    int alarms, caught, covered;
} score;

/* With `regress`, one zone of the new side is slower by a fifth. An alarm is any other verdict of a change. */
static score play(uint64_t seed, noise n, bool regress)
{
    score total = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t slower_zone = regress ? dice_below(&seed, ZONES) : ZONES;
        diff *d = diff_open(DIFF_MEAN);
        diff_rules_of(d)->above_percent = 10;
        diff_rules_of(d)->least_percent = 0;
        for (int run = 0; run < 2 * RUNS; run++) {
            trace *t = make_run(&seed, n, run < RUNS ? ZONES : slower_zone);
            error e;
            assert_true(diff_add_run(d, run < RUNS ? SIDE_BASE : SIDE_NEW, t, "a run", &e));
            trace_close(t);
        }
        const diff_result *result = diff_compare(d);
        assert_int_equal(result->compared, ZONES);
        bool alarm = !regress && result->paths.count + result->medians.count > 0;
        vec_each (const diff_row, row, &result->rows) {
            bool is_it = strtoull(row->name.data, NULL, 10) == slower_zone;
            alarm |= !is_it && row->verdict != VERDICT_WITHIN_NOISE;
            total.caught += is_it && row->regression;
            total.covered += is_it && row->low_percent <= 20 && row->high_percent >= 20;
        }
        total.alarms += alarm;
        diff_close(d);
    }
    printf("of %d: %d alarms, %d caught\n", TRIALS, total.alarms, total.caught);
    return total;
}

TEST(equal_sides_seldom_raise_an_alarm)
{
    assert_in_range(play(1, (noise){0.03, 0, 0.03}, false).alarms, 0, TRIALS * 5 / 100);
}

TEST(nor_do_they_when_whole_runs_are_lucky_or_some_zones_are_noisy)
{
    assert_in_range(play(2, (noise){0.003, 0.03, 0.003}, false).alarms, 0, TRIALS * 5 / 100);
    assert_in_range(play(3, (noise){0.01, 0, 0.2}, false).alarms, 0, TRIALS * 5 / 100);
}

TEST(a_fifth_more_is_caught_and_lies_in_its_interval)
{
    score found = play(4, (noise){0.03, 0, 0.03}, true);
    assert_in_range(found.caught, TRIALS * 95 / 100, TRIALS);
    assert_in_range(found.covered, TRIALS * 95 / 100, TRIALS);
}

TEST(critical_values_are_those_of_the_tables)
{
    static const double table[][3] = {{0.05, 1, 12.706}, {0.05, 8, 2.306},   {0.01, 2, 9.925}, {0.01, 4, 4.604},
                                      {0.001, 8, 5.041}, {0.001, 30, 3.646}, {0.5, 10, 0.700}, {0.05, 120, 1.980}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_true(fabs(student_critical(table[i][0], table[i][1]) - table[i][2]) < 0.0006);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_sides_seldom_raise_an_alarm),
        cmocka_unit_test(nor_do_they_when_whole_runs_are_lucky_or_some_zones_are_noisy),
        cmocka_unit_test(a_fifth_more_is_caught_and_lies_in_its_interval),
        cmocka_unit_test(critical_values_are_those_of_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
