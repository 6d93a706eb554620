#include "query/check/check.h"

#include "base/units.h"
#include "format/intern.h"
#include "query/reports/counters.h"
#include "query/reports/faults.h"
#include "query/scan/events.h"
#include "query/scan/ranks.h"

#include <math.h>

/* Each suggestion compares a name with all others, and nobody reads more of them than this. */
enum { SUGGESTION_LIMIT = 100 };

/* The calls of one name and kind. One that never finished has no duration, but is known to take at least as long as it
 * had run. */
typedef struct {
    named_sums sums;
    uint64_t open_total_ns, longest_open_ns;
    VEC(uint32_t) percentile_rules; /* places among the measures */
    map searches;                   /* for each rank, one more than the place of the search that all its rules share */
    uint32_t group;                 /* of its sites */
} named_calls;

/* All that has a name which some rule asks for. */
typedef struct {
    named_calls *calls[TIMED_KINDS];
    const counter_row *counter;
} asked_name;

/* A rule on the calls of one kind. */
typedef struct {
    const rule *rule;
    timed_kind kind;
    const named_calls *calls;
    uint32_t search; /* of a percentile */
    uint64_t percentile_ns;
    uint64_t open_too_long, too_long; /* of a percentile: unfinished and finished calls that an upper limit rules out */
} measuring;

typedef struct {
    trace *trace;
    tally all;
    intern_table names;
    VEC(asked_name) asked; /* by the number of the name, less 1 */
    map calls_of_site;
    VEC(measuring) measures; /* in the order of the rules */
    site_groups sites;
    rank_finder ranks;
    uint32_t judged, suggestions;
    counter_list counters;
    check_result *result;
} checking;

void check_note(check_result *result, const char *failure, bool unusable, text subject, const char *format, ...)
{
    bytes message = {0};
    va_list values;
    va_start(values, format);
    bytes_vprintf(&message, format, values);
    va_end(values);
    *vec_add(&result->outcomes) = (check_outcome){failure, unusable, arena_copy(&result->texts, subject),
                                                  arena_copy(&result->texts, bytes_text(&message))};
    result->failures += failure != NULL;
    ztk_bytes_free(&message);
}

static void conclude(check_result *result, const rule *r, const char *failure, bytes *message)
{
    bytes subject = {0};
    bytes_printf(&subject, "%s %s", rule_kind_names[r->kind], r->given.data);
    check_note(result, failure, false, bytes_text(&subject), "%s", bytes_c_string(message));
    ztk_bytes_free(&subject);
    ztk_bytes_free(message);
}

static bool meets(const rule *r, long double value)
{
    return r->comparison >> (COMPARE(value, (long double)r->limit) + 1) & 1;
}

static bool is_too_much(const rule *r, long double value)
{
    return r->kind == RULE_BUDGET && value >= (long double)r->limit && !meets(r, value) &&
           !(r->comparison & MAY_BE_ABOVE);
}

/* ---- Measuring ---- */

static uint64_t rank_of(const rule *r, uint64_t count)
{
    return (uint64_t)(((uint128)count * r->millionths + 999999) / 1000000);
}

static asked_name *asked_for(const checking *c, text name)
{
    uint32_t number = ztk_intern_find(&c->names, name);
    return number ? &c->asked.items[number - 1] : NULL;
}

/* Only the names that rules ask for need their histograms. */
static void add_row(void *context, tally_row *row)
{
    checking *c = context;
    if (!asked_for(c, catalog_site(&c->trace->catalog, tag_site(row->tag))->name))
        histogram_free(&row->histogram);
    move_row(&c->all, row);
}

static void gather_by_name(checking *c)
{
    c->sites = group_sites(&c->trace->catalog, SAME_TIMED_KIND);
    vec_each (const counter_row, row, &c->counters) {
        asked_name *asked = asked_for(c, row->site->name);
        if (asked)
            asked->counter = row;
    }
    vec_each (tally_row *, row, &c->all.rows) {
        const site_record *site = catalog_site(&c->trace->catalog, tag_site((*row)->tag));
        asked_name *asked = timed_kind_of(site) < TIMED_KINDS ? asked_for(c, site->name) : NULL;
        if (!asked)
            continue;
        named_calls **calls = &asked->calls[timed_kind_of(site)];
        if (!*calls)
            (*calls = NEW(named_calls))->sums = NO_NAMED_SUMS;
        (*calls)->group = group_of_site(&c->sites, tag_site((*row)->tag));
        named_sums_add(&(*calls)->sums, *row);
        map_put(&c->calls_of_site, tag_site((*row)->tag), *calls);
    }
}

