/* Python 3.12 and later: sys.monitoring (PEP 669). Code that is of no interest has its events switched off, and costs
 * nothing. */
#include "calls.h"

#if PY_VERSION_HEX >= 0x030C0000

#include <opcode.h>

static PyObject *disable;

typedef enum { STARTS, RESUMES, RETURNS, YIELDS } step;

/* Python 3.12 may have moved on to the instruction's cache. */
static bool is_awaiting(PyFrameObject *frame)
{
    PyCodeObject *code = PyFrame_GetCode(frame);
    PyObject *instructions = is_async(code) ? PyCode_GetCode(code) : NULL;
    int at = instructions ? PyFrame_GetLasti(frame) : -1;
    const unsigned char *bytes = instructions ? (unsigned char *)PyBytes_AS_STRING(instructions) : NULL;
    while (at > 0 && bytes[at] == CACHE)
        at -= 2;
    bool awaiting = at >= 0 && bytes[at] == SEND;
    if (!instructions)
        PyErr_Clear();
    Py_XDECREF(instructions);
    Py_DECREF(code);
    return awaiting;
}

/* The arguments are the code, an offset, and for some events a value. */
static inline PyObject *on_event(PyObject *const *arguments, Py_ssize_t count, step taken, PyObject *if_of_no_interest)
{
    if (count < 2 + (taken == YIELDS) || !PyCode_Check(arguments[0]))
        return PyErr_Format(PyExc_TypeError, "only sys.monitoring may call this");
    PyCodeObject *code = (PyCodeObject *)arguments[0];
    function *f = function_to_follow(code);
    if (!f)
        return Py_NewRef(if_of_no_interest);
    if (taken == RETURNS || taken == YIELDS) {
        run_end(f, taken == YIELDS ? arguments[2] : NULL);
    } else {
        PyFrameObject *frame = is_async(code) ? PyEval_GetFrame() : NULL;
        bool may_join_task = taken == STARTS || code->co_flags & CO_ASYNC_GENERATOR;
        PyFrameObject *caller = frame && may_join_task ? PyFrame_GetBack(frame) : NULL;
        run_begin(f, frame, caller && is_awaiting(caller) ? caller : NULL, taken == RESUMES);
        Py_XDECREF(caller);
    }
    Py_RETURN_NONE;
}

/* The two events of exceptions cannot be switched off. */
#define EVENTS(X) \
    X(PY_START, STARTS, disable) \
    X(PY_RESUME, RESUMES, disable) \
    X(PY_THROW, RESUMES, Py_None) \
    X(PY_RETURN, RETURNS, disable) \
    X(PY_YIELD, YIELDS, disable) \
    X(PY_UNWIND, RETURNS, Py_None)

#define DEFINE(event, taken, answer) \
    static PyObject *on_##event(PyObject *Py_UNUSED(self), PyObject *const *arguments, Py_ssize_t count) \
    { \
        return on_event(arguments, count, taken, answer); \
    }
EVENTS(DEFINE)

#define LIST(event, taken, answer) {#event, (PyCFunction)(void (*)(void))on_##event, METH_FASTCALL, NULL},
static PyMethodDef callbacks[] = {EVENTS(LIST)};

static bool succeeded(PyObject *result)
{
    Py_XDECREF(result);
    return result != NULL;
}

/* Tools 0, 1, 2 and 5 are meant for a debugger, coverage, the script's own profiler and an optimiser. */
static bool register_callbacks(PyObject *monitoring, PyObject *events)
{
    int tool = 4;
    if (!succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "is", tool, "zonetick"))) {
        PyErr_Clear();
        if (!succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "is", --tool, "zonetick")))
            return false;
    }
    long all = 0;
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++) {
        PyObject *event = PyObject_GetAttrString(events, callbacks[i].ml_name);
        all |= event ? PyLong_AsLong(event) : 0;
        if (!event || !succeeded(PyObject_CallMethod(monitoring, "register_callback", "iNN", tool, event,
                                                     PyCFunction_New(&callbacks[i], NULL))))
            return false;
    }
    return (disable = PyObject_GetAttrString(monitoring, "DISABLE")) &&
           succeeded(PyObject_CallMethod(monitoring, "set_events", "il", tool, all));
}

bool hook_install(void)
{
    PyObject *monitoring = PySys_GetObject("monitoring");
    if (disable)
        return succeeded(PyObject_CallMethod(monitoring, "restart_events", NULL));
    PyObject *events = monitoring ? PyObject_GetAttrString(monitoring, "events") : NULL;
    bool registered = events && register_callbacks(monitoring, events);
    Py_XDECREF(events);
    return registered || !monitoring;
}

#endif
