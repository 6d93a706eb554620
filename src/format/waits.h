/* Waits, and what ends them. docs/contributing/format.md specifies the events.
 *
 * A wait is a zone whose site is a SITE_WAIT. Its text names what it waits on. Threads are tied to each other through
 * *objects*: numbers that stand for a mutex, one direction of a pipe, the end of a process and so on, and that are the
 * same in every process that shares the thing.
 *
 *   EVENT_WAKE         the thread is about to do what ends a wait for that object
 *   EVENT_WOKEN        the wait that ends next was for that object, with a wake_rule in its low bits. If there is a
 *                      second object, it then took that mutex
 *   EVENT_HELD_BY      the wait that has just begun is for a mutex which the thread with that id holds
 *   EVENT_SAME_OBJECT  from now on, a wake of the first object is one of the second */
#ifndef ZTK_FORMAT_WAITS_H
#define ZTK_FORMAT_WAITS_H

#include <stdint.h>

/* Which of an object's wakes ended the wait. */
typedef enum {
    BY_LAST_WAKE = 0,
    BY_FIRST_WAKE = 1, /* the first that has ended no other wait */
    BY_START = 2,      /* it is no wait: the thread begins, by the last wake of the object, or else of the second one */
    BY_TRANSFER = 3,   /* the first; or else the last of its OBJECT_END; or else a call that began before the wait */
    WAKE_RULE_MASK = 3,
} wake_rule;

/* In a wake's low bits: it ends every wait for its object. */
enum { WAKES_ALL = 1 };

/* An object stands for data to read. With these bits, it stands for room to write that data, or for its end. */
enum { OBJECT_ROOM = 4, OBJECT_END = 8, OBJECT_SHIFT = 4 };

/* In place of an object. */
enum { WOKEN_BY_UNKNOWN = 0, WOKEN_BY_TIME = 16, WOKEN_BY_DEVICE = 32 };

/* In a pool, WORD_WAIT_BEGIN holds this, a stack and a name. In the place of a text's flags stands the stack's depth.
 */
typedef struct {
    uint64_t since_ticks; /* 0, or when a call began that was found only afterwards to have waited */
    uint64_t holder;      /* a thread's id, or 0 */
} wait_begin;

/* WORD_WAIT_END holds this, and a name if the begin had none. */
typedef struct {
    uint64_t object, mutex;
} wait_end;

#endif
