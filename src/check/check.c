#include "check/check.h"

#include "base/units.h"
#include "check/reported.h"
#include "check/timed.h"
#include "format/intern.h"
#include "query/reports/counters.h"
#include "query/reports/faults.h"
#include "query/scan/absences.h"
#include "query/scan/inlined.h"
#include "query/scan/named.h"

/* Each suggestion compares a name with all others, and nobody reads more of them than this. */
enum { SUGGESTION_LIMIT = 100 };

typedef struct {
    trace *trace;
    const selection *range;
    tally all;
    counter_list counters;
    intern_table counter_names; /* numbered as they are listed */
    timed_checks *timed;
    reported_checks *reported;
    absence_list absences;
    inlined_index inlined;
    uint32_t suggestions;
    check_result *result;
} checking;

void check_note(check_result *result, const char *failure, check_blame blame, text subject, const char *format, ...)
{
    bytes message = {0};
    va_list values;
    va_start(values, format);
    bytes_vprintf(&message, format, values);
    va_end(values);
    *vec_add(&result->outcomes) = (check_outcome){failure, blame, arena_copy(&result->texts, subject),
                                                  arena_copy(&result->texts, bytes_text(&message))};
    result->failures += failure != NULL;
    ztk_bytes_free(&message);
}

void check_conclude(check_result *result, const rule *r, const char *failure, bytes *message)
{
    bytes subject = {0};
    bytes_printf(&subject, "%s %s", rule_kind_names[r->kind], r->given.data);
    bool unreadable = failure && strcmp(failure, "unreadable_rule") == 0;
    check_note(result, failure,
               !unreadable    ? BLAME_PROGRAM
               : r->from_file ? BLAME_INPUT
                              : BLAME_USAGE,
               bytes_text(&subject), "%s", bytes_c_string(message));
    ztk_bytes_free(&subject);
    ztk_bytes_free(message);
}

static const counter_row *counter_named(const checking *c, text name)
{
    uint32_t number = ztk_intern_find(&c->counter_names, name);
    return number ? &c->counters.items[number - 1] : NULL;
}

static bool has_zones(const checking *c, text name, bool only_marked)
{
    vec_each (tally_row *, row, &c->all.rows) {
        const site_record *site = catalog_site(&c->trace->catalog, tag_site((*row)->tag));
        if (tag_kind((*row)->tag) == EVENT_END && site_is_named(site, name) &&
            !(only_marked && site->color == NAMED_FUNCTION_STYLE))
            return true;
    }
    return false;
}

static bool is_name_of_zones(const checking *c, text name)
{
    return has_zones(c, name, false);
}

/* For a name that a rule of the wrong kind has asked for. Returns whether something else has it. */
static bool hint_at_kind(checking *c, const rule *r, bytes *message)
{
    const char *other = reported_kind_of(c->reported, r->name);
    size_t before = message->size;
    if (r->kind == RULE_COUNTER && is_name_of_zones(c, r->name))
        bytes_printf(message, "; that is the name of a zone or frame, which --zone checks");
    else if (counter_named(c, r->name))
        bytes_printf(message, "; that is the name of a counter, which --counter checks");
    else if (other)
        bytes_printf(message, "; that is the name of a %s, which --budget checks", other);
    return message->size > before;
}

/* For a rule whose name no zone or frame has, or that cannot be of one. */
static void judge_untimed(checking *c, const rule *r)
{
    bool may_suggest = c->suggestions++ < SUGGESTION_LIMIT;
    bytes message = {0};
    if (r->kind == RULE_BUDGET && judge_reported(c->reported, r, c->result))
        return;
    if (r->not_for_zones && may_suggest && is_name_of_zones(c, r->name)) {
        bytes_printf(&message, "\"%.*s\" is a zone or frame: %s", (int)r->name.size, r->name.data, r->not_for_zones);
        check_conclude(c->result, r, "unreadable_rule", &message);
        return;
    }
    if (r->kind == RULE_NEVER && (memchr(r->name.data, '*', r->name.size) || memchr(r->name.data, '?', r->name.size)) &&
        !memmem(r->name.data, r->name.size, "operator", 8)) {
        bytes_printf(&message, "a check takes whole names, so * and ? would match nothing; give each name a rule");
        check_conclude(c->result, r, "unreadable_rule", &message);
        return;
    }
    bytes_printf(&message,
                 r->kind == RULE_BUDGET ? "the budget has nothing to measure, since \"%.*s\" never ran"
                                        : "the zone \"%.*s\" never ran: it is absent from the trace",
                 (int)r->name.size, r->name.data);
    /* What must never run cannot be shown to exist, so a name of another kind is the one sign of a mistake. */
    bool mistaken = (may_suggest || r->kind == RULE_NEVER) && hint_at_kind(c, r, &message);
    if (may_suggest)
        suggest_names(&message, &c->trace->catalog, &c->all, r->name);
    const char *const failures[] = {
        [RULE_ZONE] = "zone_absent", [RULE_NEVER] = mistaken ? "not_a_zone" : NULL, [RULE_BUDGET] = "budget_never_ran"};
    check_conclude(c->result, r, failures[r->kind], &message);
}

