/* The one place where users' text, which may hold any bytes, is made fit for each kind of output. */
#ifndef ZTK_BASE_ESCAPE_H
#define ZTK_BASE_ESCAPE_H

#include "base/vec.h"

/* Control characters, marks that reorder text, and bytes that are not UTF-8 are spelt out, as \n, \x1b or \u202e. */
void escape_terminal(bytes *out, text t);

/* The columns that text from escape_terminal takes up. */
size_t terminal_width(text escaped);

/* In quotes. A byte that is not UTF-8 becomes U+FFFD. */
void escape_json(bytes *out, text t);

/* In quotes, with an apostrophe before what a spreadsheet would take for a formula. Tabs and line feeds stay; other
 * control characters are spelt out, and a byte that is not UTF-8 becomes U+FFFD. */
void escape_csv(bytes *out, text t);

#endif
