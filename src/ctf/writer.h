/* Writes CTF 1.8 folders, for the ctf back end and for `zonetick export`.
 *
 * A stream is written through a mapping of its last packet, whose header is brought up to date after each event. So
 * the folder is a whole trace at every moment, and a process that is killed loses nothing. No descriptor is kept.
 * Several processes may share a folder. All calls return 0 or an errno value. */
#ifndef ZTK_CTF_WRITER_H
#define ZTK_CTF_WRITER_H

#include <zonetick/detail/trace_types.h>

#include <pthread.h>
#include <stdbool.h>

#define CTF_METADATA_NAME "metadata"
#define CTF_STREAM_PREFIX "stream_"

/* As for openat. */
typedef struct {
    int base;
    const char *path;
} ctf_folder;

/* Writes the start of the metadata, unless it is there. EEXIST if the folder holds another tracer's. */
int ztk_ctf_begin(ctf_folder folder);

/* Adds a kind of event to the metadata. Its id is never 0. Names may hold any bytes. */
int ztk_ctf_declare(ctf_folder folder, const char *provider, const char *name, const ztk_field *fields, uint32_t count,
                    uint32_t *id);

/* The start of every packet. Sizes are in bits. */
typedef struct {
    uint32_t magic, stream_class;
    uint64_t begin_ns, end_ns, content_bits, packet_bits, discarded;
} ctf_packet;

/* Starts zeroed but for its folder, and serves one thread at a time. */
typedef struct {
    ctf_folder folder;
    char name[48]; /* empty until its first event */
    char *mapping;
    size_t mapped_bytes;
    ctf_packet *packet;
    uint64_t file_bytes, last_ns, discarded;
} ctf_stream;

typedef struct {
    uint32_t id;
    uint64_t time_ns; /* since 1970 */
    uint32_t process_id, thread_id;
    const ztk_field *fields;
    const ztk_value *values;
    uint32_t count;
} ctf_event;

int ztk_ctf_append(ctf_stream *stream, const ctf_event *event);

/* Counts events that were not written. */
void ztk_ctf_discard(ctf_stream *stream, uint64_t count);

/* Lets go of the mapping. With `trim`, what the last packet did not use is cut off the file. */
int ztk_ctf_close(ctf_stream *stream, bool trim);

/* ---- Between the writer's own files ---- */

/* Around system calls, so that a tracepoint is no place for pthread_cancel to act. */
static inline int ctf_hold_cancel(void)
{
    int held;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &held);
    return held;
}

static inline void ctf_restore_cancel(int held)
{
    pthread_setcancelstate(held, &held);
}

/* -1, with errno set, on failure. */
int ztk_ctf_open_file(ctf_folder folder, const char *name, int flags);

#endif
