/* Metadata records: what the numbers in events stand for. A later record replaces an earlier one with its id. */
#ifndef ZTK_FORMAT_META_H
#define ZTK_FORMAT_META_H

#include "format/bytes.h"
#include "format/event.h"

enum { PROCESS_LIMIT = 1 << 22 };

/* A site's `color` is 0xRRGGBB, and above that its style, whose meaning depends on what it marks. */
enum { SITE_HAS_COLOR = 1 << 24, SITE_STYLE_SHIFT = 25 };
enum { PLOT_UNIT_MASK = 7, PLOT_STEPPED = 8 };
typedef enum { UNIT_NUMBER, UNIT_BYTES, UNIT_PERCENT, UNIT_NANOSECONDS } plot_unit;
typedef enum {
    SEVERITY_INFO,
    SEVERITY_TRACE,
    SEVERITY_DEBUG,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
    SEVERITY_FATAL
} severity;

/* How a lock's site names it: by the expression at some use, by a name given there, or where it is declared. */
typedef enum { LOCK_BY_EXPRESSION, LOCK_BY_NAME, LOCK_BY_DECLARATION } lock_naming;

typedef enum {
    META_RECORDING = 1,
    META_PROCESS = 2,
    META_TRACK = 3,
    META_SITE = 4,
    META_NAME = 8,
    META_SYMBOL = 9,
    META_CHECKPOINT = 11
} meta_kind;

typedef struct {
    uint64_t start_ns;      /* the time that reports call 0 */
    uint64_t start_wall_ns; /* the same moment, since 1970 */
    uint64_t end_ns;        /* 0 until the recording has ended */
    uint64_t from_ns;       /* if not 0, the trace holds only what came from then on */
    uint64_t origin;        /* of an import or a merge: a hash of what it was made from, which its parts keep */
    uint64_t sample_hz;     /* 0 if it was not sampled, or the rate is not known */
    uint64_t ends_early;    /* not 0 if a trim has left out the recording's end */
    text note;              /* how the trace came to be, if not as a plain recording */
    text labels;            /* each KEY=VALUE and a NUL */
} recording_record;

typedef enum {
    ENDING_UNKNOWN = 0, /* nothing was seen */
    ENDING_RUNNING = 1, /* it outlived the recording */
    ENDING_EXITED = 2,
    ENDING_SIGNALLED = 3,
    ENDING_EXEC = 4,
    ENDING_GONE = 5, /* it ended, and the system did not tell how */
} process_ending;

/* Why a process that should have been recorded was not. A trace that has such a process is not complete. */
typedef enum {
    UNRECORDED_NO = 0,
    UNRECORDED_NO_POOL = 1,      /* it had no memory or descriptor for its events */
    UNRECORDED_UNREACHABLE = 2,  /* it has the client, and its events did not get to the recorder */
    UNRECORDED_UNREADABLE = 3,   /* its pool came, and could not be read */
    UNRECORDED_LEFT_SCRIPT = 4,  /* a shell that outlived the recording */
    UNRECORDED_NOT_FOLLOWED = 5, /* a fork of a program that drains its own events */

    /* The preloaded library could not serve it. */
    UNRECORDED_STATIC = 6,
    UNRECORDED_PRIVILEGED = 7,
    UNRECORDED_OTHER_PROCESSOR = 8,
    UNRECORDED_OTHER_LIBC = 9,
    UNRECORDED_SANITIZED = 10,
    UNRECORDED_LOST_VARIABLES = 11,
    UNRECORDED_LIBRARY_UNREADABLE = 12,
    UNRECORDED_OWN_ALLOCATOR = 13,
    UNRECORDED_LIBRARY_APART = 14
} unrecorded_cause;

typedef struct {
    uint64_t pid, parent_pid;
    uint64_t start_ns;
    uint64_t clock;                       /* a clock_kind */
    uint64_t resolution_ps, zone_cost_ps; /* 0 if not measured */
    uint64_t ending;                      /* a process_ending */
    uint64_t status;                      /* the exit status or the signal */
    uint64_t joined_late;                 /* it may have done things before the recording began */
    uint64_t unrecorded;                  /* an unrecorded_cause */
    uint64_t lifetime_ns;                 /* from its start until it was seen to have ended; or 0 */
    text name, host;
    text info;      /* the application's own, an entry a line */
    text processor; /* these two are empty if they are not known */
    text build;     /* its executable's build id, in hexadecimal */
} process_record;

typedef enum {
    TRACK_THREAD = 0,
    TRACK_FRAMES = 1,
    TRACK_PROCESS = 2,
    TRACK_FIBER = 3,
    TRACK_GPU = 4,
    TRACK_LANE = 5, /* imported zones that cross those of the thread with its process, id and name */
    TRACK_SYSTEM = 6
} track_kind;

typedef struct {
    uint64_t process;
    uint64_t kind; /* a track_kind */
    uint64_t system_id;
    text name;
} track_record;