static uint32_t search_for(checking *c, named_calls *calls, const rule *r)
{
    const tally_row *row = &calls->sums.finished;
    uint64_t rank = rank_of(r, row->count);
    if (!map_get(&calls->searches, rank))
        map_set(&calls->searches, rank, (uint64_t)rank_finder_add(&c->ranks, 0, calls->group, row, rank) + 1);
    return (uint32_t)map_get(&calls->searches, rank) - 1;
}

static void begin_measuring(checking *c, const rule *r, timed_kind kind)
{
    named_calls *calls = asked_for(c, r->name)->calls[kind];
    if (!calls || calls->sums.finished.count + calls->sums.unfinished + calls->sums.flagged == 0)
        return;
    measuring m = {.rule = r, .kind = kind, .calls = calls};
    if (r->statistic == STAT_PERCENTILE && calls->sums.finished.count > 0) {
        m.search = search_for(c, calls, r);
        *vec_add(&calls->percentile_rules) = c->measures.count;
    }
    *vec_add(&c->measures) = m;
}

static void compare_with_limits(void *context, const event *e, text unused)
{
    (void)unused;
    checking *c = context;
    uint64_t duration_ns = e->time_ns - e->begin_ns;
    bool open = e->kind == EVENT_END_UNFINISHED;
    named_calls *calls = map_find(&c->calls_of_site, e->site);
    if (!calls || calls->sums.unfinished == 0)
        return;
    calls->open_total_ns += open ? duration_ns : 0;
    calls->longest_open_ns = max_u64(calls->longest_open_ns, open ? duration_ns : 0);
    vec_each (const uint32_t, place, &calls->percentile_rules) {
        measuring *m = &c->measures.items[*place];
        *(open ? &m->open_too_long : &m->too_long) += is_too_much(m->rule, (long double)duration_ns);
    }
}

static void read_durations(checking *c)
{
    selection wanted = EVERYTHING;
    wanted.kinds = KIND_BIT(EVENT_END_UNFINISHED);
    each_event(c->trace, &wanted, false, compare_with_limits, c);
    wanted.kinds = KIND_BIT(EVENT_END);
    bool rank_may_move = false;
    vec_each (const measuring, m, &c->measures)
        rank_may_move |= m->open_too_long > 0;
    if (rank_may_move)
        each_event(c->trace, &wanted, false, compare_with_limits, c);
    find_duration_ranks(&c->ranks, c->trace, &EVERYTHING, &c->sites, false);
    vec_each (measuring, m, &c->measures) {
        if (m->rule->statistic == STAT_PERCENTILE && m->calls->sums.finished.count > 0)
            m->percentile_ns = rank_found(&c->ranks, m->search);
    }
}

static void free_calls(named_calls *calls)
{
    if (!calls)
        return;
    histogram_free(&calls->sums.finished.histogram);
    vec_free(&calls->percentile_rules);
    map_free(&calls->searches);
    free(calls);
}

static void free_checking(checking *c)
{
    vec_each (asked_name, asked, &c->asked) {
        for (timed_kind kind = 0; kind < TIMED_KINDS; kind++)
            free_calls(asked->calls[kind]);
    }
    rank_finder_free(&c->ranks);
    site_groups_free(&c->sites);
    vec_free(&c->asked);
    vec_free(&c->measures);
    vec_free(&c->counters);
    ztk_intern_free(&c->names);
    map_free(&c->calls_of_site);
    tally_free(&c->all);
}

static long double value_of(const measuring *m)
{
    const tally_row *row = &m->calls->sums.finished;
    const whole_sums *sums = &row->whole;
    /* In integers about a whole number near the mean, so that nothing cancels. */
    uint128 near = sums->total / row->count;
    long double count = (long double)row->count;
    long double rest = (long double)(sums->total % row->count) / count;
    long double squares = (long double)(sums->squares - 2 * near * sums->total + near * near * row->count);
    const long double values[] = {[STAT_COUNT] = count,
                                  [STAT_TOTAL] = (long double)sums->total,
                                  [STAT_SELF] = (long double)sums->self,
                                  [STAT_MEAN] = (long double)sums->total / count,
                                  [STAT_STDDEV] = sqrtl(fmaxl(0, squares / count - rest * rest)),
                                  [STAT_MIN] = (long double)sums->min,
                                  [STAT_MAX] = (long double)sums->max,
                                  [STAT_PERCENTILE] = (long double)m->percentile_ns};
    return values[m->rule->statistic];
}

/* ---- Judging ---- */

