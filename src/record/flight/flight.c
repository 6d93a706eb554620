#include "record/flight/flight.h"

#include "base/output.h"
#include "base/units.h"
#include "format/stacks.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "record/flight/history.h"
#include "record/series.h"
#include "trace/walker.h"

#include <stdio.h>

/* BURST snapshots may come at once. After that each needs a turn, and turns come twice as slowly each time, for as long
 * as the storm lasts. Of the triggers that find no turn, the worst has its snapshot held in memory until the next, and
 * the rest are counted. */
enum { BURST = 4, WRITERS = 2, REASON_BYTES = 300 };
#define FIRST_TURN_NS MILLISECONDS(2000)
#define SLOWEST_TURN_NS MILLISECONDS(600000)

/* The triggers that one snapshot answers. */
typedef struct {
    uint64_t count;
    double excess;    /* how many times its limit the worst one took; 1 for one that has no limit */
    char reason[160]; /* of the worst */
} triggers;

typedef struct {
    snapshot *snapshot; /* NULL while the job is free */
    os_thread thread;
    bool has_thread;
    _Atomic bool done;
    bytes path, first_path; /* a snapshot is no more open than the first of its name */
    bool replace, failed;
    char reason[REASON_BYTES];
    trace_totals totals;
    error error;
} save_job;

typedef struct {
    uint64_t longer_than_ns;
    bool is_frame;
} watched_site;

struct flight {
    flight_options options;
    series series;
    const observer *tell;
    history *history;
    walker walker;
    bool thread_lives; /* the batch's last switch holds until the next, so its block must stay as a zone's begin does */
    trace_totals totals;

    VEC(watched_site) sites; /* by id */
    VEC(bool) rule_matched;

    triggers pending, urgent; /* since the last snapshot was taken */
    triggers held;
    snapshot *held_snapshot;
    uint64_t passed_over;
    bool storm;
    unsigned turns;
    uint64_t turn_ns, next_turn_ns;

    save_job jobs[WRITERS];
    bool failed;
};

flight *flight_open(const flight_options *options, const char *path, bool replace, const observer *tell)
{
    flight *f = NEW(flight);
    *f = (flight){.options = *options, .tell = tell, .turns = BURST};
    series_open(&f->series, path, replace);
    if (f->series.number > 0)
        tell->notice("the snapshots up to number %s are of an earlier run; -f would replace them",
                     format_count(f->series.number).chars);
    f->history = history_open(options->keep_bytes);
    for (size_t i = 0; i < options->rule_count; i++)
        *vec_add(&f->rule_matched) = false;
    return f;
}

/* Returns whether it is the worst so far, and so is to give the reason. */
static bool count_trigger(triggers *t, double excess)
{
    t->count++;
    if (excess <= t->excess)
        return false;
    t->excess = excess;
    return true;
}

void flight_trigger(flight *f, const char *reason, bool urgent)
{
    triggers *t = urgent ? &f->urgent : &f->pending;
    if (count_trigger(t, 1))
        copy_name(t->reason, sizeof t->reason, reason);
}

bool flight_awaits_trigger(const flight *f)
{
    return f->pending.count + f->urgent.count == 0 && (f->turns > 0 || !f->held_snapshot);
}

kept_sites *flight_sites(flight *f)
{
    return history_sites(f->history);
}

size_t flight_name_bytes_a_batch(const flight *f)
{
    return (size_t)(f->options.keep_bytes / 8);
}

/* ---- Watching the events ---- */

static void watch_site(flight *f, uint32_t id, const site_record *site)
{
    watched_site watched = {UINT64_MAX, site->kind == SITE_FRAME};
    for (size_t i = 0; site->kind != SITE_PROBLEM && i < f->options.rule_count; i++) {
        if (site_is_named(site, f->options.rules[i].name)) {
            watched.longer_than_ns = min_u64(watched.longer_than_ns, f->options.rules[i].longer_than_ns);
            f->rule_matched.items[i] = true;
        }
    }
    while (f->sites.count <= id)
        *vec_add(&f->sites) = (watched_site){UINT64_MAX, false};
    f->sites.items[id] = watched;
}

static void add_metadata(void *context, text records)
{
    flight *f = context;
    scanner in = scanner_of(records);
    for (meta_record record; ztk_meta_next(&in, &record);) {
        if (record.kind == META_SITE)
            watch_site(f, record.id, &record.site);
    }
    history_add_metadata(f->history, records);
}

/* `duration_ns` is 0 for ZTK_SNAPSHOT. */
static void trigger_by_site(flight *f, uint32_t site, uint64_t duration_ns, double excess)
{
    if (!count_trigger(&f->pending, excess))
        return;
    text name = kept_sites_name(flight_sites(f), site);
    snprintf(f->pending.reason, sizeof f->pending.reason, "%.*s%s%s", (int)min_u64(name.size, 100), name.data,
             duration_ns ? " took " : "", duration_ns ? format_duration((double)duration_ns).chars : "");
}

static inline void check_zone(void *context, const finished_zone *zone)
{
    flight *f = context;
    if (zone->site >= f->sites.count)
        return;
    const watched_site *site = &f->sites.items[zone->site];
    *(site->is_frame ? &f->totals.frames : &f->totals.zones) += 1;
    if (UNLIKELY(zone->duration_ns > site->longer_than_ns))
        trigger_by_site(f, zone->site, zone->duration_ns,
                        (double)zone->duration_ns / (double)max_u64(site->longer_than_ns, 1));
}