typedef enum {
    SITE_PLAIN = 0,
    SITE_FRAME = 1,
    SITE_PROBLEM = 2,
    SITE_SUSPENSION = 3,
    SITE_COUNTER = 4,
    SITE_TRACEPOINT = 5, /* its function is its provider */
    SITE_SCHEMA = 6,     /* a tracepoint's base; its name is no name, but describes the fields */
    SITE_GPU = 7,
    SITE_ARGUMENT = 8, /* of a text that starts with the site's name, which is its key, and ARGUMENT_SEPARATOR */
    SITE_MODULE = 9,
    SITE_GPU_NOTE = 11, /* no event has it: its name is a note on the GPU context that its function names */
    /* No event has these two. The zones of their base are not recorded: from the time that the name gives in decimal,
     * or at all. Without a base, the second has an option of the recording as its function, and its patterns as its
     * name. */
    SITE_CULLED = 12,
    SITE_SKIPPED = 13,
    SITE_WAIT = 15, /* of a zone in which a thread was blocked; its function is the call */
    /* Of links: where an imported flow starts, goes on and finishes. The function tells whose ids it counts in. */
    SITE_FLOW_START = 20,
    SITE_FLOW_STEP = 21,
    SITE_FLOW_FINISH = 22,
} site_kind;

#define ARGUMENT_SEPARATOR ": "

/* Stands for skipped zones whose names, given at run time, were too many to list. */
#define MANY_SKIPPED_NAME "(too many names)"

#define UNKNOWN_INLINED "?"

/* The colour of a site that stands for a function with hooks, and so for no marked zone. */
#define NAMED_FUNCTION_STYLE (UINT32_C(0x7E) << 25)

typedef struct {
    uint64_t kind; /* a site_kind */
    uint64_t base; /* if not 0, an earlier site, from which this one takes all but its kind and name */
    uint64_t line, color;
    text name, function, file;
    text qualified; /* the function as game::Audio::update; empty if it lies in no class or namespace */
    /* Of a function with hooks: the qualified names of those that were inlined into it, and into none before it, each
     * with a newline. UNKNOWN_INLINED if it has no debug information. */
    text inlined;
} site_record;

static inline text qualified_function(const site_record *site)
{
    return site->qualified.size > 0 ? site->qualified : site->function;
}

/* What people are shown: the name, or for a zone that is named after its function, that with its class. */
static inline text qualified_name(const site_record *site)
{
    return site->qualified.size > 0 && text_equal(site->name, site->function) ? site->qualified : site->name;
}

/* Whether that is the qualified name, or its end from some class on. */
static inline bool name_ends_in(text qualified, text wanted)
{
    const char *end = qualified.data + qualified.size - min_u64(wanted.size, qualified.size);
    return text_equal(qualified, wanted) ||
           (wanted.size > 0 && qualified.size >= wanted.size + 2 && memcmp(end - 2, "::", 2) == 0 &&
            memcmp(end, wanted.data, wanted.size) == 0);
}

/* For a name that a user gave: update, Audio::update and game::Audio::update all name the last. */
static inline bool site_is_named(const site_record *site, text wanted)
{
    text qualified = qualified_name(site);
    return text_equal(site->name, wanted) || (qualified.size > site->name.size && name_ends_in(qualified, wanted));
}

/* Of a function or a source file, for symbols to refer to. */
typedef struct {
    text name;
} name_record;

/* Its id is a module's site, and it replaces only a record that has its offset too. See trace/symbol_store.h. */
typedef struct {
    uint64_t offset, state;
    text frames;
} symbol_record;

/* Leads to a checkpoint of the heap. See trace/checkpoints.h. */
typedef struct {
    uint64_t offset;
    uint64_t at_ns;        /* of the latest event that it takes in */
    uint64_t unsettled_ns; /* of the earliest stack or realloc whose other half comes after it; else at_ns */
    text unused;
} checkpoint_record;

static inline unsigned site_style(const site_record *site)
{
    return site->color >> SITE_STYLE_SHIFT & 0x7F;
}

static inline bool site_tells_of_absence(const site_record *site)
{
    return site->kind == SITE_CULLED || site->kind == SITE_SKIPPED;
}

/* 0 for a site of any other kind than SITE_CULLED. */
static inline uint64_t culled_from_ns(const site_record *site)
{
    uint64_t ns = 0;
    for (size_t i = 0; site->kind == SITE_CULLED && i < site->name.size; i++)
        ns = ns * 10 + (unsigned char)(site->name.data[i] - '0');
    return ns % TIME_LIMIT_NS;
}

/* The style of a SITE_SUSPENSION. */
typedef enum { PAUSE_SUSPENSION = 0, PAUSE_STALL = 1, PAUSE_KINDS = 2 } pause_kind;

static inline bool site_is_pause(const site_record *site, pause_kind kind)
{
    return site->kind == SITE_SUSPENSION && site_style(site) == kind;
}

static inline bool runs_code(const track_record *track)
{
    return track->kind == TRACK_THREAD || track->kind == TRACK_FIBER || track->kind == TRACK_LANE;
}

typedef struct {
    meta_kind kind;
    uint32_t id;
    union {
        recording_record recording;
        process_record process;
        track_record track;
        site_record site;
        name_record name;
        symbol_record symbol;
        checkpoint_record checkpoint;
    };
} meta_record;

/* Appends the record's fields alone, which is all that tells one site from another. */
void ztk_meta_fields(bytes *out, const meta_record *record);

/* Appends a whole record, given its fields. */
void ztk_meta_append(bytes *out, meta_kind kind, uint32_t id, text fields);

/* Passes over records of unknown kinds. The record's texts point into the input. False at the end, or on failure. */
bool ztk_meta_next(scanner *in, meta_record *record);

#endif
