/* The formats that a trace can be exported to. Adding one is a file and a row in formats.c. */
#ifndef ZTK_CONVERT_FORMATS_H
#define ZTK_CONVERT_FORMATS_H

#include "trace/trace.h"

typedef struct {
    const char *name;
    /* Streams the range to the descriptor. Returns the errno value of a failed write, or 0. */
    int (*write)(trace *t, const selection *range, int fd);
} export_format;

extern const export_format export_formats[];
extern const size_t export_format_count;

int export_chrome(trace *t, const selection *range, int fd);

#endif
