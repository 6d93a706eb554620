/* Keeps other users of this machine, and other pages in the browser, away from the trace. */
#ifndef ZTK_SERVE_GUARD_H
#define ZTK_SERVE_GUARD_H

#include "serve/request.h"

enum { TOKEN_CHARS = 32 };

bool token_make(char token[TOKEN_CHARS + 1], error *e);

/* `page` is the token in the page's address. `entrance` is one that may be seen on a command line: it leads to the
 * page, but only for the user who runs the server. */
typedef struct {
    char page[TOKEN_CHARS + 1], entrance[TOKEN_CHARS + 1];
} guard_tokens;

/* What follows /TOKEN/ in the path; or NULL, with the request refused, or with the status MHD_HTTP_SEE_OTHER
 * if it is to be sent on to the page. */
const char *guard_admit(page_request *r, const guard_tokens *tokens, const char *path);

#endif
