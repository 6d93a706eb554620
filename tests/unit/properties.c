/* Random event streams, through the recorder, the indexes and the queries, give the same answers as a plain model. */
#include "model.h"
#include "synthetic.h"

#include "platform/clock.h"
#include "query/scan/range.h"
#include "trace/rewrite.h"

#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Often the very time of a step, where an edge that is off by one would show. */
static uint64_t random_time(const model *m, uint64_t *state)
{
    if (dice_below(state, 3) == 0)
        return m->start_ns + dice_below(state, m->end_ns - m->start_ns + 2);
    return m->start_ns + m->steps[dice_below(state, m->step_count)].time_ns + dice_below(state, 2);
}

static void random_range(const model *m, uint64_t *state, uint64_t *from_ns, uint64_t *to_ns)
{
    uint64_t a = dice_below(state, 4) ? random_time(m, state) : 0;
    uint64_t b = dice_below(state, 4) ? random_time(m, state) : UINT64_MAX;
    *from_ns = min_u64(a, b);
    *to_ns = max_u64(a, b);
}

static void ask_questions(const model *m, trace *t, uint64_t seed, int count)
{
    assert_non_null(t);
    for (int i = 0; i < count; i++) {
        uint64_t from_ns;
        uint64_t to_ns;
        random_range(m, &seed, &from_ns, &to_ns);
        check_statistics(m, t, from_ns, to_ns, &seed);
        check_timeline(m, t, from_ns, to_ns, &seed);
        check_messages(m, t, from_ns, to_ns);
    }
    assert_true(trace_complete(t));
    trace_close(t);
}

TEST(indexes_of_every_shape_agree_with_the_model)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        size_t count = 1 + (size_t)(seed * seed * 7);
        step *steps = write_script(seed, count);
        model m = model_of(steps, count, seed << 40);
        index_shape shape = TINY_INDEX_SHAPE;
        shape.fan_out = 2 + (uint32_t)seed % 4;
        /* With little room, summaries lose their tracks or are left out. */
        shape.summary_bytes_per_event = seed % 2 ? 1000 : 0.1 * (double)seed;
        bytes file = synthesise(steps, count, m.start_ns, 1 + seed * seed % (seed % 8 < 6 ? 200 : 2000), shape);
        error e;
        ask_questions(&m, open_bytes(bytes_text(&file), &e), seed, 12);
        ztk_bytes_free(&file);
        vec_free(&m.zones);
        free(steps);
    }
}

/* Here statistics pay only for several nodes of level 0 together, or only for the whole trace. */
TEST(indexes_of_many_sites_agree_with_the_model)
{
    for (uint64_t seed = 3; seed <= 24; seed += 3) {
        size_t count = 30000 + (size_t)seed;
        step *steps = write_script(seed, count);
        model m = model_of(steps, count, 1000);
        bytes file = synthesise(steps, count, m.start_ns, 300, (index_shape){1000, 50, 4, (double)seed * 3});
        error e;
        trace *t = open_bytes(bytes_text(&file), &e);
        index_node root = {0};
        assert_true(trace_file_read_node(&t->file, t->parts.items[0].offset, &root));
        assert_true(root.statistics != 0 && root.previous == 0 && t->parts.count == 2);
        vec_free(&root.children);
        ask_questions(&m, t, seed, 6);
        ztk_bytes_free(&file);
        vec_free(&m.zones);
        free(steps);
    }
}

static void run(const char *command)
{
    pid_t child;
    int status = -1;
    assert_int_equal(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", (char *)command, NULL}, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(recorded_programs_agree_with_the_model)
{
    static const struct {
        const char *command;
        size_t steps;
    } ways[] = {
        {"\"$BUILD/zonetick\" record -f -o \"$TRACE\" --", 600000},
        {"\"$BUILD/zonetick\" record -f -o \"$TRACE\" --pool-size 8K --", 20000},
        {"ZONETICK_OUTPUT=\"$TRACE\"", 100000},
    };
    char path[] = "/tmp/zonetick-properties-XXXXXX";
    close(mkstemp(path));
    setenv("TRACE", path, 1);
    for (uint64_t seed = 1; seed <= 7; seed++) {
        size_t count = ways[seed % 3].steps / (seed > 3 ? 10 : 1);
        step *steps = write_script(seed, count);
        /* Later than the real clock will come, so that zones left open end with their threads. */
        model m = model_of(steps, count, ztk_os_monotonic_ns() + MILLISECONDS(3600000));
        char command[512];
        snprintf(command, sizeof command,
                 "ZONETICK_CLOCK=monotonic %s \"$BUILD/tests/player\" %" PRIu64 " %zu %" PRIu64, ways[seed % 3].command,
                 seed, count, m.start_ns);
        run(command);
        error e;
        ask_questions(&m, trace_open(path, &e), seed, 5);
        vec_free(&m.zones);
        free(steps);
    }
    unlink(path);
}

static uint64_t open_at(const model *m, uint64_t time_ns)
{
    uint64_t open = 0;
    vec_each (const model_zone, zone, &m->zones)
        open += zone->begin_ns < time_ns && zone->end_ns >= time_ns;
    return open;
}

static void check_trimmed(const model *m, trace *cut, uint64_t from_ns, uint64_t to_ns, uint64_t *state)
{
    for (int i = 0; i < 6; i++)
        check_statistics(m, cut, from_ns, to_ns, state);
    check_messages(m, cut, from_ns, to_ns);
    uint64_t unfinished = open_at(m, to_ns);
    vec_each (const model_zone, zone, &m->zones)
        unfinished += !zone->finished && zone->end_ns >= from_ns && zone->end_ns < to_ns;
    assert_int_equal(caveats_of_range(cut, &EVERYTHING).unfinished_zones, unfinished);
    assert_true(trace_complete(cut));
}

TEST(a_trimmed_trace_agrees_with_the_model_within_its_range)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        step *steps = write_script(seed, 3000);
        model m = model_of(steps, 3000, 1000);
        bytes file = synthesise(steps, 3000, m.start_ns, 60, TINY_INDEX_SHAPE);
        uint64_t random = seed;
        uint64_t from_ns;
        uint64_t to_ns;
        random_range(&m, &random, &from_ns, &to_ns);
        error e;
        trace *whole = open_bytes(bytes_text(&file), &e);
        int fd = scratch_file();
        trace_writer *w = trace_writer_open(fd, TINY_INDEX_SHAPE);
        assert_int_equal(trace_trim(whole, from_ns, to_ns, w), 0);
        trace *cut = trace_open_descriptor(fd, "cut", &e);
        check_trimmed(&m, cut, from_ns, to_ns, &random);
        trace_close(cut);
        trace_close(whole);
        trace_writer_free(w);
        ztk_bytes_free(&file);
        vec_free(&m.zones);
        free(steps);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indexes_of_every_shape_agree_with_the_model),
        cmocka_unit_test(indexes_of_many_sites_agree_with_the_model),
        cmocka_unit_test(recorded_programs_agree_with_the_model),
        cmocka_unit_test(a_trimmed_trace_agrees_with_the_model_within_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
