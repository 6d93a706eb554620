#include "query/explain/explain.h"

#include "base/escape.h"
#include "cli/reading.h"
#include "query/replay/lock_replay.h"
#include "query/scan/absences.h"
#include "report/waits.h"

#include <stdio.h>

enum { PHASES_SHOWN = 20, ROWS_SHOWN = 5, MOST_WORST = 10000 };

typedef struct {
    report report;
    const trace *trace;
    const explanation *x;
    uint64_t limit; /* UINT64_MAX unless it is asked for */
    map culled;
    uint64_t culled_ns; /* of the zone itself */
} printing;

static uint64_t culled_from(const printing *p, text name)
{
    return map_get(&p->culled, ztk_hash(name));
}

static cell culled_cell(uint64_t from_ns)
{
    return from_ns ? TIME_CELL((int64_t)from_ns) : NO_CELL;
}

static void add_culled(bytes *out, uint64_t from_ns)
{
    if (from_ns)
        bytes_printf(out, " (culled from %s)", format_time((int64_t)from_ns).chars);
}

static uint32_t rows_shown(const printing *p, uint32_t count, uint32_t usual)
{
    return (uint32_t)min_u64(count, p->limit == UINT64_MAX && p->report.format == REPORT_TEXT ? usual : p->limit);
}

/* ---- The account, for people in the meter's own words ---- */

static void add_chars(void *out, const char *chars, size_t size)
{
    bytes_add(out, (text){chars, size});
}

static account_word duration_word(uint64_t ns)
{
    account_word word;
    snprintf(word.chars, sizeof word.chars, "%s", format_duration((double)ns).chars);
    return word;
}

static void print_account(printing *p, text name)
{
    static const char *const titles[TIMED_KINDS] = {"zone ", "frames ", "GPU zone "};
    const account *whole = &p->x->account;
    uint32_t apart = rows_shown(p, whole->phase_count, PHASES_SHOWN);
    account shown = *whole;
    shown.phase_count = apart + (apart < whole->phase_count);
    shown.phases = ztk_heap_zeroed((shown.phase_count + 1) * sizeof *shown.phases);
    arena names = {0};
    bytes out = {0};
    for (uint32_t i = 0; i < whole->phase_count; i++) {
        account_phase *row = &shown.phases[min_u64(i, apart)];
        account_merge(&row->sums, &whole->phases[i].sums);
        row->flawed += whole->phases[i].flawed;
        if (i > apart)
            continue;
        if (i < apart) {
            text phase = {whole->phases[i].name, whole->phases[i].name_size};
            escape_terminal(&out, phase);
            add_culled(&out, culled_from(p, phase));
        } else {
            bytes_printf(&out, "(%s other%s)", format_count(whole->phase_count - apart).chars,
                         plural(whole->phase_count - apart));
        }
        row->name = arena_copy(&names, bytes_text(&out)).data;
        row->name_size = out.size;
        row->name_width = terminal_width(bytes_text(&out));
        out.size = 0;
    }
    bytes_printf(&out, "\n%s", titles[p->x->kind]);
    escape_terminal(&out, name);
    add_culled(&out, p->culled_ns);
    bytes_add(&out, text_of(": "));
    ztk_account_print(&shown, &(account_printer){add_chars, duration_word, &out});
    double cost_percent = 100 * (double)p->x->profiler_cost_ns / (double)max_u64(whole->totals.whole.total_ns, 1);
    bytes others = {0};
    if (p->x->events_inside > 0)
        bytes_printf(&others, " and %s other event%s", format_count(p->x->events_inside).chars,
                     plural(p->x->events_inside));
    if (p->x->cost_known)
        bytes_printf(&out, "profiler cost: about %s (%s%.2f%%) for %s zones%s, an estimate inside the figures above\n",
                     format_duration((double)p->x->profiler_cost_ns).chars, cost_percent < 0.01 ? "<" : "",
                     cost_percent < 0.01 ? 0.01 : cost_percent,
                     format_count(p->x->zones_inside + whole->totals.whole.calls).chars, bytes_c_string(&others));
    else
        bytes_printf(&out, "profiler cost: n/a\n");
    report_lines(&p->report, bytes_text(&out));
    ztk_bytes_free(&out);
    ztk_bytes_free(&others);
    arena_free(&names);
    free(shown.phases);
}

/* ---- The account, for programs ---- */

static cell mean_cell(const account_sums *sums)
{
    return sums->calls ? FINE_DURATION_CELL((double)sums->total_ns / (double)sums->calls) : NO_CELL;
}

