/* Serves the viewer's page, and the answers that it asks for, on loopback and from threads of its own. */
#ifndef ZTK_SERVE_SERVER_H
#define ZTK_SERVE_SERVER_H

#include "query/diff/diff.h"
#include "serve/feed.h"

typedef struct server server;

typedef struct {
    feed feed;                     /* it must outlive the server */
    uint16_t port;                 /* 0 for a free one */
    const char *source_root;       /* besides the working folder; may be NULL */
    const diff_result *comparison; /* may be NULL; else it must outlive the server, and the feed is of its new side */
    feed base;                     /* with a comparison, of its other side */
} server_options;

server *server_start(const server_options *options, error *e);

/* The page's address, with its token. */
const char *server_address(const server *s);

/* An address that is safe on a command line: it leads our own user to the page, and nobody else. */
const char *server_entrance(const server *s);
void server_stop(server *s);

#endif
