#include "check/timed.h"

#include "base/units.h"
#include "format/intern.h"
#include "query/replay/zone_cpu.h"
#include "query/scan/events.h"
#include "query/scan/named.h"
#include "query/scan/ranks.h"

#include <math.h>

/* The calls of one name and kind. One that never finished has no duration, but is known to take at least as long as it
 * had run. */
typedef struct {
    named_sums sums;
    cpu_split cpu;
    uint64_t open_total_ns, longest_open_ns;
    VEC(uint32_t) sites;
    VEC(uint32_t) percentile_rules; /* places among the measures */
    bool ranked;
} named_calls;

typedef VEC(named_calls *) calls_list;

typedef struct {
    named_calls *calls[TIMED_KINDS];
} asked_name;

/* A rule on the calls of one kind. */
typedef struct {
    const rule *rule;
    timed_kind kind;
    const named_calls *calls;
    uint32_t search; /* of a percentile: one more than its place, while it goes on */
    uint64_t percentile_ns;
    uint64_t open_too_long, too_long; /* of a percentile: unfinished and finished calls that an upper limit rules out */
} measuring;

struct timed_checks {
    trace *trace;
    const selection *range;
    omission_set accepted;
    tally *all;
    intern_table names;
    VEC(asked_name) asked; /* by the number of the name, less 1 */
    calls_list calls;
    map calls_of_site;       /* each a calls_list, since update and Audio::update may both be asked for */
    VEC(measuring) measures; /* in the order of the rules */
    VEC(event) open_calls;
    uint32_t judged;
};

