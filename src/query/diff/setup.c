/* How the runs were recorded, and whether that allows a verdict. */
#include "query/diff/work.h"

enum { SETUPS_NAMED = 4 };

static void add_sentence(diff *d, text *to, const char *format, va_list values) __attribute__((format(printf, 3, 0)));
static void add_sentence(diff *d, text *to, const char *format, va_list values)
{
    bytes words = {0};
    bytes_vprintf(&words, format, values);
    *to = arena_copy(&d->table.texts, bytes_text(&words));
    ztk_bytes_free(&words);
}

void add_doubt(diff *d, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_sentence(d, vec_add(&d->result.doubts), format, values);
    va_end(values);
}

void add_remark(diff *d, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_sentence(d, vec_add(&d->result.notes), format, values);
    va_end(values);
}

/* Returns how many different ones the side has. Runs that do not know theirs are passed over. */
static uint32_t list_setups(diff *d, setup_part part, diff_side side, intern_table *of_both)
{
    intern_table seen = {0};
    bytes words = {0};
    for (uint32_t run = 0; run < d->table.runs.count; run++) {
        text setup = d->table.runs.items[run].setup[part];
        if (part == SETUP_ZONES && setup.size == 0)
            setup = text_of("all");
        uint32_t known = seen.count;
        if (side_of_run(d, run) != side || setup.size == 0)
            continue;
        ztk_intern(of_both, setup);
        if (ztk_intern(&seen, setup) > known && known <= SETUPS_NAMED)
            bytes_printf(&words, "%s%s", known ? " or " : "", known < SETUPS_NAMED ? setup.data : "others");
    }
    d->result.setups[part][side] = arena_copy(&d->table.texts, bytes_text(&words));
    uint32_t count = seen.count;
    ztk_intern_free(&seen);
    ztk_bytes_free(&words);
    return count;
}

static void compare_setup(diff *d, setup_part part, bool gates_time)
{
    diff_result *result = &d->result;
    intern_table of_both = {0};
    uint32_t base_count = list_setups(d, part, SIDE_BASE, &of_both);
    uint32_t new_count = list_setups(d, part, SIDE_NEW, &of_both);
    const char *base = base_count ? result->setups[part][SIDE_BASE].data : "not known";
    const char *now = new_count ? result->setups[part][SIDE_NEW].data : "not known";
    bool differs = result->setup_differs[part] = of_both.count > 1;
    ztk_intern_free(&of_both);
    if (part == SETUP_BUILD && (base_count > 1 || new_count > 1))
        add_remark(d, "The runs of a side are of different builds: %s in the base, and %s on the new side.", base, now);
    else if (part == SETUP_BUILD && base_count + new_count == 2)
        add_remark(d,
                   differs ? "The sides are different builds: %.12s and %.12s."
                           : "Both sides ran the same executable, with the build id %.12s%.0s.",
                   base, now);
    else if (part == SETUP_ZONES && differs)
        (result->gated && !(d->table.choice.accepted & ACCEPT_OTHER_SETUP) ? add_doubt : add_remark)(
            d, "the sides did not record the same zones: %s in the base, and %s on the new side", base, now);
    else if (part != SETUP_BUILD && differs)
        (gates_time && !(d->table.choice.accepted & ACCEPT_OTHER_SETUP) ? add_doubt : add_remark)(
            d,
            "the sides were recorded differently, so their times cannot support a verdict, though their counts can: "
            "the %s is %s in the base, and %s on the new side",
            setup_part_names[part], base, now);
}

void compare_setups(diff *d)
{
    diff_result *result = &d->result;
    bool gates_time = false;
    bool needs_cpu = d->rules.figure == DIFF_CPU;
    vec_each (const diff_row, row, &result->rows)
        gates_time |= isfinite(row->limit_percent) && figure_is_time(row->kind, row->figure);
    vec_each (const diff_limit, limit, &d->rules.limits)
        needs_cpu |= limit->figure == DIFF_CPU;
    for (setup_part part = 0; part < SETUP_PARTS; part++)
        compare_setup(d, part, gates_time);

    uint64_t most_failed[SIDE_COUNT] = {0};
    bool all_have_cpu = true;
    for (uint32_t i = 0; i < d->table.runs.count; i++) {
        most_failed[side_of_run(d, i)] =
            max_u64(most_failed[side_of_run(d, i)], d->table.runs.items[i].failed_processes);
        all_have_cpu &= d->table.runs.items[i].has_cpu;
    }
    if (needs_cpu && !all_have_cpu)
        add_doubt(d, "processor time is not known, since some run was not recorded with --sample");
    if (most_failed[SIDE_NEW] > most_failed[SIDE_BASE])
        (result->gated && !(d->table.choice.accepted & ACCEPT_FAILED_PROCESSES) ? add_doubt : add_remark)(
            d, "more processes exited with a status other than 0 in a new run than in any of the base, so it may have "
               "done less work");
    if (is_part_of_a_run(&result->omitted))
        add_remark(d, "Some runs hold only a part of a program's life, and that part is what is compared.");
}
