/* Files that are cut short, damaged, of a later version, or made up. */
#include "synthetic.h"
#include "unit.h"

#include "format/codec/crc32c.h"
#include "query/reports/info.h"
#include "query/reports/stats.h"
#include "record/net/intake.h"

#include <unistd.h>

typedef struct {
    size_t start, end;
    block_kind kind;
    uint64_t zones;
} block_place;

static bytes file;
static VEC(block_place) blocks;
static uint64_t all_zones;

static int write_file(void **state)
{
    (void)state;
    step *steps = write_script(7, 700);
    file = synthesise(steps, 700, 1000, 40, (index_shape){120, 4, 2, 4});
    free(steps);
    unpacker u = {0};
    batch b = {0};
    for (size_t at = sizeof(preamble); at < file.size; at = blocks.items[blocks.count - 1].end) {
        block_header header;
        memcpy(&header, file.data + at, sizeof header);
        block_place *place = vec_add(&blocks);
        *place = (block_place){at, at + sizeof header + header.size, (block_kind)header.kind, 0};
        if (header.kind == BLOCK_EVENTS && unpack_batch(&u, &header, file.data + at + sizeof header, &b)) {
            for (uint32_t i = 0; i < b.count; i++)
                place->zones += b.tags[i] == EVENT_END;
        }
        all_zones += place->zones;
    }
    unpacker_free(&u);
    ztk_batch_free(&b);
    return all_zones < 200;
}

typedef struct {
    bool opened, stats_complete, info_complete;
    uint64_t stats_zones, info_zones;
} answers;

static answers ask(text contents)
{
    error e;
    trace *t = open_bytes(contents, &e);
    answers a = {.opened = t != NULL};
    if (!t)
        return a;
    stats_result result;
    stats_query(t, &(stats_request){.range = EVERYTHING}, &result);
    a.stats_complete = trace_complete(t);
    vec_each (const stats_row, row, &result.rows)
        a.stats_zones += row->count;
    trace_info info;
    info_query(t, &info);
    a.info_complete = info.complete;
    a.info_zones = info.zones;
    assert_int_equal(info.problems.count == 0, info.complete);
    info_free(&info);
    stats_result_free(&result);
    trace_close(t);
    return a;
}

TEST(a_file_cut_at_any_byte_gives_all_its_whole_blocks)
{
    for (size_t size = 0; size <= file.size; size++) {
        uint64_t expected = 0;
        vec_each (const block_place, block, &blocks)
            expected += block->end <= size ? block->zones : 0;
        answers a = ask((text){file.data, size});
        assert_int_equal(a.opened, size >= sizeof(preamble));
        assert_int_equal(a.info_zones, expected);
        assert_int_equal(a.stats_zones, expected);
        assert_int_equal(a.info_complete, size == file.size);
        assert_int_equal(a.stats_complete, size == file.size);
    }
}

TEST(any_flipped_byte_loses_only_its_block_and_is_reported)
{
    uint64_t random = 1;
    for (size_t at = 0; at < file.size; at++) {
        uint64_t expected = 0;
        vec_each (const block_place, block, &blocks)
            expected += at < block->start || at >= block->end ? block->zones : 0;
        char flip = (char)(1 + dice_below(&random, 255));
        file.data[at] = (char)(file.data[at] ^ flip);
        answers a = ask(bytes_text(&file));
        file.data[at] = (char)(file.data[at] ^ flip);
        assert_true(a.opened);
        assert_false(a.info_complete);
        assert_int_equal(a.info_zones, expected);
        /* The index may still have the right figure. If it has not, the report must say so. */
        assert_true(a.stats_zones == all_zones || (a.stats_zones == expected && !a.stats_complete));
    }
}

TEST(a_block_that_was_taken_out_is_reported)
{
    vec_each (const block_place, block, &blocks) {
        bytes shorter = {0};
        bytes_add(&shorter, (text){file.data, block->start});
        bytes_add(&shorter, (text){file.data + block->end, file.size - block->end});
        answers a = ask(bytes_text(&shorter));
        assert_false(a.info_complete || a.stats_complete);
        assert_int_equal(a.info_zones, all_zones - block->zones);
        assert_int_equal(a.stats_zones, all_zones - block->zones);
        ztk_bytes_free(&shorter);
    }
}

/* Flips a byte in some blocks of that kind, after those skipped. Returns how many there are in all. */
static size_t spoil_blocks(bytes *in, block_kind kind, size_t skipped, size_t most)
{
    size_t seen = 0;
    block_header header;
    for (size_t at = sizeof(preamble); at < in->size; at += sizeof header + header.size) {
        memcpy(&header, in->data + at, sizeof header);
        seen += header.kind == kind;
        if (header.kind == kind && seen > skipped && seen - skipped <= most)
            in->data[at + sizeof header + header.size / 2] ^= 1;
    }
    return seen;
}

