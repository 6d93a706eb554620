/* What the commands that show the viewer have in common. */
#ifndef ZTK_CLI_VIEWING_H
#define ZTK_CLI_VIEWING_H

#include "cli/command.h"
#include "serve/server.h"

#define PORT_OPTION {"port", 0, "N", "the viewer's port on 127.0.0.1 (default: 0, which picks a free one)"}
#define NO_OPEN_OPTION {"no-open", 0, NULL, "print the viewer's address, and open no browser"}
#define SOURCE_ROOT_OPTION {"source-root", 0, "FOLDER", "show source from this folder too, besides the working folder"}
#define VIEWER_OPTIONS PORT_OPTION, NO_OPEN_OPTION, SOURCE_ROOT_OPTION

typedef struct {
    file_feed file;
    server *server;
} viewing;

/* Serves the file, and opens a browser. What the terminal says from then on, the page says too.
 * Returns an exit status, and has said why if that is not EXIT_DONE. */
int viewing_start(viewing *v, const arguments *given, const char *path, bool recording);

/* The same, given what to show. The port and the source root come from the arguments. */
int viewing_serve(viewing *v, const arguments *given, server_options options);

/* Call it once the recording is over. With `linger`, it serves on until a signal asks it to stop. */
void viewing_end(viewing *v, bool linger);

#endif
