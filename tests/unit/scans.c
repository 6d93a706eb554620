/* Queries on traces that are written event by event, against sums that are worked out the slow way. */
#include "format/builder.h"
#include "platform/recovery.h"
#include "query/explain/explain.h"
#include "query/replay/replayed.h"
#include "query/reports/call_tree.h"
#include "query/reports/locks.h"
#include "query/reports/memory.h"
#include "script.h"
#include "trace/writer.h"
#include "unit.h"

#include <stdio.h>
#include <unistd.h>

enum { THREADS = 8, START_NS = 1000 };

static int fd;
static trace_writer *writer;
static stream sites;
static track_builder threads[THREADS + 1]; /* by track, from 1 */
static uint64_t now_ns;

static void begin_trace(void)
{
    writer = trace_writer_open(fd = scratch_file(), USUAL_INDEX_SHAPE);
    sites = (stream){.sink = trace_writer_sink(writer)};
    now_ns = START_NS;
    ztk_stream_describe(&sites, &(meta_record){META_RECORDING, 0, .recording = {.start_ns = START_NS}});
    ztk_stream_describe(&sites, &(meta_record){META_PROCESS, ztk_stream_new_process(&sites), .process = {.pid = 7}});
    for (uint32_t track = 1; track <= THREADS; track++) {
        ztk_builder_init(&threads[track], &sites, ztk_stream_new_track(&sites));
        ztk_stream_describe(&sites, &(meta_record){META_TRACK, track, .track = {1, TRACK_THREAD, track, text_of("t")}});
    }
}

static trace *end_trace(void)
{
    for (uint32_t track = 1; track <= THREADS; track++) {
        ztk_builder_flush(&threads[track]);
        ztk_builder_free(&threads[track]);
    }
    assert_int_equal(trace_writer_end(writer, TRACE_WHOLE), 0);
    trace_writer_free(writer);
    ztk_stream_free(&sites);
    error e;
    trace *t = trace_open_descriptor(fd, "made", &e);
    assert_non_null(t);
    return t;
}

static uint32_t site(const char *name)
{
    return ztk_stream_site(&sites, &(site_record){.name = text_of(name), .color = LOCK_BY_NAME << SITE_STYLE_SHIFT});
}

static void begin(uint32_t track, const char *name)
{
    ztk_builder_open(&threads[track], site(name), 0, now_ns);
}

static void end_after(uint32_t track, uint64_t ns)
{
    ztk_builder_close(&threads[track], EVENT_END, now_ns += ns);
}

static void mark(uint32_t track, event_kind kind, uint64_t first, uint64_t second)
{
    const uint64_t numbers[] = {first, second};
    ztk_builder_mark(&threads[track], tag_of(kind, site("it")), now_ns,
                     (text){(const char *)numbers, kind_numbers(kind) * sizeof *numbers});
}

/* ---- Locks ---- */

/* Track 1 waits throughout, for longer than the lock remembers. The others wait, share and let go at random. */
TEST(who_blocked_whom_is_each_moment_split_among_its_holders)
{
    enum { IDLE, WAITS, HOLDS };
    int doing[THREADS + 1] = {[1] = WAITS};
    double expected_ns[THREADS + 1][THREADS + 1] = {{0}}; /* by holder, or 0, and waiter */
    uint64_t dice = 1;
    begin_trace();
    mark(1, EVENT_LOCK_WAIT, 64, 0);
    for (int i = 0; i < 40000; i++) {
        uint64_t ns = 1 + dice_below(&dice, 100);
        int holders = 0;
        for (int track = 1; track <= THREADS; track++)
            holders += doing[track] == HOLDS;
        for (int waiter = 1; waiter <= THREADS; waiter++) {
            for (int holder = 0; holder <= THREADS && doing[waiter] == WAITS; holder++) {
                if (holder ? doing[holder] == HOLDS : holders == 0)
                    expected_ns[holder][waiter] += (double)ns / (holders ? holders : 1);
            }
        }
        now_ns += ns;
        uint32_t track = 2 + (uint32_t)dice_below(&dice, THREADS - 1);
        static const event_kind next[] = {EVENT_LOCK_WAIT, EVENT_LOCK_OBTAIN_SHARED, EVENT_LOCK_RELEASE};
        mark(track, next[doing[track]], 64, 0);
        doing[track] = (doing[track] + 1) % 3;
    }
    trace *t = end_trace();
    locks_result result;
    locks_query(t, &(stats_request){.range = EVERYTHING}, &result);
    uint64_t blamed_ns = 0;
    vec_each (const blocking_row, row, &result.blocking) {
        /* Each wait's parts are rounded to whole nanoseconds. */
        assert_true(fabs((double)row->wait_ns - expected_ns[row->holder_track][row->waiter_track]) < 200);
        assert_true(row->waiter_track != 1 || row->waits == 1);
        blamed_ns += row->wait_ns;
    }
    assert_int_equal(result.blocking.count, THREADS + (THREADS - 1) * (THREADS - 1));
    assert_int_equal(blamed_ns, result.rows.items[0].wait_ns);
    locks_result_free(&result);
    trace_close(t);
}

