/* The drain: reads pools and makes a trace's stream of them. The program's own service thread and the recorder share
 * it.
 *
 * It trusts nothing in a pool. It reads each word once, checks what it read, and whatever it finds there gives batches
 * that are sound. Mistakes in the instrumentation become problems in the trace, and never stop it. */
#ifndef ZTK_DRAIN_DRAIN_H
#define ZTK_DRAIN_DRAIN_H

#include "drain/timebase.h"
#include "format/builder.h"
#include "format/pool.h"
#include "platform/cpu.h"

enum { RUN_TIME_NAME_LIMIT = 262144, RUN_TIME_NAME_LIMIT_BYTES = 8 << 20, FRAME_SET_LIMIT = 256 };

/* In all the batches being built. Past it, they are handed over early. */
enum { HELD_LIMIT_BYTES = 12 << 20 };

/* A short name that was given at run time, and the site that it became. */
typedef struct {
    uint32_t base, site;
    uint8_t size;
    char name[55];
} recent_name;

enum { RECENT_NAMES = 1024 };

/* How a recorder that has fallen behind drains on several threads. All of the drain runs under one lock, but for its
 * inner loop, which touches only one reader. */
typedef struct drain_sharing {
    void (*lock)(struct drain_sharing *sharing);
    void (*unlock)(struct drain_sharing *sharing);
    /* Called with the lock. Calls `take_turn` for each turn, on any thread and with the lock, and waits for all. */
    void (*share_turns)(struct drain_sharing *sharing, uint32_t count, void (*take_turn)(void *pass, uint32_t turn),
                        void *pass);
} drain_sharing;

/* What the pools of one trace share. */
typedef struct {
    stream stream;
    timebase timebase;
    recording_record recording;
    uint32_t run_time_names;
    size_t run_time_name_bytes;
    recent_name *recent_names; /* by hash; NULL until the first */
    size_t held_bytes;         /* in all the batches being built */
    bool snapshot_asked;       /* set by ZTK_SNAPSHOT, for whoever keeps a history to clear */
    /* 0, unless a history forgets the names that leave it. Then they have no limit, and a batch is handed over after so
     * many bytes of new ones, since the history can only let go of whole batches. */
    size_t name_bytes_a_batch, new_name_bytes;
    drain_sharing *sharing; /* NULL while one thread drains */
    char host[128], processor[CPU_NAME_BYTES];
} drain;

/* A fiber's track. While no zone is open on it, it may go to another fiber of the same name. */
typedef struct fiber {
    track_builder builder;
    struct fiber *next; /* in its hash chain, or among the spare ones */
    uint64_t id;
    uint32_t site;
    uint32_t runners; /* the threads that are in it: one, unless the program has made a mistake */
    size_t held_bytes;
    bool ran;     /* since the last flush */
    bool runs_on; /* it was left without being suspended */
} fiber;

typedef struct {
    fiber **chains;
    uint32_t chain_count, count;
    fiber **spare; /* by site */
    uint32_t spare_capacity;
    bool lost_events; /* a fiber may have missed ends, which are then no mistake of the program's */
} fiber_table;

typedef struct {
    uint32_t site, cell;
    uint64_t last, total; /* as the cell had it, and as the trace has */
} counter_reader;

/* The fibers that a thread will enter next, whose memory is being fetched. */
typedef struct {
    uint64_t ids[2];
    const uint64_t *next; /* the record after the last of those entries */
} fiber_forecast;

/* Records of one thread that were copied out of the pool, to be read later. */
typedef struct copied_piece {
    const uint64_t *at, *end; /* equal once it has been read */
    uint64_t round_ns;        /* all that any thread had written by then is in pieces of this round or an earlier */
    struct copied_piece *next_of_thread;
    struct copied_piece *next; /* these two are for whoever made the copy */
    uint64_t place;
} copied_piece;

