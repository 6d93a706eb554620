/* SQL, export and import against the plain model of a seeded script, and the sort that import rests on. */
#include "model.h"
#include "synthetic.h"

#include "base/sorter.h"
#include "convert/export/formats.h"
#include "convert/import/import.h"
#include "convert/merge/merge.h"
#include "platform/os.h"
#include "sql/sql.h"
#include "trace/rewrite.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { START_NS = 1000000 };

/* ---- Rows as lines of text, sorted ---- */

typedef struct {
    VEC(text) lines;
    arena texts;
    uint64_t asked, cancel_after;
} rows;

static void add_line(rows *r, bytes *line)
{
    *vec_add(&r->lines) = arena_copy(&r->texts, bytes_text(line));
    ztk_bytes_free(line);
}

static void ignore_columns(void *context, const char *const *names, size_t count)
{
    (void)context, (void)names, (void)count;
}

static bool take_row(void *context, const sql_value *values, size_t count)
{
    bytes line = {0};
    for (const sql_value *v = values; v < values + count; v++) {
        if (v->type == SQL_INTEGER)
            bytes_printf(&line, "%" PRId64, v->integer);
        else
            bytes_add(&line, v->type == SQL_TEXT ? v->text : text_of("-"));
        bytes_add(&line, text_of(v + 1 < values + count ? " " : ""));
    }
    add_line(context, &line);
    return true;
}

static bool count_asking(void *context)
{
    rows *r = context;
    return ++r->asked == r->cancel_after;
}

static rows answer(trace *t, const char *query)
{
    rows r = {0};
    error e;
    if (sql_query(t, text_of(query), &(sql_listener){ignore_columns, take_row, count_asking, &r, NULL}, &e) != SQL_DONE)
        assert_string_equal(e.message, query);
    return r;
}

static void free_rows(rows *r)
{
    vec_free(&r->lines);
    arena_free(&r->texts);
}

static int alphabetically(const void *a, const void *b)
{
    return text_compare(*(const text *)a, *(const text *)b);
}

/* Frees both. */
static void assert_same_rows(rows actual, rows expected)
{
    vec_sort(&actual.lines, alphabetically);
    vec_sort(&expected.lines, alphabetically);
    for (uint32_t i = 0; i < min_u64(actual.lines.count, expected.lines.count); i++)
        assert_same_text(actual.lines.items[i], expected.lines.items[i]);
    assert_int_equal(actual.lines.count, expected.lines.count);
    free_rows(&actual);
    free_rows(&expected);
}

typedef struct {
    step *steps;
    model model;
    trace *trace;
} run;

static run run_of(uint64_t seed, size_t count, uint64_t block_steps)
{
    run r = {write_script(seed, count), {0}, NULL};
    r.model = model_of(r.steps, count, START_NS);
    bytes file = synthesise(r.steps, count, START_NS, block_steps, TINY_INDEX_SHAPE);
    error e;
    r.trace = open_bytes(bytes_text(&file), &e);
    assert_non_null(r.trace);
    ztk_bytes_free(&file);
    return r;
}

static void free_run(run *r)
{
    trace_close(r->trace);
    vec_free(&r->model.zones);
    free(r->steps);
}

/* ---- SQL ---- */

#define ZONE_ROWS \
    "SELECT thread, name, begin_ns, end_ns, self_ns, depth, parent, substr(text, 1, 63), json_extract(args, '$.key') " \
    "FROM zones WHERE "

enum { CONDITIONS = 9 };

