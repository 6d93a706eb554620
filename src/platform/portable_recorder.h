/* How a program hands its pool to `zonetick record` on Windows, macOS and FreeBSD. Both sides use this.
 *
 * It sends one datagram: this header, and then its greeting. On Windows that goes to a mailslot, and the program has
 * first copied two handles into the recorder. Elsewhere it goes to a Unix socket, and carries the pool's descriptor.
 * Either way the pool outlives the program from then on, so the program waits for no answer. */
#ifndef ZTK_PLATFORM_PORTABLE_RECORDER_H
#define ZTK_PLATFORM_PORTABLE_RECORDER_H

#include <stdint.h>

typedef struct {
    uint32_t pid;
    int32_t pool, process; /* handles in the recorder, or -1 */
} handover_header;

enum { MOST_GREETING_BYTES = 64 };

typedef struct {
    handover_header header;
    char greeting[MOST_GREETING_BYTES];
} handover;

/* A recorder's name follows this in the path of its mailslot. The name begins with its process id, in decimal. */
#define RECORDER_MAILSLOT "\\\\.\\mailslot\\zonetick-"

#endif
