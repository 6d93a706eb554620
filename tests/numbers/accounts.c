/* explain against a plain model, on seeded scripts in blocks of random size; and what no clock here makes it print. */
#include "../unit/synthetic.h"
#include "../unit/unit.h"
#include "query/explain/explain.h"

#include <stdio.h>

enum { SEEDS = 12, STEPS = 20000, NAMES_TRIED = 6 };
#define START_NS UINT64_C(1000000)

typedef struct {
    uint64_t calls, total_ns, slow_calls, slow_unexplained, longest_ns;
    uint64_t phase_calls[SCRIPT_NAMES], phase_ns[SCRIPT_NAMES], dominated[SCRIPT_NAMES];
} expected;

static void add_call(expected *e, const step *steps, size_t begin, size_t end, uint64_t slow_ns)
{
    uint64_t call_ns = steps[end].time_ns - steps[begin].time_ns;
    uint64_t parts_ns[SCRIPT_NAMES] = {0};
    size_t child = begin;
    for (size_t i = begin + 1, depth = 0; i < end; i++) {
        if (steps[i].thread != steps[begin].thread)
            continue;
        if (steps[i].kind == STEP_BEGIN && depth++ == 0)
            child = i;
        if (steps[i].kind == STEP_END && --depth == 0) {
            e->phase_calls[steps[child].number]++;
            parts_ns[steps[child].number] += steps[i].time_ns - steps[child].time_ns;
        }
    }
    bool slow = call_ns >= slow_ns;
    e->calls++;
    e->total_ns += call_ns;
    e->longest_ns = max_u64(e->longest_ns, call_ns);
    e->slow_calls += slow;
    e->slow_unexplained += slow;
    for (size_t name = 0; name < SCRIPT_NAMES; name++) {
        e->phase_ns[name] += parts_ns[name];
        e->dominated[name] += slow && 2 * parts_ns[name] > call_ns;
        e->slow_unexplained -= slow && 2 * parts_ns[name] > call_ns;
    }
}

static expected model(const step *steps, uint32_t name, selection range, uint64_t slow_ns)
{
    expected e = {0};
    for (uint32_t thread = 0; thread < SCRIPT_THREADS; thread++) {
        size_t begin = 0;
        for (size_t i = 0, depth = 0; i < STEPS; i++) {
            if (steps[i].thread != thread)
                continue;
            bool ends_call = steps[i].kind == STEP_END && depth == 1;
            begin = depth == 0 ? i : begin;
            depth += steps[i].kind == STEP_BEGIN && (depth > 0 || steps[i].number == name);
            depth -= steps[i].kind == STEP_END && depth > 0;
            if (ends_call && selects_time(&range, START_NS + steps[i].time_ns))
                add_call(&e, steps, begin, i, slow_ns);
        }
    }
    return e;
}

/* Returns how many calls there were. */
static uint64_t compare(trace *t, const step *steps, uint32_t name, selection range)
{
    char word[16];
    snprintf(word, sizeof word, "z%u", name);
    explanation x;
    error cause;
    assert_true(explain_query(t, &(explain_request){text_of(word), TIMED_KINDS, range, 0, 1}, &x, &cause));
    const account_totals *totals = &x.account.totals;
    expected e = model(steps, name, range, x.account.slow_ns);
    assert_int_equal(totals->whole.calls, e.calls);
    assert_int_equal(totals->whole.total_ns, e.total_ns);
    assert_int_equal(totals->whole.slow_calls, e.slow_calls);
    assert_int_equal(account_slow_unexplained(totals), e.slow_unexplained);
    assert_int_equal(x.worst.count ? x.worst.items[0].duration_ns : 0, e.longest_ns);
    assert_true(e.slow_calls <= e.calls / 100 || x.account.slow_ns == e.longest_ns);
    for (const account_phase *phase = x.account.phases; phase < x.account.phases + x.account.phase_count; phase++) {
        unsigned long number = strtoul(phase->name + 1, NULL, 10);
        assert_int_equal(phase->sums.calls, e.phase_calls[number]);
        assert_int_equal(phase->sums.total_ns, e.phase_ns[number]);
        assert_int_equal(phase->sums.slow_calls, e.dominated[number]);
        e.phase_calls[number] = 0;
    }
    for (size_t number = 0; number < SCRIPT_NAMES; number++)
        assert_int_equal(e.phase_calls[number], 0);
    explanation_free(&x);
    return e.calls;
}

TEST(an_account_equals_a_plain_scans)
{
    uint64_t calls = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        step *steps = write_script(seed, STEPS);
        bytes file = synthesise(steps, STEPS, START_NS, 10 * seed, TINY_INDEX_SHAPE);
        error cause;
        trace *t = open_bytes(bytes_text(&file), &cause);
        assert_non_null(t);
        uint64_t luck = seed;
        for (int tried = 0; tried < NAMES_TRIED;) {
            const step *some = &steps[dice_below(&luck, STEPS)];
            if (some->kind != STEP_BEGIN)
                continue;
            selection range = EVERYTHING;
            if (tried++ % 2) {
                range.from_ns = START_NS + some->time_ns / 2;
                range.to_ns = START_NS + some->time_ns * 3 / 2;
            }
            calls += compare(t, steps, some->number, range);
        }
        trace_close(t);
        ztk_bytes_free(&file);
        free(steps);
    }
    assert_true(calls > 1000);
}

static void keep_chars(void *out, const char *chars, size_t size)
{
    bytes_add(out, (text){chars, size});
}

TEST(a_control_outside_its_limits_draws_a_warning)
{
    static const uint64_t readings_ns[] = {99, 100, 900, 901};
    for (size_t i = 0; i < COUNT_OF(readings_ns); i++) {
        bytes out = {0};
        ztk_account_print(&(account){.control = {"work", readings_ns[i], 100, 900}},
                          &(account_printer){keep_chars, NULL, &out});
        assert_int_equal(strstr(bytes_c_string(&out), "WARNING: the control reads absurd") != NULL, i == 0 || i == 3);
        ztk_bytes_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_account_equals_a_plain_scans),
                                       cmocka_unit_test(a_control_outside_its_limits_draws_a_warning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
