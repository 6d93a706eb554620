#include "record/flight.h"

#include "base/map.h"
#include "base/output.h"
#include "base/units.h"
#include "format/stacks.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "record/history.h"
#include "trace/walker.h"

#include <stdio.h>
#include <unistd.h>

/* BURST snapshots may come at once. After that each needs a turn, and turns come twice as slowly each time, for as long
 * as the storm lasts. A trigger that finds no turn is counted, and the next snapshot says so. */
enum { BURST = 4, WRITERS = 2, REASON_BYTES = 300 };
#define FIRST_TURN_NS MILLISECONDS(2000)
#define SLOWEST_TURN_NS MILLISECONDS(600000)

typedef struct {
    snapshot *snapshot; /* NULL while the job is free */
    os_thread thread;
    bool has_thread;
    _Atomic bool done;
    bytes path;
    bool replace, failed;
    char reason[REASON_BYTES];
    trace_totals totals;
    error error;
} save_job;

typedef struct {
    uint64_t longer_than_ns;
    text name; /* enough of it for a message */
    bool is_frame;
} watched_site;

struct flight {
    flight_options options;
    const char *path;
    bool replace;
    const observer *tell;
    history *history;
    walker walker;
    bool thread_lives; /* the batch's last switch holds until the next, so its block must stay as a zone's begin does */
    trace_totals totals;

    VEC(watched_site) sites; /* by id */
    VEC(bool) rule_matched;
    arena texts;

    uint64_t triggers; /* since the last snapshot */
    uint64_t passed_over;
    bool urgent, storm;
    char reason[REASON_BYTES];
    unsigned turns;
    uint64_t turn_ns, next_turn_ns;

    uint64_t number;
    save_job jobs[WRITERS];
    bool failed;
};

flight *flight_open(const flight_options *options, const char *path, bool replace, const observer *tell)
{
    flight *f = NEW(flight);
    *f = (flight){.options = *options, .path = path, .replace = replace, .tell = tell, .turns = BURST};
    f->history = history_open(options->keep_bytes);
    for (size_t i = 0; i < options->rule_count; i++)
        *vec_add(&f->rule_matched) = false;
    return f;
}

void flight_trigger(flight *f, const char *reason, bool urgent)
{
    if (f->triggers++ == 0 || (urgent && !f->urgent))
        snprintf(f->reason, sizeof f->reason, "%s", reason);
    f->urgent |= urgent;
}

bool flight_awaits_trigger(const flight *f)
{
    return f->triggers == 0 && f->turns > 0;
}

/* ---- Watching the events ---- */

static void watch_site(flight *f, uint32_t id, const site_record *site)
{
    if (site->kind == SITE_PROBLEM)
        return;
    watched_site watched = {UINT64_MAX,
                            arena_copy(&f->texts, (text){site->name.data, (size_t)min_u64(site->name.size, 100)}),
                            site->kind == SITE_FRAME};
    for (size_t i = 0; i < f->options.rule_count; i++) {
        if (text_equal(f->options.rules[i].name, site->name)) {
            watched.longer_than_ns = min_u64(watched.longer_than_ns, f->options.rules[i].longer_than_ns);
            f->rule_matched.items[i] = true;
        }
    }
    while (f->sites.count <= id)
        *vec_add(&f->sites) = (watched_site){UINT64_MAX, text_of(""), false};
    f->sites.items[id] = watched;
}

static void take_metadata(void *context, text records)
{
    flight *f = context;
    scanner in = scanner_of(records);
    for (meta_record record; ztk_meta_next(&in, &record);) {
        if (record.kind == META_SITE)
            watch_site(f, record.id, &record.site);
    }
    history_add_metadata(f->history, records);
}

static inline void check_zone(void *context, const finished_zone *zone)
{
    flight *f = context;
    if (zone->site >= f->sites.count)
        return;
    const watched_site *site = &f->sites.items[zone->site];
    *(site->is_frame ? &f->totals.frames : &f->totals.zones) += 1;
    if (LIKELY(zone->duration_ns <= site->longer_than_ns))
        return;
    char reason[REASON_BYTES] = "";
    if (f->triggers == 0)
        snprintf(reason, sizeof reason, "%s took %s", site->name.data, spell_duration((double)zone->duration_ns).chars);
    flight_trigger(f, reason, false);
}

static inline void check_other(void *context, const event *e)
{
    flight *f = context;
    if (e->kind == EVENT_SNAPSHOT)
        flight_trigger(f, e->site < f->sites.count ? f->sites.items[e->site].name.data : "", false);
    else if (e->kind == EVENT_LOST)
        f->totals.lost += event_word(e, 0);
    else if (e->kind == EVENT_SWITCH)
        f->thread_lives = switch_state(event_word(e, 0)) != THREAD_ENDED;
}

static void take_events(void *context, const batch *b)
{
    flight *f = context;
    f->thread_lives = false;
    walker_start(&f->walker, b);
    walker_run(&f->walker, check_zone, check_other, f);
    f->totals.events += b->count;
    history_add_batch(f->history, b, f->walker.depth > 0 || f->thread_lives);
}

