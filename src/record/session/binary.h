/* Tells whether a program has the client, without running it. */
#ifndef ZTK_RECORD_SESSION_BINARY_H
#define ZTK_RECORD_SESSION_BINARY_H

#include "base/error.h"
#include "base/vec.h"

typedef enum {
    CLIENT_ABSENT,
    CLIENT_INSIDE,       /* linked statically */
    CLIENT_IN_LIBRARY,   /* in one that it loads at its start, which may be the shared client */
    CLIENT_NOT_LOADABLE, /* it needs a library that the loader does not find */
} client_presence;

typedef struct {
    bytes path;    /* where PATH led */
    bytes library; /* for the last two presences */
    client_presence presence;
    unsigned bits;
    bool privileged; /* setuid, setgid or with capabilities, and so deaf to its environment */
} binary_facts;

/* Fails if it is not found, or is no ELF file. The facts are to be freed either way. */
bool binary_inspect(const char *program, binary_facts *facts, error *e);
void binary_facts_free(binary_facts *facts);

/* Of that file alone, without the libraries that it needs. */
bool file_has_client(const char *path);

#endif
