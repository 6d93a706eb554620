/* The rows of a report, each found by a few numbers. */
#ifndef ZTK_QUERY_SCAN_ROWS_H
#define ZTK_QUERY_SCAN_ROWS_H

#include "format/intern.h"

/* The row's place in its list. It equals the list's count if the row is new, for the caller to add. */
#define ROW_PLACE(table, ...) \
    (ztk_intern(table, \
                (text){(const char *)(const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})}) - \
     1)

#endif
