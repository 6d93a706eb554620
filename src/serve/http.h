/* libmicrohttpd, loaded when a server starts. Where it is built with TLS, loading it takes longer than all the rest of
 * a command's start. */
#ifndef ZTK_SERVE_HTTP_H
#define ZTK_SERVE_HTTP_H

#include "base/error.h"

#include <microhttpd.h>

#define HTTP_FUNCTIONS(X) \
    X(add_response_header) \
    X(create_response_from_buffer) \
    X(destroy_response) \
    X(get_connection_info) \
    X(lookup_connection_value) \
    X(queue_response) \
    X(start_daemon) \
    X(stop_daemon)

typedef struct {
#define HTTP_MEMBER(name) __typeof__(MHD_##name) *(name);
    HTTP_FUNCTIONS(HTTP_MEMBER)
#undef HTTP_MEMBER
} http_functions;

/* Filled in once http_load has succeeded. */
extern http_functions http;

bool http_load(error *e);

#endif
