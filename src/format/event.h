/* The events of a trace. docs/contributing/format.md specifies them; their numbers never change. */
#ifndef ZTK_FORMAT_EVENT_H
#define ZTK_FORMAT_EVENT_H

#include <stdbool.h>
#include <stdint.h>

/* A kind's range tells a reader that does not know it how to pass over it. */
typedef enum {
    EVENT_END = 0,
    EVENT_BEGIN = 1,

    /* 2 to 7 close the innermost zone as well, but not as a finished one. */
    EVENT_END_TWICE = 2,
    EVENT_END_UNFINISHED = 3, /* it was still open when its thread or the recording ended */
    EVENT_END_SKIPPED = 4,    /* the program never ended it */
    EVENT_END_LOST = 5,       /* its begin or its end was dropped */
    EVENT_END_SUSPENSION = 6, /* it was no zone, but a pause: its fiber did not run, or its thread stalled */
    EVENT_END_UNRELIABLE = 7, /* its GPU's counter was disturbed */

    /* 8 to 15 are bare marks. */
    EVENT_FIRST_MARK = 8,
    EVENT_SKIPPED_ZONE = 8, /* the begin of a zone that was never ended, which encloses nothing */
    EVENT_PROBLEM = 9,
    EVENT_MESSAGE_LITERAL = 10,
    EVENT_SNAPSHOT = 11,
    EVENT_DISCARD = 12, /* all of the pool that the site names is freed */

    /* 16 to 39 have a number of 8 bytes. */
    EVENT_FIRST_NUMBER = 16,
    EVENT_VALUE_SIGNED = 16,
    EVENT_VALUE_UNSIGNED = 17,
    EVENT_VALUE_REAL = 18,
    EVENT_LINK = 19,
    EVENT_PLOT = 20,
    EVENT_LOCK_WAIT = 21, /* the number is the lock's address; the lock was found to be taken */
    EVENT_LOCK_ASK = 22,  /* the same, but it may be free */
    EVENT_LOCK_OBTAIN = 23,
    EVENT_LOCK_OBTAIN_SHARED = 24,
    EVENT_LOCK_RELEASE = 25,
    EVENT_LOCK_GIVE_UP = 26,
    EVENT_LOCK_MARK = 27,
    EVENT_FREE = 28,
    EVENT_REALLOC_BEGIN = 29,
    EVENT_SPAN_BEGIN = 30,
    EVENT_SPAN_END = 31,
    EVENT_SUSPENDED = 32,  /* for how long the innermost zone, which ends next and whose site it has, was suspended */
    EVENT_COUNT = 33,      /* the thread's ticks of the site's counter since its last such event; 0 only declares it */
    EVENT_STALLED = 34,    /* as EVENT_SUSPENDED, for how long it waited for the recorder */
    EVENT_GPU_SUBMIT = 35, /* a GPU zone of that site is issued; the number is that of its EVENT_GPU_ORIGIN */
    EVENT_WAKE = 37,       /* this, the next, 46 and 47 are in waits.h */
    EVENT_HELD_BY = 38,
    EVENT_SWITCH = 39, /* this and the kinds from 59 are in stacks.h */

    /* 40 to 47 have two. */
    EVENT_FIRST_PAIR = 40,
    EVENT_ALLOC = 40,       /* address and size */
    EVENT_REALLOC_END = 41, /* the same */
    EVENT_RESUME = 42,      /* the fiber's id, and that of the thread which now runs it */
    EVENT_COUNT_EDGE = 43,  /* a count_edge, and all the thread's ticks of the site's counter so far */
    EVENT_GPU_ORIGIN = 44,  /* of the GPU zone that has just begun: that number, and the signed time since */
    EVENT_WOKEN = 46,
    EVENT_SAME_OBJECT = 47,

    /* 48 and up have a payload of any size. */
    EVENT_FIRST_SIZED = 48,
    EVENT_LOST = 48,  /* u64 events, u64 nanoseconds since the first of them; the site is a loss_cause */
    EVENT_STALL = 49, /* u64 nanoseconds waited, u64 how many of them lie before the event's time */
    EVENT_TEXT = 50,
    EVENT_MESSAGE = 51,
    EVENT_LINK_TEXT = 52,
    EVENT_TRACEPOINT = 54,      /* its fields, as its site's schema describes them */
    EVENT_ZONE_TRACEPOINT = 55, /* the same, as the entry or the exit of the innermost zone */
    EVENT_SPAN_TEXT = 57,       /* the u64 id of an open span that has its site, and a text */
    EVENT_STACK = 59,           /* of the next event that has its site */
    EVENT_SAMPLE = 60,
    EVENT_CRASH = 61,
} event_kind;

typedef enum {
    LOSS_POOL_FULL = 0,
    LOSS_INTERRUPTED = 1,
    LOSS_NO_WRITER = 2,
    LOSS_TOO_DEEP = 3,
    LOSS_GPU_QUERIES = 4,
    LOSS_SAMPLES = 5, /* these two are of the kernel's buffers */
    LOSS_SWITCHES = 6,
} loss_cause;

/* No pool has this cause: events that an import could not use, or that its file says were lost. */
enum { LOSS_IMPORTED = 15 };

/* A pool counts those before the first of these. */
enum { LOSS_CAUSE_COUNT = 5, LOSS_CAUSES_IN_TRACES = 7 };

typedef enum { COUNT_BEGINS = 0, COUNT_ENDS = 1 } count_edge;

enum {
    SITE_UNKNOWN = 0,
    SITE_LIMIT = 1 << 22,
    TRACK_LIMIT = 1 << 24,
    DEPTH_LIMIT = 16384,
    TEXT_LIMIT = 4000,
};

/* Times are nanoseconds below this, so that no sum or difference of two overflows. */
#define TIME_LIMIT_NS (UINT64_C(1) << 62)

/* A tag is an event's kind and its site. Closing events have no site of their own. */
static inline uint32_t tag_of(event_kind kind, uint32_t site)
{
    return site << 8 | (uint32_t)kind;
}

static inline event_kind tag_kind(uint32_t tag)
{
    return (event_kind)(tag & 0xFF);
}

static inline uint32_t tag_site(uint32_t tag)
{
    return tag >> 8;
}

static inline bool kind_closes(event_kind kind)
{
    return kind < EVENT_FIRST_MARK && kind != EVENT_BEGIN;
}

static inline bool tag_is_sound(uint32_t tag)
{
    return tag_site(tag) < (kind_closes(tag_kind(tag)) ? 1U : SITE_LIMIT);
}

/* Whether a closed zone's time is known, and so is taken out of its parent's self time. */
static inline bool kind_has_duration(event_kind kind)
{
    return kind <= EVENT_END_UNFINISHED || kind == EVENT_END_SUSPENSION;
}

static inline unsigned kind_numbers(event_kind kind)
{
    return kind < EVENT_FIRST_NUMBER || kind >= EVENT_FIRST_SIZED ? 0 : 1U + (kind >= EVENT_FIRST_PAIR);
}

/* A set of kinds. Those from 62 up share a bit; the last bit stands for metadata. */
typedef uint64_t kind_set;
#define KIND_BIT(kind) ((kind_set)1 << ((unsigned)(kind) < 62 ? (unsigned)(kind) : 62))
#define KINDS_METADATA ((kind_set)1 << 63)
#define KINDS_ALL_EVENTS (~KINDS_METADATA)

#endif
