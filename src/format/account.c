#include "format/account.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { FIGURE_COLUMNS = 7, WIDEST_NAME = 60 };

static const char *const flaw_phrases[FLAW_COUNT] = {
    [FLAW_NESTED_PHASE] = "phases nested in another phase",
    [FLAW_OVERLAPPING_PHASE] = "phases that overlap another phase",
    [FLAW_PHASE_OUTSIDE_CALL] = "phases outside any call",
    [FLAW_UNDECLARED_PHASE] = "phases from a file that declares this meter differently",
    [FLAW_NESTED_CALL] = "calls nested in another call",
    [FLAW_UNENDED_CALL] = "calls without a sound end",
    [FLAW_UNENDED_PHASE] = "phases without a sound end inside their call",
};

control_verdict ztk_account_control(const account_control *control)
{
    if (!control->work)
        return CONTROL_ABSENT;
    if (control->ns == 0)
        return CONTROL_ZERO;
    return control->ns < control->least_ns || control->ns > control->most_ns ? CONTROL_ABSURD : CONTROL_SOUND;
}

/* Only for our own words and figures, which are short. */
PRINTF_LIKE(2, 3) static void print(const account_printer *to, const char *format, ...)
{
    char chars[256];
    va_list values;
    va_start(values, format);
    int size = vsnprintf(chars, sizeof chars, format, values);
    va_end(values);
    if (size > 0)
        to->write(to->context, chars, (size_t)min_u64((uint64_t)size, sizeof chars - 1));
}

static account_word number(uint64_t value, const char *unit)
{
    account_word word;
    snprintf(word.chars, sizeof word.chars, "%" PRIu64 "%s", value, unit);
    return word;
}

static account_word duration(const account_printer *to, uint64_t ns)
{
    return to->duration ? to->duration(ns) : number(ns, " ns");
}

/* Only all is 100.0%, and only nothing is 0.0%. In whole numbers, so that the program's locale has no say. */
static account_word share(uint64_t part, uint64_t whole)
{
    account_word word = {"n/a"};
    if (whole == 0)
        return word;
    unsigned tenths = (unsigned)((double)part * 1000 / (double)whole + 0.5);
    tenths -= tenths == 1000 && part < whole;
    if (tenths == 0 && part > 0)
        return (account_word){"<0.1%"};
    snprintf(word.chars, sizeof word.chars, "%u.%u%%", tenths / 10, tenths % 10);
    return word;
}

static const char *calls(uint64_t count)
{
    return count == 1 ? " call" : " calls";
}

static void phase_figures(const account *a, const account_printer *to, const account_sums *sums,
                          account_word out[FIGURE_COLUMNS])
{
    out[0] = number(sums->calls, "");
    out[1] = duration(to, sums->total_ns);
    out[2] = duration(to, (sums->total_ns + sums->calls / 2) / max_u64(sums->calls, 1));
    out[3] = duration(to, sums->max_ns);
    out[4] = share(sums->total_ns, a->totals.whole.total_ns);
    out[5] = a->resolution_ns || sums->below_resolution ? number(sums->below_resolution, "") : (account_word){"n/a"};
    out[6] = number(sums->slow_calls, "");
}

static void print_phases(const account *a, const account_printer *to)
{
    static const char *const titles[FIGURE_COLUMNS] = {"Calls",     "Total", "Mean", "Max", "Share", "Below resolution",
                                                       "Slow calls"};
    int widths[FIGURE_COLUMNS];
    size_t name_width = sizeof "Phase" - 1;
    account_word figures[FIGURE_COLUMNS];
    for (size_t column = 0; column < FIGURE_COLUMNS; column++)
        widths[column] = (int)strlen(titles[column]);
    for (const account_phase *phase = a->phases; phase < a->phases + a->phase_count; phase++) {
        name_width = (size_t)max_u64(name_width, min_u64(phase->name_width, WIDEST_NAME));
        phase_figures(a, to, &phase->sums, figures);
        for (size_t column = 0; column < FIGURE_COLUMNS; column++)
            widths[column] = (int)max_u64((uint64_t)widths[column], strlen(figures[column].chars));
    }
    print(to, "  %-*s", (int)name_width, "Phase");
    for (size_t column = 0; column < FIGURE_COLUMNS; column++)
        print(to, "  %*s", widths[column], titles[column]);
    for (const account_phase *phase = a->phases; phase < a->phases + a->phase_count; phase++) {
        print(to, "\n  ");
        to->write(to->context, phase->name, phase->name_size);
        print(to, "%*s", (int)(name_width - min_u64(name_width, phase->name_width)), "");
        phase_figures(a, to, &phase->sums, figures);
        for (size_t column = 0; column < FIGURE_COLUMNS && phase->sums.calls > 0; column++)
            print(to, "  %*s", widths[column], figures[column].chars);
        if (phase->flawed > 0)
            print(to, "  (%" PRIu64 " not summed)", phase->flawed);
        else if (phase->sums.calls == 0)
            print(to, a->open_calls + a->flaws[FLAW_UNENDED_CALL] + a->flaws[FLAW_NEGATIVE] + a->flaws[FLAW_ABOVE_BOUND]
                          ? "  never ran in a call that counts"
                          : "  never ran");
    }
    print(to, "\n");
}

