#include "record/session/listener.h"

#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "record/session/descendants.h"
#include "record/session/passed_descriptors.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#define GREET_WITHIN_NS MILLISECONDS(5000)
enum { CALLER_LIMIT = 256 };

typedef struct waiting_caller {
    int fd;
    uint64_t since_ns;
} waiting_caller;

static bool bind_new_name(listener *l, uint64_t *id)
{
    /* Anyone can list the socket's name. The key is known only to those who can read the program's environment. */
    uint64_t random[3];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    *id = ztk_os_recorder_place() | random[2] >> (64 - RECORDER_ID_RANDOM_BITS);
    snprintf(l->variable, sizeof l->variable, "%016" PRIx64 "%016" PRIx64 RECORDER_NAME_FORMAT, random[0], random[1],
             (unsigned long long)*id);
    struct sockaddr_un address;
    socklen_t size = ztk_os_recorder_address(l->variable + RECORDER_KEY_BYTES, &address);
    return bind(l->listener, (struct sockaddr *)&address, size) == 0;
}

bool listener_open(listener *l, error *e)
{
    *l = (listener){.listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    uint64_t id = 0;
    bool bound = false;
    while (l->listener >= 0 && !(bound = bind_new_name(l, &id)) && errno == EADDRINUSE) {
    }
    if (!bound || listen(l->listener, SOMAXCONN) != 0)
        return fail(e, "cannot open the recorder's socket: %s", strerror(errno));
    struct rlimit limit;
    if (getrlimit(RLIMIT_LOCKS, &limit) == 0)
        setrlimit(RLIMIT_LOCKS, &(struct rlimit){id, limit.rlim_max});
    return true;
}

typedef enum { CALLER_SILENT, CALLER_REFUSED, CALLER_ARRIVED } caller_state;

/* Our own user could read the key anyway. */
static bool is_welcome(const listener *l, const recorder_greeting *greeting, const struct ucred *peer)
{
    return memcmp(greeting->key, l->variable, sizeof greeting->key) == 0 ||
           (memcmp(greeting->key, RECORDER_NO_KEY, sizeof greeting->key) == 0 &&
            (peer->uid == geteuid() || is_descendant(peer->pid)));
}

static caller_state read_greeting(const listener *l, int fd, arrival *next)
{
    recorder_greeting greeting = {0};
    int fds[2];
    ssize_t size = receive_with_descriptors(fd, &greeting, sizeof greeting, MSG_CMSG_CLOEXEC, fds);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? CALLER_SILENT : CALLER_REFUSED;

    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    *next = (arrival){peer.pid, greeting.pool_version, fds[0], fds[1]};
    if (size == sizeof greeting && is_welcome(l, &greeting, &peer))
        return CALLER_ARRIVED;
    for (size_t i = 0; i < 2 && fds[i] >= 0; i++)
        close(fds[i]);
    return CALLER_REFUSED;
}

bool listener_next(listener *l, arrival *next)
{
    uint64_t now_ns = ztk_os_monotonic_ns();
    for (int fd;
         l->callers.count < CALLER_LIMIT && (fd = accept4(l->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        *vec_add(&l->callers) = (waiting_caller){fd, now_ns};

    /* In the order they came, since a process that calls exec comes twice. */
    for (uint32_t i = 0; i < l->callers.count;) {
        waiting_caller *caller = &l->callers.items[i];
        caller_state state = read_greeting(l, caller->fd, next);
        if (state == CALLER_SILENT && now_ns - caller->since_ns < GREET_WITHIN_NS) {
            i++;
            continue;
        }
        close(caller->fd);
        memmove(caller, caller + 1, (--l->callers.count - i) * sizeof *caller);
        if (state == CALLER_ARRIVED)
            return true;
    }
    return false;
}

bool listener_has_callers(const listener *l)
{
    return l->callers.count > 0;
}

void listener_close(listener *l)
{
    vec_each (const waiting_caller, caller, &l->callers)
        close(caller->fd);
    vec_free(&l->callers);
    if (l->listener >= 0)
        close(l->listener);
    l->listener = -1;
}
