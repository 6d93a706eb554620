/* The small parts, against published values, their portable forms, or a plainer way to the same answer. */
#include "script.h"
#include "unit.h"

#include "base/escape.h"
#include "base/units.h"
#include "drain/timebase.h"
#include "format/codec/crc32c.h"
#include "format/codec/deltas.h"
#include "platform/clock.h"
#include "platform/socket.h"
#include "query/reports/omissions.h"
#include "trace/index/histogram.h"

#include <math.h>

TEST(crc32c_gives_the_published_values_both_ways)
{
    char data[300] = {0};
    assert_int_equal(ztk_crc32c("123456789", 9), 0xE3069283);
    assert_int_equal(ztk_crc32c_portable("123456789", 9), 0xE3069283);
    assert_int_equal(ztk_crc32c(data, 32), 0x8A9136AA);
    uint64_t random = 1;
    for (size_t size = 0; size < sizeof data; size++) {
        data[size] = (char)dice(&random);
        assert_int_equal(ztk_crc32c(data + size % 7, size - size % 7),
                         ztk_crc32c_portable(data + size % 7, size - size % 7));
    }
}

TEST(the_vector_and_portable_time_codecs_agree)
{
    enum { MOST = 200 };
    static const uint64_t edges[] = {
        0, 215, 216, 255, 256, 8407, 8408, 65535, 65536, UINT64_C(1) << 32, UINT64_C(1) << 50};
    uint64_t random = 2;
    for (int round = 0; round < 3000; round++) {
        uint64_t times[MOST];
        size_t count = 1 + dice_below(&random, MOST);
        uint64_t rarity = 1 + dice_below(&random, 100);
        for (size_t i = 0; i < count; i++)
            times[i] =
                (i ? times[i - 1] : 77) +
                (dice_below(&random, rarity) ? dice_below(&random, 216) : edges[dice_below(&random, COUNT_OF(edges))]);
        uint8_t heads[2][MOST];
        uint8_t tails[2][MOST * DELTA_TAIL_MAX_BYTES];
        size_t size = (size_t)(ztk_deltas_encode(times, count, 77, heads[0], tails[0]) - tails[0]);
        assert_int_equal(ztk_deltas_encode_portable(times, count, 77, heads[1], tails[1]) - tails[1], size);
        assert_memory_equal(heads[0], heads[1], count);
        assert_memory_equal(tails[0], tails[1], size);
        for (int portable = 0; portable < 2; portable++) {
            uint64_t decoded[MOST];
            scanner tail = scanner_of((text){(const char *)tails[0], size});
            (portable ? ztk_deltas_decode_portable : ztk_deltas_decode)(heads[0], count, 77, &tail, decoded);
            assert_false(tail.failed || scanner_more(&tail));
            assert_memory_equal(decoded, times, count * sizeof *times);
        }
    }
}

TEST(a_buckets_middle_is_within_a_64th_of_all_in_it)
{
    uint64_t random = 3;
    for (int i = 0; i < 200000; i++) {
        uint64_t ns = dice(&random) >> (2 + dice_below(&random, 62));
        uint64_t middle = duration_bucket_middle(duration_bucket(ns));
        assert_true(max_u64(ns, middle) - min_u64(ns, middle) <= ns / 64);
        assert_true(duration_bucket(ns) <= duration_bucket(ns + 1) && duration_bucket(ns) < DURATION_BUCKETS);
        double value = ldexp((double)(dice(&random) % 2000001) - 1000000, (int)dice_below(&random, 100) - 60);
        assert_true(fabs(real_bucket_middle(real_bucket(value)) - value) <= fabs(value) / 64);
    }
    assert_int_equal(real_bucket(-1e300), 0);
    assert_int_equal(real_bucket(1e300), BUCKET_LIMIT - 1);
}