static bool meets(const rule *r, long double value)
{
    return comparison_holds(r->comparison, value, (long double)r->limit);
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

static void add_to_name(timed_checks *c, text name, timed_kind kind, const tally_row *row)
{
    uint32_t number = ztk_intern_find(&c->names, name);
    if (number == 0)
        return;
    named_calls **calls = &c->asked.items[number - 1].calls[kind];
    if (!*calls)
        (*calls = *vec_add(&c->calls) = NEW(named_calls))->sums = NO_NAMED_SUMS;
    named_sums_add(&(*calls)->sums, row);
    calls_list *of_site = map_find(&c->calls_of_site, tag_site(row->tag));
    if (!of_site)
        map_put(&c->calls_of_site, tag_site(row->tag), of_site = NEW(calls_list));
    for (uint32_t i = 0; i < of_site->count; i++) {
        if (of_site->items[i] == *calls)
            return;
    }
    *vec_add(of_site) = *calls;
    *vec_add(&(*calls)->sites) = tag_site(row->tag);
}

/* To each name that site_is_named takes for the row's site. */
static void add_to_names(timed_checks *c, const tally_row *row)
{
    const site_record *site = catalog_site(&c->trace->catalog, tag_site(row->tag));
    timed_kind kind = timed_kind_of(site);
    text name = qualified_name(site);
    while (kind < TIMED_KINDS && tag_kind(row->tag) <= EVENT_SKIPPED_ZONE) {
        add_to_name(c, name, kind, row);
        const char *next = name.size > site->name.size ? memmem(name.data, name.size, "::", 2) : NULL;
        if (!next)
            break;
        name = (text){next + 2, (size_t)(name.data + name.size - next - 2)};
    }
}

static void add_row(void *context, tally_row *row)
{
    timed_checks *c = context;
    add_to_names(c, row);
    move_sums(c->all, row);
}

text plain_name(bytes *space, text name)
{
    int depth = 0;
    for (size_t i = name.size > 2 && memcmp(name.data, "::", 2) == 0 ? 2 : 0; i < name.size; i++) {
        bool of_operator = space->size >= 8 && memmem(space->data, space->size, "operator", 8);
        depth += !of_operator && strchr("<(", name.data[i]);
        if (depth == 0)
            ztk_bytes_append(space, name.data + i, 1);
        depth -= depth > 0 && strchr(">)", name.data[i]);
    }
    return depth == 0 && space->size > 0 ? bytes_text(space) : name;
}

static uint32_t number_of_plain_name(timed_checks *c, text name)
{
    bytes space = {0};
    uint32_t number = ztk_intern(&c->names, plain_name(&space, name));
    ztk_bytes_free(&space);
    return number;
}

/* The range's rows have all but those that its end cuts. */
static void add_open_call(void *context, const event *e, text unused)
{
    (void)unused;
    timed_checks *c = context;
    *vec_add(&c->open_calls) = *e;
    if (e->time_ns == c->range->to_ns)
        add_to_names(c, &(tally_row){.tag = tag_of(e->kind, e->site), .count = 1});
}

static void begin_measuring(timed_checks *c, const rule *r, timed_kind kind)
{
    named_calls *calls = c->asked.items[ztk_intern_find(&c->names, r->name) - 1].calls[kind];
    calls = calls ? calls : c->asked.items[number_of_plain_name(c, r->name) - 1].calls[kind];
    if (!calls || calls->sums.finished.count + calls->sums.unfinished + calls->sums.flagged == 0)
        return;
    if (r->statistic == STAT_PERCENTILE && calls->sums.finished.count > 0)
        *vec_add(&calls->percentile_rules) = c->measures.count;
    *vec_add(&c->measures) = (measuring){r, kind, .calls = calls};
}

static void compare_with_limits(void *context, const event *e, text unused)
{
    (void)unused;
    timed_checks *c = context;
    uint64_t duration_ns = e->time_ns - e->begin_ns;
    bool open = e->kind == EVENT_END_UNFINISHED;
    const calls_list *of_site = map_find(&c->calls_of_site, e->site);
    for (uint32_t i = 0; of_site && i < of_site->count; i++) {
        named_calls *calls = of_site->items[i];
        calls->open_total_ns += open ? duration_ns : 0;
        calls->longest_open_ns = max_u64(calls->longest_open_ns, open ? duration_ns : 0);
        for (uint32_t k = 0; calls->sums.unfinished > 0 && k < calls->percentile_rules.count; k++) {
            measuring *m = &c->measures.items[calls->percentile_rules.items[k]];
            *(open ? &m->open_too_long : &m->too_long) += is_too_much(m->rule, (long double)duration_ns);
        }
    }
}

static void measure_open_calls(timed_checks *c)
{
    selection wanted = *c->range;
    vec_each (const event, call, &c->open_calls)
        compare_with_limits(c, call, text_of(""));
    wanted.kinds = KIND_BIT(EVENT_END);
    bool rank_may_move = false;
    vec_each (const measuring, m, &c->measures)
        rank_may_move |= m->open_too_long > 0;
    if (rank_may_move)
        each_event(c->trace, &wanted, false, compare_with_limits, c);
}

/* Makes the calls' sites a group, and adds a search for each of their ranks, unless another has one of those sites. */
static void add_searches(timed_checks *c, named_calls *calls, site_groups *groups, rank_finder *ranks)
{
    vec_each (const uint32_t, site, &calls->sites) {
        if (group_of_site(groups, *site) != NO_GROUP)
            return;
    }
    vec_each (const uint32_t, site, &calls->sites)
        groups->groups[*site < groups->count ? *site : SITE_UNKNOWN] = calls->sites.items[0];
    calls->ranked = true;
    map searches = {0};
    vec_each (const uint32_t, place, &calls->percentile_rules) {
        measuring *m = &c->measures.items[*place];
        uint64_t rank = rank_of(m->rule, calls->sums.finished.count);
        if (!map_get(&searches, rank))
            map_set(&searches, rank,
                    (uint64_t)rank_finder_add(ranks, 0, calls->sites.items[0], &calls->sums.finished, rank) + 1);
        m->search = (uint32_t)map_get(&searches, rank);
    }
    map_free(&searches);
}

/* Returns whether there were any left to find. */
static bool find_some_percentiles(timed_checks *c)
{
    site_groups groups = group_sites(&c->trace->catalog, SAME_NAME);
    memset(groups.groups, 0xFF, groups.count * sizeof *groups.groups);
    rank_finder ranks = {0};
    vec_each (named_calls *, calls, &c->calls) {
        if (!(*calls)->ranked && (*calls)->percentile_rules.count > 0)
            add_searches(c, *calls, &groups, &ranks);
    }
    find_duration_ranks(&ranks, c->trace, c->range, &groups, false);
    vec_each (measuring, m, &c->measures) {
        m->percentile_ns = m->search ? rank_found(&ranks, m->search - 1) : m->percentile_ns;
        m->search = 0;
    }
    bool found = ranks.searches.count > 0;
    rank_finder_free(&ranks);
    site_groups_free(&groups);
    return found;
}

static void measure_cpu(timed_checks *c)
{
    site_cpu_list rows = {0};
    zone_cpu_query(c->trace, c->range, false, &rows);
    vec_each (const site_cpu, row, &rows) {
        const calls_list *of_site = map_find(&c->calls_of_site, row->site);
        for (uint32_t i = 0; of_site && i < of_site->count; i++)
            cpu_split_add(&of_site->items[i]->cpu, &row->split);
    }
    vec_free(&rows);
}

timed_checks *measure_timed(trace *t, const selection *range, const rule_set *set, tally *all)
{
    timed_checks *c = NEW(timed_checks);
    *c = (timed_checks){t, range, set->accepted, .all = all};
    bool asked[STAT_OTHER + 1] = {false};
    vec_each (const rule, r, &set->rules) {
        asked[r->statistic] = true;
        ztk_intern(&c->names, r->name);
        number_of_plain_name(c, r->name);
        while (c->asked.count < c->names.count)
            *vec_add(&c->asked) = (asked_name){0};
    }
    each_verified_row(
        t, range,
        &(row_sink){add_row, c, .sums_only = !asked[STAT_PERCENTILE], .with_recursion = asked[STAT_OUTERMOST]});
    sort_tally(all);
    each_open_zone(t, range, false, add_open_call, c);
    vec_each (const rule, r, &set->rules) {
        for (timed_kind kind = 0; r->kind != RULE_COUNTER && !r->not_for_zones && kind < TIMED_KINDS; kind++)
            begin_measuring(c, r, kind);
    }
    measure_open_calls(c);
    while (asked[STAT_PERCENTILE] && find_some_percentiles(c))
        continue;
    if (asked[STAT_CPU] && has_schedule(t))
        measure_cpu(c);
    return c;
}

void timed_checks_free(timed_checks *c)
{
    vec_each (named_calls *, calls, &c->calls) {
        histogram_free(&(*calls)->sums.finished.histogram);
        vec_free(&(*calls)->sites);
        vec_free(&(*calls)->percentile_rules);
        free(*calls);
    }
    map_each (entry, &c->calls_of_site) {
        vec_free((calls_list *)entry->value.pointer);
        free(entry->value.pointer);
    }
    vec_free(&c->calls);
    vec_free(&c->asked);
    vec_free(&c->measures);
    vec_free(&c->open_calls);
    ztk_intern_free(&c->names);
    map_free(&c->calls_of_site);
    free(c);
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
                                  [STAT_OUTERMOST] = (long double)(sums->total - row->recursive_ns),
                                  [STAT_CPU] = (long double)m->calls->cpu.ns[THREAD_RUNNING],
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
    case STAT_OUTERMOST:
        return is_too_much(r, value_of(m) + (long double)m->calls->longest_open_ns);
    case STAT_MEAN:
        return open_too_long && is_too_much(r, total_ns / (long double)count);
    case STAT_PERCENTILE:
        return m->open_too_long > 0 && m->too_long + m->open_too_long + rank_of(r, count) > count;
    default:
        return false;
    }
}