TEST(a_damaged_table_of_callees_costs_no_event_unless_its_copy_is_damaged_too)
{
    enum { STEPS = 120001 };
    step *steps = write_script(6, STEPS);
    for (step *s = steps; s < steps + STEPS; s++)
        s->number = s < steps + 2000 ? s->number : s->number % 20;
    bytes wide = synthesise(steps, STEPS, 1000, 2000, (index_shape){10000, 100, 4, 0});
    free(steps);
    answers whole = ask(bytes_text(&wide));
    assert_true(whole.info_complete && whole.info_zones > STEPS / 3);

    assert_true(spoil_blocks(&wide, BLOCK_CALLEES, 0, 1) >= 2);
    answers one = ask(bytes_text(&wide));
    assert_false(one.info_complete);
    assert_int_equal(one.info_zones, whole.info_zones);

    spoil_blocks(&wide, BLOCK_CALLEES, 1, 1);
    answers both = ask(bytes_text(&wide));
    assert_false(both.info_complete);
    assert_in_range(both.info_zones, 1, whole.info_zones - 1);
    ztk_bytes_free(&wide);
}

TEST(statistics_in_several_blocks_are_not_counted_in_part_if_one_is_damaged)
{
    enum { STEPS = 60001 };
    step *steps = write_script(4, STEPS);
    for (step *s = steps; s < steps + STEPS; s++)
        s->number = (uint32_t)(s - steps);
    bytes wide = synthesise(steps, STEPS, 1000, 2000, (index_shape){10000, 100, 4, 0});
    free(steps);
    uint64_t zones = ask(bytes_text(&wide)).info_zones;
    assert_int_equal(ask(bytes_text(&wide)).stats_zones, zones);
    assert_true(spoil_blocks(&wide, BLOCK_STATISTICS, 1, 1) >= 2);
    answers a = ask(bytes_text(&wide));
    assert_int_equal(a.stats_zones, zones);
    assert_false(a.stats_complete);
    ztk_bytes_free(&wide);
}

/* ---- Made by hand ---- */

static bytes begin_file(uint16_t version, uint16_t oldest_reader)
{
    preamble start = ztk_preamble(0, 0);
    start.version = version;
    start.oldest_reader = oldest_reader;
    start.checksum = ztk_crc32c(&start, offsetof(preamble, checksum));
    bytes made = {0};
    ztk_bytes_append(&made, &start, sizeof start);
    return made;
}

static void end_file(bytes *made)
{
    end_record end = {.offset = made->size};
    ztk_block_append(made, (block_header){.kind = BLOCK_END}, &(columns){{{(const char *)&end, sizeof end}}, 1});
}

#define BYTES(literal) {literal, sizeof(literal) - 1}

/* A begin of site 1, a mark and a sized event of kinds that do not exist yet, and an end; and a column more. */
static const columns from_the_future = {{BYTES("\0\0\x04\x81\x02\x0F\x3C\0"), BYTES("\0\1\2\3"), BYTES(""),
                                         BYTES("\0\1\1\1"), BYTES(""), BYTES(""), BYTES("\3abc"), BYTES("more")},
                                        8};
static const block_header future_header = {.kind = BLOCK_EVENTS,
                                           .track = 1,
                                           .first_ns = 10,
                                           .last_ns = 13,
                                           .kinds = KIND_BIT(0) | KIND_BIT(1) | KIND_BIT(15) | KIND_BIT(60)};

static bytes later_version(void)
{
    bytes made = begin_file(FORMAT_VERSION + 1, FORMAT_VERSION);
    ztk_block_append(&made, (block_header){.kind = 200}, &(columns){{BYTES("a new kind of block")}, 1});
    /* A new kind of record; then a site with a fifth number and a fourth text. */
    ztk_block_append(&made, (block_header){.kind = BLOCK_METADATA, .kinds = KINDS_METADATA},
                     &(columns){{BYTES("\x63\1\2xy"
                                       "\4\1\x0F\5\0\0\7\0\x09\4\1z\1f\1c\1?")},
                                1});
    ztk_block_append(&made, future_header, &from_the_future);
    end_file(&made);
    return made;
}

