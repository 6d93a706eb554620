/* The pool: the memory that a program's threads write events to and a drain reads them from. This header is the whole
 * contract between the two, which may be different processes, builds and word sizes.
 *
 *   | header | bitmaps | writers | arena | large chunks | small chunks |
 *
 * A thread owns a writer, and through it one chunk at a time. It appends records of 8-byte words, and stores the
 * writer's cursor after each. A full chunk's records end in a link to the next, which its last word repeats. The drain
 * follows the links as far as the cursor, and frees each chunk that it leaves.
 *
 *   drained                                                   cursor
 *      v                                                        v
 *   | start | records... | link | ---------> | start | records...        |
 *
 * A set bit means taken. Threads take the lowest free chunk, which is the likeliest to be warm. There are always more
 * small chunks than writers, so threads that sit idle on a chunk each cannot starve the rest.
 *
 * A thread that finds no chunk asks for one in its writer. While any do, the drain frees no chunk, but hands each to
 * the one that has waited longest.
 *
 * The arena holds sites. It is only ever appended to, and a site's id is its offset there. */
#ifndef ZTK_FORMAT_POOL_H
#define ZTK_FORMAT_POOL_H

#include "format/event.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

/* Any change to this file's layouts or words that an older drain would misread takes a new version. */
enum { POOL_VERSION = 2 };
#define POOL_MAGIC UINT64_C(0x6C6F6F706B747A00)

enum {
    SMALL_CHUNK_BYTES = 4 << 10,
    LARGE_CHUNK_BYTES = 64 << 10,
    ARENA_UNIT_BYTES = 32,
    POOL_LIMIT_WRITERS = 32768,
    POOL_LIMIT_ARENA_BYTES = 16 << 20,
    POOL_LIMIT_BYTES = 1 << 30, /* of the large chunks, and of the spare small ones */
    WRITER_HOLDERS = 112,
    SESSION_LIMIT = 1 << 14,
};

/* Aligned even where the compiler would not, as on 32-bit x86. */
#define POOL_U64 alignas(8) _Atomic uint64_t

/* Relaxed access, for fields that carry no other data with them. */
#define PEEK(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define POKE(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)

typedef struct {
    uint32_t writers, arena_bytes, large_chunks;
    uint32_t spare_chunks; /* small ones, beyond one for each writer */
} pool_shape;

/* What the program says of itself, fixed before any drain sees the pool. */
typedef struct {
    alignas(8) uint64_t magic;
    uint32_t version;
    uint32_t clock; /* a clock_kind */
    pool_shape shape;
    uint32_t pid, parent_pid;
    uint64_t start_ns;
    uint32_t resolution_ticks;
    uint32_t zone_cost_milliticks;
    uint16_t forked;  /* it began as a copy of its parent, perhaps inside zones */
    uint16_t invited; /* it was running before the recording began */
    uint32_t session; /* the one that a recorder is to drain */
    char name[56];
    uint8_t build_id_size, build_id[23]; /* of its executable, or as much as fits */
} pool_facts;

enum { EXIT_STATUS_KNOWN = 1 << 8 };

typedef struct {
    pool_facts facts;

    /* Written by the program. */
    _Atomic uint32_t writers_used; /* one past the highest ever taken */
    _Atomic uint32_t arena_used;   /* in ARENA_UNIT_BYTES */
    _Atomic uint32_t large_used;   /* one past the highest large chunk ever taken */
    _Atomic uint32_t waiting;      /* set by a thread that found no chunk; cleared by the drain */
    _Atomic uint32_t exit_status;  /* with EXIT_STATUS_KNOWN, once exit was called */
    _Atomic uint32_t offer;        /* see offer_for */
    POOL_U64 lost_without_writer;

    /* Written by its forks, which map it until they have handed over their own. */
    _Atomic uint32_t forks_offering, forks_missed; /* how many ever have, and ever were */
    _Atomic uint32_t missed_pid, missed_cause; /* of the last: an unrecorded_cause, below a site that names it or 0 */

    /* Written by the drain. */
    alignas(64) _Atomic uint32_t heartbeat; /* changes with every pass */
    _Atomic uint32_t progress;              /* changes with every chunk that it is done with */
    _Atomic uint32_t closed;                /* nobody will drain this pool again */
    _Atomic uint32_t lifeline;              /* the recorder's id, until the kernel sets LIFELINE_CUT at its death */
    _Atomic uint32_t recorder_left;         /* nor will anyone take the pools of its forks */

    /* Written by the program, seldom. */
    _Atomic uint32_t last_absence; /* the place in the arena of the newest pool_absence, or 0 */
} pool_header;

enum { LIFELINE_CUT = 1 << 30 };

static inline bool pool_recorder_died(const pool_header *header)
{
    return (PEEK(header->lifeline) & LIFELINE_CUT) != 0;
}

