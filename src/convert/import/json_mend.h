/* JSON as printf writes it. */
#ifndef ZTK_CONVERT_IMPORT_JSON_MEND_H
#define ZTK_CONVERT_IMPORT_JSON_MEND_H

#include "base/vec.h"

/* Appends the value with these made right: control characters, quotes and backslashes that were not escaped; halves
 * of characters; words such as NaN, which become strings; and commas before a closing bracket. */
void json_mend(bytes *out, text value);

/* The first comma that stands inside a member's number, as printf writes it in many locales; or NULL. */
const char *json_decimal_comma(text value);

#endif