/* Spells a condition, and tells whether the zone meets it. */
static bool meets(unsigned condition, const model_zone *pivot, const model_zone *z, char *spelt, size_t room)
{
    uint64_t begin_ns = pivot->begin_ns - START_NS;
    uint64_t end_ns = pivot->end_ns - START_NS;
    switch (condition) {
    case 0:
        snprintf(spelt, room, "1");
        return true;
    case 1:
        snprintf(spelt, room, "begin_ns BETWEEN %" PRIu64 " AND %" PRIu64, begin_ns, end_ns);
        return z->begin_ns >= pivot->begin_ns && z->begin_ns <= pivot->end_ns;
    case 2:
        snprintf(spelt, room, "end_ns >= %" PRIu64 " AND begin_ns <= %" PRIu64 ".5", begin_ns, end_ns);
        return z->finished && z->end_ns >= pivot->begin_ns && z->begin_ns <= pivot->end_ns;
    case 3:
        snprintf(spelt, room, "end_ns = %" PRIu64, end_ns);
        return z->finished && z->end_ns == pivot->end_ns;
    case 4:
        snprintf(spelt, room, "name = 'z%u' AND begin_ns < %" PRIu64, pivot->number, end_ns);
        return z->number == pivot->number && z->begin_ns < pivot->end_ns;
    case 5:
        snprintf(spelt, room, "thread = 'thread%u' AND end_ns > '%" PRIu64 "'", pivot->thread, begin_ns);
        return z->thread == pivot->thread && z->finished && z->end_ns > pivot->begin_ns;
    case 6:
        snprintf(spelt, room, "name LIKE 'Z%%%u' AND track_id IN (1, 3)", pivot->number % 10);
        return z->number % 10 == pivot->number % 10 && z->thread % 2 == 0;
    case 7:
        snprintf(spelt, room, "name = 'Z%u' COLLATE NOCASE", pivot->number);
        return z->number == pivot->number;
    default:
        snprintf(spelt, room, "name = 'z%u' OR begin_ns = %" PRIu64, pivot->number, begin_ns);
        return z->number == pivot->number || z->begin_ns == pivot->begin_ns;
    }
}

static void add_model_zone(rows *r, const model_zone *z)
{
    bytes line = {0};
    bytes_printf(&line, "thread%u z%u %" PRIu64, z->thread, z->number, z->begin_ns - START_NS);
    if (z->finished)
        bytes_printf(&line, " %" PRIu64 " %" PRIu64, z->end_ns - START_NS, z->self_ns);
    bytes_printf(&line, "%s %u", z->finished ? "" : " - -", z->depth);
    bytes_printf(&line, z->parent < 0 ? " -" : " z%d", z->parent);
    bytes_printf(&line, " %s", z->texts[0] ? z->texts : "-");
    bytes_printf(&line, z->value < 0 ? " -" : " %d", z->value);
    add_line(r, &line);
}

TEST(zones_under_any_condition_agree_with_the_model)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        uint64_t random = seed;
        run r = run_of(seed, 3000, seed % 2 ? 7 : 200);
        for (unsigned i = 0; i < 2 * CONDITIONS; i++) {
            const model_zone *pivot = &r.model.zones.items[dice_below(&random, r.model.zones.count)];
            char query[400] = ZONE_ROWS;
            rows expected = {0};
            vec_each (const model_zone, z, &r.model.zones) {
                if (meets(i % CONDITIONS, pivot, z, query + strlen(ZONE_ROWS), sizeof query - strlen(ZONE_ROWS)))
                    add_model_zone(&expected, z);
            }
            assert_same_rows(answer(r.trace, query), expected);
        }
        free_run(&r);
    }
}

TEST(ids_lead_to_parents_and_to_children)
{
    static const char *const joins[] = {
        "SELECT c.thread, c.begin_ns, c.name, p.name FROM zones c CROSS JOIN zones p ON p.id = c.parent_id",
        "SELECT c.thread, c.begin_ns, c.name, p.name FROM zones p CROSS JOIN zones c ON c.parent_id = p.id",
    };
    for (uint64_t seed = 1; seed <= 4; seed++) {
        run r = run_of(seed, 2000, seed % 2 ? 5 : 100);
        for (size_t i = 0; i < COUNT_OF(joins); i++) {
            rows expected = {0};
            vec_each (const model_zone, z, &r.model.zones) {
                bytes line = {0};
                bytes_printf(&line, "thread%u %" PRIu64 " z%u z%d", z->thread, z->begin_ns - START_NS, z->number,
                             z->parent);
                if (z->parent >= 0)
                    add_line(&expected, &line);
                ztk_bytes_free(&line);
            }
            assert_same_rows(answer(r.trace, joins[i]), expected);
        }
        free_run(&r);
    }
}

/* Whether to cancel is asked once for each block that is read, and otherwise seldom. */
static uint64_t blocks_read(trace *t, const char *condition)
{
    char query[200];
    snprintf(query, sizeof query, "SELECT begin_ns FROM zones WHERE %s", condition);
    rows r = answer(t, query);
    assert_true(r.lines.count > 0);
    free_rows(&r);
    return r.asked;
}