TEST(what_a_later_version_adds_is_passed_over)
{
    bytes made = later_version();
    answers a = ask(bytes_text(&made));
    assert_true(a.info_complete && a.stats_complete);
    assert_int_equal(a.stats_zones, 1);
    error e;
    trace *t = open_bytes(bytes_text(&made), &e);
    assert_text(catalog_site(&t->catalog, 1)->name, "z");
    assert_int_equal(catalog_site(&t->catalog, 1)->line, 7);
    trace_close(t);

    int fd = scratch_file();
    intake in = {.writer = trace_writer_open(fd, USUAL_INDEX_SHAPE)};
    for (size_t i = 0; i < made.size; i++)
        assert_true(intake_add(&in, (text){made.data + i, 1}, &e));
    assert_true(in.ended);
    assert_int_equal(trace_writer_totals(in.writer).events, 4);
    trace_writer_free(in.writer);
    intake_free(&in);
    close(fd);
    ztk_bytes_free(&made);
}

TEST(a_version_that_cannot_be_read_is_named)
{
    bytes made = begin_file(9, 9);
    error e;
    assert_null(open_bytes(bytes_text(&made), &e));
    assert_non_null(strstr(e.message, "format version 9"));
    intake in = {0};
    assert_false(intake_add(&in, bytes_text(&made), &e));
    assert_non_null(strstr(e.message, "format version 9"));
    intake_free(&in);
    ztk_bytes_free(&made);
}

TEST(sizes_counts_and_depths_past_the_limits_are_refused)
{
    static char many[BATCH_LIMIT_EVENTS + 1];
    static const struct {
        event_column column;
        text content;
    } faults[] = {
        {COLUMN_HEAD, BYTES("\0\x81\x80\x01")},                         /* 16,385 open zones */
        {COLUMN_HEAD, BYTES("\0\1\1\x0B\0\x04\x81\x02\x0F\x3C\0")},     /* one that began before time 0 */
        {COLUMN_HEAD, BYTES("\0\0\xFF\xFF\xFF\x7F")},                   /* more tags than events */
        {COLUMN_HEAD, BYTES("\0\0\x04\x81\x80\x80\x80\x04\x0F\x3C\0")}, /* a site past the limit */
        {COLUMN_TAG_LOW, BYTES("\3\1\2\0")},                            /* an end before any begin */
        {COLUMN_TAG_LOW, BYTES("\0\1\2\4")},                            /* a tag that is not listed */
        {COLUMN_TAG_LOW, {many, sizeof many}},
        {COLUMN_DELTA_HEAD, BYTES("\0\1\1\xFF")}, /* a tail that is not there */
        {COLUMN_DELTA_HEAD, BYTES("\0\1\1\2")},   /* another end than the header's */
        {COLUMN_NUMBERS, BYTES("12345678")},      /* a number that no event has */
        {COLUMN_PAYLOAD, BYTES("\xFF\xFF\xFF\xFF\x0F")},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        columns body = from_the_future;
        body.column[faults[i].column] = faults[i].content;
        bytes made = begin_file(FORMAT_VERSION, FORMAT_VERSION);
        ztk_block_append(&made, future_header, &body);
        ztk_block_append(&made, future_header, &from_the_future);
        end_file(&made);
        answers a = ask(bytes_text(&made));
        assert_false(a.info_complete);
        assert_int_equal(a.info_zones, 1);
        ztk_bytes_free(&made);
    }
}

TEST(a_column_that_claims_a_terabyte_takes_no_memory)
{
    bytes made = {0};
    block_header header = {.kind = BLOCK_METADATA, .codec = CODEC_ZSTD};
    ztk_bytes_append(&made, &header, sizeof header);
    ztk_bytes_varint(&made, UINT64_C(1) << 40);
    ztk_bytes_sized(&made, text_of("x"));
    ztk_block_seal(&made, 0, &header);
    unpacker u = {0};
    columns body;
    assert_false(unpack_block(&u, &header, made.data + sizeof header, &body));
    assert_int_equal(u.unpacked.capacity, 0);
    ztk_bytes_free(&made);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_at_any_byte_gives_all_its_whole_blocks),
        cmocka_unit_test(any_flipped_byte_loses_only_its_block_and_is_reported),
        cmocka_unit_test(a_block_that_was_taken_out_is_reported),
        cmocka_unit_test(a_damaged_table_of_callees_costs_no_event_unless_its_copy_is_damaged_too),
        cmocka_unit_test(statistics_in_several_blocks_are_not_counted_in_part_if_one_is_damaged),
        cmocka_unit_test(what_a_later_version_adds_is_passed_over),
        cmocka_unit_test(a_version_that_cannot_be_read_is_named),
        cmocka_unit_test(sizes_counts_and_depths_past_the_limits_are_refused),
        cmocka_unit_test(a_column_that_claims_a_terabyte_takes_no_memory),
    };
    return cmocka_run_group_tests(tests, write_file, NULL);
}