static void report_account(report *r, const explanation *x, text name)
{
    static const char *const verdicts[] = {
        [CONTROL_SOUND] = "sound", [CONTROL_ZERO] = "zero", [CONTROL_ABSURD] = "absurd"};
    const account *a = &x->account;
    const account_sums *whole = &a->totals.whole;
    control_verdict control = ztk_account_control(&a->control);
    const struct {
        const char *key;
        cell value;
    } fields[] = {
        {"name", TEXT_CELL(name)},
        {"kind", WORD_CELL(timed_kind_names[x->kind])},
        {"calls", COUNT_CELL(whole->calls)},
        {"total_ns", if_ran(whole->calls, DURATION_CELL(whole->total_ns))},
        {"mean_ns", mean_cell(whole)},
        {"max_ns", if_ran(whole->calls, DURATION_CELL(whole->max_ns))},
        {"accounted_ns", if_ran(whole->calls, DURATION_CELL(a->totals.accounted_ns))},
        {"unexplained_ns", if_ran(whole->calls, DURATION_CELL(account_unexplained_ns(&a->totals)))},
        {"profiler_cost_ns", x->cost_known ? DURATION_CELL(x->profiler_cost_ns) : NO_CELL},
        {"slow_threshold_ns", whole->calls || !x->slow_is_p99 ? DURATION_CELL(a->slow_ns) : NO_CELL},
        {"slow_calls", COUNT_CELL(whole->slow_calls)},
        {"slow_total_ns", if_ran(whole->slow_calls, DURATION_CELL(a->totals.slow_total_ns))},
        {"slow_unexplained", COUNT_CELL(account_slow_unexplained(&a->totals))},
        {"typical_calls", COUNT_CELL(x->typical_calls)},
        {"recursive_zones", COUNT_CELL(x->recursive)},
        {"unfinished_calls", COUNT_CELL(a->open_calls)},
        {"flagged_calls", COUNT_CELL(a->flaws[FLAW_UNENDED_CALL])},
        {"flagged_phases", COUNT_CELL(a->flaws[FLAW_UNENDED_PHASE])},
        {"cut_calls", COUNT_CELL(x->cut_calls)},
        {"control", control ? WORD_CELL(verdicts[control]) : NO_CELL},
        {"control_ns", control ? DURATION_CELL(a->control.ns) : NO_CELL},
        {"timer_resolution_ns", a->resolution_ns ? DURATION_CELL(a->resolution_ns) : NO_CELL},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        report_field(r, fields[i].key, NULL, fields[i].value);
}

static void report_phases(printing *p)
{
    static const column layout[] = {
        {"name", NULL},    {"calls", NULL},         {"total_ns", NULL},         {"mean_ns", NULL},
        {"max_ns", NULL},  {"share_percent", NULL}, {"below_resolution", NULL}, {"dominated_slow_calls", NULL},
        {"flagged", NULL}, {"culled_from_ns", NULL}};
    report *r = &p->report;
    const account *a = &p->x->account;
    uint64_t total_ns = a->totals.whole.total_ns;
    report_table(r, "phases", NULL, layout, COUNT_OF(layout));
    for (const account_phase *phase = a->phases; phase < a->phases + a->phase_count; phase++) {
        const account_sums *sums = &phase->sums;
        report_row(r, (cell[]){TEXT_CELL(((text){phase->name, phase->name_size})), COUNT_CELL(sums->calls),
                               if_ran(sums->calls, DURATION_CELL(sums->total_ns)), mean_cell(sums),
                               if_ran(sums->calls, DURATION_CELL(sums->max_ns)),
                               if_ran(sums->calls, share_cell(sums->total_ns, total_ns)),
                               a->resolution_ns ? COUNT_CELL(sums->below_resolution) : NO_CELL,
                               COUNT_CELL(sums->slow_calls), COUNT_CELL(phase->flawed),
                               culled_cell(culled_from(p, (text){phase->name, phase->name_size}))});
    }
    /* A CSV has no fields, and must not drop the remainder. */
    uint64_t rest_ns = account_unexplained_ns(&a->totals);
    if (r->format == REPORT_CSV && a->totals.whole.calls > 0)
        report_row(r, (cell[]){WORD_CELL("(unexplained)"), NO_CELL, DURATION_CELL(rest_ns), NO_CELL, NO_CELL,
                               share_cell(rest_ns, total_ns), NO_CELL, COUNT_CELL(account_slow_unexplained(&a->totals)),
                               NO_CELL, NO_CELL});
    report_table_end(r);
}

/* ---- Why the slow ones were slow ---- */

static void report_steps(printing *p)
{
    static const char *const kinds[] = {[STEP_IN_ZONE] = "zone",
                                        [STEP_OWN_TIME] = "own_time",
                                        [STEP_LOCK_WAIT] = "lock_wait",
                                        [STEP_STALL] = "stall",
                                        [STEP_OTHERS] = "others"};
    static const column layout[] = {{"depth", NULL},         {"kind", NULL},
                                    {"name", NULL},          {NULL, "Path"},
                                    {"slow_ns", "Slow"},     {"typical_ns", "Typical"},
                                    {"excess_ns", "Excess"}, {"share_percent", "Share"},
                                    {"slow_count", NULL},    {"typical_count", NULL},
                                    {NULL, "Runs a call"},   {"culprit", NULL}};
    const explanation *x = p->x;
    char heading[160];
    snprintf(heading, sizeof heading, "The mean of %s slow call%s against that of %s typical",
             format_count(x->account.totals.whole.slow_calls).chars, plural(x->account.totals.whole.slow_calls),
             format_count(x->typical_calls).chars);
    bytes path = {0};
    report_table(&p->report, "excess", heading, layout, COUNT_OF(layout));
    for (uint32_t i = 0; i < x->steps.count; i++) {
        const excess_step *step = &x->steps.items[i];
        double excess_ns = step->slow_ns - step->typical_ns;
        path.size = 0;
        bytes_printf(&path, "%*s%s", 2 * (int)step->depth, "", step->kind == STEP_LOCK_WAIT ? "waiting for " : "");
        bytes_add(&path, step->name);
        add_culled(&path, culled_from(p, step->name));
        char runs[128] = "";
        if (i > 0 && step->slow_count >= 0)
            snprintf(runs, sizeof runs, "%s against %s", format_mean(step->slow_count).chars,
                     format_mean(step->typical_count).chars);
        report_row(&p->report,
                   (cell[]){ID_CELL(step->depth), WORD_CELL(kinds[step->kind]), TEXT_CELL(step->name),
                            TEXT_CELL(bytes_text(&path)), mean_if_ran(step->slow_count, step->slow_ns),
                            mean_if_ran(step->typical_count, step->typical_ns), DURATION_CHANGE_CELL(excess_ns),
                            PERCENT_CELL(100 * excess_ns / (x->steps.items[0].slow_ns - x->steps.items[0].typical_ns)),
                            REAL_CELL(step->slow_count), REAL_CELL(step->typical_count), WORD_CELL(runs),
                            FLAG_CELL(i == x->culprit)});
    }
    report_table_end(&p->report);
    ztk_bytes_free(&path);
}

static const table_kind holder_table = {
    "holders", "Who held the locks that slow calls waited for",
    COLUMNS({"lock", "Lock", CELL_TEXT, 0}, {"holder", "Holder", CELL_TRACK, WITH_ID | OPTIONAL},
            {"holder_zone", "In zone", CELL_SITE, OPTIONAL}, {"held_at", "Held at", CELL_PLACE, 0},
            {"waits", "Waits", CELL_COUNT, 0}, {"wait_ns", "Wait", CELL_DURATION, SUMMED},
            {"holder_mostly_in", "Holder mostly in", CELL_SITE, OPTIONAL},
            {"holder_waited_for", "Holder waited for", CELL_TEXT, OPTIONAL})};

static const table_kind worst_table = {
    "worst", "The slowest calls", .whole = true,
    COLUMNS({"begin_ns", "Begins", CELL_TIME, 0}, {"duration_ns", "Duration", CELL_DURATION, 0},
            {"thread", "Thread", CELL_TRACK, WITH_ID}, {"phase", "Mostly in", CELL_SITE, OPTIONAL},
            {"phase_ns", "For", CELL_DURATION, OPTIONAL})};

static const table_kind function_table = {
    "sampled_functions", "What ran in the unexplained time",
    COLUMNS({"name", "Function", CELL_TEXT, 0}, SOURCE_COLUMNS, {"samples", "Samples", CELL_COUNT, SUMMED},
            {"cpu_ns", "Time, about", CELL_DURATION, SUMMED}, {"share_percent", "Share", CELL_PERCENT, OPTIONAL},
            PLACE_COLUMN("Where"))};

static table *open_part(printing *p, const table_kind *kind, uint32_t usual_rows)
{
    return table_open(&p->report, &p->trace->catalog, kind,
                      (table_view){.limited = true, .limit = rows_shown(p, UINT32_MAX, usual_rows)});
}

static void report_holders(printing *p)
{
    const catalog *c = &p->trace->catalog;
    table *t = open_part(p, &holder_table, ROWS_SHOWN);
    vec_each (const lock_holder, h, &p->x->holders) {
        table_add(t, (cell[]){TEXT_CELL(lock_name(c, h->lock)), party_cell(c, h->track), zone_cell(c, h->zone),
                              place_cell(c, h->place), COUNT_CELL(h->waits), DURATION_CELL(h->wait_ns),
                              h->doing_waits || h->doing == SITE_UNKNOWN ? ABSENT_CELL("") : site_cell(c, h->doing),
                              h->doing_waits ? TEXT_CELL(lock_name(c, h->doing)) : ABSENT_CELL("")});
    }
    table_close(t);
}

static void report_waits(printing *p)
{
    const explanation *x = p->x;
    if (!has_waits(p->trace)) {
        if (x->wall.blocked_ns > x->account.totals.whole.total_ns / 5)
            report_note(&p->report, "After `zonetick record --waits`, this tells where the calls were blocked.");
        return;
    }
    table *t = open_part(p, &wait_party_table, 2 * ROWS_SHOWN);
    t->heading = "Where the calls were blocked, and on whom";
    add_wait_parties(t, &x->waits);
    table_close(t);
}

static void report_worst(printing *p)
{
    const catalog *c = &p->trace->catalog;
    table *t = open_part(p, &worst_table, 0);
    if (p->x->kind == TIMED_FRAME)
        column_named(t, "thread")->key = NULL;
    vec_each (const worst_call, call, &p->x->worst) {
        table_add(t, (cell[]){TIME_CELL(relative_time(p->trace, call->begin_ns)), DURATION_CELL(call->duration_ns),
                              track_cell(c, call->track),
                              call->phase ? site_cell(c, call->phase) : ABSENT_CELL("(no one phase)"),
                              call->phase ? DURATION_CELL(call->phase_ns) : NO_CELL});
    }
    table_close(t);
}

/* ---- What the system saw ---- */

static void report_wall_time(printing *p)
{
    static const column layout[] = {{"of", "Of"},
                                    {"calls", "Calls"},
                                    {"running_ns", "Running"},
                                    {"preempted_ns", "Preempted"},
                                    {"blocked_ns", "Blocked"},
                                    {"unknown_ns", "Unknown"}};
    report *r = &p->report;
    const explanation *x = p->x;
    const account_sums *whole = &x->account.totals.whole;
    report_field(r, "running_ns", NULL, x->scheduled ? DURATION_CELL(x->wall.running_ns) : NO_CELL);
    report_field(r, "preempted_ns", NULL, x->scheduled ? DURATION_CELL(x->wall.preempted_ns) : NO_CELL);
    report_field(r, "blocked_ns", NULL, x->scheduled ? DURATION_CELL(x->wall.blocked_ns) : NO_CELL);
    report_table(r, "wall_time", "What the system did with the threads", layout, COUNT_OF(layout));
    for (int slow = 0; x->scheduled && slow <= (whole->slow_calls > 0); slow++) {
        const wall_time *wall = slow ? &x->slow_wall : &x->wall;
        report_row(r, (cell[]){WORD_CELL(slow ? "slow" : "all"), COUNT_CELL(slow ? whole->slow_calls : whole->calls),
                               DURATION_CELL(wall->running_ns), DURATION_CELL(wall->preempted_ns),
                               DURATION_CELL(wall->blocked_ns), DURATION_CELL(wall->unknown_ns)});
    }
    report_table_end(r);
}

static void report_functions(printing *p)
{
    report *r = &p->report;
    const explanation *x = p->x;
    report_field(r, "unexplained_samples", NULL, x->sampled ? COUNT_CELL(x->samples) : NO_CELL);
    report_field(r, "lost_samples", NULL, x->sampled ? COUNT_CELL(x->lost_samples) : NO_CELL);
    table *t = open_part(p, &function_table, 2 * ROWS_SHOWN);
    vec_each (const unexplained_function, f, &x->functions) {
        table_add(t, (cell[]){TEXT_CELL(f->name), SOURCE_CELLS(f), COUNT_CELL(f->samples), DURATION_CELL(f->cpu_ns),
                              share_cell(f->samples, x->samples), PLACE_OF(f)});
    }
    table_close(t);
    if (x->sampled && x->samples == 0)
        report_note(r, "No sample fell in the unexplained time.");
}

static void report_notes(printing *p)
{
    report *r = &p->report;
    const explanation *x = p->x;
    const account_totals *totals = &x->account.totals;
    text thread = catalog_track(&p->trace->catalog, x->thread)->name;
    report_field(r, "fibers_left_out", NULL, FLAG_CELL(x->fibers_left_out));
    report_field(r, "thread", NULL, x->thread ? TEXT_CELL(thread) : NO_CELL);
    if (x->thread != 0)
        report_note(r, "The phases are the outermost zones of thread \"%.*s\"; --thread chooses another.",
                    (int)thread.size, thread.data);
    if (x->slow_is_p99 && totals->whole.calls > 0)
        report_note(r, "Slow calls are those above the p99, or else the longest; --slow sets a duration.");
    if (x->fibers_left_out)
        report_note(r, "Its fibers have too many events to hold, and count as unexplained; try a shorter range.");
    if (x->recursive > 0)
        report_note(r, "%s zone%s of this name inside another count as part of that call.",
                    format_count(x->recursive).chars, plural(x->recursive));
    if (x->cut_calls > 0)
        report_note(r, "%s call%s left out for beginning before the trace does.", format_count(x->cut_calls).chars,
                    plural(x->cut_calls));
    if (!x->sampled && x->kind != TIMED_GPU && account_unexplained_ns(totals) > totals->whole.total_ns / 5)
        report_note(r,
                    "Not sampled: after `zonetick record --sample`, this names the functions in the unexplained time.");
}

static int print(const arguments *given, reading *in, void *context)
{
    printing *p = context;
    explain_request request = {.name = text_of(given->operands[1]),
                               .range = in->range,
                               .worst =
                                   (uint32_t)(p->limit == UINT64_MAX ? ROWS_SHOWN : min_u64(p->limit, MOST_WORST))};
    static const char *const kinds[TIMED_KINDS] = {"zones", "frames", "gpu"};
    size_t kind = TIMED_KINDS;
    int64_t slow_ns = 0;
    if (!option_choice(given, "of", kinds, TIMED_KINDS, &kind) || !option_duration(given, "slow", &slow_ns))
        return EXIT_USAGE;
    if (option_value(given, "slow") && slow_ns <= 0)
        return usage_error(given, "--slow must be longer than 0");
    request.kind = (timed_kind)kind;
    request.slow_ns = (uint64_t)slow_ns;

    explanation x;
    error e;
    if (!explain_query(in->trace, &request, &x, &e)) {
        say("%s", e.message);
        explanation_free(&x);
        return EXIT_USAGE;
    }
    report *r = &p->report;
    p->trace = in->trace;
    p->x = &x;
    p->culled_ns = named_zone_culled_from(in->trace, in->range.to_ns, request.name);
    p->culled = culled_names(in->trace, in->range.to_ns);
    report_begin(r, in->format);
    report_account(r, &x, request.name);
    report_field(r, "culled_from_ns", NULL, culled_cell(p->culled_ns));
    if (in->format != REPORT_TEXT)
        report_phases(p);
    bytes verdict = {0};
    explain_verdict(&verdict, in->trace, &x);
    report_field(r, "verdict", NULL, TEXT_CELL(bytes_text(&verdict)));
    report_note(r, "%s", bytes_c_string(&verdict));
    ztk_bytes_free(&verdict);
    if (in->format == REPORT_TEXT)
        print_account(p, request.name);
    report_steps(p);
    report_holders(p);
    report_waits(p);
    report_worst(p);
    report_wall_time(p);
    report_functions(p);
    report_notes(p);
    report_omissions(r, in->trace, &in->range, &x.caveats);
    report_end(r);
    map_free(&p->culled);
    explanation_free(&x);
    return EXIT_DONE;
}

static int run(const arguments *given)
{
    printing p = {.limit = UINT64_MAX};
    const char *limit = option_value(given, "limit");
    if (limit && !parse_count(limit, &p.limit))
        return usage_error(given, "--limit \"%s\" is not a number of rows", limit);
    return with_reading(given, print, &p);
}

const command explain_command = {
    .name = "explain",
    .operands = "FILE ZONE [OPTIONS]",
    .summary = "split a zone's time into phases, and tell why its slow calls were slow",
    .description =
        "Accounts for the time of a zone or a set of frames, with its children as phases, and shows what they\n"
        "leave unexplained. Then it compares the slow calls with typical ones, and follows the excess down the\n"
        "call tree and through waits for locks to their holders.",
    .example = "zonetick explain t.ztk handle_request --slow 20ms",
    .options =
        (const option[]){
            {"slow", 0, "DURATION", "calls are slow from this duration up (default: above the p99)"},
            {"of", 0, "KIND", "zones, frames or gpu"},
            RANGE_OPTIONS,
            THREAD_OPTION,
            {"limit", 'n', "ROWS", "how many phases, holders, functions and slowest calls to show"},
            FORMAT_OPTIONS,
            {0},
        },
    .fewest_operands = 2,
    .most_operands = 2,
    .needs = "a trace and the name of a zone",
    .run = run,
};
