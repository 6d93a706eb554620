/* Call stacks in reports. A printed row names its stack briefly and by a number, and a table after it has the frames.
 */
#ifndef ZTK_TABLE_STACK_LISTING_H
#define ZTK_TABLE_STACK_LISTING_H

#include "query/scan/stacks.h"
#include "table/report.h"

/* Starts zeroed, but for the first two. */
typedef struct {
    stack_table *table;
    bool skips_library; /* a brief name begins where the program called the standard library of C++ or Rust */
    VEC(uint32_t) listed;
    map numbers;
    frame_list frames;
} stack_listing;

/* Gives the stack's number in the report, and leaves its frames in the listing. Both are none for the stack 0. */
uint64_t list_stack(stack_listing *l, uint32_t stack);

/* Reports the frames of the stacks that were listed, if any, and what lacks a name. Frees the listing. */
void end_stack_listing(report *r, stack_listing *l);
void report_nameless(report *r, const stack_table *stacks);

#endif