/* Whether the budget is broken however soon the calls that never finished would have. */
static bool broken_by_open_calls(const measuring *m)
{
    const rule *r = m->rule;
    uint64_t count = m->calls->sums.finished.count + m->calls->sums.unfinished;
    long double total_ns = (long double)m->calls->sums.finished.whole.total + (long double)m->calls->open_total_ns;
    bool open_too_long = m->calls->sums.unfinished > 0 && is_too_much(r, (long double)m->calls->longest_open_ns);
    switch (r->statistic) {
    case STAT_MAX:
        return open_too_long;
    case STAT_TOTAL:
        return is_too_much(r, total_ns);
    case STAT_MEAN:
        return open_too_long && is_too_much(r, total_ns / (long double)count);
    case STAT_PERCENTILE:
        return m->open_too_long > 0 && m->too_long + m->open_too_long + rank_of(r, count) > count;
    default:
        return false;
    }
}

static const char *judge_budget(const measuring *m, bytes *message)
{
    const rule *r = m->rule;
    uint64_t count = m->calls->sums.finished.count;
    long double value = value_of(m);
    bool met = meets(r, value);
    if (r->statistic == STAT_COUNT) {
        bytes_printf(message, "ran %s time%s", spell_count(count).chars, plural(count));
    } else {
        /* Three figures may not tell a near miss from the limit. */
        spelling spelt = spell_duration((double)value);
        bytes_printf(message, "has a %.*s of %s", (int)r->statistic_name.size, r->statistic_name.data, spelt.chars);
        if (strcmp(spelt.chars, spell_duration((double)r->limit).chars) == 0)
            bytes_printf(message, " (%s ns)", spell_real((double)value).chars);
        bytes_printf(message, " over %s call%s", spell_count(count).chars, plural(count));
    }
    bytes_printf(message, ", %s", met ? "within budget" : "which breaks the budget");
    if (!met)
        return "over_budget";
    if (!broken_by_open_calls(m))
        return NULL;
    bytes_printf(message, ", but what never finished broke it by running for up to %s",
                 spell_duration((double)m->calls->longest_open_ns).chars);
    return "over_budget";
}

static void judge_measure(check_result *result, const measuring *m)
{
    static const char *const kinds[TIMED_KINDS] = {"zone", "frame", "GPU zone"};
    const rule *r = m->rule;
    const named_sums *sums = &m->calls->sums;
    const char *failure = NULL;
    bytes message = {0};
    bytes_printf(&message, "the %s \"%.*s\" ", kinds[m->kind], (int)r->name.size, r->name.data);
    if (sums->finished.count == 0) {
        bytes_printf(&message, "never ran to a sound end");
        failure = "never_finished";
    } else if (r->kind == RULE_BUDGET) {
        failure = judge_budget(m, &message);
    } else {
        bytes_printf(&message, "ran %s time%s", spell_count(sums->finished.count).chars, plural(sums->finished.count));
    }
    if (sums->unfinished + sums->flagged > 0)
        bytes_printf(&message, "; %s unfinished and %s flagged are left out", spell_count(sums->unfinished).chars,
                     spell_count(sums->flagged).chars);
    conclude(result, r, failure, &message);
}

/* For a name that a rule of the wrong kind has asked for. */
static void hint_at_kind(const checking *c, const rule *r, bytes *message)
{
    const char *what = NULL;
    vec_each (tally_row *, row, &c->all.rows) {
        const site_record *site = catalog_site(&c->trace->catalog, tag_site((*row)->tag));
        event_kind kind = tag_kind((*row)->tag);
        if (!text_equal(site->name, r->name))
            continue;
        if (kind == EVENT_END)
            what = "a zone or frame, which --zone checks";
        else if (kind == EVENT_COUNT)
            what = "a counter, which --counter checks";
        else if (kind == EVENT_SPAN_BEGIN && !what)
            what = "a span, which no rule covers";
    }
    if (what)
        bytes_printf(message, "; that is the name of %s", what);
}

static void judge_timed(checking *c, const rule *r)
{
    uint32_t first = c->judged;
    for (; c->judged < c->measures.count && c->measures.items[c->judged].rule == r; c->judged++)
        judge_measure(c->result, &c->measures.items[c->judged]);
    if (c->judged > first)
        return;
    bytes message = {0};
    bytes_printf(&message,
                 r->kind == RULE_BUDGET ? "the budget has nothing to measure, since \"%.*s\" never ran"
                                        : "the zone \"%.*s\" never ran: it is absent from the trace",
                 (int)r->name.size, r->name.data);
    if (c->suggestions++ < SUGGESTION_LIMIT) {
        hint_at_kind(c, r, &message);
        suggest_names(&message, &c->trace->catalog, &c->all, r->name);
    }
    conclude(c->result, r, r->kind == RULE_BUDGET ? "budget_never_ran" : "zone_absent", &message);
}

