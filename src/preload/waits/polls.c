/* Waiting for any of several descriptors, for time to pass, or for a signal. A poll is first made with no time to wait,
 * and its wait is named after the first descriptor that then turns out to be ready. */
#include "preload/waits/descriptors.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/time.h>

static const struct timespec no_time;

static void end_poll(const wrapped_call *call, int result, int fd, bool readable, bool hung_up)
{
    descriptor ready = fd >= 0 && call->waiting ? known_descriptor(fd) : (descriptor){0};
    uint64_t object = readable || hung_up ? ready.in : ready.out;
    if (result <= 0)
        object = result == 0 ? WOKEN_BY_TIME : errno == EINTR ? object_of_signal() : WOKEN_BY_UNKNOWN;
    else if (object != 0)
        object |= readable ? BY_TRANSFER : (hung_up ? OBJECT_END : OBJECT_ROOM) | BY_LAST_WAKE;
    end_wait_with(call, object, 0, fd);
}

static void end_plain_poll(const wrapped_call *call, int result, const struct pollfd *fds)
{
    while (result > 0 && fds->revents == 0)
        fds++;
    struct pollfd ready = result > 0 ? *fds : (struct pollfd){NO_DESCRIPTOR, 0, 0};
    end_poll(call, result, ready.fd, ready.revents & POLLIN, ready.revents & POLLHUP);
}

static void end_epoll(const wrapped_call *call, int result, const struct epoll_event *ready)
{
    uint32_t events = result > 0 ? ready->events : 0;
    end_poll(call, result, result > 0 ? descriptor_of_epoll_data(ready->data.u64) : NO_DESCRIPTOR, events & EPOLLIN,
             events & EPOLLHUP);
}

/* `try` is the call with no time to wait. */
#define POLL(called, at_once, try, real_call, end, ready) \
    if (!waits_wanted() || (at_once)) \
        return real_call; \
    int result = try; \
    if (result != 0) \
        return result; \
    THIS_CALL(called); \
    begin_wait(&call, NULL, 0); \
    result = real_call; \
    end(&call, result, ready); \
    return result

WRAP(int, poll, struct pollfd *fds, nfds_t count, int ms)
{
    POLL(poll, ms == 0, NEXT(poll)(fds, count, 0), NEXT(poll)(fds, count, ms), end_plain_poll, fds);
}

WRAP(int, __poll_chk, struct pollfd *fds, nfds_t count, int ms, size_t room)
{
    POLL(poll, ms == 0, NEXT(__poll_chk)(fds, count, 0, room), NEXT(__poll_chk)(fds, count, ms, room), end_plain_poll,
         fds);
}

WRAP(int, ppoll, struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
    POLL(ppoll, is_no_time(timeout), NEXT(ppoll)(fds, count, &no_time, mask), NEXT(ppoll)(fds, count, timeout, mask),
         end_plain_poll, fds);
}

WRAP(int, epoll_wait, int fd, struct epoll_event *events, int most, int ms)
{
    POLL(epoll_wait, ms == 0, NEXT(epoll_wait)(fd, events, most, 0), NEXT(epoll_wait)(fd, events, most, ms), end_epoll,
         events);
}

WRAP(int, epoll_pwait, int fd, struct epoll_event *events, int most, int ms, const sigset_t *mask)
{
    POLL(epoll_pwait, ms == 0, NEXT(epoll_pwait)(fd, events, most, 0, mask),
         NEXT(epoll_pwait)(fd, events, most, ms, mask), end_epoll, events);
}

WRAP(int, epoll_pwait2, int fd, struct epoll_event *events, int most, const struct timespec *timeout,
     const sigset_t *mask)
{
    POLL(epoll_pwait, is_no_time(timeout), NEXT(epoll_pwait2)(fd, events, most, &no_time, mask),
         NEXT(epoll_pwait2)(fd, events, most, timeout, mask), end_epoll, events);
}

/* ---- select ---- */

typedef struct {
    int count;
    fd_set *sets[3]; /* to read, to write, and exceptions */
    fd_set before[3];
} selected;

