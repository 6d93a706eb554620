/* Follows what slow calls took beyond typical ones down the paths, and says where it ends. */
#include "base/units.h"
#include "query/explain/work.h"
#include "query/replay/lock_replay.h"

#include <math.h>

/* A step is listed from this share of the whole excess up, and followed further from twice that. */
#define LISTED_SHARE 0.05

/* Of the excess. One step can have more than all of it, where others have grown shorter. */
#define ALL_PERCENT 99.5
#define SPREAD_PERCENT 25

enum { MOST_SIBLINGS = 8, MOST_DEPTH = 200, NAMES_IN_VERDICT = 6 };

typedef struct {
    excess_step step;
    uint32_t node; /* 0 for own time */
} candidate;

typedef struct {
    explain_work *work;
    uint32_t *first_child, *next_sibling;
    double least_ns;
} descent;

static double excess_ns(const excess_step *step)
{
    return step->slow_ns - step->typical_ns;
}

static int largest_first(const void *left, const void *right)
{
    const excess_step *a = &((const candidate *)left)->step;
    const excess_step *b = &((const candidate *)right)->step;
    int order = COMPARE(excess_ns(b), excess_ns(a));
    order = order ? order : COMPARE(b->kind == STEP_OWN_TIME, a->kind == STEP_OWN_TIME);
    return order ? order : a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->kind, b->kind);
}

