/* The functions of zonetick._core. _core.pyi describes them. A wrong argument raises whether or not a recording runs.
 */
#include "calls.h"
#include "tracks.h"

static bool hooked;
static bool hooked_late; /* after the import, and so perhaps in the middle of a coroutine */

/* ---- Arguments ---- */

static bool is_str(PyObject *object, const char *what)
{
    if (!PyUnicode_Check(object))
        PyErr_Format(PyExc_TypeError, "%s must be a str, not %s", what, Py_TYPE(object)->tp_name);
    return PyUnicode_Check(object);
}

/* Sets `found[i]` to the argument for `names[i]`, and leaves it for one that is absent or None. The first is text.
 * Python's own parser would need a tuple and a dict to be built for each call. */
static bool parse(PyObject *const *arguments, Py_ssize_t count, PyObject *keywords, const char *const names[],
                  Py_ssize_t required, PyObject *found[])
{
    Py_ssize_t most = 0;
    while (names[most])
        most++;
    for (Py_ssize_t i = 0; i < count + (keywords ? PyTuple_GET_SIZE(keywords) : 0); i++) {
        Py_ssize_t at = i < count ? i : count;
        PyObject *keyword = i < count ? NULL : PyTuple_GET_ITEM(keywords, i - count);
        while (keyword && at < most && PyUnicode_CompareWithASCIIString(keyword, names[at]) != 0)
            at++;
        if (at >= most) {
            PyErr_Format(PyExc_TypeError, keyword ? "unexpected keyword argument %R" : "too many arguments", keyword);
            return false;
        }
        found[at] = arguments[i] == Py_None ? NULL : arguments[i];
    }
    for (Py_ssize_t i = 0; i < required; i++) {
        if (!found[i]) {
            PyErr_Format(PyExc_TypeError, "the argument '%s' is missing", names[i]);
            return false;
        }
    }
    return !found[0] || is_str(found[0], names[0]);
}

/* Its place in the list, which is 0 for NULL; or -1 with an exception. */
static int choice_of(PyObject *given, const char *what, const char *const choices[])
{
    if (!given || !is_str(given, what))
        return given ? -1 : 0;
    for (int i = 0; choices[i]; i++) {
        if (PyUnicode_CompareWithASCIIString(given, choices[i]) == 0)
            return i;
    }
    PyErr_Format(PyExc_ValueError, "unknown %s %R", what, given);
    return -1;
}

#define FUNCTION(name) \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count, PyObject *keywords)
#define PARSE(required, found, ...) \
    parse(arguments, count, keywords, (const char *const[]){__VA_ARGS__, NULL}, required, found)

/* ---- Zones ---- */

static bool hook_if_recording(void)
{
    if (hooked || !is_active())
        return true;
    hooked = hooked_late = true;
    return hook_install();
}

/* It holds nothing of an open zone, so threads, tasks and recursive calls may share one. */
typedef struct {
    PyObject ob_base;
    PyObject *name; /* or NULL */
    uint32_t style;
    ztk_site
        *site; /* NULL if it was made outside a recording. The name is no part of it, as that may be new every time */
} zone_object;

static PyObject *decorate(PyObject *callable, PyObject *name, uint32_t style)
{
    PyObject *module = PyImport_ImportModule("zonetick._decorator");
    PyObject *result =
        module ? PyObject_CallMethod(module, "decorate", "OOI", callable, name ? name : Py_None, style) : NULL;
    Py_XDECREF(module);
    return result;
}

static PyObject *zone_enter(PyObject *self, PyObject *Py_UNUSED(none))
{
    if (!hook_if_recording())
        return NULL;
    thread_state *thread = is_active() && !(hooked_late && in_unseen_coroutine()) ? this_thread() : NULL;
    if (thread) {
        const zone_object *zone = (zone_object *)self;
        ztk_site *site = zone->site ? zone->site : site_of_caller(NULL, zone->style);
        utf8 name = zone->name ? utf8_of(zone->name) : (utf8){0};
        zone_open(thread, ZONE_OF_WITH, self, site, zone->name ? &name : NULL);
        Py_XDECREF(name.owner);
    }
    Py_RETURN_NONE;
}

