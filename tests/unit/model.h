/* The answers that a script's trace must give, worked out the plain way: every zone in a list, sorted and added up. */
#ifndef ZTK_TESTS_MODEL_H
#define ZTK_TESTS_MODEL_H

#include "script.h"
#include "unit.h"

typedef struct {
    uint32_t thread, number, depth;
    int parent; /* its number, or -1 */
    uint64_t begin_ns, end_ns, self_ns;
    bool finished;
    char texts[64];
    int value; /* or -1 */
} model_zone;

typedef struct {
    const step *steps;
    size_t step_count;
    uint64_t start_ns, end_ns; /* in the file's time, as all in the model is */
    VEC(model_zone) zones;
} model;

model model_of(const step *steps, size_t count, uint64_t start_ns);

/* Each asks the trace a random question about the stretch from `from_ns` up to `to_ns`, and fails the test unless it
 * answers as the model does. */
void check_statistics(const model *m, trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t *state);
void check_timeline(const model *m, trace *t, uint64_t from_ns, uint64_t to_ns, uint64_t *state);
void check_messages(const model *m, trace *t, uint64_t from_ns, uint64_t to_ns);

#endif