static void hold(uint32_t track, uint64_t address, uint64_t ns)
{
    mark(track, EVENT_LOCK_OBTAIN, address, 0);
    now_ns += ns;
    mark(track, EVENT_LOCK_RELEASE, address, 0);
    now_ns++;
}

TEST(a_wait_on_the_timeline_names_the_thread_that_held_longest_in_all)
{
    begin_trace();
    mark(1, EVENT_LOCK_WAIT, 64, 0);
    for (int i = 0; i < 20; i++)
        hold(2, 64, 2000);
    hold(3, 64, 8000);
    hold(1, 64, 10);
    trace *t = end_trace();
    replay_legend legend = {0};
    int replayed = scratch_file();
    assert_int_equal(replay_to_trace(t, &legend, replayed), 0);
    uint32_t blamed = 0;
    vec_each (const replayed_meaning, meaning, &legend.meanings)
        blamed = meaning->state == LOCK_WAITING ? meaning->other_track : blamed;
    assert_int_equal(blamed, 2);
    close(replayed);
    replay_legend_free(&legend);
    trace_close(t);
}

TEST(a_lock_in_use_is_kept_while_idle_ones_are_forgotten)
{
    begin_trace();
    mark(1, EVENT_LOCK_OBTAIN, 8, 0);
    for (uint64_t i = 0; i < 20000; i++)
        hold(2, 64 + 8 * (i % 10000), 1);
    mark(1, EVENT_LOCK_RELEASE, 8, 0);
    trace *t = end_trace();
    locks_result result;
    locks_query(t, &(stats_request){.range = EVERYTHING}, &result);
    assert_int_equal(result.rows.items[0].holds, 20001);
    assert_int_equal(result.rows.items[0].longest_hold_ns, 40000);
    locks_result_free(&result);
    trace_close(t);
}

/* ---- Memory ---- */

TEST(live_blocks_are_found_at_any_stride)
{
    static const uint64_t strides[] = {1, 48, 4096, UINT64_C(1) << 32};
    for (size_t s = 0; s < COUNT_OF(strides); s++) {
        begin_trace();
        for (uint64_t i = 1; i <= 9000; i++, now_ns += 1000)
            mark(1 + i % THREADS, EVENT_ALLOC, i * strides[s], i);
        for (uint64_t i = 2; i <= 9000; i += 2, now_ns += 1000)
            mark(1, EVENT_FREE, i * strides[s], 0);
        trace *t = end_trace();
        memory_result result;
        memory_query(t, &(stats_request){.range = EVERYTHING}, &result);
        assert_int_equal(result.rows.items[0].unmatched_frees, 0);
        assert_int_equal(result.live.items[0].blocks, 4500);
        assert_int_equal(result.live.items[0].bytes, 4500 * 4500);
        memory_result_free(&result);
        trace_close(t);
    }
}

/* ---- Paths ---- */

/* NOLINTNEXTLINE(misc-no-recursion) */
static void branch(int depth)
{
    for (int side = 0; depth > 0 && side < 2; side++) {
        begin(1, side ? "right" : "left");
        branch(depth - 1);
        end_after(1, 1);
    }
}

static const call_node *child_named(const trace *t, const call_tree *tree, const call_node *parent, const char *name)
{
    vec_each (const call_node, node, &tree->nodes) {
        if (&tree->nodes.items[node->parent] == parent &&
            text_equal(catalog_site(&t->catalog, node->site)->name, text_of(name)))
            return node;
    }
    return NULL;
}