/* The drain's side of one writer. */
typedef struct {
    track_builder builder; /* has no track until the thread's first event */
    uint32_t thread_id;
    uint32_t position; /* in the pool; 0 until the writer has a chunk */
    uint32_t bad_cursor;
    copied_piece *first_copy, *last_copy; /* what comes before `position` and is still to be read */
    fiber *fiber;                         /* that the thread is in, or NULL */
    /* A fiber's runs must be read in order, whichever threads they were on. So a reader stops before each, and goes on
     * only when it is let: see run_fibers_in_order. */
    bool stopped, let_in;
    uint64_t stopped_ns;
    uint64_t let_until_ns; /* no other thread has a run still to be read that began before this */
    fiber_forecast forecast;
    bool in_session; /* whether the chunk at `position` is of the session being drained */
    bool named, exited;
    bool among_waiters;
    bool had_long_run; /* of common records, the last time */
    uint64_t ticks_high;
    clock_piece piece;
    uint64_t shift_ns;               /* added to every time since the clock stepped back */
    uint64_t lost[LOSS_CAUSE_COUNT]; /* the writer's counts, as far as they are in the trace or predate it */
    size_t held_bytes;
    char system_name[16];
    bool waiting;       /* its innermost zone is a wait */
    uint32_t wait_site; /* of a wait whose end is still to come, though it may have been interrupted; or 0 */
    counter_reader *counters;
    uint32_t counter_count, counter_capacity;
} thread_reader;

typedef struct {
    uint64_t time_ns;
    uint64_t order; /* of its coming, which settles ties: an end and the next begin can share a tick */
    uint32_t set;
    word_kind kind;
} frame_mark;

typedef struct {
    track_builder builder;
    uint32_t site;
    word_kind last_mark;
} frame_set;

/* Any thread may end a frame, so the marks are put in order before they are made into zones on a track of their own. */
typedef struct {
    intern_table names;
    frame_set *sets;
    uint32_t set_capacity;
    frame_mark *marks; /* a heap */
    uint64_t marks_seen;
    uint32_t mark_count, mark_capacity;
} frame_sorter;

/* The trace's site for each of the pool's, or SITE_UNKNOWN until it is seen. */
typedef struct {
    _Atomic uint32_t *items;
    uint32_t count;
} site_table;

static inline uint32_t known_site(site_table sites, uint32_t key)
{
    return LIKELY(key < sites.count) ? PEEK(sites.items[key]) : SITE_UNKNOWN;
}

/* The drain's side of one pool. */
typedef struct {
    drain *drain;
    pool pool;
    pool_facts facts;
    uint32_t session;
    uint32_t process;
    uint64_t start_ns;
    bool joined_late;   /* zones may have been open before the session began */
    bool ids_are_local; /* the pool's process and thread ids mean the same to this process */
    bool keeps_chunks;  /* it leaves the pool as it is, so that another source can read all of it again */

    thread_reader *readers;
    uint32_t reader_count, reader_capacity;
    uint32_t next_reader;
    uint32_t *stopped; /* the readers that have */
    uint32_t stopped_count, stopped_capacity;
    uint32_t *waiters; /* the writers that have asked for a chunk, in their order from `next_waiter` on */
    uint32_t next_waiter, waiter_count, waiter_capacity;
    site_table sites;
    site_table outgrown_sites[8];       /* other threads' inner loops may still be reading these */
    struct recent_stack *recent_stacks; /* by hash; NULL until the first */
    frame_sorter frames;
    fiber_table fibers;
    struct gpu_table *gpu; /* NULL until the first such record */
    char info[TEXT_LIMIT];
    size_t info_size;
    track_builder process_track;
    uint64_t lost_without_writer;
    uint32_t warm_chunks;
    uint32_t last_absence; /* the newest that the trace has */

    uint64_t pass_bytes;    /* what a pass may read; 0 for the usual amount */
    uint64_t read_until_ns; /* if not 0, a pass reads only the copies of the rounds up to that one */
    uint64_t settled_ns;    /* a pass has read all that was written before this */
    uint64_t ended_ns;      /* when the process stopped writing, if that was before ztk_source_finish; or 0 */
} source;

/* `start_ns` is the trace's time 0. Reads the counter only if told that it is used. */
void ztk_drain_open(drain *d, stream_sink sink, uint64_t start_ns, bool counter_is_used);
void ztk_drain_end(drain *d, uint64_t end_ns);
void ztk_drain_free(drain *d);