static inline bool pool_recorder_gone(const pool_header *header)
{
    return PEEK(header->recorder_left) || pool_recorder_died(header);
}

static inline void pool_note_missed_fork(pool_header *parent, uint32_t pid, uint32_t cause)
{
    POKE(parent->missed_pid, pid);
    POKE(parent->missed_cause, cause);
    atomic_fetch_add(&parent->forks_missed, 1);
}

enum { CHUNK_WANTED = 1 };

typedef enum { WRITER_FREE = 0, WRITER_LIVE = 1, WRITER_GONE = 2 } writer_state;

/* A writer's `nesting`: the session that it writes for, and how many zones are open. They share a word with whether an
 * event is being written, so that the fast path checks all three in one comparison. */
enum {
    NESTING_SESSION_SHIFT = 15,
    NESTING_DEPTH_MASK = (1 << NESTING_SESSION_SHIFT) - 1,
    NESTING_SESSION_MASK = (SESSION_LIMIT - 1) << NESTING_SESSION_SHIFT,
    /* The depth while in a fiber, whose zones only the drain keeps count of. It is too deep for the fast path. */
    NESTING_IN_FIBER = DEPTH_LIMIT + 1,
};

typedef struct {
    /* The fast path's cache line. Cursor and limit count bytes from the writer itself; a cursor of 0 has no chunk. */
    alignas(64) _Atomic uint32_t cursor;
    uint32_t limit; /* 0 while the next record needs a fresh chunk; it and the next field are the thread's alone */
    uint32_t ticks_high;
    _Atomic uint32_t owner; /* the thread's id, until someone finds that it is gone */
    union {
        struct {
            _Atomic uint32_t nesting;
            _Atomic uint32_t busy; /* while an event is being written, the low half of the stack pointer; else 0 */
        };
        POOL_U64 nesting_and_busy;
    };
    POOL_U64 chunk_ticks; /* when the chunk was taken */

    /* While events are being dropped: since when, how many open zones have ended, and how many new ones are open. */
    POOL_U64 gap_ticks;
    _Atomic uint32_t gap_ends, gap_begins;

    uint32_t fiber_site;   /* that of the fiber that the thread is in, as site_bits gives it; or 0 */
    uint32_t thread_depth; /* the thread's own, meanwhile */
    alignas(8) uint64_t fiber_id;

    alignas(64) _Atomic uint32_t state; /* a writer_state */
    _Atomic uint32_t thread_id;
    _Atomic uint32_t drained;        /* like the cursor; set by the thread with its first chunk, then by the drain */
    uint32_t counter_lines;          /* the offset in the pool of its first counter_line, or 0; the thread's alone */
    POOL_U64 lost[LOSS_CAUSE_COUNT]; /* since the writer was taken */
    _Atomic uint32_t request;        /* 0; CHUNK_WANTED; or the offset of the chunk that the drain has handed it */
    uint16_t stall_unwritten;        /* it has waited, and has not said so yet; the thread's alone */
    _Atomic uint16_t gap_waited_ms;  /* how long it has waited in vain, since its last chunk */

    /* Where the handle of the zone at each depth is kept, or 0. Only the thread reads these. */
    alignas(64) union {
        _Atomic uintptr_t holders[WRITER_HOLDERS];
        uint64_t same_size_everywhere[WRITER_HOLDERS];
    };
} pool_writer;

/* Followed by the texts of a site_record, none with a NUL. */
typedef struct {
    _Atomic uint32_t next; /* in the program's hash chain */
    uint32_t line, color;
    uint16_t name_size, function_size, file_size, qualified_size;
} pool_site;

/* A note in the arena: that a site's zones are left out from that time on, or that the site's name is the patterns of
 * the option that its function names. Notes are a list, and not records, so that none is ever dropped, and so that
 * forks and later sessions have them too. */
typedef enum { ABSENT_CULLED, ABSENT_SKIPPED, ABSENT_BY_PATTERNS } absence_cause;

typedef struct {
    uint32_t earlier; /* the place of the note before, or 0 */
    uint32_t site, cause;
    alignas(8) uint64_t time_ns;
} pool_absence;

/* Stands for every site that the arena had no room for. */
enum { POOL_SITE_OVERFLOW = 1, POOL_FIRST_SITE = 2 };

_Static_assert(sizeof(pool_facts) == 144 && sizeof(pool_header) == 256, "shared layout");
_Static_assert(sizeof(pool_writer) == 1024 && offsetof(pool_writer, state) == 64, "shared layout");
_Static_assert(sizeof(pool_site) == 20, "shared layout");

/* Where everything lies, in bytes from the header. Each side works it out from the shape. */
typedef struct {
    uint32_t writer_bits, exiting_bits, large_bits, small_bits;
    uint32_t writers, arena, large_chunks, small_chunks;
    uint32_t size;
} pool_layout;