static PyObject *zone_exit(PyObject *self, PyObject *const *Py_UNUSED(arguments), Py_ssize_t Py_UNUSED(count))
{
    thread_state *thread = hooked ? this_thread() : NULL;
    if (thread)
        zone_close(thread, self, true);
    Py_RETURN_NONE;
}

static PyObject *zone_call(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    PyObject *callable;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O:zone", (char *[]){"function", NULL}, &callable))
        return NULL;
    return decorate(callable, ((zone_object *)self)->name, ((zone_object *)self)->style);
}

static void zone_free(PyObject *self)
{
    Py_XDECREF(((zone_object *)self)->name);
    PyObject_Free(self);
}

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

static PyMethodDef zone_methods[] = {
    {"__enter__", zone_enter, METH_NOARGS, NULL}, {"__exit__", METHOD(zone_exit), METH_FASTCALL, NULL}, {0}};

static PyTypeObject zone_type = {.ob_base = {PyObject_HEAD_INIT(NULL) 0},
                                 .tp_name = "zonetick.Zone",
                                 .tp_basicsize = sizeof(zone_object),
                                 .tp_dealloc = zone_free,
                                 .tp_call = zone_call,
                                 .tp_methods = zone_methods};

FUNCTION(zone)
{
    if (count == 1 && !keywords && !PyUnicode_Check(arguments[0]) && arguments[0] != Py_None)
        return decorate(arguments[0], NULL, 0);
    PyObject *given[2] = {0};
    if (!PARSE(0, given, "name", "color"))
        return NULL;
    long color = given[1] ? PyLong_AsLong(given[1]) : ZTK_NO_COLOR;
    if (given[1] && (color < 0 || color > 0xFFFFFF))
        return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "color must be 0xRRGGBB, not %R", given[1]);
    zone_object *made = PyObject_New(zone_object, &zone_type);
    if (made) {
        made->name = Py_XNewRef(given[0]);
        made->style = ZTK_SITE_STYLE(0, color);
        made->site = is_active() ? site_of_caller(NULL, made->style) : NULL;
    }
    return (PyObject *)made;
}

/* ---- Other events ---- */

static PyObject *emit_text(void (*emit)(ztk_site *, const char *, size_t), PyObject *string, int severity)
{
    if (is_active()) {
        utf8 t = utf8_of(string);
        emit(site_of_caller(NULL, ZTK_SITE_STYLE(severity, ZTK_NO_COLOR)), t.data, t.size);
        Py_XDECREF(t.owner);
    }
    Py_RETURN_NONE;
}

FUNCTION(text)
{
    PyObject *given[1] = {0};
    return PARSE(1, given, "text") ? emit_text(ztk_zone_text, given[0], 0) : NULL;
}

FUNCTION(message)
{
    static const char *const severities[] = {"info", "trace", "debug", "warning", "error", "fatal", NULL};
    PyObject *given[2] = {0};
    int severity = PARSE(1, given, "text", "severity") ? choice_of(given[1], "severity", severities) : -1;
    return severity < 0 ? NULL : emit_text(ztk_message, given[0], severity);
}

/* False if it is no integer, or does not fit 64 bits. */
static bool emit_integer(PyObject *key, PyObject *number)
{
    PyObject *integer = PyIndex_Check(number) ? PyNumber_Index(number) : NULL;
    int overflow = -1;
    long long small = integer ? PyLong_AsLongLongAndOverflow(integer, &overflow) : 0;
    unsigned long long large = overflow > 0 ? PyLong_AsUnsignedLongLong(integer) : 0;
    bool fits = overflow >= 0 && !PyErr_Occurred();
    PyErr_Clear();
    Py_XDECREF(integer);
    if (fits && overflow)
        ztk_zone_value_unsigned(site_of_caller(key, 0), large);
    else if (fits)
        ztk_zone_value_signed(site_of_caller(key, 0), small);
    return fits;
}