/* Checks a mapping that claims to be a pool. */
bool ztk_pool_open(pool *p, pool_facts *facts, void *mapping, size_t size);

typedef struct {
    uint32_t session;
    uint32_t process; /* 0 for one that the trace does not have yet */
    bool reuses_pool; /* the session begins now, and not with the pool: what was lost before is not its loss */
    bool joined_late, ids_are_local;
} source_options;

void ztk_source_open(source *s, drain *d, const pool *p, const pool_facts *facts, source_options options);

typedef enum {
    PASS_IDLE,  /* found next to nothing */
    PASS_BUSY,  /* found enough that the next pass should come soon */
    PASS_BEHIND /* left some, or a thread is waiting for a chunk */
} pass_result;

/* Takes what the threads have written since the last pass, up to a few megabytes. */
pass_result ztk_source_pass(source *s);

/* How much of the pool is full, in percent; 100 while a thread waits. */
uint32_t ztk_source_fullness(const source *s);

/* Has all that the threads have written copied, a chunk or less at a time, and frees their full chunks. `copy` returns
 * a piece with its `at` and `end` set, or NULL if it cannot. False unless all was copied. */
typedef copied_piece *piece_copier(void *context, const uint64_t *at, size_t size);
bool ztk_source_copy_out(source *s, piece_copier *copy, void *context);

/* Ends `keeps_chunks`. */
void ztk_source_free_kept_chunks(source *s);

/* How long to rest after a pass, given the rest before it. */
uint64_t ztk_rest_after(pass_result result, uint64_t last_rest_ns);

/* Hands over all that the passes took. */
void ztk_source_flush(source *s);

/* Takes all that is left, closes what is open as unfinished, and frees the source's memory. */
void ztk_source_finish(source *s);

/* Records how the process ended. May follow ztk_source_finish. */
void ztk_source_describe(const source *s, process_ending ending, uint32_t status);

/* ---- Between the drain's own files ---- */

/* Reads records up to `end`, a link, or the start of a fiber's run. Returns where it stopped; NULL if it met nonsense.
 */
const uint64_t *ztk_read_records(source *s, thread_reader *r, const uint64_t *at, const uint64_t *end);

/* Does the same, faster, for as long as the records are of the commonest kinds and nothing is out of the ordinary. */
const uint64_t *ztk_read_common_records(site_table sites, const struct recent_stack *stacks, thread_reader *r,
                                        const uint64_t *at, const uint64_t *end);

/* Once, so that what was checked is what is used, whatever the program does to its pool meanwhile. */
static inline uint64_t read_word(const uint64_t *at)
{
    return *(const volatile uint64_t *)at;
}

/* chunks.c. Follows one writer for about that many bytes, and returns how many it read. It has caught up if they
 * are fewer, unless it has stopped. */
uint64_t ztk_follow_writer(source *s, uint32_t index, uint64_t budget);

static inline bool writer_has_more(const source *s, uint32_t index)
{
    uint32_t cursor = atomic_load(&pool_writer_at(&s->pool, index)->cursor);
    const thread_reader *r = &s->readers[index];
    return r->first_copy || (cursor != 0 && pool_writer_offset(&s->pool, index) + cursor != r->position);
}

/* Takes note of new writers, and lines up those that have asked for a chunk. Returns whether any has. */
bool ztk_meet_writers(source *s);

/* Frees the chunks of a writer that is gone. */
void ztk_free_last_chunks(source *s, uint32_t index);
void ztk_warm_chunks_ahead(source *s);

void ztk_reader_need_track(source *s, thread_reader *r);
void ztk_reader_describe(source *s, const thread_reader *r, text name);
void ztk_reader_close_open_zones(thread_reader *r, uint64_t time_ns);
void ztk_reader_set_system_name(source *s, thread_reader *r, text name);
void ztk_reader_apply_gap(source *s, thread_reader *r, const chunk_start *gap, uint32_t waited_ms, uint64_t time_ns);
void ztk_mark_loss(track_builder *b, loss_cause cause, uint64_t count, uint64_t since_ns, uint64_t time_ns);
void ztk_mark_stack(source *s, track_builder *b, uint32_t site, text addresses, uint64_t time_ns);
void ztk_forget_stacks(source *s);

