/* Keeps other users of this machine, and other pages in the browser, away from the trace. */
#ifndef ZTK_SERVE_GUARD_H
#define ZTK_SERVE_GUARD_H

#include "serve/request.h"

enum { TOKEN_CHARS = 32 };

bool token_make(char token[TOKEN_CHARS + 1], error *e);

/* What follows /TOKEN/ in the path; or NULL, with the request refused. */
const char *guard_admit(page_request *r, const char *token, const char *method, const char *path);

#endif
