/* A seeded random run of a program: what each of its threads does, and when. */
#ifndef ZTK_TESTS_SCRIPT_H
#define ZTK_TESTS_SCRIPT_H

#include <stddef.h>
#include <stdint.h>

enum { SCRIPT_THREADS = 4, SCRIPT_NAMES = 300, SCRIPT_DEPTH = 24 };

typedef enum { STEP_BEGIN, STEP_END, STEP_TEXT, STEP_VALUE, STEP_PLOT, STEP_MESSAGE } step_kind;

/* A zone's name is "z", a plot's "p", a text "t" and a message "m", each followed by the number. A value's key is
 * "key". */
typedef struct {
    step_kind kind;
    uint32_t thread, number;
    uint64_t time_ns; /* from the start of the script, and at least 1 */
    double real;      /* of a plot */
} step;

uint64_t dice(uint64_t *state);
uint64_t dice_below(uint64_t *state, uint64_t limit);

/* Each thread's steps are in order. Zones may be left open. The caller frees them. */
step *write_script(uint64_t seed, size_t count);

#endif