/* A program may have made its sets smaller than an fd_set, or larger. */
static void copy_sets(selected *s, bool back)
{
    size_t size = ((size_t)s->count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
    for (size_t i = 0; i < COUNT_OF(s->sets); i++) {
        if (s->sets[i])
            memcpy(back ? s->sets[i] : &s->before[i], back ? &s->before[i] : s->sets[i], size);
    }
}

static int try_select(selected *s, const sigset_t *mask);

static void end_select(const wrapped_call *call, int result, const selected *s)
{
    for (size_t set = 0; result > 0 && set < 2; set++) {
        const unsigned long *words = (const void *)s->sets[set];
        for (int fd = 0; words && fd < s->count; fd++) {
            if (words[fd / NFDBITS] >> fd % NFDBITS & 1) {
                end_poll(call, result, fd, set == 0, false);
                return;
            }
        }
    }
    end_poll(call, result, NO_DESCRIPTOR, false, false);
}

WRAP(int, pselect, int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
     const sigset_t *mask)
{
    selected s = {count, .sets = {in, out, odd}};
    POLL(pselect, is_no_time(timeout), try_select(&s, mask), NEXT(pselect)(count, in, out, odd, timeout, mask),
         end_select, &s);
}

WRAP(int, select, int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *timeout)
{
    selected s = {count, .sets = {in, out, odd}};
    bool at_once = timeout && (timeout->tv_sec < 0 || timeout->tv_usec < 0 || !timerisset(timeout));
    POLL(select, at_once, try_select(&s, NULL), NEXT(select)(count, in, out, odd, timeout), end_select, &s);
}

/* Sets that are too large to copy are not tried, so their call always counts as a wait. */
static int try_select(selected *s, const sigset_t *mask)
{
    if (s->count <= 0 || s->count > FD_SETSIZE)
        return 0;
    copy_sets(s, false);
    int result = NEXT(pselect)(s->count, s->sets[0], s->sets[1], s->sets[2], &no_time, mask);
    if (result == 0)
        copy_sets(s, true);
    return result;
}

/* ---- Calls that always wait ---- */

#define WRAP_PAUSE(type, name, object, parameters, arguments) \
    WRAP(type, name, UNWRAP parameters) \
    { \
        THIS_CALL(name); \
        begin_wait(&call, NULL, 0); \
        type result = NEXT(name)(UNWRAP arguments); \
        if (call.waiting) \
            end_wait(&call, object); \
        return result; \
    }
#define SLEPT (result == 0 ? WOKEN_BY_TIME : object_of_signal())

/* clang-format off */
WRAP_PAUSE(unsigned, sleep, SLEPT, (unsigned seconds), (seconds))
WRAP_PAUSE(int, usleep, SLEPT, (useconds_t time), (time))
WRAP_PAUSE(int, nanosleep, SLEPT, (const void *time, void *left), (time, left))
WRAP_PAUSE(int, thrd_sleep, SLEPT, (const void *time, void *left), (time, left))
WRAP_PAUSE(int, clock_nanosleep, SLEPT, (clockid_t clock, int flags, const void *time, void *left),
           (clock, flags, time, left))
WRAP_PAUSE(int, pause, object_of_signal(), (void), ())
WRAP_PAUSE(int, sigsuspend, object_of_signal(), (const sigset_t *mask), (mask))
WRAP_PAUSE(int, sigwait, object_of_signal(), (const sigset_t *set, int *number), (set, number))
WRAP_PAUSE(int, sigwaitinfo, object_of_signal(), (const sigset_t *set, void *about), (set, about))
/* clang-format on */

WRAP(int, flock, int fd, int operation)
{
    if (!waits_wanted() || operation & (LOCK_NB | LOCK_UN))
        return NEXT(flock)(fd, operation);
    int saved_errno = errno;
    if (NEXT(flock)(fd, operation | LOCK_NB) == 0)
        return 0;
    errno = saved_errno;
    THIS_CALL(flock);
    begin_descriptor_wait(&call, fd, 0);
    int result = NEXT(flock)(fd, operation);
    end_wait(&call, WOKEN_BY_UNKNOWN);
    return result;
}
