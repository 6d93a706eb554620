/* What the wrappers behind `record --waits` share. format/waits.h describes what they record.
 *
 * A wrapper first finds out, as cheaply as it can, whether its call would block. Only then does it take a stack and
 * record the wait's begin, before the call, so that a wait which never ends is in the trace too. */
#ifndef ZTK_PRELOAD_WAITS_WAITS_H
#define ZTK_PRELOAD_WAITS_WAITS_H

#include "client/session/state.h"
#include "format/waits.h"
#include "preload/preload.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

/* ---- Standing in front of a function ---- */

typedef struct {
    void *_Atomic next;
    const char *name, *version;
} wrapped_function;

void *find_wrapped(wrapped_function *f);

/* NOLINTBEGIN(bugprone-macro-parentheses): they take types and lists of parameters */

/* Starts the definition of a wrapper. In C it has a name of its own, since the system's headers rename some functions.
 * One with a version is listed in versions.map too, and leaves the callers of an older version alone. */
#define WRAP_VERSION(version, type, name, ...) \
    static wrapped_function wrapped_##name \
        __attribute__((section("ztk_wrapped"), used, aligned(sizeof(void *)))) = {NULL, #name, version}; \
    PRELOAD_EXPORT type wrap_##name(__VA_ARGS__) __asm__(#name); \
    type wrap_##name(__VA_ARGS__)
#define WRAP(type, name, ...) WRAP_VERSION(NULL, type, name, __VA_ARGS__)

#define UNWRAP(...) __VA_ARGS__

/* The function that a wrapper hides. */
#define NEXT(name) \
    (__extension__(__typeof__(wrap_##name) *)(LIKELY(PEEK(wrapped_##name.next)) ? PEEK(wrapped_##name.next) \
                                                                                : find_wrapped(&wrapped_##name)))

/* Declares `call`, the wrapper's own call. */
#define THIS_CALL(called) \
    static ztk_site site = {.name = "(waiting in " #called ")", .function = #called, .file = ""}; \
    wrapped_call call = {&site, __builtin_frame_address(0), false}

/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    ztk_site *site;
    const void *frame;
    bool waiting; /* its begin was recorded */
} wrapped_call;

static inline bool waits_wanted(void)
{
    return preload_wants(PRELOAD_WAITS) && !preload_inside;
}

/* A call may refuse such a time even if it need not wait, so no try may stand in for it. */
static inline bool is_bad_time(clockid_t clock, const struct timespec *time)
{
    return (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) ||
           (time && (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= 1000000000));
}

/* Whether a call with that timeout returns at once. */
static inline bool is_no_time(const struct timespec *timeout)
{
    return is_bad_time(CLOCK_MONOTONIC, timeout) || (timeout && timeout->tv_sec == 0 && timeout->tv_nsec == 0);
}

/* ---- events.c. Each keeps errno, and does nothing for the client's own calls ---- */

enum { WAIT_NAME_BYTES = 256, NO_DESCRIPTOR = -1 };

/* Each names what is waited on: a lock by its address, or else by NULL; or a descriptor. */
void begin_wait(wrapped_call *call, const void *address, uint32_t holder);
void begin_descriptor_wait(wrapped_call *call, int fd, uint64_t since_ticks);

/* The object has its wake_rule. The descriptor, if there is one, names a wait that has no name yet. */
void end_wait_with(const wrapped_call *call, uint64_t object, uint64_t mutex, int fd);

static inline void end_wait(const wrapped_call *call, uint64_t object)
{
    end_wait_with(call, object, 0, NO_DESCRIPTOR);
}

void record_wake(uint64_t object);
void record_pair(event_kind kind, uint64_t first, uint64_t second);

/* Whether the thread has recorded a wait since this was last cleared. */
extern HIDDEN OS_THREAD_LOCAL bool has_waited;

/* ---- Objects ---- */

typedef enum {
    OBJECT_MEMORY = 1, /* a process, or 0 if processes share it; and an address */
    OBJECT_THREAD_END,
    OBJECT_START, /* a process; and a number that it gave a new thread or a fork */
    OBJECT_EXEC,  /* this and the next three: a process */
    OBJECT_SPAWN, /* it starts some child */
    OBJECT_PROCESS_END,
    OBJECT_CHILD_END,  /* some child of it ends */
    OBJECT_INODE,      /* a device and an inode */
    OBJECT_PEER,       /* the same, for the other end of a pair of sockets */
    OBJECT_DESCRIPTOR, /* a process and a descriptor */
    OBJECT_CONNECTION, /* where the data comes from, and where it goes */
    OBJECT_LISTENER,
} object_kind;

static inline uint64_t object_of(object_kind kind, uint64_t first, uint64_t second)
{
    uint64_t hash = (first << 8 | kind) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 29 ^ second) * UINT64_C(0xBF58476D1CE4E5B9);
    return (hash ^ hash >> 32) << OBJECT_SHIFT | UINT64_C(1) << 63;
}

/* It makes no system call. In the child of a vfork it is the parent's. */
static inline uint32_t own_process(void)
{
    return client() ? client()->process_id : 0;
}

/* ---- processes.c ---- */

/* For the start of one thread or fork. */
uint64_t new_start_object(void);

/* For a call that a signal has interrupted: the end of a child, if one has ended and is still to be waited for. */
uint64_t object_of_signal(void);

#endif
