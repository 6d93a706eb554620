/* Python's strings as text, and its code objects as sites. */
#ifndef ZTK_PYTHON_PLACES_H
#define ZTK_PYTHON_PLACES_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdbool.h>
#include <zonetick/binding.h>

typedef struct {
    const char *data;
    size_t size;
    PyObject *owner; /* to be released after use, or NULL */
} utf8;

/* A lone surrogate, as in a file name that is not UTF-8, becomes an escape. It sets no exception. */
utf8 utf8_of(PyObject *string);

/* The site at that line of the code. With a name of NULL it is named after the function. It sets no exception. */
ztk_site *site_in(PyCodeObject *code, int line, PyObject *name, uint32_t style);

/* The same, at the line that is running. */
ztk_site *site_of_caller(PyObject *name, uint32_t style);

/* As the macros test it. */
static inline bool is_active(void)
{
    return __atomic_load_n(&ztk_active, __ATOMIC_RELAXED) != 0;
}

#endif
