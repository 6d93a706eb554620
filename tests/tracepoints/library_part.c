/* A C file that uses a provider which a C++ file defines. */
#include "library_tracepoints.h"

void close_at(int hour);

void close_at(int hour)
{
    ZTK_TRACE(closed, hour);
}
