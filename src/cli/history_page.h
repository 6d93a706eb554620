/* A history as one HTML page with plots. It has no script, and loads nothing. */
#ifndef ZTK_CLI_HISTORY_PAGE_H
#define ZTK_CLI_HISTORY_PAGE_H

#include "query/history/history.h"

typedef struct {
    const history_rows *rows;
    uint64_t shown; /* how many of them */
    diff_figure figure;
    const text *run_names;
    uint32_t run_count;
    const text *notes;
    uint32_t note_count;
} history_view;

/* A row's name, with its kind unless that is the usual one. */
void format_series_name(bytes *out, const figure_series *series);

/* One sentence, with no full stop. */
void format_history_change(bytes *out, const history_view *view, const history_row *row, const history_change *change);

void format_history_page(bytes *out, const history_view *view);

#endif
