/* What the page can ask for: its own files, and answers about a trace. */
#ifndef ZTK_SERVE_ROUTES_H
#define ZTK_SERVE_ROUTES_H

#include "serve/request.h"

#define AS_JSON "application/json"

/* The one that writes anything. It takes POST, and all others GET. */
#define CHANGING_ROUTE "api/setNote"

typedef struct {
    const char *path, *type;
    void (*answer)(page_request *r);
    const text *file;
} route;

/* NULL if there is none. */
const route *route_at(const char *path);

/* A question is about the trace itself, unless it says that it is about its replay. */
static inline bool asks_of_replay(const page_request *r, const route *to)
{
    return (to->answer == answer_spans || to->answer == answer_marks || to->answer == answer_zone) &&
           text_equal(request_text(r, "in"), text_of("replay"));
}

#endif
