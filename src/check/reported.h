/* Budgets on locks, memory, plots, values and spans. Their statistics are the columns of those reports. */
#ifndef ZTK_CHECK_REPORTED_H
#define ZTK_CHECK_REPORTED_H

#include "check/check.h"

/* Whether one of those reports has such a column, and whether one that is not of times could take such a limit. */
bool is_reported_statistic(const char *name);
bool is_reported_limit(const char *limit);

typedef struct reported_checks reported_checks;

/* A report runs only once a rule needs it. */
reported_checks *reported_checks_open(trace *t, const selection *range, omission_set accepted);
void reported_checks_free(reported_checks *c);

/* False, with no outcome, if nothing of those kinds has the budget's name. */
bool judge_reported(reported_checks *c, const rule *r, check_result *result);

/* What has that name, such as "lock"; or NULL. */
const char *reported_kind_of(reported_checks *c, text name);

#endif