/* Each reading lies between two of the monotonic clock. So must what it converts to, within a reading's own width. */
/* Some counts need a second byte, and some more than two. */
TEST(a_histogram_keeps_its_counts_through_merging_and_storing)
{
    uint64_t random = 5;
    for (int round = 0; round < 200; round++) {
        static uint64_t counts[DURATION_BUCKETS];
        memset(counts, 0, sizeof counts);
        histogram all = {0};
        uint64_t total = 0;
        for (int part = 0; part < 4; part++) {
            histogram one = {0};
            uint64_t before = total;
            for (uint64_t i = dice_below(&random, 300), spread = 1 + dice_below(&random, DURATION_BUCKETS); i > 0;
                 i--) {
                uint32_t bucket = (uint32_t)dice_below(&random, spread);
                uint64_t count = dice_below(&random, UINT64_C(2) << dice_below(&random, 1 + (uint64_t)round % 40));
                histogram_add(&one, bucket, count);
                histogram_add_one(&one, bucket);
                counts[bucket] += count + 1;
                total += count + 1;
            }
            bytes stored[3] = {0};
            histogram_encode(&stored[0], &stored[1], &one);
            scanner in[3] = {scanner_of(bytes_text(&stored[0])), scanner_of(bytes_text(&stored[1])),
                             scanner_of(bytes_text(&stored[2]))};
            if (part % 2)
                histogram_merge(&all, &one);
            else
                assert_int_equal(histogram_decode(&in[0], &in[1], &all, DURATION_BUCKETS), total - before);
            histogram_free(&one);
            for (size_t i = 0; i < COUNT_OF(stored); i++)
                ztk_bytes_free(&stored[i]);
        }
        for (uint32_t bucket = 0; bucket < DURATION_BUCKETS; bucket++)
            assert_int_equal(histogram_count(&all, bucket), counts[bucket]);
        histogram_free(&all);
    }
}

TEST(ticks_become_times_of_the_monotonic_clock)
{
    enum { READINGS = 3 * TIMEBASE_KNOTS, SLACK_NS = 50000 };
    static timebase base;
    static struct {
        uint64_t before_ns, ticks, after_ns;
    } readings[READINGS];
    if (!ztk_os_counter_trusted())
        skip();
    ztk_timebase_sample(&base);
    for (size_t i = 0; i < READINGS; i++) {
        readings[i].before_ns = ztk_os_monotonic_ns();
        readings[i].ticks = counter_ticks_ordered();
        readings[i].after_ns = ztk_os_monotonic_ns();
        ztk_os_nap(i % 1000 == 999 ? MILLISECONDS(60) : 1000);
        ztk_timebase_sample(&base);
    }
    uint64_t last_ns = 0;
    for (size_t i = 0; i < READINGS; i++) {
        clock_piece piece = ztk_timebase_piece(&base, readings[i].ticks);
        uint64_t ns = piece_ns(&piece, readings[i].ticks);
        assert_true(readings[i].ticks - piece.ticks < piece.length && ns >= last_ns);
        assert_in_range(ns, readings[i].before_ns - SLACK_NS, readings[i].after_ns + SLACK_NS);
        last_ns = ns;
    }
}

TEST(the_map_agrees_with_an_array)
{
    enum { KEYS = 500 };
    uint64_t values[KEYS] = {0};
    uint64_t random = 4;
    map m = {0};
    for (int i = 0; i < 100000; i++) {
        uint64_t key = dice_below(&random, KEYS);
        assert_int_equal(map_get(&m, key << 20), values[key]);
        values[key] = dice_below(&random, 3);
        if (values[key])
            map_set(&m, key << 20, values[key]);
        else
            map_remove(&m, key << 20);
    }
    map_free(&m);
}

TEST(durations_and_sizes_are_read_as_people_write_them)
{
    static const struct {
        const char *given;
        int64_t ns;
    } good[] = {{"250us", 250000},
                {"1.5ms", 1500000},
                {"2s", 2000000000},
                {"2 s", 2000000000},
                {"0", 0},
                {"-3ns", -3},
                {"7\xC2\xB5s", 7000},
                {"1h", 3600000000000},
                {"2S", 2000000000},
                {" 2\xC2\xA0sec ", 2000000000},
                {"1m30s", 90000000000},
                {"-1h 30 min", -5400000000000},
                {".5E-3s", 500000},
                {"1.5e3us", 1500000},
                {"86400.000000001s", 86400000000001}};
    static const char *const bad[] = {"",      "5",     "ms",   "1.5xs", "1,5ms",   "nans",   "infs",
                                      "1e30s", "0x10s", "1m30", "1s1m",  "1,500ms", "1.2.3s", "1e999s"};
    int64_t ns;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(parse_duration(good[i].given, &ns));
        assert_int_equal(ns, good[i].ns);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_duration(bad[i], &ns));
    uint64_t size;
    assert_true(parse_size("1.5mib", &size));
    assert_int_equal(size, 1572864);
    assert_false(parse_size("-1K", &size));
    assert_true(parse_count("18,446,744,073,709,551,615", &size));
    assert_int_equal(size, UINT64_MAX);
    assert_false(parse_count("18446744073709551616", &size) || parse_count("1,5", &size) || parse_count("1.5", &size));
    assert_true(ztk_parse_quantity(QUANTITY_RATE, "2.5 kHz", &size));
    assert_int_equal(size, 2500);
}