static void end_track(void *context, uint32_t track)
{
    history_end_track(((flight *)context)->history, track);
}

stream_sink flight_sink(flight *f)
{
    return (stream_sink){take_metadata, take_events, end_track, f};
}

trace_totals flight_totals(const flight *f)
{
    trace_totals totals = f->totals;
    totals.bytes = history_bytes(f->history);
    return totals;
}

/* ---- Saving ---- */

static void *write_snapshot(void *context)
{
    save_job *job = context;
    output_file file;
    job->failed = !output_open(&file, job->path.data, job->replace, &job->error);
    if (!job->failed) {
        trace_writer *writer = trace_writer_open(file.fd, USUAL_INDEX_SHAPE);
        int code = snapshot_write(job->snapshot, writer);
        job->totals = trace_writer_totals(writer);
        trace_writer_free(writer);
        job->failed = code ? !output_failed(&file, code, &job->error) : !output_commit(&file, &job->error);
        output_close(&file);
    }
    atomic_store(&job->done, true);
    return NULL;
}

static void collect(flight *f, save_job *job)
{
    if (job->has_thread)
        ztk_os_thread_join(job->thread);
    snapshot_free(job->snapshot);
    if (job->failed) {
        f->tell->notice("a snapshot is lost: %s", job->error.message);
        f->failed = true;
    } else {
        f->tell->saved(job->path.data, job->reason, &job->totals);
    }
    ztk_bytes_free(&job->path);
    memset(job, 0, sizeof *job);
}

static save_job *free_job(flight *f)
{
    save_job *found = NULL;
    for (save_job *job = f->jobs; job < f->jobs + WRITERS; job++) {
        if (job->snapshot && atomic_load(&job->done))
            collect(f, job);
        found = job->snapshot ? found : job;
    }
    return found;
}

static void earn_turns(flight *f, uint64_t now_ns)
{
    if (f->turns == BURST) {
        f->turn_ns = FIRST_TURN_NS;
        f->next_turn_ns = now_ns + f->turn_ns;
    } else if (now_ns >= f->next_turn_ns) {
        f->turns++;
        f->turn_ns = f->storm ? min_u64(2 * f->turn_ns, SLOWEST_TURN_NS) : max_u64(f->turn_ns / 2, FIRST_TURN_NS);
        f->next_turn_ns = now_ns + f->turn_ns;
        f->storm = false;
    }
}

bool flight_due(flight *f, uint64_t now_ns)
{
    earn_turns(f, now_ns);
    if (f->triggers > 0 && !f->urgent && f->turns == 0) {
        f->passed_over += f->triggers;
        f->triggers = 0;
        f->storm = true;
    }
    return free_job(f) && f->triggers > 0;
}

void flight_save(flight *f)
{
    save_job *job = free_job(f);
    do
        numbered_path(&job->path, f->path, ++f->number);
    while (!f->replace && access(job->path.data, F_OK) == 0);
    job->replace = f->replace;
    int size = snprintf(job->reason, sizeof job->reason, "%.150s", f->reason);
    if (f->triggers > 1)
        size += snprintf(job->reason + size, sizeof job->reason - (size_t)size, ", and %s more trigger%s",
                         spell_count(f->triggers - 1).chars, plural(f->triggers - 1));
    if (f->passed_over > 0)
        snprintf(job->reason + size, sizeof job->reason - (size_t)size, "; the rate limit passed over %s earlier",
                 spell_count(f->passed_over).chars);

    char note[REASON_BYTES + 16];
    snprintf(note, sizeof note, "snapshot: %s", job->reason);
    job->snapshot = snapshot_take(f->history, note);
    f->turns -= !f->urgent && f->turns > 0;
    f->triggers = f->passed_over = 0;
    f->urgent = false;
    job->has_thread = ztk_os_thread_start(&job->thread, write_snapshot, job) == 0;
    if (!job->has_thread)
        write_snapshot(job);
}

static void wait_for_jobs(flight *f)
{
    for (save_job *job = f->jobs + WRITERS; job-- > f->jobs;) {
        if (job->snapshot)
            collect(f, job);
    }
}

bool flight_close(flight *f, bool save)
{
    wait_for_jobs(f);
    if (save) {
        if (f->triggers == 0)
            flight_trigger(f, "the recording ended", true);
        flight_save(f);
        wait_for_jobs(f);
    }
    for (size_t i = 0; save && i < f->options.rule_count; i++) {
        if (!f->rule_matched.items[i])
            f->tell->notice("--save-if could never fire: no zone or frame named \"%.*s\" ran",
                            (int)f->options.rules[i].name.size, f->options.rules[i].name.data);
    }
    bool sound = !f->failed;
    history_free(f->history);
    walker_free(&f->walker);
    vec_free(&f->sites);
    vec_free(&f->rule_matched);
    arena_free(&f->texts);
    free(f);
    return sound;
}
