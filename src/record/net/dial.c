#include "record/net/dial.h"

#include "base/units.h"
#include "format/block.h"
#include "format/wire.h"
#include "platform/clock.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define RETRY_EVERY_NS MILLISECONDS(20)
#define ANSWER_WITHIN_NS MILLISECONDS(5000)
#define SAY_WAITING_AFTER_NS MILLISECONDS(1000)

typedef struct {
    const dial_options *options;
    const signal_watch *signals;
    char place[300];
    uint64_t deadline_ns;
    error *why;   /* the last try failed */
    bool final;   /* and so would the next */
    bool reached; /* something has answered, which says more than a refusal at another address */
} dialling;

static bool give_up(dialling *d, bool failed)
{
    d->final = true;
    return failed;
}

/* False if the time ran out, or we were told to stop. A descriptor of -1 just waits. */
static bool wait_for(dialling *d, int fd, short events, uint64_t until_ns)
{
    for (uint64_t now_ns; !d->final && (now_ns = ztk_os_monotonic_ns()) < until_ns;) {
        struct pollfd watched[] = {{.fd = fd, .events = events}, {.fd = d->signals->fd, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), (int)min_u64((until_ns - now_ns) / NS_PER_MS + 1, 1000));
        for (int number; (number = signals_next(d->signals)) != 0;) {
            if (asks_to_stop(number))
                give_up(d, fail(d->why, "interrupted before a program at %s accepted the capture", d->place));
        }
        if (watched[0].revents)
            return !d->final;
    }
    return false;
}

static bool connect_to(dialling *d, int fd, const struct addrinfo *address, uint64_t until_ns)
{
    int code = connect(fd, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (code == EINPROGRESS) {
        code = ETIMEDOUT;
        if (wait_for(d, fd, POLLOUT, until_ns))
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    }
    if (code != 0 && !d->final && !d->reached && (code == ECONNREFUSED || !*d->why->message))
        fail(d->why, "no program is listening at %s (%s); start one with ZONETICK_LISTEN=%u", d->place, strerror(code),
             d->options->port);
    return code == 0;
}

static bool judge_reply(dialling *d, const wire_reply *reply)
{
    if (memcmp(reply->magic, WIRE_REPLY_MAGIC, sizeof reply->magic) != 0)
        return give_up(d,
                       fail(d->why, "the port at %s is in use by something other than a zonetick program", d->place));
    switch (reply->answer) {
    case WIRE_ACCEPTED:
        return true;
    case WIRE_WRONG_TOKEN:
        return give_up(d,
                       fail(d->why, "the program at %s refused %s; set ZONETICK_TOKEN to the token that it was given",
                            d->place, d->options->token ? "the token" : "a capture without a token"));
    case WIRE_NOT_OWNER:
        return give_up(d, fail(d->why,
                               "the program at %s belongs to another user, or has no /proc to tell who you are; "
                               "capture it as that user, or give it and the capture the same ZONETICK_TOKEN",
                               d->place));
    case WIRE_BUSY:
        return fail(d->why, "the program at %s is busy with another capture", d->place);
    default:
        return give_up(
            d,
            fail(
                d->why,
                "the program at %s sends format version %u, and this zonetick reads up to version %d; upgrade zonetick",
                d->place, reply->version, FORMAT_VERSION));
    }
}

static bool shake_hands(dialling *d, int fd, uint64_t until_ns)
{
    wire_request request = {.version = FORMAT_VERSION};
    memcpy(request.magic, WIRE_REQUEST_MAGIC, sizeof request.magic);
    snprintf(request.token, sizeof request.token, "%s", d->options->token ? d->options->token : "");
    wire_reply reply = {0};
    size_t received = 0;
    bool open = send(fd, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
    while (open && received < sizeof reply && wait_for(d, fd, POLLIN, until_ns)) {
        ssize_t size = recv(fd, (char *)&reply + received, sizeof reply - received, 0);
        open = size > 0 || (size < 0 && errno == EAGAIN);
        received += size > 0 ? (size_t)size : 0;
    }
    /* The system can connect a socket to itself, when it picks the very port that nobody is listening on. */
    if (d->final || memcmp(reply.magic, WIRE_REQUEST_MAGIC, sizeof reply.magic) == 0)
        return false;
    d->reached = true;
    if (received == sizeof reply ||
        memcmp(reply.magic, WIRE_REPLY_MAGIC, (size_t)min_u64(received, sizeof reply.magic)) != 0)
        return judge_reply(d, &reply);
    return fail(d->why, "something at %s took the connection but %s", d->place,
                open ? "did not answer" : "closed it without an answer");
}

static int try_address(dialling *d, const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    uint64_t now_ns = ztk_os_monotonic_ns();
    uint64_t until_ns = min_u64(now_ns + ANSWER_WITHIN_NS, max_u64(d->deadline_ns, now_ns + ANSWER_WITHIN_NS / 5));
    if (fd < 0 || (connect_to(d, fd, address, until_ns) && shake_hands(d, fd, until_ns)))
        return fd;
    close(fd);
    return -1;
}

int dial(const dial_options *options, const signal_watch *signals, const observer *tell, error *e)
{
    uint64_t start_ns = ztk_os_monotonic_ns();
    dialling d = {.options = options, .signals = signals, .deadline_ns = start_ns + options->timeout_ns, .why = e};
    const char *host = *options->host ? options->host : "localhost";
    snprintf(d.place, sizeof d.place, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, options->port);
    char port[8];
    snprintf(port, sizeof port, "%u", options->port);
    struct addrinfo *addresses;
    int code = getaddrinfo(*options->host ? host : NULL, port,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, &addresses);
    if (code != 0) {
        fail(e, "cannot find the host %s: %s", host, gai_strerror(code));
        return -1;
    }

    *e->message = '\0';
    int fd = -1;
    for (bool said = false;;) {
        for (const struct addrinfo *address = addresses; address && fd < 0 && !d.final; address = address->ai_next)
            fd = try_address(&d, address);
        uint64_t now_ns = ztk_os_monotonic_ns();
        if (fd >= 0 || d.final || now_ns >= d.deadline_ns)
            break;
        if (!said && now_ns - start_ns >= SAY_WAITING_AFTER_NS) {
            tell->notice("waiting up to %s for the program at %s", format_duration((double)options->timeout_ns).chars,
                         d.place);
            said = true;
        }
        wait_for(&d, -1, 0, now_ns + RETRY_EVERY_NS);
    }
    freeaddrinfo(addresses);
    return fd;
}
