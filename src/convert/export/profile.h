/* Time by stack, for the formats that have no timeline. A stack is of nested zones, or of a sample's functions. */
#ifndef ZTK_CONVERT_EXPORT_PROFILE_H
#define ZTK_CONVERT_EXPORT_PROFILE_H

#include "convert/export/formats.h"
#include "format/intern.h"
#include "query/reports/memory.h"

typedef enum { PROFILE_ZONES, PROFILE_GPU, PROFILE_SAMPLES, PROFILE_MEMORY, PROFILE_VALUES } profile_subject;

/* For the rows of those formats. */
bool check_profile_settings(const export_settings *settings, error *e);

/* What --of says; or else zones, unless the trace has only samples or memory. */
profile_subject subject_of(const export_job *job);

/* Of memory, whose stacks weigh bytes in place of time. */
memory_measure profile_measure(const export_job *job);

/* Of --of value:KEY, whose stacks weigh that value of their zones in place of time. */
text profile_value_key(const export_job *job);

/* A sentence that says why the profile is empty, if the trace has nothing of its subject; else NULL. */
const char *why_profile_is_empty(const export_job *job);

typedef struct {
    text name, file;
    uint64_t line;
} profile_frame;

/* Numbers distinct frames from 1. Starts zeroed. */
uint32_t frame_number(intern_table *frames, profile_frame frame);

/* Its texts last until the next frame is numbered. */
profile_frame frame_at(const intern_table *frames, uint32_t number);

typedef struct {
    uint32_t track;         /* 0 unless by track */
    const uint32_t *frames; /* outermost first */
    uint32_t depth;
    uint64_t count;           /* of zones, or of samples */
    uint64_t self_ns;         /* in just this stack, within the range; or the sum of its values */
    const memory_row *memory; /* if that is the subject; such stacks are of no one track */
} profile_stack;

typedef struct {
    const export_job *job;
    bool by_track;   /* then a track's stacks come together */
    bool names_only; /* frames with one name are one */
    /* With a great many stacks, one may come several times, with a part of its time each. */
    void (*take)(void *context, const profile_stack *stack);
    void *context;

    intern_table frames; /* the caller frees it */
} profile_walk;

void each_stack(profile_walk *w);

#endif
