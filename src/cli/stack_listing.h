/* Call stacks in reports. A row names its stack briefly and by a number, and a table after it has the frames. */
#ifndef ZTK_CLI_STACK_LISTING_H
#define ZTK_CLI_STACK_LISTING_H

#include "cli/report.h"
#include "query/scan/stacks.h"

/* Starts zeroed, but for the table. */
typedef struct {
    stack_table *table;
    VEC(uint32_t) listed;
    map numbers;
    frame_list frames;
    bytes whole, brief;
} stack_listing;

/* The columns are left out unless `shown`. The cells last until the next call. */
enum { STACK_COLUMNS = 3 };
void stack_columns(bool shown, column out[STACK_COLUMNS]);
void stack_cells(stack_listing *l, uint32_t stack, cell out[STACK_COLUMNS]);

/* Reports the frames of the stacks that were named, if any, and what lacks a name. Frees the listing. */
void end_stack_listing(report *r, stack_listing *l);
void report_nameless(report *r, const stack_table *table);

/* FILE:LINE without folders, or nothing. It lasts until `space` is used again. */
cell frame_place_cell(bytes *space, const stack_frame *frame);

static inline cell frame_file_cell(const stack_frame *frame)
{
    return frame->file.size > 0 ? TEXT_CELL(frame->file) : NO_CELL;
}

static inline cell frame_line_cell(const stack_frame *frame)
{
    return frame->line > 0 ? ID_CELL(frame->line) : NO_CELL;
}

/* For `info`: the crashes, each with its stack. */
void report_crashes(report *r, trace *t);

#endif