FUNCTION(value)
{
    PyObject *given[2] = {0};
    double real = PARSE(2, given, "key", "number") ? PyFloat_AsDouble(given[1]) : 0;
    if (PyErr_Occurred())
        return NULL;
    if (is_active() && !emit_integer(given[0], given[1]))
        ztk_zone_value_real(site_of_caller(given[0], 0), real);
    Py_RETURN_NONE;
}

FUNCTION(plot)
{
    static const char *const units[] = {"number", "bytes", "percent", "nanoseconds", NULL};
    PyObject *given[3] = {0};
    int unit = PARSE(2, given, "name", "number", "unit") ? choice_of(given[2], "unit", units) : -1;
    double real = unit >= 0 ? PyFloat_AsDouble(given[1]) : 0;
    if (PyErr_Occurred())
        return NULL;
    if (is_active())
        ztk_plot(site_of_caller(given[0], ZTK_SITE_STYLE(unit, ZTK_NO_COLOR)), real);
    Py_RETURN_NONE;
}

FUNCTION(frame)
{
    static PyObject *usual;
    PyObject *given[1] = {0};
    if (!PARSE(0, given, "name") || !(usual || (usual = PyUnicode_FromString("frame"))))
        return NULL;
    if (is_active())
        ztk_frame(site_of_caller(given[0] ? given[0] : usual, 0));
    Py_RETURN_NONE;
}

static PyObject *is_recording(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return PyBool_FromLong(ztk_is_recording());
}

/* ---- For the package ---- */

static PyObject *watch(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return hook_if_recording() ? PyBool_FromLong(hooked) : NULL;
}

static PyObject *mark(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyCodeObject *code, *place;
    PyObject *name;
    unsigned style;
    if (!PyArg_ParseTuple(arguments, "O!O!UI", &PyCode_Type, &code, &PyCode_Type, &place, &name, &style))
        return NULL;
    ztk_site *site = site_in(place, place->co_firstlineno, name, style);
    if (!calls_mark(code, site))
        return NULL;
    if (PyUnicode_Compare(name, place->co_qualname) == 0)
        calls_stand_in_for(place, site);
    Py_RETURN_NONE;
}

static PyObject *trace_all(PyObject *Py_UNUSED(module), PyObject *own_folder)
{
    if (!is_str(own_folder, "own_folder"))
        return NULL;
    calls_trace_all(own_folder);
    return !hooked || hook_install() ? Py_NewRef(Py_None) : NULL;
}

#define WITH_KEYWORDS(name, signature, text) \
    {#name, METHOD(name), METH_FASTCALL | METH_KEYWORDS, #name signature "\n--\n\n" text}

static PyMethodDef methods[] = {
    WITH_KEYWORDS(zone, "(name=None, color=None)", "A zone, for a with statement or as a decorator."),
    WITH_KEYWORDS(text, "(text)", "Attach text to the innermost open zone."),
    WITH_KEYWORDS(value, "(key, number)", "Attach a number to the innermost open zone."),
    WITH_KEYWORDS(plot, "(name, number, unit='number')", "Add a point to a series."),
    WITH_KEYWORDS(message, "(text, severity='info')", "Add a line to the log."),
    WITH_KEYWORDS(frame, "(name='frame')", "End a frame and begin the next."),
    {"is_recording", is_recording, METH_NOARGS, "Whether events are being recorded at this moment."},
    {"watch", watch, METH_NOARGS, NULL},
    {"mark", mark, METH_VARARGS, NULL},
    {"trace_all", trace_all, METH_O, NULL},
    {0}};

PyMODINIT_FUNC PyInit__core(void) /* NOLINT(bugprone-reserved-identifier): Python looks for this name */
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "zonetick._core", .m_size = -1,
                                     .m_methods = methods};
    /* A program that listens may be recorded at any time. */
    hooked = ztk_is_recording() || getenv("ZONETICK_LISTEN");
    PyObject *module = calls_init() && (!hooked || hook_install()) ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddType(module, &zone_type) != 0)
        Py_CLEAR(module);
    return module;
}