/* Each is false if the record is not sound. `since_ns` is when the wait began, which may be before its record. */
bool ztk_wait_begin(source *s, thread_reader *r, uint32_t key, text payload, uint32_t frames, uint64_t since_ns);
bool ztk_wait_end(thread_reader *r, text payload, uint64_t time_ns);

/* A wait holds no other events. One that comes shows that a signal's handler runs, or that the thread was cancelled. */
void ztk_wait_interrupt(thread_reader *r, event_kind how, uint64_t time_ns);

void ztk_mark_problem(track_builder *b, const char *kind, uint32_t site, uint64_t time_ns);

/* The trace's site for one of the pool's; SITE_UNKNOWN if the pool holds no such site. */
uint32_t ztk_source_site(source *s, uint32_t key);

/* Makes that the key's site, which must be one that ztk_read_site takes. Returns the site, or SITE_UNKNOWN. */
uint32_t ztk_source_keep_site(source *s, uint32_t key, const site_record *site);
void ztk_source_forget_sites(source *s);
bool ztk_source_site_name(const source *s, uint32_t key, text *name);
bool ztk_site_is_function(const source *s, uint32_t key);
bool ztk_read_site(const source *s, uint32_t key, site_record *site);

/* `head` is the low half of the record's first word. False if the pool holds no such site. */
bool ztk_take_tracepoint(source *s, thread_reader *r, uint32_t head, uint64_t time_ns, text payload, uint32_t flags);

/* A site like `base` with a name given at run time. False, with a stand-in, if there are too many. */
bool ztk_source_named_site(source *s, uint32_t base, text name, uint32_t *site);

/* Call it after such a name has been given to a zone of that builder. */
void ztk_flush_for_names(drain *d, track_builder *b);

/* The text, or if it was cut or null what stands for it, in which case it is built in `space`. */
text ztk_marked_text(text t, uint32_t flags, char space[TEXT_LIMIT + 16]);

/* Where the thread's events go just now. */
static inline track_builder *builder_of(thread_reader *r)
{
    return r->fiber ? &r->fiber->builder : &r->builder;
}

void ztk_fiber_resume(source *s, thread_reader *r, uint64_t id, uint32_t key, uint64_t time_ns);

/* Takes note of one more fiber that is about to be entered, and fetches a step further for each of those before it. */
void ztk_fiber_foresee(const fiber_table *table, fiber_forecast *forecast, uint64_t id);
void ztk_fiber_suspend(source *s, thread_reader *r, uint64_t time_ns);

/* How many zones are open inside the one with that key that has `alike` more such around it. False if there is none. */
bool ztk_fiber_find_zone(const fiber *f, uint32_t key, uint32_t alike, uint64_t *inside);
void ztk_fibers_flush(source *s);
void ztk_fibers_finish(source *s, uint64_t now_ns);

/* Describes the notes of zones that are left out, as far as they are new. */
void ztk_absences_flush(source *s);

/* Takes a WORD_COUNTER. False if it is nonsense. */
bool ztk_counter_take(source *s, thread_reader *r, uint32_t key, uint64_t cell, uint64_t time_ns);
void ztk_counters_flush(source *s, uint32_t index);
void ztk_counters_finish(source *s, thread_reader *r, uint64_t time_ns);

bool ztk_frames_add(source *s, const thread_reader *r, word_kind kind, uint32_t key, uint64_t time_ns);
void ztk_frames_settle(source *s, uint64_t until_ns);
void ztk_frames_flush(source *s);

/* A frame that ZTK_FRAME_BEGIN left open is unfinished. The time after a last ZTK_FRAME is no frame. */
void ztk_frames_finish(source *s, uint64_t now_ns);
void ztk_frames_free(source *s);

void ztk_gpu_take(source *s, thread_reader *r, uint32_t key, text payload, uint32_t text_flags, uint64_t time_ns);
void ztk_gpu_settle(source *s, uint64_t until_ns);
void ztk_gpu_flush(source *s);
void ztk_gpu_finish(source *s);

#endif
