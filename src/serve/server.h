/* Serves the viewer's page, and the answers that it asks for, on loopback and from threads of its own. */
#ifndef ZTK_SERVE_SERVER_H
#define ZTK_SERVE_SERVER_H

#include "convert/export/formats.h"
#include "serve/comparison.h"

typedef struct server server;

typedef struct {
    feed feed;                   /* it must outlive the server */
    uint16_t port;               /* 0 for a free one */
    const char *source_root;     /* besides the working folder; may be NULL */
    const char *program_address; /* where the program that is being captured listens; may be NULL */
    comparison *comparison;      /* may be NULL; else it must outlive the server, and the feed is of its new side */
    feed base;                   /* with a comparison, of its other side */
} server_options;

server *server_start(const server_options *options, error *e);

/* The page's address, with its token. */
const char *server_address(const server *s);

/* An address that is safe on a command line: it leads our own user to the page, and nobody else. */
const char *server_entrance(const server *s);

/* Has the page show a line of the terminal's. Any thread may call it. */
void server_tell(server *s, const char *line);

/* It gives an open page a moment to hear the last of those. */
void server_stop(server *s);

/* The export as one page that needs no server. It is here since it is made of the server's answers.
 * It returns as a format's `write` does, or -1 with the error set. */
int export_html(const export_job *job, error *e);

#endif
