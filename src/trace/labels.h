/* A recording's labels, such as commit=1a2b3c. They are stored as one text, with a NUL after each. */
#ifndef ZTK_TRACE_LABELS_H
#define ZTK_TRACE_LABELS_H

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    text key, value;
} trace_label;

bool next_label(scanner *labels, trace_label *out);

/* Its data is NULL if there is none with that key. */
text label_value(text labels, text key);

/* False, and nothing is added, if the key is taken. */
bool add_label(bytes *labels, trace_label label);

/* The same for KEY=VALUE, as it is given to --label. */
bool add_given_label(bytes *labels, const char *given, error *e);

#endif
