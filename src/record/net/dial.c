#include "record/net/dial.h"

#include "base/units.h"
#include "format/block.h"
#include "format/wire.h"
#include "platform/clock.h"
#include "platform/tools/network.h"

#include <errno.h>
#include <stdio.h>

#define RETRY_EVERY_NS MILLISECONDS(20)
#define ANSWER_WITHIN_NS MILLISECONDS(5000)
#define SAY_WAITING_AFTER_NS MILLISECONDS(1000)

enum { SIGNAL_CHECK_MS = 20 };

typedef struct {
    const dial_options *options;
    int (*next_signal)(void);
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
static bool wait_for(dialling *d, int fd, bool to_write, uint64_t until_ns)
{
    for (uint64_t now_ns; !d->final && (now_ns = ztk_os_monotonic_ns()) < until_ns;) {
        bool ready = socket_wait(fd, to_write, (int)min_u64((until_ns - now_ns) / NS_PER_MS + 1, SIGNAL_CHECK_MS));
        if (d->next_signal && d->next_signal() != 0)
            give_up(d, fail(d->why, "interrupted before a program at %s accepted the capture", d->place));
        if (ready)
            return !d->final;
    }
    return false;
}

static bool connect_to(dialling *d, int *fd, const host_address *address, uint64_t until_ns)
{
    int code = socket_connect(address, fd);
    if (code == EINPROGRESS)
        code = wait_for(d, *fd, true, until_ns) ? socket_error(*fd) : ETIMEDOUT;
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
    bool open = socket_send_whole(fd, &request, sizeof request);
    while (open && received < sizeof reply && wait_for(d, fd, false, until_ns)) {
        ptrdiff_t size = socket_receive(fd, (char *)&reply + received, sizeof reply - received);
        open = size >= 0;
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

static int try_address(dialling *d, const host_address *address)
{
    int fd;
    uint64_t now_ns = ztk_os_monotonic_ns();
    uint64_t until_ns = min_u64(now_ns + ANSWER_WITHIN_NS, max_u64(d->deadline_ns, now_ns + ANSWER_WITHIN_NS / 5));
    if (connect_to(d, &fd, address, until_ns) && shake_hands(d, fd, until_ns))
        return fd;
    if (fd >= 0)
        socket_close(fd);
    return -1;
}

int dial(const dial_options *options, int (*next_signal)(void), const observer *tell, error *e)
{
    uint64_t start_ns = ztk_os_monotonic_ns();
    dialling d = {
        .options = options, .next_signal = next_signal, .deadline_ns = start_ns + options->timeout_ns, .why = e};
    const char *host = *options->host ? options->host : "localhost";
    snprintf(d.place, sizeof d.place, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, options->port);
    host_address addresses[MOST_HOST_ADDRESSES];
    const char *reason;
    size_t count = find_host(*options->host ? host : NULL, options->port, addresses, &reason);
    if (count == 0) {
        fail(e, "cannot find the host %s: %s", host, reason);
        return -1;
    }

    *e->message = '\0';
    int fd = -1;
    for (bool said = false;;) {
        for (size_t i = 0; i < count && fd < 0 && !d.final; i++)
            fd = try_address(&d, &addresses[i]);
        uint64_t now_ns = ztk_os_monotonic_ns();
        if (fd >= 0 || d.final || now_ns >= d.deadline_ns)
            break;
        if (!said && now_ns - start_ns >= SAY_WAITING_AFTER_NS) {
            tell->notice("waiting up to %s for the program at %s", format_duration((double)options->timeout_ns).chars,
                         d.place);
            said = true;
        }
        wait_for(&d, -1, false, now_ns + RETRY_EVERY_NS);
    }
    return fd;
}
