#include "serve/recent.h"

#include "format/wire.h"
#include "platform/clock.h"
#include "platform/memory_file.h"
#include "record/flight/history.h"
#include "trace/packing.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#define EDITION_EVERY_NS MILLISECONDS(50)
/* With nothing new, so that the zones which are open are seen to grow. */
#define QUIET_EDITION_EVERY_NS MILLISECONDS(200)

/* Making editions takes at most one part in this many of a core. */
enum { RECEIVE_BYTES = 256 << 10, EDITION_SHARE = 4 };

struct recent {
    pthread_mutex_t lock; /* over the history, its version and `ended` */
    history *history;
    uint64_t version;
    bool ended;
    uint64_t taken_version, next_edition_ns;
    int socket;
    unpacker unpacker;
    batch batch;
};

static bool leaves_zones_open(const batch *b)
{
    uint32_t depth = b->opening_depth;
    for (uint32_t i = 0; i < b->count; i++)
        depth += (uint32_t)(tag_kind(b->tags[i]) == EVENT_BEGIN) - (uint32_t)kind_closes(tag_kind(b->tags[i]));
    return depth > 0;
}

static bool take_block(recent *r, const block_header *header, const char *body)
{
    columns parts;
    bool events = header->kind == BLOCK_EVENTS;
    if (!events && header->kind != BLOCK_METADATA)
        return header->kind != BLOCK_END;
    if (events ? !unpack_batch(&r->unpacker, header, body, &r->batch)
               : !unpack_block(&r->unpacker, header, body, &parts))
        return false;
    pthread_mutex_lock(&r->lock);
    if (events)
        history_add_batch(r->history, &r->batch, leaves_zones_open(&r->batch));
    else
        history_add_metadata(r->history, parts.column[0]);
    history_make_room(r->history);
    r->version++;
    pthread_mutex_unlock(&r->lock);
    return true;
}

/* False once the trace is over. */
static bool take_blocks(recent *r, bytes *pending, size_t *to_skip)
{
    size_t at = (size_t)min_u64(*to_skip, pending->size);
    *to_skip -= at;
    for (block_header header; pending->size - at >= sizeof header; at += sizeof header + header.size) {
        memcpy(&header, pending->data + at, sizeof header);
        if (!ztk_block_header_sound(&header))
            return false;
        if (pending->size - at - sizeof header < header.size)
            break;
        if (!take_block(r, &header, pending->data + at + sizeof header))
            return false;
    }
    ztk_bytes_discard(pending, at);
    return true;
}

static void *follow(void *context)
{
    recent *r = context;
    bytes pending = {0};
    size_t to_skip = sizeof(preamble);
    uint64_t next_alive_ns = 0;
    for (bool open = true; open;) {
        poll(&(struct pollfd){.fd = r->socket, .events = POLLIN}, 1, WIRE_ALIVE_EVERY_MS);
        bytes_reserve(&pending, RECEIVE_BYTES);
        ssize_t size = recv(r->socket, pending.data + pending.size, RECEIVE_BYTES, 0);
        pending.size += size > 0 ? (size_t)size : 0;
        open = size > 0 ? take_blocks(r, &pending, &to_skip) : size < 0 && (errno == EAGAIN || errno == EINTR);
        if (ztk_os_monotonic_ns() >= next_alive_ns) {
            send(r->socket, &(char){WIRE_ALIVE}, 1, MSG_NOSIGNAL);
            next_alive_ns = ztk_os_monotonic_ns() + MILLISECONDS(WIRE_ALIVE_EVERY_MS);
        }
    }
    /* A child of the program may hold a copy of the socket, so closing it would not be enough. */
    shutdown(r->socket, SHUT_RDWR);
    close(r->socket);
    ztk_bytes_free(&pending);
    pthread_mutex_lock(&r->lock);
    r->ended = true;
    pthread_mutex_unlock(&r->lock);
    return NULL;
}

static int write_edition(snapshot *taken)
{
    int fd = memory_file_open("zonetick-history");
    if (fd < 0)
        return -1;
    trace_writer *out = trace_writer_open(fd, USUAL_INDEX_SHAPE);
    int code = snapshot_write(taken, "the newest events of a running program", SITES_ALL, out);
    trace_writer_free(out);
    if (code != 0)
        close(fd);
    return code == 0 ? fd : -1;
}

static void refresh(void *context, edition *e, bool hold)
{
    recent *r = context;
    uint64_t start_ns = ztk_os_monotonic_ns();
    pthread_mutex_lock(&r->lock);
    uint64_t version = r->version;
    bool is_new = version != r->taken_version;
    bool due = !hold && (is_new || (version > 0 && !r->ended)) &&
               start_ns >= r->next_edition_ns + (is_new ? 0 : QUIET_EDITION_EVERY_NS);
    snapshot *taken = due ? snapshot_take(r->history) : NULL;
    e->live = !r->ended || (is_new && !due && !hold);
    pthread_mutex_unlock(&r->lock);
    if (!taken)
        return;
    int fd = write_edition(taken);
    snapshot_free(taken);
    if (fd >= 0) {
        if (e->fd >= 0)
            close(e->fd);
        *e = (edition){.fd = fd, .version = e->version + 1, .live = e->live, .rolling = true};
        r->taken_version = version;
    }
    r->next_edition_ns = start_ns + max_u64(EDITION_EVERY_NS, EDITION_SHARE * (ztk_os_monotonic_ns() - start_ns));
}

recent *recent_open(uint64_t keep_bytes)
{
    recent *r = NEW(recent);
    pthread_mutex_init(&r->lock, NULL);
    r->history = history_open(keep_bytes);
    return r;
}

feed recent_feed(recent *r, const char *name)
{
    return (feed){name, NULL, refresh, r};
}

bool recent_follow(recent *r, int socket, error *e)
{
    r->socket = socket;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int code = pthread_create(&thread, NULL, follow, r);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code == 0)
        pthread_detach(thread);
    else
        close(socket);
    return code == 0 || fail(e, "cannot start a thread: %s", strerror(code));
}

void recent_free(recent *r)
{
    history_free(r->history);
    pthread_mutex_destroy(&r->lock);
    free(r);
}