enum { POOL_AREAS = 4 };

typedef struct {
    pool_header *header;
    pool_shape shape;
    pool_layout layout;
    /* The program's alone: up to which offset it has mapped each area, and a lock over mapping more. */
    uint32_t mapped[POOL_AREAS], growing;
} pool;

/* False if the shape is past the limits. */
bool ztk_pool_layout(pool_shape shape, pool_layout *layout);

static inline void *pool_at(const pool *p, uint32_t offset)
{
    return (char *)p->header + offset;
}

static inline uint32_t pool_writer_offset(const pool *p, uint32_t index)
{
    return p->layout.writers + index * (uint32_t)sizeof(pool_writer);
}

static inline pool_writer *pool_writer_at(const pool *p, uint32_t index)
{
    return pool_at(p, pool_writer_offset(p, index));
}

static inline uint32_t pool_chunk_size(const pool *p, uint32_t offset)
{
    return offset < p->layout.small_chunks ? LARGE_CHUNK_BYTES : SMALL_CHUNK_BYTES;
}

/* The start of the chunk that holds the byte at that offset. */
static inline uint32_t pool_chunk_of(const pool *p, uint32_t offset)
{
    return offset - ((offset - p->layout.large_chunks) & (pool_chunk_size(p, offset) - 1));
}

/* The chunk's index in its bitmap, and where that is. */
static inline uint32_t pool_chunk_index(const pool *p, uint32_t chunk, uint32_t *bitmap)
{
    bool large = chunk < p->layout.small_chunks;
    *bitmap = large ? p->layout.large_bits : p->layout.small_bits;
    return (chunk - (large ? p->layout.large_chunks : p->layout.small_chunks)) / pool_chunk_size(p, chunk);
}

/* Release: what the last owner did to the thing comes before its next owner's taking it. */
static inline void pool_clear_bit(const pool *p, uint32_t bitmap, uint32_t index)
{
    _Atomic uint32_t *words = pool_at(p, bitmap);
    atomic_fetch_and_explicit(&words[index / 32], ~(1U << index % 32), memory_order_release);
}

static inline void pool_free_chunk(const pool *p, uint32_t chunk)
{
    uint32_t bitmap;
    uint32_t index = pool_chunk_index(p, chunk, &bitmap);
    pool_clear_bit(p, bitmap, index);
}

/* ---- Words ----
 *
 *   bits 63..32: the clock's low half    31..8: a site    7..0: a kind
 *
 * The kind's range gives a record's length, so that a drain can pass over kinds that it does not know. */
typedef enum {
    WORD_END = 0,
    WORD_BEGIN = 1,
    WORD_END_AGAIN = 2,
    WORD_UNWIND = 3,     /* in the site's place, how many open zones turn out to have been skipped */
    WORD_CLOCK_HIGH = 4, /* in the clock's place, its new high half */
    WORD_LINK = 5,       /* in the clock's place, the next chunk's offset in the pool */
    WORD_FRAME = 6,
    WORD_MESSAGE_LITERAL = 7,
    WORD_SNAPSHOT = 8,
    WORD_THREAD_EXIT = 9,
    WORD_FRAME_BEGIN = 10,
    WORD_FRAME_END = 11,
    WORD_DISCARD = 12,
    WORD_FIBER_LEAVE = 13, /* in the site's place, 1 if the fiber is not suspended but runs on unseen */
    WORD_STALL = 14,       /* the thread has waited for a chunk since the record before */
    WORD_STRANDED = 62,    /* that site's innermost function is left on another stack, so its end will not be seen */
    WORD_RETURNED = 63,    /* that site's innermost function has returned, while a zone inside it is still open */

    WORD_FIRST_OF_TWO = 64,
    WORD_END_OUTER = 64,    /* the second word is how many zones are still open inside the one that ends */
    WORD_FIBER_ENTER = 65,  /* the second word is the fiber's id */
    WORD_SCRIPT_CLOSE = 72, /* the second word is a script_close, and above bit 32 ztk_script_close's `alike` */
    WORD_RECOLOR = 77,      /* the second word is the new colour of the innermost open zone of that site */
    WORD_COUNTER = 97, /* the second word is where in the pool the thread's total is; 0 only declares the counter */
    /* 80 to 103 and 136 to 143 are the events that have numbers: see word_for_event. */

    WORD_FIRST_OF_THREE = 128,
    WORD_FIRST_OF_FOUR = 160,

    /* The second word is the size of what follows it, and above bit 32 its text_flags. */
    WORD_FIRST_SIZED = 192,
    WORD_CHUNK_START = 192, /* in the site's place, the session */
    WORD_BEGIN_NAMED = 193,
    WORD_TEXT = 194,
    WORD_MESSAGE = 195,
    WORD_THREAD_NAME = 196,
    WORD_SYSTEM_THREAD_NAME = 197,
    WORD_LINK_TEXT = 198,
    WORD_APP_INFO = 199,
    WORD_GPU = 208,        /* see pool_gpu.h */
    WORD_STACK = 210,      /* code_addresses, whose modules are sites of the pool */
    WORD_RENAME = 218,     /* of the innermost open zone of that site */
    WORD_WAIT_BEGIN = 220, /* these two are in waits.h */
    WORD_WAIT_END = 221,
    WORD_TRACEPOINT = 244, /* format/tracepoint.h describes the sites of these three */
    WORD_TRACEPOINT_ENTRY = 245,
    WORD_TRACEPOINT_EXIT = 246,
} word_kind;

