/* Samples: where threads were, at even steps of the time that they ran outside the kernel. */
#ifndef ZTK_QUERY_REPORTS_SAMPLES_H
#define ZTK_QUERY_REPORTS_SAMPLES_H

#include "query/scan/paths.h"
#include "query/scan/scope.h"
#include "query/scan/stacks.h"

static inline bool has_samples(const trace *t)
{
    return (t->kinds & KIND_BIT(EVENT_SAMPLE)) != 0;
}

typedef struct {
    uint64_t time_ns;
    uint64_t period_ns; /* the processor time that it stands for */
    uint32_t track;     /* the thread's own, or the system's if it has none */
    uint32_t core;
    uint32_t stack; /* in the table: see stack_frames */
} sample;

/* In order within each thread, unless it runs fibers. */
typedef void sample_handler(void *context, const sample *s);
void each_sample(stack_table *stacks, const code_scope *scope, sample_handler *handle, void *context);

typedef struct {
    uint32_t stack, track;
    uint64_t samples, cpu_ns;
} sampled_stack;

typedef struct {
    stack_table stacks;
    VEC(sampled_stack) rows; /* one for each stack and thread */
    uint64_t samples, cpu_ns;
    uint64_t cut;  /* samples whose outermost callers are missing */
    uint64_t lost; /* in the range, of any thread */
} sample_profile;

void samples_query(trace *t, const code_scope *scope, sample_profile *out);

/* The threads that ran in the scope, and have no sample in the profile. Each thread's first sample comes only after a
 * whole period, so brief ones have none however many they are. */
typedef struct {
    uint64_t threads, running_ns;
    uint64_t all_running_ns; /* of every thread, in the kernel too */
} unsampled_threads;

unsampled_threads find_unsampled_threads(const sample_profile *p, const code_scope *scope);

/* Leaves one row for each stack_by_source, with no track; most samples first. */
void fold_threads(sample_profile *p);
void sample_profile_free(sample_profile *p);

/* A sample is the own of its innermost frame, and counts once in the total of each function or line on its stack. */
typedef struct {
    stack_frame frame; /* for a function, the line with most of its own samples, or else one of its calls */
    uint32_t track;    /* 0 unless by thread */
    uint64_t self_samples, total_samples, self_ns, total_ns;
} sampled_code;

typedef VEC(sampled_code) sampled_list;
typedef enum {
    SAMPLES_BY_FUNCTION,
    SAMPLES_BY_LINE,
    SAMPLES_BY_THREAD,  /* and function */
    SAMPLES_BY_PROCESS, /* likewise; one of its tracks stands for it */
    SAMPLES_BY_FILE,
    SAMPLES_BY_FOLDER,
    SAMPLES_BY_MODULE
} sample_grouping;

/* Replaces the list; most own samples first. */
void sampled_code_of(sample_profile *p, sample_grouping by, sampled_list *out);

/* For flame graphs; a node's site is a function_id, and its count is of samples. Bottom-up, the root's children are the
 * functions that the samples fell in, and theirs are their callers. */
void sample_tree_of(sample_profile *p, bool bottom_up, path_tree *out);

#endif
