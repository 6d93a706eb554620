/* Gives the site of a function, which a program knows only by its address, its name and place. */
#ifndef ZTK_RECORD_FUNCTION_NAMES_H
#define ZTK_RECORD_FUNCTION_NAMES_H

#include "symbols/resolver.h"

/* The site that a zone in that function would have, from one as format/functions.h describes. Its texts last until the
 * next call with that resolver or `space`. */
site_record name_function(resolver *r, const site_record *unnamed, char space[2 * TEXT_LIMIT]);

/* The `inlined` of the site that name_function gave, with only the names that are not yet `listed`. It lies in `out`.
 */
text list_inlined(resolver *r, const site_record *unnamed, const site_record *named, intern_table *listed, bytes *out);

/* Whether this process has named any. */
bool has_named_functions(void);

/* What to say of a program if it has not. */
#define NO_FUNCTION_FORMAT \
    "no function was recorded: %s ran none that has hooks; compile it with CC=\"zonetick cc gcc\""

#endif
