#include "places.h"

utf8 utf8_of(PyObject *string)
{
    Py_ssize_t size;
    const char *data = PyUnicode_AsUTF8AndSize(string, &size);
    if (data)
        return (utf8){data, (size_t)size, NULL};
    PyErr_Clear();
    PyObject *bytes = PyUnicode_AsEncodedString(string, "utf-8", "backslashreplace");
    PyErr_Clear();
    return bytes ? (utf8){PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes), bytes} : (utf8){"?", 1, NULL};
}

ztk_site *site_in(PyCodeObject *code, int line, PyObject *name, uint32_t style)
{
    utf8 function = code ? utf8_of(code->co_qualname) : (utf8){0};
    utf8 file = code ? utf8_of(code->co_filename) : (utf8){0};
    utf8 own = name ? utf8_of(name) : (utf8){function.data, function.size, NULL};
    ztk_site *site = ztk_site_make(own.data, own.size, function.data, function.size, file.data, file.size,
                                   line > 0 ? (uint32_t)line : 0, style);
    Py_XDECREF(function.owner);
    Py_XDECREF(file.owner);
    Py_XDECREF(own.owner);
    return site;
}

ztk_site *site_of_caller(PyObject *name, uint32_t style)
{
    PyFrameObject *frame = PyEval_GetFrame();
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    ztk_site *site = site_in(code, frame ? PyFrame_GetLineNumber(frame) : 0, name, style);
    Py_XDECREF(code);
    return site;
}
