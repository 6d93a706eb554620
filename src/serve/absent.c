/* Stands in for the server in a build that lacks what the viewer needs. */
#include "serve/server.h"

#include <stddef.h>

server *server_start(const server_options *options, error *e)
{
    (void)options;
    fail(e, "this zonetick was built without the viewer, since %s; see to that, then configure and build it again",
         NO_VIEWER_BECAUSE);
    return NULL;
}

const char *server_address(const server *s)
{
    (void)s;
    return "";
}

const char *server_entrance(const server *s)
{
    return server_address(s);
}

void server_stop(server *s)
{
    (void)s;
}
