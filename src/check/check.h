/* Judges a trace by a set of rules. Whatever cannot be shown to hold fails. */
#ifndef ZTK_CHECK_CHECK_H
#define ZTK_CHECK_CHECK_H

#include "check/rules.h"

/* Whose fault a failure is, in rising order of precedence. */
typedef enum { BLAME_PROGRAM, BLAME_INPUT, BLAME_USAGE } check_blame;

typedef struct {
    const char *failure; /* NULL if it passed; else a word for why, such as over_budget */
    check_blame blame;
    text subject, message;
} check_outcome;

/* Starts zeroed. */
typedef struct {
    VEC(check_outcome) outcomes;
    uint32_t failures;
    omissions omitted;
    arena texts;
} check_result;

void check_note(check_result *result, const char *failure, check_blame blame, text subject, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* The outcome of one rule. It frees the message. */
void check_conclude(check_result *result, const rule *r, const char *failure, bytes *message);

/* Checks every block, and then every rule. `name` is what the messages call the trace. Percentiles are exact. */
void check_trace(trace *t, const char *name, const rule_set *set, check_result *result);

/* For when there is no trace: every rule fails. */
void check_nothing(const rule_set *set, check_result *result);
void check_result_free(check_result *result);

#endif
