/* The rules of a check, and the lines of a file of rules. */
#ifndef ZTK_CHECK_RULES_H
#define ZTK_CHECK_RULES_H

#include "query/reports/omissions.h"

typedef enum { RULE_ZONE, RULE_NEVER, RULE_COUNTER, RULE_BUDGET, RULE_KINDS } rule_kind;
extern const char *const rule_kind_names[RULE_KINDS];

typedef enum {
    STAT_COUNT,
    STAT_TOTAL,
    STAT_OUTERMOST,
    STAT_SELF,
    STAT_CPU,
    STAT_MEAN,
    STAT_STDDEV,
    STAT_MIN,
    STAT_MAX,
    STAT_PERCENTILE,
    STAT_OTHER /* one that zones do not have */
} statistic;

/* A comparison is the set of orders that meet it. */
enum { MAY_BE_BELOW = 1, MAY_EQUAL = 2, MAY_BE_ABOVE = 4 };

typedef struct {
    rule_kind kind;
    text given, name;
    text statistic_name;
    const char *column; /* the statistic as `stats` names it */
    statistic statistic;
    uint32_t millionths; /* of a percentile */
    unsigned comparison; /* 0 if it only has to have run */
    const char *limit_text;
    uint64_t limit;            /* nanoseconds, or a count */
    const char *not_for_zones; /* NULL, or why the budget can only be of something else, such as a plot */
    bool from_file;
} rule;

/* Starts zeroed, but for the range. */
typedef struct {
    VEC(rule) rules;
    asked_range range;
    omission_set accepted;
    arena texts;
} rule_set;

/* A zone's NAME; a counter's NAME, perhaps with a comparison; a budget's NAME:STATISTIC and a comparison. */
bool rule_add(rule_set *set, rule_kind kind, text given, bool from_file, error *e);
void rule_set_free(rule_set *set);

static inline bool comparison_holds(unsigned comparison, long double value, long double limit)
{
    return comparison >> (COMPARE(value, limit) + 1) & 1;
}

/* Whether it is a lower limit on a statistic that further calls can only raise. */
static inline bool is_growing_lower_limit(const rule *r)
{
    bool only_grows = r->statistic <= STAT_CPU || r->statistic == STAT_MAX;
    return only_grows && r->comparison & MAY_BE_ABOVE && !(r->comparison & MAY_BE_BELOW);
}

/* A rule that one call can meet: NAME>LIMIT, NAME>=LIMIT or NAME:max>LIMIT. The name points into what was given. */
bool parse_slowness(const char *given, text *name, uint64_t *longer_than_ns, error *e);

/* A limit of diff's: NAME, NAME<=PERCENT or NAME:STATISTIC<=PERCENT. The texts point into what was given, and the
 * statistic may be empty. The percentage is left alone if there is none. */
bool parse_growth(const char *given, text *name, text *statistic_name, double *percent, error *e);

/* What a line of a rules file may begin with. */
typedef struct {
    const char *word;
    bool takes_name; /* and nothing after that */
} rule_word;

/* Splits a line into one of the words, whose list ends in one that is NULL, and what follows that. A comment or an
 * empty line has no word. */
bool split_rule_line(text line, const rule_word *words, const char **found, text *value, error *e);

#endif
