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

/* A descendant with an environment of its own reads the recorder's variable from a notice.
 *
 * On Windows each recorder takes a free number, and keeps its descendants in a job and its notice in a section, both
 * named by that. They all hold one event, so that a process learns from one call that there is none. */
#define RECORDERS_EVENT "Local\\zonetick-recording"
#define RECORDER_JOB_FORMAT "Local\\zonetick-job-%d"
#define RECORDER_SECTION_FORMAT "Local\\zonetick-notice-%d"

enum { RECORDER_NUMBERS = 256 };

typedef struct {
    uint64_t start_ns; /* of two recorders around a process, the later is the nearer */
    char variable[96];
} recorder_notice;

/* Elsewhere it is a file, named by a soft limit on the size of files. That is inherited, and too large to matter. */
#define RECORDER_NOTICE_FORMAT "/tmp/zonetick-%llx.notice"
#define RECORDER_LIMIT_MARK (UINT64_C(4) << RECORDER_LIMIT_BITS)

enum { RECORDER_LIMIT_BITS = 60 };

#endif