static void print_tail(const account *a, const account_printer *to)
{
    const account_totals *totals = &a->totals;
    uint64_t slow = totals->whole.slow_calls;
    print(to, "tail: %s at or above %s", number(slow, calls(slow)).chars, duration(to, a->slow_ns).chars);
    if (slow > 0)
        print(to, " took %s (%s)", duration(to, totals->slow_total_ns).chars,
              share(totals->slow_total_ns, totals->whole.total_ns).chars);
    for (uint32_t i = 0; i < a->phase_count; i++) {
        if (a->phases[i].sums.slow_calls == 0)
            continue;
        print(to, "\n  ");
        to->write(to->context, a->phases[i].name, a->phases[i].name_size);
        print(to, " took more than half of %" PRIu64, a->phases[i].sums.slow_calls);
    }
    if (slow > 0)
        print(to, "\n  %" PRIu64 " had no such phase", account_slow_unexplained(totals));
    print(to, "\n");
}

static void print_control(const account *a, const account_printer *to)
{
    const account_control *control = &a->control;
    control_verdict verdict = ztk_account_control(control);
    if (verdict == CONTROL_ABSENT)
        print(to, "control: n/a");
    else
        print(to, "control: %s for %s, kept out of the totals", duration(to, control->ns).chars, control->work);
    print(to, "; timer resolution %s\n", a->resolution_ns ? duration(to, a->resolution_ns).chars : "n/a");
    if (verdict > CONTROL_SOUND)
        print(to, "WARNING: the control reads %s, and should read from %s to %s: do not trust these times\n",
              verdict == CONTROL_ZERO ? "zero" : "absurd", duration(to, control->least_ns).chars,
              duration(to, control->most_ns).chars);
}

static void print_flaws(const account *a, const account_printer *to)
{
    for (size_t flaw = 0; flaw < FLAW_NEGATIVE; flaw++) {
        if (a->flaws[flaw] > 0)
            print(to, "DEFECT: %s: %" PRIu64 ", not summed\n", flaw_phrases[flaw], a->flaws[flaw]);
    }
    if (a->bound_ns != 0 || a->flaws[FLAW_NEGATIVE] + a->flaws[FLAW_ABOVE_BOUND] > 0)
        print(to, "dropped as impossible: %" PRIu64 " negative, %" PRIu64 " above %s\n", a->flaws[FLAW_NEGATIVE],
              a->flaws[FLAW_ABOVE_BOUND], a->bound_ns ? duration(to, a->bound_ns).chars : "the bound");
    if (a->open_calls > 0)
        print(to, "%s still open, and not counted\n", number(a->open_calls, calls(a->open_calls)).chars);
}

void ztk_account_print(const account *a, const account_printer *to)
{
    const account_totals *totals = &a->totals;
    const account_sums *whole = &totals->whole;
    account_word figures[FIGURE_COLUMNS];
    phase_figures(a, to, whole, figures);
    uint64_t left_out =
        a->open_calls + a->flaws[FLAW_UNENDED_CALL] + a->flaws[FLAW_NEGATIVE] + a->flaws[FLAW_ABOVE_BOUND];
    if (whole->calls == 0)
        print(to, left_out ? "never ran to a sound end" : "never ran");
    else
        print(to, "%s, total %s, mean %s, max %s", number(whole->calls, calls(whole->calls)).chars, figures[1].chars,
              figures[2].chars, figures[3].chars);
    if (whole->below_resolution > 0)
        print(to, ", %s below resolution", figures[5].chars);
    print(to, "\n");
    if (a->phase_count > 0)
        print_phases(a, to);
    if (whole->calls > 0) {
        uint64_t rest_ns = account_unexplained_ns(totals);
        print(to, "accounted=%s of %s (%s)\nUNEXPLAINED %s (%s)\n", duration(to, totals->accounted_ns).chars,
              figures[1].chars, share(totals->accounted_ns, whole->total_ns).chars, duration(to, rest_ns).chars,
              share(rest_ns, whole->total_ns).chars);
        print_tail(a, to);
    }
    print_control(a, to);
    print_flaws(a, to);
}