/* How a script's zone is closed, if it is still open. The last is an end that had no zone. */
typedef enum { CLOSE_ENDED, CLOSE_SKIPPED, CLOSE_UNFINISHED, CLOSE_STRAY } script_close;

static inline word_kind word_for_event(event_kind kind)
{
    return (word_kind)(kind + (kind < EVENT_FIRST_PAIR ? 64 : 96));
}

/* The event that a record with numbers becomes as it stands; EVENT_END for any other record. */
static inline event_kind event_for_word(uint32_t kind)
{
    if (kind >= word_for_event(EVENT_FIRST_NUMBER) && kind < word_for_event(EVENT_SUSPENDED))
        return (event_kind)(kind - 64);
    if (kind == word_for_event(EVENT_WAKE))
        return EVENT_WAKE;
    if (kind == word_for_event(EVENT_WOKEN) || kind == word_for_event(EVENT_SAME_OBJECT))
        return (event_kind)(kind - 96);
    return kind == word_for_event(EVENT_ALLOC) || kind == word_for_event(EVENT_REALLOC_END) ? (event_kind)(kind - 96)
                                                                                            : EVENT_END;
}

/* What is attached to a zone needs no time of its own, and spares the clock: it takes that of the record before. */
static inline bool word_is_timeless(uint32_t kind)
{
    return kind == WORD_TEXT || kind == WORD_LINK_TEXT || kind == WORD_TRACEPOINT_ENTRY ||
           (kind >= word_for_event(EVENT_VALUE_SIGNED) && kind <= word_for_event(EVENT_LINK));
}

static inline bool word_is_tracepoint(uint32_t kind)
{
    return kind >= WORD_TRACEPOINT && kind <= WORD_TRACEPOINT_EXIT;
}

enum { TEXT_WAS_CUT = 1, TEXT_WAS_NULL = 2 };

/* The first record of every chunk: all that the drain needs to pick up from here. After a gap, or at the start of a
 * session, the thread is in no fiber unless the next record enters one. In the place of a text's flags stands the
 * writer's gap_waited_ms. */
typedef struct {
    uint32_t ticks_high;
    uint16_t gap_ends, gap_begins; /* these three are the writer's, for the gap that this chunk ends */
    uint64_t gap_ticks;
    uint64_t lost; /* the writer's count for LOSS_POOL_FULL */
} chunk_start;

_Static_assert(sizeof(chunk_start) == 24, "shared layout");
/* After the start, a fiber's entry, the clock's high half and a stall; and before the link. */
_Static_assert(16 + sizeof(chunk_start) + 16 + 16 + 16 + TEXT_LIMIT + 8 <= SMALL_CHUNK_BYTES,
               "any record fits any chunk");

static inline uint32_t sized_record_bytes(uint32_t size)
{
    return 16 + ((size + 7) & ~7U);
}

/* ---- The program's greeting to the recorder, which carries the pool's descriptor ---- */

enum { RECORDER_KEY_BYTES = 32 };

/* ZONETICK_RECORDER is the recorder's key followed by the name of its socket. A program that has lost the variable
 * knows only the name, and gives RECORDER_NO_KEY. */
#define RECORDER_NO_KEY "00000000000000000000000000000000"
#define RECORDER_VARIABLE "ZONETICK_RECORDER"

typedef struct {
    char key[RECORDER_KEY_BYTES];
    uint32_t pool_version;
} recorder_greeting;

/* A program that cannot use the socket keeps the descriptor open, sets the pool's `offer` to this, and waits. Then
 * either the recorder changes that to OFFER_TAKEN, or the program to OFFER_NONE. */
enum { OFFER_NONE = 0, OFFER_TAKEN = 1 };

static inline uint32_t offer_for(const char *recorder_name)
{
    uint32_t hash = 0;
    while (*recorder_name)
        hash = hash * 31 + (unsigned char)*recorder_name++;
    return hash | 1U << 31;
}

#endif