TEST(conditions_on_time_thread_and_name_leave_blocks_unread)
{
    run r = run_of(3, 20000, 20);
    uint64_t all = blocks_read(r.trace, "1");
    assert_true(all > 500);
    assert_true(blocks_read(r.trace, "thread = 'thread2'") < all / 2);
    char condition[100];
    rows rarest = answer(r.trace, "SELECT name FROM zones GROUP BY name ORDER BY count(*) LIMIT 1");
    snprintf(condition, sizeof condition, "name = '%s'", rarest.lines.items[0].data);
    assert_true(blocks_read(r.trace, condition) < all / 2);
    free_rows(&rarest);
    const model_zone *middle = &r.model.zones.items[r.model.zones.count / 8];
    snprintf(condition, sizeof condition, "end_ns BETWEEN %" PRIu64 " AND %" PRIu64, middle->end_ns - START_NS,
             middle[3].end_ns - START_NS);
    assert_true(blocks_read(r.trace, condition) < all / 20);
    free_run(&r);
}

TEST(a_query_is_cancelled_whether_it_reads_or_only_thinks)
{
    static const char *const queries[] = {
        "SELECT count(*) FROM zones",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    };
    run r = run_of(1, 3000, 20);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        rows given = {.cancel_after = 5};
        error e;
        assert_int_equal(sql_query(r.trace, text_of(queries[i]),
                                   &(sql_listener){ignore_columns, take_row, count_asking, &given, NULL}, &e),
                         SQL_CANCELLED);
        assert_int_equal(given.lines.count, 0);
        assert_int_equal(given.asked, 5);
    }
    assert_true(trace_complete(r.trace));
    assert_true(blocks_read(r.trace, "1") > 5);
    free_run(&r);
}

/* ---- Out and in again ---- */

static bytes exported(trace *t)
{
    int fd = scratch_file();
    assert_int_equal(export_chrome(&(export_job){t, &EVERYTHING, .fd = fd}), 0);
    bytes json = contents_of(fd);
    close(fd);
    return json;
}

/* With so little memory that every sort goes through its file. NULL if it is refused. */
static trace *imported(text json, import_report *report)
{
    int in = scratch_file();
    int out = scratch_file();
    assert_int_equal(ztk_os_write_all(in, json.data, json.size), 0);
    lseek(in, 0, SEEK_SET);
    error e;
    trace_writer *w = trace_writer_open(out, USUAL_INDEX_SHAPE);
    bool done = import_chrome(in, "json", &(import_options){.sort_bytes = 4096}, w, report, &e);
    trace_writer_free(w);
    close(in);
    if (!done)
        close(out);
    return done ? trace_open_descriptor(out, "imported", &e) : NULL;
}

/* Where a zone of no length lies on the edge of another, the format cannot say whether it is inside. */
#define EVERY_ZONE \
    "SELECT thread, name, begin_ns, end_ns, self_ns, text, args, CASE WHEN duration_ns > 0 THEN depth || parent END " \
    "FROM zones"

TEST(chrome_out_and_in_again_keeps_every_zone)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        run r = run_of(seed, 3000, seed % 2 ? 7 : 500);
        bytes json = exported(r.trace);
        import_report report;
        trace *again = imported(bytes_text(&json), &report);
        assert_int_equal(report.changes[REPAIR_LANE], 0);
        rows all = answer(again, EVERY_ZONE);
        assert_int_equal(all.lines.count, r.model.zones.count);
        assert_same_rows(all, answer(r.trace, EVERY_ZONE));
        static const char others[] =
            "SELECT time_ns, text FROM messages WHERE text LIKE 'm%' UNION ALL "
            "SELECT time_ns, name || printf(' %!.17g', value) FROM plots WHERE abs(value) < 9e999";
        assert_same_rows(answer(again, others), answer(r.trace, others));
        trace_close(again);
        ztk_bytes_free(&json);
        free_run(&r);
    }
}