/* Fails a rule on a zone that ran and was not recorded, or not to the end. Returns whether there is such a zone. */
static bool judge_absent(const checking *c, const rule *r)
{
    bytes plain = {0};
    text name = plain_name(&plain, r->name);
    const absence *found = NULL;
    vec_each (const absence, each, &c->absences) {
        const site_record *site = catalog_site(&c->trace->catalog, each->site);
        bool is_named = site_is_named(site, r->name) || site_is_named(site, name) ||
                        (r->kind == RULE_NEVER && text_equal(site->name, text_of(MANY_SKIPPED_NAME)));
        if (is_named && !(each->culled && r->kind == RULE_ZONE))
            found = each;
    }
    ztk_bytes_free(&plain);
    if (!found)
        return false;
    bytes message = {0};
    bytes_printf(&message, "the zone \"%.*s\" ", (int)r->name.size, r->name.data);
    if (found->culled)
        bytes_printf(&message, "ran, and was culled from %s, so its figures are partial; record with --no-cull",
                     format_time(relative_time(c->trace, max_u64(found->from_ns, c->trace->start_ns))).chars);
    else
        bytes_printf(&message, "was skipped when recording, so the trace lacks its calls");
    check_conclude(c->result, r, found->culled ? "zone_culled" : "zone_skipped", &message);
    return true;
}

/* Fails a rule that calls which were inlined could break unseen, or that has only such calls to go by. Returns whether
 * it is one. */
static bool judge_inlined(const checking *c, const rule *r)
{
    bytes plain = {0};
    text name = plain_name(&plain, r->name);
    uint32_t found = inlined_into(&c->inlined, name, false);
    const site_record *caller = catalog_site(&c->trace->catalog, found);
    /* The inlined levels of a recursion lie within calls that are seen. */
    bool is_partial = r->kind == RULE_BUDGET && !is_growing_lower_limit(r) &&
                      (r->statistic == STAT_COUNT || !site_is_named(caller, name));
    bool fails = (found != SITE_UNKNOWN || (r->kind == RULE_NEVER && c->inlined.opaque)) &&
                 !has_zones(c, r->name, is_partial) && !has_zones(c, name, is_partial) &&
                 !reported_kind_of(c->reported, r->name);
    ztk_bytes_free(&plain);
    if (!fails)
        return false;
    bytes message = {0};
    if (found != SITE_UNKNOWN)
        bytes_printf(
            &message,
            "\"%.*s\" was inlined into \"%s\", which ran, and such calls cannot be seen; give it the attribute "
            "noinline, or build with -fno-inline",
            (int)r->name.size, r->name.data, qualified_name(caller).data);
    else
        bytes_printf(
            &message,
            "%s ran and has no debug information, so \"%.*s\" may have run unseen; build with -g, and do not strip",
            qualified_name(c->inlined.opaque).data, (int)r->name.size, r->name.data);
    check_conclude(c->result, r, found != SITE_UNKNOWN ? "zone_inlined" : "no_debug_info", &message);
    return true;
}

/* Whether the rule holds for every count from this one up. */
static bool meets_with_more(const rule *r, uint64_t count)
{
    return r->comparison & MAY_BE_ABOVE && (count > r->limit || r->comparison & MAY_EQUAL);
}

static void judge_counter(checking *c, const rule *r)
{
    const counter_row *row = counter_named(c, r->name);
    const char *failure = NULL;
    bytes message = {0};
    bytes_printf(&message, "the counter \"%.*s\" ", (int)r->name.size, r->name.data);
    if (!row) {
        bytes_printf(&message, "is not declared in the trace");
        if (c->suggestions++ < SUGGESTION_LIMIT) {
            hint_at_kind(c, r, &message);
            suggest_counters(&message, &c->trace->catalog, r->name);
        }
        check_conclude(c->result, r, "counter_absent", &message);
        return;
    }
    bytes_printf(&message, row->count ? "was reached " : "was ");
    format_counter(&message, row->count, row->may_be_short);
    if (row->count > 0)
        bytes_printf(&message, " time%s", plural(row->count));
    if (r->comparison == 0) {
        failure = row->count ? NULL : "counter_never_reached";
    } else if (!comparison_holds(r->comparison, (long double)row->count, (long double)r->limit) ||
               (row->may_be_short && !meets_with_more(r, row->count))) {
        bytes_printf(&message, row->may_be_short ? ", which may be short, and cannot show that the rule holds"
                                                 : ", which breaks the rule");
        failure = "counter_out_of_range";
    }
    check_conclude(c->result, r, failure, &message);
}

