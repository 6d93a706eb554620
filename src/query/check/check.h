/* Rules that a trace must meet. Whatever cannot be shown to hold fails. */
#ifndef ZTK_QUERY_CHECK_CHECK_H
#define ZTK_QUERY_CHECK_CHECK_H

#include "query/reports/omissions.h"
#include "query/scan/named.h"

typedef enum { RULE_ZONE, RULE_COUNTER, RULE_BUDGET, RULE_KINDS } rule_kind;
extern const char *const rule_kind_names[RULE_KINDS];

typedef enum {
    STAT_COUNT,
    STAT_TOTAL,
    STAT_SELF,
    STAT_MEAN,
    STAT_STDDEV,
    STAT_MIN,
    STAT_MAX,
    STAT_PERCENTILE
} statistic;

/* A comparison is the set of orders that meet it. */
enum { MAY_BE_BELOW = 1, MAY_EQUAL = 2, MAY_BE_ABOVE = 4 };

typedef struct {
    rule_kind kind;
    text given, name;
    text statistic_name;
    statistic statistic;
    uint32_t millionths; /* of a percentile */
    unsigned comparison; /* 0 if it only has to have run */
    uint64_t limit;      /* nanoseconds, or a count */
} rule;

/* Starts zeroed. */
typedef struct {
    VEC(rule) rules;
    arena texts;
} rule_set;

/* A zone's NAME; a counter's NAME, perhaps with a comparison; a budget's ZONE:STATISTIC and a comparison. */
bool rule_add(rule_set *set, rule_kind kind, text given, error *e);

/* One line of a rules file: the kind of a rule and then the rule, a comment, or nothing. */
bool rule_add_line(rule_set *set, text line, error *e);
void rule_set_free(rule_set *set);

/* A rule that one call can meet: NAME>LIMIT, NAME>=LIMIT or NAME:max>LIMIT. The name points into what was given. */
bool parse_slowness(const char *given, text *name, uint64_t *longer_than_ns, error *e);

typedef struct {
    const char *failure; /* NULL if it passed; else a word for why, such as over_budget */
    bool unusable;       /* it is the input that is at fault, and not a rule that it breaks */
    text subject, message;
} check_outcome;

/* Starts zeroed. */
typedef struct {
    VEC(check_outcome) outcomes;
    uint32_t failures;
    omissions omitted;
    arena texts;
} check_result;

void check_note(check_result *result, const char *failure, bool unusable, text subject, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Checks every block, and then every rule. `name` is what the messages call the trace. Percentiles are exact. */
void check_trace(trace *t, const char *name, const rule_set *set, check_result *result);

/* For when there is no trace: every rule fails. */
void check_nothing(const rule_set *set, check_result *result);
void check_result_free(check_result *result);

#endif