/* Whether the rule holds for every count from this one up. */
static bool meets_with_more(const rule *r, uint64_t count)
{
    return r->comparison & MAY_BE_ABOVE && (count > r->limit || r->comparison & MAY_EQUAL);
}

static void judge_counter(checking *c, const rule *r)
{
    const counter_row *row = asked_for(c, r->name)->counter;
    const char *failure = NULL;
    bytes message = {0};
    bytes_printf(&message, "the counter \"%.*s\" ", (int)r->name.size, r->name.data);
    if (!row) {
        bytes_printf(&message, "is not declared in the trace");
        if (c->suggestions++ < SUGGESTION_LIMIT) {
            hint_at_kind(c, r, &message);
            suggest_counters(&message, &c->trace->catalog, r->name);
        }
        conclude(c->result, r, "counter_absent", &message);
        return;
    }
    bytes_printf(&message, row->count ? "was reached " : "was ");
    spell_counter(&message, row->count, row->may_be_short);
    if (row->count > 0)
        bytes_printf(&message, " time%s", plural(row->count));
    if (r->comparison == 0) {
        failure = row->count ? NULL : "counter_never_reached";
    } else if (!meets(r, (long double)row->count) || (row->may_be_short && !meets_with_more(r, row->count))) {
        bytes_printf(&message, row->may_be_short ? ", which may be short, and cannot show that the rule holds"
                                                 : ", which breaks the rule");
        failure = "counter_out_of_range";
    }
    conclude(c->result, r, failure, &message);
}

/* A program with nothing but counters has no zones, and needs none unless a rule is about them. */
static bool lacks_zones(const checking *c, const rule_set *set)
{
    vec_each (tally_row *, row, &c->all.rows) {
        if (tag_kind((*row)->tag) == EVENT_END && (*row)->count > 0)
            return false;
    }
    bool needed = c->counters.count == 0;
    vec_each (const rule, r, &set->rules)
        needed |= r->kind != RULE_COUNTER;
    return needed;
}

void check_trace(trace *t, const char *name, const rule_set *set, check_result *result)
{
    checking c = {.trace = t, .result = result};
    fault_list faults = {0};
    bool sums_only = true;
    vec_each (const rule, r, &set->rules) {
        sums_only &= r->kind != RULE_BUDGET || r->statistic != STAT_PERCENTILE;
        if (ztk_intern(&c.names, r->name) > c.asked.count)
            *vec_add(&c.asked) = (asked_name){0};
    }
    each_verified_row(t, &(row_sink){add_row, &c, .sums_only = sums_only});
    sort_tally(&c.all);
    result->omitted = list_faults(t, name, &c.all, &faults);
    counters_query(t, &EVERYTHING, text_of(""), false, &c.counters);
    vec_each (const trace_fault, fault, &faults)
        check_note(result, fault->kind, true, text_of("trace"), "%s", fault->cause.message);
    if (lacks_zones(&c, set))
        check_note(result, "no_zones", false, text_of("trace"), "%s has no zones that finished", name);
    else if (faults.count == 0 && t->from_ns != t->start_ns)
        check_note(result, NULL, false, text_of("trace"),
                   "%s holds only a part of its recording, from %s on, with no lost events", name,
                   spell_time(relative_time(t, t->from_ns)).chars);
    else if (faults.count == 0)
        check_note(result, NULL, false, text_of("trace"), "%s is complete, with no lost events", name);

    gather_by_name(&c);
    vec_each (const rule, r, &set->rules) {
        for (timed_kind kind = 0; r->kind != RULE_COUNTER && kind < TIMED_KINDS; kind++)
            begin_measuring(&c, r, kind);
    }
    uint64_t damaged = t->file.damage.count;
    read_durations(&c);
    if (faults.count == 0 && t->file.damage.count > damaged)
        check_note(result, "damaged_trace", true, text_of("trace"),
                   "%s has a damaged index, or changed while it was read", name);
    vec_each (const rule, r, &set->rules)
        (r->kind == RULE_COUNTER ? judge_counter : judge_timed)(&c, r);

    vec_free(&faults);
    free_checking(&c);
}

void check_nothing(const rule_set *set, check_result *result)
{
    vec_each (const rule, r, &set->rules) {
        bytes message = {0};
        bytes_printf(&message, "not checked");
        conclude(result, r, "not_checked", &message);
    }
}

void check_result_free(check_result *result)
{
    vec_free(&result->outcomes);
    arena_free(&result->texts);
}
