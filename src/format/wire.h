/* The handshake between `zonetick capture` and a listening program. After it, the program sends a trace.
 *
 *   capture: request  ->
 *                     <-  program: reply; if accepted, a preamble and blocks, to the end block
 *   capture: WIRE_ALIVE twice a second, and WIRE_STOP to have the trace ended */
#ifndef ZTK_FORMAT_WIRE_H
#define ZTK_FORMAT_WIRE_H

#include <stdint.h>

#define WIRE_REQUEST_MAGIC "ZTKCAPT?"
#define WIRE_REPLY_MAGIC "ZTKCAPT!"

enum { WIRE_TOKEN_BYTES = 244, WIRE_ALIVE = 'a', WIRE_STOP = 's', WIRE_ALIVE_EVERY_MS = 500 };

typedef struct {
    char magic[8];
    uint32_t version;             /* the newest format that the capture reads */
    char token[WIRE_TOKEN_BYTES]; /* padded with NULs */
} wire_request;

typedef enum {
    WIRE_ACCEPTED = 0,
    WIRE_WRONG_TOKEN = 1,
    WIRE_BUSY = 2,
    WIRE_TOO_OLD = 3,
    WIRE_NOT_OWNER = 4
} wire_answer;

typedef struct {
    char magic[8];
    uint32_t answer;
    uint32_t version; /* the format that the program writes */
} wire_reply;

_Static_assert(sizeof(wire_request) == 256 && sizeof(wire_reply) == 16, "wire layout");

#endif
