/* Numbers the texts or values that rows are grouped by, from 1, in bounded memory. Starts zeroed. */
#ifndef ZTK_QUERY_REPORTS_LABELS_H
#define ZTK_QUERY_REPORTS_LABELS_H

#include "base/map.h"
#include "format/intern.h"

typedef struct {
    bool may_shorten; /* whoever shows the labels calls whole_label */
    bool overflowed;  /* they are too many or too long: start again with label_table_restart */

    bool restarted, has_file;
    intern_table numbers; /* each with a NUL after it */
    int fd;
    uint64_t file_bytes;
    map places; /* in the file, by the hash of the shortened label */
    bytes space;
} label_table;

uint32_t label_number(label_table *t, text label);

/* From then on, labels past the first 100,000 share one number, so they must come in a fixed order. A long one is kept
 * in a scratch file, and stands in memory as its beginning and a hash. */
void label_table_restart(label_table *t);

/* It lasts until another label is numbered. */
text label_text(const label_table *t, uint32_t number);

/* What a label stands for, if it was shortened. It lasts until the next call. */
text whole_label(void *table, text label);

void label_table_free(label_table *t);

#endif