/* Whether the budget would hold with further calls, however long they took. */
static bool holds_with_more_calls(const rule *r)
{
    return r->statistic == STAT_MIN ? r->comparison & MAY_BE_BELOW && !(r->comparison & MAY_BE_ABOVE)
                                    : is_growing_lower_limit(r);
}

/* Why a budget that the sound calls keep may yet be broken; or NULL. */
static const char *find_doubt(const timed_checks *c, const measuring *m, bytes *message)
{
    const rule *r = m->rule;
    uint64_t unknown_ns = r->statistic == STAT_CPU ? m->calls->cpu.ns[THREAD_UNKNOWN] : 0;
    if (broken_by_open_calls(m)) {
        bytes_printf(message, ", but what never finished broke it by running for up to %s",
                     format_duration((double)m->calls->longest_open_ns).chars);
        return "over_budget";
    }
    if (!meets(r, value_of(m) + (long double)unknown_ns)) {
        bytes_printf(message, ", but for %s more it is not known whether its thread ran",
                     format_duration((double)unknown_ns).chars);
        return "unknown_cpu";
    }
    if (m->calls->sums.flagged == 0 || c->accepted & OMISSION_BIT(OMISSION_FLAGGED_ZONES) || holds_with_more_calls(r))
        return NULL;
    bytes_printf(message, ", but its flagged calls have no reliable duration, and may have broken it");
    return "flagged_calls";
}

