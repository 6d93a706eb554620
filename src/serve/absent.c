/* Stands in for the server in a build that lacks what the viewer needs. */
#include "serve/server.h"

#include <stddef.h>

static void explain_absence(error *e)
{
    fail(e, "this zonetick was built without the viewer, since %s; see to that, then configure and build it again",
         NO_VIEWER_BECAUSE);
}

server *server_start(const server_options *options, error *e)
{
    (void)options;
    explain_absence(e);
    return NULL;
}

int export_html(const export_job *job, error *e)
{
    (void)job;
    explain_absence(e);
    return -1;
}

void server_tell(server *s, const char *line)
{
    (void)s;
    (void)line;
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