static excess_step step_of(const explain_work *work, uint32_t place, uint32_t depth)
{
    static const char *const words[] = {[STEP_STALL] = "(waiting for the recorder)", [STEP_OTHERS] = "(all others)"};
    const path_sums *node = &work->sums.nodes.items[place];
    const catalog *c = &work->trace->catalog;
    double slow = (double)work->sums.nodes.items[0].count[CALL_SLOW];
    double typical = (double)work->sums.nodes.items[0].count[CALL_TYPICAL];
    text name = node->kind == STEP_LOCK_WAIT ? lock_name(c, node->site) : qualified_name(catalog_site(c, node->site));
    return (excess_step){node->kind,
                         depth,
                         node->site,
                         words[node->kind] ? text_of(words[node->kind]) : name,
                         (double)node->ns[CALL_SLOW] / slow,
                         (double)node->ns[CALL_TYPICAL] / typical,
                         (double)node->count[CALL_SLOW] / slow,
                         (double)node->count[CALL_TYPICAL] / typical};
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_DEPTH */
static void list_children(const descent *d, uint32_t parent, excess_step own)
{
    explanation *out = d->work->out;
    own = (excess_step){STEP_OWN_TIME, own.depth + 1,  own.site, text_of("(own time)"),
                        own.slow_ns,   own.typical_ns, NAN,      NAN};
    excess_step others = {STEP_OTHERS, own.depth, SITE_UNKNOWN, text_of("(the rest)"), 0, 0, NAN, NAN};
    VEC(candidate) all = {0};
    for (uint32_t child = d->first_child[parent]; child != 0; child = d->next_sibling[child]) {
        *vec_add(&all) = (candidate){step_of(d->work, child, own.depth), child};
    }
    /* Sorted first, so that the rounding does not depend on the order in which the paths were met. */
    vec_sort(&all, largest_first);
    vec_each (const candidate, each, &all) {
        own.slow_ns -= each->step.slow_ns;
        own.typical_ns -= each->step.typical_ns;
    }
    *vec_add(&all) = (candidate){own, 0};
    vec_sort(&all, largest_first);
    uint32_t listed = 0;
    vec_each (const candidate, each, &all) {
        if (listed == MOST_SIBLINGS || (listed > 0 && fabs(excess_ns(&each->step)) < d->least_ns)) {
            others.slow_ns += each->step.slow_ns;
            others.typical_ns += each->step.typical_ns;
            continue;
        }
        listed++;
        *vec_add(&out->steps) = each->step;
        if (each->node != 0 && d->first_child[each->node] != 0 && excess_ns(&each->step) >= 2 * d->least_ns &&
            own.depth < MOST_DEPTH)
            list_children(d, each->node, each->step);
        else if (out->culprit == 0 || excess_ns(&each->step) > excess_ns(&out->steps.items[out->culprit]))
            out->culprit = out->steps.count - 1;
    }
    if (fabs(others.slow_ns) + fabs(others.typical_ns) >= 0.001)
        *vec_add(&out->steps) = others;
    vec_free(&all);
}

void explain_follow_excess(explain_work *work)
{
    explanation *out = work->out;
    uint32_t count = work->sums.nodes.count;
    out->typical_calls = work->sums.nodes.items[0].count[CALL_TYPICAL];
    if (out->typical_calls == 0 || work->sums.nodes.items[0].count[CALL_SLOW] == 0)
        return;
    descent d = {work, ztk_heap_zeroed(count * sizeof(uint32_t)), ztk_heap_zeroed(count * sizeof(uint32_t)), 0};
    for (uint32_t i = 1; i < count; i++) {
        d.next_sibling[i] = d.first_child[work->sums.nodes.items[i].parent];
        d.first_child[work->sums.nodes.items[i].parent] = i;
    }
    work->sums.nodes.items[0].site = (uint32_t)map_next(&work->sites, NULL)->key;
    excess_step call = *vec_add(&out->steps) = step_of(work, 0, 0);
    d.least_ns = LISTED_SHARE * excess_ns(&call);
    list_children(&d, 0, call);
    free(d.first_child);
    free(d.next_sibling);
}

/* ---- In words ---- */

static void add_quoted(bytes *out, const char *before, text name)
{
    bytes_printf(out, "%s\"", before);
    bytes_add(out, name);
    bytes_printf(out, "\"");
}

/* The zones from the call down to that step, which is one of them only if it is a zone. */
static void add_path(bytes *out, const explanation *x, uint32_t last)
{
    uint32_t path[MOST_DEPTH + 1] = {0};
    for (uint32_t i = 0; i <= last; i++)
        path[x->steps.items[i].depth] = i;
    uint32_t count = x->steps.items[last].depth + (x->steps.items[last].kind == STEP_IN_ZONE);
    for (uint32_t depth = 0; depth < count; depth++) {
        if (depth == 0 || depth + NAMES_IN_VERDICT > count)
            add_quoted(out, depth ? " > " : "", x->steps.items[path[depth]].name);
        else if (depth == 1)
            bytes_printf(out, " > ...");
    }
}

static void add_holder(bytes *out, const catalog *c, const explanation *x, uint32_t site)
{
    const lock_holder *most = NULL;
    vec_each (const lock_holder, holder, &x->holders)
        most = !most && holder->lock == site ? holder : most;
    if (!most || most->track == 0)
        return;
    add_quoted(out, " It was held longest by thread ", catalog_track(c, most->track)->name);
    if (most->zone != SITE_UNKNOWN)
        add_quoted(out, " in ", qualified_name(catalog_site(c, most->zone)));
    if (most->doing_waits)
        add_quoted(out, ", itself mostly waiting for ", lock_name(c, most->doing));
    else if (most->doing != SITE_UNKNOWN && most->doing != most->zone)
        add_quoted(out, ", meanwhile mostly in ", qualified_name(catalog_site(c, most->doing)));
    bytes_printf(out, ".");
}

static void add_system(bytes *out, const explanation *x)
{
    const wall_time *slow = &x->slow_wall;
    double total_ns = (double)x->account.totals.slow_total_ns;
    uint64_t off_ns = max_u64(slow->preempted_ns, slow->blocked_ns);
    if (x->scheduled && (double)off_ns > total_ns / 2)
        bytes_printf(out, " They were %s for %.0f%% of their time.",
                     off_ns == slow->blocked_ns ? "blocked" : "preempted", 100 * (double)off_ns / total_ns);
}

void explain_verdict(bytes *out, const trace *t, const explanation *x)
{
    const account_sums *whole = &x->account.totals.whole;
    if (x->steps.count == 0) {
        bytes_printf(out, "%s",
                     whole->calls == 0        ? "No call ran to its end here."
                     : whole->slow_calls == 0 ? "No call was slow."
                                              : "There are no typical calls to compare the slow ones with.");
        return;
    }
    const excess_step *call = &x->steps.items[0];
    const excess_step *culprit = &x->steps.items[x->culprit];
    double percent = 100 * excess_ns(culprit) / excess_ns(call);
    bytes_printf(out, "Slow calls took %s, and typical ones %s. ", format_duration(call->slow_ns).chars,
                 format_duration(call->typical_ns).chars);
    if (percent >= ALL_PERCENT)
        bytes_printf(out, "All of the excess is ");
    else
        bytes_printf(out,
                     percent < SPREAD_PERCENT ? "The excess is spread out; its largest part, %.0f%%, is "
                                              : "Of the excess, %.0f%% is ",
                     percent);
    if (culprit->kind == STEP_LOCK_WAIT)
        add_quoted(out, "waiting for the lock ", culprit->name);
    static const char *const places[] = {[STEP_IN_ZONE] = "in ",
                                         [STEP_OWN_TIME] = "the own time of ",
                                         [STEP_LOCK_WAIT] = " in ",
                                         [STEP_STALL] = "waiting for the recorder in ",
                                         [STEP_OTHERS] = "in zones too many to list under "};
    bytes_printf(out, "%s", places[culprit->kind]);
    add_path(out, x, x->culprit);
    if (culprit->kind == STEP_IN_ZONE && culprit->typical_count + culprit->typical_ns == 0)
        bytes_printf(out, ", which never ran in a typical call");
    else if (culprit->kind == STEP_IN_ZONE && culprit->slow_count >= 1.5 * culprit->typical_count)
        bytes_printf(out, ", which ran %s times a call rather than %s", format_mean(culprit->slow_count).chars,
                     format_mean(culprit->typical_count).chars);
    bytes_printf(out, ".");
    if (culprit->kind == STEP_LOCK_WAIT)
        add_holder(out, &t->catalog, x, culprit->site);
    else
        add_system(out, x);
}
