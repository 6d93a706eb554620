/* One page that needs no server: the viewer, and the answers that it will ask for. viewer/src/shared is the other side.
 *
 * Its data is lines in pairs, each a question and its answer, compressed with zlib and spelt in base 64. */
#ifndef ZTK_SERVE_SHARE_H
#define ZTK_SERVE_SHARE_H

#include "serve/request.h"

/* In the file's times. */
typedef struct {
    uint64_t from_ns, to_ns;
    uint32_t track; /* the one that it is about, or 0 */
} time_range;

typedef VEC(time_range) range_list;

typedef struct {
    const note_list *notes;
    bool with_source;
    text address;     /* the view to open on, as the page has it after the # */
    text questions;   /* those of that view, one a line */
    range_list focus; /* what most needs its detail */
    uint32_t site;    /* whose slowest calls need theirs, or 0 */
    text part;        /* the options that cut it from a larger trace, if any did */
} share_options;

/* Makes the page the request's body, or refuses it. Returns whether it has every zone. */
bool share_page(page_request *r, const share_options *options);

/* Of share_timeline.c. Writes the timeline's layers as an array: one of everything if that makes no more than `budget`
 * items, and it then returns true. Else an outline, and all the detail that fits around the focus and then the others.
 * `replay` may be NULL. */
bool reply_layers(page_request *r, trace *replay, const range_list *focus, const range_list *others, uint64_t budget);

#endif
