/* Gives the site of a function, which a program knows only by its address, its name and place. */
#ifndef ZTK_RECORD_FUNCTION_NAMES_H
#define ZTK_RECORD_FUNCTION_NAMES_H

#include "symbols/resolver.h"

/* The site that a zone in that function would have, from one as format/functions.h describes. Its texts last until the
 * next call with that resolver or `space`. */
site_record name_function(resolver *r, const site_record *unnamed, char space[2 * TEXT_LIMIT]);

/* Whether this process has named any. */
bool has_named_functions(void);

#endif