TEST(numbers_are_spelt_with_their_units)
{
    assert_string_equal(format_duration(0).chars, "0 ns");
    assert_string_equal(format_duration(24.46).chars, "24.5 ns");
    assert_string_equal(format_duration(999.6).chars, "1.00 us");
    assert_string_equal(format_duration(1520000).chars, "1.52 ms");
    assert_string_equal(format_duration(7.2e12).chars, "7200 s");
    assert_string_equal(format_time(-1500).chars, "-0.000001500 s");
    assert_string_equal(format_count(1234567).chars, "1,234,567");
    assert_string_equal(format_size(1536).chars, "1.50 KiB");
}

TEST(text_is_escaped_for_each_output)
{
    static const char *const cases[][4] = {
        /* given, terminal, JSON, CSV */
        {"a\"\\", "a\"\\", "\"a\\\"\\\\\"", "\"a\"\"\\\""},
        {" -1", " -1", "\" -1\"", "\"' -1\""},
        {"\r\n", "\\r\\n", "\"\\u000d\\u000a\"", "\"\\r\n\""},
        {"\xE2\x80\xAE", "\\u202e", "\"\\u202e\"", "\"\\u202e\""}, /* NOLINT(misc-misleading-bidirectional) */
        {"\xF0\x9F\x98\x80", "\xF0\x9F\x98\x80", "\"\xF0\x9F\x98\x80\"", "\"\xF0\x9F\x98\x80\""},
        {"\xC0\xAF", "\\xc0\\xaf", "\"\xEF\xBF\xBD\xEF\xBF\xBD\"", "\"\xEF\xBF\xBD\xEF\xBF\xBD\""},
    };
    void (*const escapes[])(bytes *, text) = {escape_terminal, escape_json, escape_csv};
    for (size_t i = 0; i < COUNT_OF(cases) * 3; i++) {
        bytes out = {0};
        escapes[i % 3](&out, text_of(cases[i / 3][0]));
        assert_text(bytes_text(&out), cases[i / 3][1 + i % 3]);
        ztk_bytes_free(&out);
    }
    assert_false(ztk_utf8_valid(text_of("a surrogate: \xED\xA0\x80")) ||
                 ztk_utf8_valid(text_of("too high: \xF4\x90\x80\x80")) || ztk_utf8_valid(text_of("cut \xE6\x97")));
}

TEST(addresses_are_split)
{
    char host[OS_HOST_BYTES];
    uint16_t port;
    assert_true(ztk_os_split_address("[::1]:80", host, &port) && strcmp(host, "::1") == 0 && port == 80);
    assert_true(ztk_os_split_address("65535", host, &port) && !*host && port == 65535);
    static const char *const bad[] = {"", "0", "65536", "99999999999", "::1:80", "host", "host:", "80x"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(ztk_os_split_address(bad[i], host, &port));
}

TEST(every_omission_has_words_and_stops_a_gate_that_does_not_accept_it)
{
    for (omission_kind kind = 0; kind < OMISSION_KINDS; kind++) {
        omissions o = {0};
        o.count[kind] = 1 + kind % 2;
        assert_int_equal(omissions_beyond(&o, ~OMISSION_BIT(kind)), OMISSION_BIT(kind));
        assert_int_equal(omissions_beyond(&o, OMISSION_BIT(kind)), 0);
        assert_non_null(omission_name(kind));
        bytes sentence = {0};
        describe_omission(&sentence, &o, kind);
        assert_true(sentence.size > 0 && !strpbrk(bytes_c_string(&sentence), "#@[]"));
        ztk_bytes_free(&sentence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc32c_gives_the_published_values_both_ways),
        cmocka_unit_test(the_vector_and_portable_time_codecs_agree),
        cmocka_unit_test(a_buckets_middle_is_within_a_64th_of_all_in_it),
        cmocka_unit_test(a_histogram_keeps_its_counts_through_merging_and_storing),
        cmocka_unit_test(ticks_become_times_of_the_monotonic_clock),
        cmocka_unit_test(the_map_agrees_with_an_array),
        cmocka_unit_test(durations_and_sizes_are_read_as_people_write_them),
        cmocka_unit_test(numbers_are_spelt_with_their_units),
        cmocka_unit_test(text_is_escaped_for_each_output),
        cmocka_unit_test(addresses_are_split),
        cmocka_unit_test(every_omission_has_words_and_stops_a_gate_that_does_not_accept_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
