/* The rules on zones, frames and GPU zones. */
#ifndef ZTK_CHECK_TIMED_H
#define ZTK_CHECK_TIMED_H

#include "check/check.h"

typedef struct timed_checks timed_checks;

/* Adds up the range into `all`, checking every block, and measures what the rules ask of it. */
timed_checks *measure_timed(trace *t, const selection *range, const rule_set *set, tally *all);

/* To be called for each rule in turn. False, with no outcome, if nothing of those kinds has the rule's name. */
bool judge_timed(timed_checks *c, const rule *r, check_result *result);
void timed_checks_free(timed_checks *c);

/* In the place of judge_timed, for a rule that has been judged otherwise. */
void pass_over_timed(timed_checks *c, const rule *r);

/* A function's zone has no template arguments, parameters or leading colons in its name, though a rule may. `space`
 * must be empty. */
text plain_name(bytes *space, text name);

#endif
