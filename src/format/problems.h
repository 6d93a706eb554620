/* The kinds of problem that a drain records. A problem's site has the kind as its name, and the culprit as its base. */
#ifndef ZTK_FORMAT_PROBLEMS_H
#define ZTK_FORMAT_PROBLEMS_H

#define PROBLEM_MISSING_END "missing_end"
#define PROBLEM_CROSSED_BY_ZONE "crossed_by_zone"
#define PROBLEM_UNMARKED_FIBER "unmarked_fiber"
#define PROBLEM_ENDED_TWICE "ended_twice"
#define PROBLEM_END_WITHOUT_BEGIN "end_without_begin"
#define PROBLEM_OUTSIDE_ZONE "outside_zone"
#define PROBLEM_TEXT_CUT "text_cut"
#define PROBLEM_NULL_TEXT "null_text"
#define PROBLEM_INVALID_UTF8 "invalid_utf8"
#define PROBLEM_TOO_MANY_NAMES "too_many_names"
#define PROBLEM_TOO_MANY_SITES "too_many_sites"
#define PROBLEM_CLOCK_STEPPED_BACK "clock_stepped_back"
#define PROBLEM_POOL_OVERWRITTEN "pool_overwritten"
#define PROBLEM_GPU_UNRELIABLE "gpu_unreliable"

/* These are found when a trace is read. */
#define PROBLEM_FREE_WITHOUT_ALLOC "free_without_alloc"
#define PROBLEM_ALLOCATED_TWICE "allocated_twice"
#define PROBLEM_SPAN_END_WITHOUT_BEGIN "span_end_without_begin"
#define PROBLEM_SPAN_BEGUN_TWICE "span_begun_twice"
#define PROBLEM_DEADLOCK "deadlock"

#endif