TEST(shuffled_begins_and_ends_pair_as_they_were)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t random = seed;
        run r = run_of(seed, 2000, 100);
        rows halves = {0};
        rows expected = {0};
        vec_each (const model_zone, z, &r.model.zones) {
            for (int end = 0; end < 2 && z->finished; end++) {
                bytes line = {0};
                bytes_printf(&line, "{\"ph\":\"%c\",\"tid\":%u,\"name\":\"z%u/%u\",\"ts\":%" PRIu64 "e-3},", "BE"[end],
                             z -> thread, z -> number, z -> depth, end ? z -> end_ns : z -> begin_ns);
                add_line(&halves, &line);
            }
            bytes line = {0};
            bytes_printf(&line, "%u z%u/%u %" PRIu64, z->thread, z->number, z->depth, z->end_ns - z->begin_ns);
            if (z->finished && z->end_ns > z->begin_ns)
                add_line(&expected, &line);
            ztk_bytes_free(&line);
        }
        bytes json = {0};
        for (bytes_add(&json, text_of("[")); halves.lines.count > 0;) {
            text *chosen = &halves.lines.items[dice_below(&random, halves.lines.count)];
            bytes_add(&json, *chosen);
            *chosen = halves.lines.items[--halves.lines.count];
        }
        import_report report;
        trace *t = imported(bytes_text(&json), &report);
        assert_same_rows(answer(t, "SELECT thread_id, name, duration_ns FROM zones WHERE duration_ns IS NOT 0"),
                         expected);
        assert_true(report.changes[REPAIR_ORDER] > 0);
        assert_int_equal(report.changes[REPAIR_LANE] + report.changes[SKIP_NO_BEGIN], 0);
        trace_close(t);
        ztk_bytes_free(&json);
        free_rows(&halves);
        free_run(&r);
    }
}

TEST(a_file_cut_at_any_byte_keeps_its_whole_events)
{
    static const char json[] = "{\"about\":{\"a\":[1]},\"traceEvents\":[\n"
                               "{\"ph\":\"X\",\"name\":\"a\\\"}\",\"ts\":1,\"dur\":2,\"args\":{\"k\":[{}]}} ,\n"
                               "{\"ph\":\"X\",\"name\":\"b\\u00e9\",\"ts\":4,\"dur\":2} ],\"more\":\"x\"}";
    for (size_t size = 0; size < sizeof json; size++) {
        uint64_t whole = 0;
        for (size_t i = 0; i < size; i++)
            whole += json[i] == '}' && json[i + 1] == ' ';
        import_report report;
        trace *t = imported((text){json, size}, &report);
        assert_int_equal(t != NULL, whole > 0);
        if (!t)
            continue;
        rows zones = answer(t, "SELECT name FROM zones");
        assert_int_equal(zones.lines.count, whole);
        assert_int_equal(trace_complete(t), size == strlen(json));
        free_rows(&zones);
        trace_close(t);
    }
}

/* ---- Merges ---- */

static trace *reimported(trace *t)
{
    import_report report;
    bytes json = exported(t);
    trace *again = imported(bytes_text(&json), &report);
    ztk_bytes_free(&json);
    return again;
}

/* One input is trimmed to the range, and several are merged. */
static trace *rewritten(merge_input *inputs, size_t count, uint64_t from_ns, uint64_t to_ns)
{
    error e;
    int fd = scratch_file();
    trace_writer *w = trace_writer_open(fd, TINY_INDEX_SHAPE);
    assert_true(place_inputs(inputs, count, &e));
    assert_int_equal(count == 1 ? trace_trim(inputs->trace, from_ns, to_ns, w) : trace_merge(inputs, count, w), 0);
    trace_writer_free(w);
    trace *t = trace_open_descriptor(fd, "rewritten", &e);
    trace_verify(t, &(visitor){0});
    assert_true(trace_complete(t));
    return t;
}

TEST(parts_that_cover_a_trace_merge_into_it)
{
    enum { PARTS = 6 };
    for (uint64_t seed = 1; seed <= 12; seed++) {
        uint64_t random = seed;
        run r = run_of(seed, 2000, 50);
        trace *whole = reimported(r.trace);
        uint64_t share_ns = (whole->end_ns - whole->start_ns) / PARTS;
        merge_input parts[PARTS];
        /* A trim leaves out the notes that may have been written after its end. */
        bytes uncut = {0};
        bytes_printf(&uncut, EVERY_ZONE " WHERE 1");
        for (uint64_t i = 0; i < PARTS; i++) {
            uint64_t from_ns = whole->start_ns + i * share_ns;
            uint64_t to_ns = from_ns + share_ns + dice_below(&random, 2) * dice_below(&random, 3 * share_ns);
            bytes_printf(&uncut, " AND %" PRIu64 " NOT BETWEEN begin_ns AND coalesce(end_ns, 9e18)",
                         to_ns - whole->start_ns);
            parts[(5 * i + seed) % PARTS] = (merge_input){
                .trace = rewritten(&(merge_input){.trace = whole}, 1, from_ns, i + 1 < PARTS ? to_ns : UINT64_MAX)};
        }
        trace *merged = rewritten(parts, PARTS, 0, 0);
        const char *const queries[] = {bytes_c_string(&uncut),
                                       "SELECT thread, name, begin_ns, end_ns, self_ns, CASE WHEN duration_ns > 0 THEN "
                                       "depth || parent END FROM zones",
                                       "SELECT thread, time_ns, text, zone FROM messages",
                                       "SELECT name, thread_id, kind FROM threads"};
        for (size_t i = 0; i < COUNT_OF(queries); i++)
            assert_same_rows(answer(merged, queries[i]), answer(whole, queries[i]));
        for (size_t i = 0; i < PARTS; i++)
            trace_close(parts[i].trace);
        ztk_bytes_free(&uncut);
        trace_close(merged);
        trace_close(whole);
        free_run(&r);
    }
}