/* The heavy path comes last, and in calls that are each as light as any. */
TEST(a_full_tree_folds_its_lightest_paths_and_loses_no_time)
{
    begin_trace();
    begin(1, "main");
    branch(17);
    for (int i = 0; i < 50000; i++) {
        begin(1, "save");
        end_after(1, 1);
    }
    end_after(1, 0);
    trace *t = end_trace();
    for (int bottom_up = 0; bottom_up < 2; bottom_up++) {
        call_tree tree;
        call_tree_query(t, &EVERYTHING, bottom_up, &tree);
        uint64_t self_ns = 0;
        vec_each (const call_node, node, &tree.nodes)
            self_ns += node->self_ns;
        assert_true(tree.pruned && tree.nodes.count > 10000 && tree.nodes.count <= 50000);
        assert_int_equal(self_ns, now_ns - START_NS);
        const call_node *save = child_named(t, &tree, bottom_up ? tree.nodes.items : &tree.nodes.items[1], "save");
        assert_true(save && save->count == 50000 && save->total_ns == 50000);
        call_tree_free(&tree);
    }
    explanation x;
    error e;
    assert_true(explain_query(t, &(explain_request){text_of("main"), TIMED_ZONE, EVERYTHING, 0, 1}, &x, &e));
    assert_int_equal(x.account.phase_count, 3);
    assert_true(x.account.phase_count == 3 && text_equal((text){x.account.phases[2].name, 4}, text_of("save")));
    assert_int_equal(x.account.totals.accounted_ns, now_ns - START_NS);
    explanation_free(&x);
    trace_close(t);
}

TEST(a_zone_found_in_a_later_block_to_be_skipped_is_no_step_of_a_path)
{
    begin_trace();
    begin(1, "outer");
    begin(1, "skipped");
    ztk_builder_flush(&threads[1]);
    begin(1, "inner");
    end_after(1, 30);
    ztk_builder_close(&threads[1], EVENT_END_SKIPPED, now_ns);
    end_after(1, 12);
    trace *t = end_trace();
    call_tree tree;
    call_tree_query(t, &EVERYTHING, false, &tree);
    assert_int_equal(tree.nodes.count, 3);
    assert_non_null(child_named(t, &tree, &tree.nodes.items[1], "inner"));
    assert_int_equal(tree.nodes.items[1].self_ns, 12);
    call_tree_free(&tree);
    trace_close(t);
}

/* ---- Scans ---- */

TEST(long_texts_that_begin_alike_are_groups_of_their_own_and_come_back_whole)
{
    enum { TEXTS = 2500 };
    static char words[TEXT_LIMIT];
    memset(words, 'a', sizeof words);
    begin_trace();
    for (uint32_t i = 0; i < 2 * TEXTS; i++) {
        uint32_t track = 1 + i % 7;
        snprintf(words + TEXT_LIMIT - 8, 8, "%7u", i % TEXTS);
        begin(track, "zone");
        ztk_builder_mark(&threads[track], tag_of(EVENT_TEXT, SITE_UNKNOWN), now_ns, (text){words, TEXT_LIMIT - 1});
        end_after(track, i % TEXTS);
    }
    trace *t = end_trace();
    stats_result result;
    stats_query(t, &(stats_request){.range = EVERYTHING, .by = BY_TEXT, .exact = true, .may_shorten_labels = true},
                &result);
    assert_int_equal(result.rows.count, TEXTS);
    vec_each (const stats_row, row, &result.rows) {
        snprintf(words + TEXT_LIMIT - 8, 8, "%7u", (unsigned)(row->max_ns % TEXTS));
        assert_true(row->count == 2 && row->group.size < 200);
        assert_text(whole_label(&result.labels, row->group), words);
    }
    stats_result_free(&result);
    trace_close(t);
}

static scan_verdict run_out_in_one_block(scan_worker *w, const batch *b)
{
    (void)w;
    if (b->track == THREADS - 1)
        heap_exhausted();
    return SCAN_MERGE;
}

static void merge_nothing(scan_worker *w)
{
    (void)w;
}

static block_list blocks;

static void scan_until_memory_runs_out(void *t)
{
    scan_blocks(t, &blocks, &(scan_steps){.batch = run_out_in_one_block, .merge = merge_nothing});
}

TEST(a_worker_that_runs_out_of_memory_fails_its_callers_request)
{
    begin_trace();
    for (uint32_t track = 1; track <= THREADS; track++)
        hold(track, 8, 1);
    trace *t = end_trace();
    list_blocks(t, &EVERYTHING, &blocks);
    assert_false(heap_try(scan_until_memory_runs_out, t));
    vec_free(&blocks);
    trace_close(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(who_blocked_whom_is_each_moment_split_among_its_holders),
        cmocka_unit_test(a_wait_on_the_timeline_names_the_thread_that_held_longest_in_all),
        cmocka_unit_test(a_lock_in_use_is_kept_while_idle_ones_are_forgotten),
        cmocka_unit_test(live_blocks_are_found_at_any_stride),
        cmocka_unit_test(a_full_tree_folds_its_lightest_paths_and_loses_no_time),
        cmocka_unit_test(a_zone_found_in_a_later_block_to_be_skipped_is_no_step_of_a_path),
        cmocka_unit_test(long_texts_that_begin_alike_are_groups_of_their_own_and_come_back_whole),
        cmocka_unit_test(a_worker_that_runs_out_of_memory_fails_its_callers_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