static const char *judge_budget(const timed_checks *c, const measuring *m, bytes *message)
{
    const rule *r = m->rule;
    uint64_t count = m->calls->sums.finished.count;
    long double value = value_of(m);
    bool met = meets(r, value);
    if (r->statistic == STAT_COUNT) {
        bytes_printf(message, "ran %s time%s", format_count(count).chars, plural(count));
    } else {
        /* Three figures may not tell a near miss from the limit. */
        spelling spelt = format_duration((double)value);
        bytes_printf(message, r->statistic == STAT_OUTERMOST ? "has an %.*s total of %s" : "has a %.*s of %s",
                     (int)r->statistic_name.size, r->statistic_name.data, spelt.chars);
        if (strcmp(spelt.chars, format_duration((double)r->limit).chars) == 0)
            bytes_printf(message, " (%s ns)", format_real((double)value).chars);
        bytes_printf(message, " over %s call%s", format_count(count).chars, plural(count));
    }
    bytes_printf(message, ", %s", met ? "within budget" : "which breaks the budget");
    return met ? find_doubt(c, m, message) : "over_budget";
}

static void judge_measure(const timed_checks *c, const measuring *m, check_result *result)
{
    static const char *const kinds[TIMED_KINDS] = {"zone", "frame", "GPU zone"};
    const rule *r = m->rule;
    const named_sums *sums = &m->calls->sums;
    uint64_t runs = sums->finished.count + (r->kind == RULE_NEVER ? sums->unfinished + sums->flagged : 0);
    const char *failure = NULL;
    bytes message = {0};
    bytes_printf(&message, "the %s \"%.*s\" ", kinds[m->kind], (int)r->name.size, r->name.data);
    if (runs == 0) {
        bytes_printf(&message, "never ran to a sound end");
        failure = "never_finished";
    } else if (r->statistic == STAT_CPU && (m->kind != TIMED_ZONE || !has_schedule(c->trace))) {
        bytes_printf(&message, "has no processor time: %s",
                     m->kind == TIMED_ZONE ? "that takes `zonetick record --sample`" : "only zones do");
        failure = "unknown_cpu";
    } else if (r->kind == RULE_BUDGET) {
        failure = judge_budget(c, m, &message);
    } else {
        bytes_printf(&message, "ran %s time%s", format_count(runs).chars, plural(runs));
        failure = r->kind == RULE_NEVER ? "zone_ran" : NULL;
    }
    if (sums->unfinished + sums->flagged > 0 && r->kind != RULE_NEVER)
        bytes_printf(&message, "; %s unfinished and %s flagged are left out", format_count(sums->unfinished).chars,
                     format_count(sums->flagged).chars);
    check_conclude(result, r, failure, &message);
}

bool judge_timed(timed_checks *c, const rule *r, check_result *result)
{
    uint32_t first = c->judged;
    for (; c->judged < c->measures.count && c->measures.items[c->judged].rule == r; c->judged++)
        judge_measure(c, &c->measures.items[c->judged], result);
    return c->judged > first;
}

void pass_over_timed(timed_checks *c, const rule *r)
{
    while (c->judged < c->measures.count && c->measures.items[c->judged].rule == r)
        c->judged++;
}