TEST(joined_threads_keep_each_zone_and_its_text)
{
    static const char zones[] = "SELECT thread_id, name, begin_ns, end_ns, text, args FROM zones";
    for (uint64_t seed = 1; seed <= 12; seed++) {
        /* With one seed for both, every time is a tie. */
        run recorded = run_of(seed, 2000, 50);
        run other = run_of(seed + seed % 2, 2000, 50);
        merge_input inputs[] = {{.trace = reimported(other.trace), .has_offset = true}, {.trace = recorded.trace}};
        rows expected = answer(recorded.trace, zones);
        rows more = answer(inputs[0].trace, zones);
        /* With the same start, it would be taken for the recording's own export. */
        inputs[0].trace->catalog.recording.start_ns++;
        inputs[0].trace->catalog.recording.start_wall_ns++;
        trace *merged = rewritten(inputs, 2, 0, 0);
        vec_each (const text, line, &more.lines)
            *vec_add(&expected.lines) = *line;
        assert_same_rows(answer(merged, zones), expected);
        assert_same_rows(
            answer(merged, "SELECT count(*) - count(DISTINCT thread_id) FROM threads WHERE kind = 'thread'"),
            answer(merged, "SELECT 0"));
        free_rows(&more);
        trace_close(merged);
        trace_close(inputs[0].trace);
        free_run(&recorded);
        free_run(&other);
    }
}

/* ---- The sort ---- */

TEST(records_come_back_in_order_and_ties_as_they_were)
{
    static const size_t memories[] = {200, 100000, 1 << 24};
    for (size_t i = 0; i < COUNT_OF(memories); i++) {
        enum { COUNT = 5000 };
        uint64_t random = i;
        sorter *s = sorter_new(memories[i]);
        for (uint64_t number = 0; number < COUNT; number++) {
            uint64_t record[40] = {number, dice_below(&random, 27)};
            sorter_add(s, (sort_key){record[1] / 9, record[1] / 3 % 3, (uint32_t)(record[1] % 3)},
                       (text){(const char *)record, 16 + number % 300});
        }
        uint64_t count = 0;
        uint64_t last = 0;
        sort_key key;
        for (text record; sorter_next(s, &key, &record); count++) {
            assert_int_equal(record.size, 16 + load_u64(record.data) % 300);
            assert_int_equal(key.first * 9 + key.second * 3 + key.third, load_u64(record.data + 8));
            uint64_t place = 1 + load_u64(record.data + 8) * COUNT + load_u64(record.data);
            assert_true(place > last);
            last = place;
        }
        assert_int_equal(count, COUNT);
        sorter_free(s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_under_any_condition_agree_with_the_model),
        cmocka_unit_test(ids_lead_to_parents_and_to_children),
        cmocka_unit_test(conditions_on_time_thread_and_name_leave_blocks_unread),
        cmocka_unit_test(a_query_is_cancelled_whether_it_reads_or_only_thinks),
        cmocka_unit_test(chrome_out_and_in_again_keeps_every_zone),
        cmocka_unit_test(shuffled_begins_and_ends_pair_as_they_were),
        cmocka_unit_test(a_file_cut_at_any_byte_keeps_its_whole_events),
        cmocka_unit_test(parts_that_cover_a_trace_merge_into_it),
        cmocka_unit_test(joined_threads_keep_each_zone_and_its_text),
        cmocka_unit_test(records_come_back_in_order_and_ties_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
