/* Reads traces: their events, and the statistics that `zonetick stats` gives. Link zonetick-trace; in CMake,
 * zonetick::trace. It has nothing to do with the switch, or with the client.
 *
 * A trace is read as it is needed, so its size does not matter. Damage is no error: what is sound is given, and
 * `complete` says whether that was all. One handle serves one thread at a time.
 *
 * Strings end in a NUL, are never NULL, and hold whatever bytes the program gave. Times are nanoseconds from the start
 * of the recording. The library makes the structs that it gives, and later versions add members at their ends. */
#ifndef ZTK_READ_TRACE_H
#define ZTK_READ_TRACE_H

#include "detail/core.h"

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules, which cannot all be met at once. */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Opening ---- */

typedef struct ztk_trace ztk_trace;

/* It takes Chrome's trace JSON too, by way of a scratch file. NULL if it cannot be read. */
ZTK_API ztk_trace *ztk_trace_open(const char *path);

/* Takes NULL too. */
ZTK_API void ztk_trace_close(ztk_trace *trace);

/* A sentence on why the calling thread's last call that failed did so. */
ZTK_API const char *ztk_trace_error(void);

typedef struct ztk_trace_info {
    int complete; /* it ended cleanly, and no block is missing or damaged */
    uint64_t duration_ns;
    uint64_t processes, threads;
    uint64_t zones, unfinished_zones, spans, frames, messages;
    uint64_t lost_events;
    uint64_t problems; /* mistakes in the instrumentation, which `zonetick info` lists */
} ztk_trace_info;

/* It checks every block. The result lasts as long as the trace; NULL from inside a walk. */
ZTK_API const ztk_trace_info *ztk_trace_check(ztk_trace *trace);

/* ---- What to read ---- */

/* Bits, so that a walk can be of several. Later versions add more. */
typedef enum ztk_event_kind {
    ZTK_EVENT_ZONE = 1,
    ZTK_EVENT_FRAME = 2,
    ZTK_EVENT_SPAN = 4, /* `id` is its own */
    ZTK_EVENT_GPU_ZONE = 8,
    ZTK_EVENT_MESSAGE = 16,  /* the name is its severity */
    ZTK_EVENT_PLOT = 32,     /* `value` is the point */
    ZTK_EVENT_MEMORY = 64,   /* of the pool with that name: `text` is the step, `id` the address, `amount` the bytes */
    ZTK_EVENT_LOCK = 128,    /* `text` is the step, and `id` the address */
    ZTK_EVENT_COUNTER = 256, /* `amount` is the thread's ticks since its last such event */
    ZTK_EVENT_TRACEPOINT = 512, /* the function is its provider, and the arguments its fields */
    ZTK_EVENT_LOSS = 1024       /* `amount` events were dropped; the name is the cause */
} ztk_event_kind;

#define ZTK_EVENT_ALL 0xFFFFFFFFu

/* Start from ZTK_FILTER_INIT, which lets all through, as NULL in a filter's place does. */
typedef struct ztk_filter {
    size_t size;            /* sizeof(ztk_filter), so that the struct can grow */
    int64_t from_ns, to_ns; /* from is in, to is out. What has a duration belongs to the range in which it ends */
    const char *thread;     /* NULL, or a thread's name or id; it is an error if there is none such */
    const char *name;       /* NULL, or what names must contain, in any case */
    int exact;              /* of statistics: exact percentiles, which reads every event; else within 2% */
} ztk_filter;

#define ZTK_FILTER_INIT {sizeof(ztk_filter), INT64_MIN, INT64_MAX, ZTK_I_NULL, ZTK_I_NULL, 0}

/* ---- Events ---- */

typedef enum ztk_event_state {
    ZTK_STATE_FINISHED = 0,
    ZTK_STATE_UNFINISHED = 1, /* still open at the end, so its duration is a lower bound */
    ZTK_STATE_FLAWED = 2      /* never ended, ended twice, half lost or unreliable; its duration means nothing */
} ztk_event_state;

/* A zone's value, a link to a request, or a tracepoint's field. Numbers are spelt exactly. */
typedef struct ztk_event_argument {
    const char *key, *value;
} ztk_event_argument;

/* A zone is one event here, which comes when it ends. Members that a kind does not have are 0 or empty. */
typedef struct ztk_event {
    ztk_event_kind kind;
    ztk_event_state state;
    const char *name, *function, *file;
    uint32_t line;
    int32_t color; /* 0xRRGGBB, or -1 */

    const char *host, *process;
    const char *thread; /* or the fiber, the set of frames, or the GPU's queue */
    uint64_t process_id, thread_id;
    uint32_t track; /* tells each of those from the others in this trace */

    uint32_t depth;     /* how many zones enclose it */
    const char *parent; /* the name of the innermost of them */
    int64_t time_ns;    /* of its begin */
    uint64_t duration_ns, self_ns;

    const char *text; /* a message; or a zone's texts, with line feeds between them */
    size_t text_size;
    const ztk_event_argument *arguments;
    size_t argument_count;
    double value;
    uint64_t id, amount;
} ztk_event;

/* The event and all that it points to last until the return. Return anything but 0 to end the walk. */
typedef int ztk_event_visitor(void *context, const ztk_event *event);

/* Visits the events of those kinds. Each track's come in the order of their ends, but tracks are interleaved in long
 * runs, and spans come after all else. Returns 1 if the visitor ended it, -1 on an error, and else 0. The visitor must
 * not use the same handle. */
ZTK_API int ztk_trace_walk(ztk_trace *trace, uint32_t kinds, const ztk_filter *filter, ztk_event_visitor *visitor,
                           void *context);

/* ---- Statistics ---- */

typedef struct ztk_stats_row {
    const char *name, *function, *file;
    uint32_t line;
    uint64_t count;
    uint64_t total_ns, self_ns; /* 0 for a plot */
    /* Nanoseconds; or for a plot those of its finite points, and NaN if it has none. */
    double mean, deviation, min, p50, p90, p99, max;
} ztk_stats_row;

typedef struct ztk_stats {
    int complete; /* the trace ended cleanly, and the blocks that were read were sound */
    uint64_t lost_events, unfinished_zones;
    size_t row_count;
    const ztk_stats_row *const *rows; /* by total time, longest first, and then by name */
} ztk_stats;

/* Of finished zones, frames, spans or GPU zones, or of plots. NULL on an error. Free it before closing the trace. */
ZTK_API ztk_stats *ztk_trace_stats(ztk_trace *trace, ztk_event_kind of, const ztk_filter *filter);

/* Takes NULL too. */
ZTK_API void ztk_stats_free(ztk_stats *stats);

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
