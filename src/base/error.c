#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(error *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(e->message, sizeof e->message, format, arguments);
    va_end(arguments);
    return false;
}
