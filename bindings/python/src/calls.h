/* Turns the interpreter's calls, returns and suspensions into zones. Everything here needs the GIL.
 *
 * A run is a stretch from a frame's start or resumption until it next leaves. A run of a function or a generator is a
 * zone. A coroutine's zone lasts from its start to its end. Coroutines are followed even if they are not zones, for
 * their tasks. */
#ifndef ZTK_PYTHON_CALLS_H
#define ZTK_PYTHON_CALLS_H

#include "places.h"

typedef struct function function;

static inline bool is_async(const PyCodeObject *code)
{
    return (code->co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0;
}

/* Once, before the rest. False with an exception. */
bool calls_init(void);

/* Makes a zone of every function, but for those in files under that folder. */
void calls_trace_all(PyObject *own_folder);

/* Makes a zone of that code at that site, which is never culled. False with an exception. */
bool calls_mark(PyCodeObject *code, ztk_site *site);

/* Has a call of that code be no zone while a marked one at that site is making it, as both would count in one row. */
void calls_stand_in_for(PyCodeObject *code, const ztk_site *site);

/* NULL if the code's runs are of no interest, now or later. An exception that is set stays so. */
function *function_to_follow(PyCodeObject *code);

/* `frame` and `awaiter` identify frames, and are needed only for async code. A caller that does not await it, as one
 * that starts an eager task, is no awaiter. */
void run_begin(function *f, const void *frame, const void *awaiter, bool may_be_resumed);

/* `yielded` is NULL unless the frame is suspended. It does nothing for a run that began before the hook. */
void run_end(function *f, PyObject *yielded);

/* Whether the innermost frame is a coroutine that has been running since before the hook, and so has no task. */
bool in_unseen_coroutine(void);

/* ---- hook_eval.c for Python 3.11, and hook_monitoring.c after that ---- */

/* Has the interpreter report to run_begin and run_end on every thread. Call it again after calls_trace_all. False with
 * an exception. */
bool hook_install(void);

#endif