/* A program may have no zones, and needs none if its rules are about something else that it has. */
static bool lacks_zones(checking *c, const rule_set *set)
{
    vec_each (tally_row *, row, &c->all.rows) {
        if (tag_kind((*row)->tag) == EVENT_END && (*row)->count > 0)
            return false;
    }
    bool needed = false;
    vec_each (const rule, r, &set->rules)
        needed |= r->kind == RULE_COUNTER
                      ? c->counters.count == 0
                      : r->kind == RULE_ZONE || (r->kind == RULE_BUDGET && !reported_kind_of(c->reported, r->name));
    return needed;
}

static void judge_trace(checking *c, const char *name, const rule_set *set)
{
    trace *t = c->trace;
    check_result *result = c->result;
    fault_list faults = {0};
    result->omitted = list_faults(t, c->range, name, &c->all, &faults);
    vec_each (const trace_fault, fault, &faults) {
        bool accepted = set->accepted & OMISSION_BIT(fault->omission);
        check_note(result, accepted ? NULL : fault->kind,
                   accepted || fault->omission == OMISSION_KILLED_PROCESSES ? BLAME_PROGRAM : BLAME_INPUT,
                   text_of("trace"), "%s%s", fault->cause.message, accepted ? "; accepted" : "");
    }
    if (lacks_zones(c, set))
        check_note(result, "no_zones", BLAME_PROGRAM, text_of("trace"), "%s has no zones that finished", name);
    else if (faults.count == 0 && (is_part_of_a_run(&result->omitted) || t->from_ns != t->start_ns))
        check_note(result, NULL, BLAME_PROGRAM, text_of("trace"),
                   "%s holds only a part of its run, from %s to %s, and that is what is judged; it has no lost events",
                   name, format_time(relative_time(t, t->from_ns)).chars,
                   format_time(relative_time(t, t->end_ns)).chars);
    else if (faults.count == 0)
        check_note(result, NULL, BLAME_PROGRAM, text_of("trace"), "%s is complete, with no lost events", name);
    vec_free(&faults);
}

static void check_range(checking *c, const char *name, const rule_set *set)
{
    c->timed = measure_timed(c->trace, c->range, set, &c->all);
    c->reported = reported_checks_open(c->trace, c->range, set->accepted);
    /* Ticks reach the trace some time after they happen, so a range of time cannot tell them apart. */
    counters_query(c->trace, &(selection){0, UINT64_MAX, KINDS_ALL_EVENTS, c->range->tracks, false}, text_of(""), false,
                   &c->counters);
    vec_each (const counter_row, row, &c->counters)
        ztk_intern(&c->counter_names, row->site->name);
    c->absences = list_absences(&c->trace->catalog, c->range->to_ns);
    c->inlined = index_inlined(&c->trace->catalog);
    judge_trace(c, name, set);
    vec_each (const rule, r, &set->rules) {
        if (r->kind == RULE_COUNTER)
            judge_counter(c, r);
        else if (!r->not_for_zones && (judge_absent(c, r) || judge_inlined(c, r)))
            pass_over_timed(c->timed, r);
        else if (!judge_timed(c->timed, r, c->result))
            judge_untimed(c, r);
    }
    timed_checks_free(c->timed);
    reported_checks_free(c->reported);
    vec_free(&c->counters);
    vec_free(&c->absences);
    inlined_index_free(&c->inlined);
    ztk_intern_free(&c->counter_names);
    tally_free(&c->all);
}

void check_trace(trace *t, const char *name, const rule_set *set, check_result *result)
{
    map tracks = {0};
    selection range;
    error e;
    if (select_range(t, &set->range, &tracks, &range, &e)) {
        check_range(&(checking){t, &range, .result = result}, name, set);
    } else {
        check_note(result, "thread_absent", BLAME_PROGRAM, text_of("trace"), "%s", e.message);
        check_nothing(set, result);
    }
    map_free(&tracks);
}

void check_nothing(const rule_set *set, check_result *result)
{
    vec_each (const rule, r, &set->rules) {
        bytes message = {0};
        bytes_printf(&message, "not checked");
        check_conclude(result, r, "not_checked", &message);
    }
}

void check_result_free(check_result *result)
{
    vec_free(&result->outcomes);
    arena_free(&result->texts);
}