static inline void check_other(void *context, const event *e)
{
    flight *f = context;
    if (e->kind == EVENT_SNAPSHOT)
        trigger_by_site(f, e->site, 0, 1);
    else if (e->kind == EVENT_LOST)
        f->totals.lost += event_word(e, 0);
    else if (e->kind == EVENT_SWITCH)
        f->thread_lives = switch_state(event_word(e, 0)) != THREAD_ENDED;
}

static void add_events(void *context, const batch *b)
{
    flight *f = context;
    f->thread_lives = false;
    walker_start(&f->walker, b);
    walker_run(&f->walker, check_zone, check_other, f);
    f->totals.events += b->count;
    history_add_batch(f->history, b, f->walker.depth > 0 || f->thread_lives);
    /* A busy program can fill the history several times over before the recorder next asks whether a snapshot is due.
     * So nothing is let go of while a trigger waits, and the snapshot is taken here if that goes too far. */
    if (f->pending.count > 0 && history_bytes(f->history) > f->options.keep_bytes + f->options.keep_bytes / 4)
        flight_save(f);
    if (f->pending.count == 0)
        history_make_room(f->history);
}

static void end_track(void *context, uint32_t track)
{
    history_end_track(((flight *)context)->history, track);
}

stream_sink flight_sink(flight *f)
{
    return (stream_sink){add_metadata, add_events, end_track, f};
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
    job->failed =
        !output_open_from(&file, job->path.data, job->replace, (char *[]){job->first_path.data, NULL}, &job->error);
    if (!job->failed) {
        trace_writer *writer = trace_writer_open(file.fd, USUAL_INDEX_SHAPE);
        char note[sizeof SNAPSHOT_NOTE + REASON_BYTES];
        snprintf(note, sizeof note, SNAPSHOT_NOTE "%s", job->reason);
        int code = snapshot_write(job->snapshot, note, SITES_IN_USE, writer);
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
        series_remove_old(&f->series);
        f->tell->saved(job->path.data, job->reason, &job->totals);
    }
    ztk_bytes_free(&job->path);
    ztk_bytes_free(&job->first_path);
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

static void start_job(flight *f, save_job *job, snapshot *taken, triggers *answered)
{
    job->snapshot = taken;
    job->replace = series_next(&f->series, &job->path);
    numbered_path(&job->first_path, f->series.path, 1);
    int size = snprintf(job->reason, sizeof job->reason, "%s", answered->reason);
    if (answered->count > 1)
        size += snprintf(job->reason + size, sizeof job->reason - (size_t)size, ", and %s more trigger%s",
                         format_count(answered->count - 1).chars, plural(answered->count - 1));
    if (f->passed_over > 0)
        snprintf(job->reason + size, sizeof job->reason - (size_t)size, "; the rate limit skipped %s no worse",
                 format_count(f->passed_over).chars);
    *answered = (triggers){0};
    f->passed_over = 0;
    job->has_thread = ztk_os_thread_start(&job->thread, write_snapshot, job) == 0;
    if (!job->has_thread)
        write_snapshot(job);
}

static void save_held(flight *f, save_job *job)
{
    start_job(f, job, f->held_snapshot, &f->held);
    f->held_snapshot = NULL;
}

static void pass_over_unless_worse(flight *f)
{
    f->storm |= f->pending.count > 0 && f->turns == 0;
    if (f->held_snapshot && f->pending.excess <= f->held.excess) {
        f->passed_over += f->pending.count;
        f->pending = (triggers){0};
    }
}

static void hold_if_worst(flight *f)
{
    pass_over_unless_worse(f);
    if (f->pending.count == 0)
        return;
    if (f->held_snapshot)
        snapshot_free(f->held_snapshot);
    f->passed_over += f->held.count;
    f->held_snapshot = snapshot_take(f->history);
    f->held = f->pending;
    f->pending = (triggers){0};
}

static void spend_turn(flight *f)
{
    save_job *job = free_job(f);
    if (job && f->held_snapshot && f->turns > 0) {
        f->turns--;
        save_held(f, job);
    }
}

bool flight_due(flight *f, uint64_t now_ns)
{
    earn_turns(f, now_ns);
    spend_turn(f);
    pass_over_unless_worse(f);
    return f->pending.count > 0 || (f->urgent.count > 0 && free_job(f));
}

void flight_save(flight *f)
{
    save_job *job = free_job(f);
    if (job && f->urgent.count > 0) {
        f->urgent.count += f->pending.count;
        f->pending = (triggers){0};
        start_job(f, job, snapshot_take(f->history), &f->urgent);
    } else {
        hold_if_worst(f);
        spend_turn(f);
    }
    history_make_room(f->history);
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
    if (f->held_snapshot)
        save_held(f, free_job(f));
    if (save) {
        if (f->urgent.count == 0) {
            f->urgent = f->pending;
            f->pending = (triggers){0};
        }
        if (f->urgent.count == 0)
            flight_trigger(f, "the recording ended", true);
        flight_save(f);
    }
    wait_for_jobs(f);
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
    series_free(&f->series);
    free(f);
    return sound;
}
