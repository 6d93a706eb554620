/* The two ways to a shared page: the viewer's button, and the export. */
#include "serve/share.h"

#include "base/scratch_file.h"
#include "platform/os.h"
#include "serve/server.h"
#include "trace/rewrite.h"

#include <errno.h>
#include <microhttpd.h>
#include <unistd.h>

void answer_share(page_request *r)
{
    note_list notes = {0};
    share_options options = {&notes, request_number(r, "source", 1), request_text(r, "address"),
                             request_text(r, "questions"), .site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1)};
    if (request_text(r, "from").size > 0)
        *vec_add(&options.focus) = (time_range){request_time(r, "from"), request_time(r, "to"),
                                                (uint32_t)request_number(r, "track", TRACK_LIMIT - 1)};
    if (request_text(r, "viewFrom").size > 0)
        *vec_add(&options.focus) = (time_range){request_time(r, "viewFrom"), request_time(r, "viewTo"), 0};
    if (!r->status && !notes_read(r->trace, r->trace_path, &notes, &r->why))
        r->status = MHD_HTTP_CONFLICT;
    if (!r->status)
        share_page(r, &options);
    vec_free(&options.focus);
    notes_free(&notes);
}

/* So that the page cannot hold anything from outside the range and its threads. NULL on failure. */
static trace *open_part(const export_job *job, error *e)
{
    int fd = scratch_file_open();
    int code = fd < 0 ? errno : 0;
    if (fd >= 0) {
        name_addresses(job->trace, (symbol_search){0}, false);
        trace_writer *out = trace_writer_open(fd, USUAL_INDEX_SHAPE);
        code = trace_trim_tracks(job->trace, job->range->from_ns, job->range->to_ns, job->range->tracks, out);
        trace_writer_free(out);
    }
    if (code == 0)
        return trace_open_descriptor(fd, job->trace_path, e);
    if (fd >= 0)
        close(fd);
    scratch_file_failed(code, e);
    return NULL;
}

/* The part numbers its tracks anew. 0 if it lacks that one. */
static int64_t track_in_part(const trace *whole, const trace *part, int64_t id)
{
    const track_record *track = catalog_track(&whole->catalog, (uint32_t)id);
    vec_each (const meta_record, record, &part->catalog.tracks.records) {
        const track_record *other = &record->track;
        if (other->kind == track->kind && other->system_id == track->system_id &&
            text_equal(other->name, track->name) &&
            catalog_process(&part->catalog, other->process)->pid ==
                catalog_process(&whole->catalog, track->process)->pid)
            return record->id;
    }
    return 0;
}

static void keep_notes_of_part(const export_job *job, const trace *part, note_list *list)
{
    uint32_t kept = 0;
    vec_each (written_note, note, &list->notes) {
        if (file_time(part, note->to_ns) < job->range->from_ns || file_time(part, note->from_ns) >= job->range->to_ns ||
            (note->track != 0 && !selects_track(job->range, (uint32_t)note->track)))
            continue;
        note->track = note->track ? track_in_part(job->trace, part, note->track) : 0;
        list->notes.items[kept++] = *note;
    }
    list->notes.count = kept;
}

int export_html(const export_job *job, error *e)
{
    const selection *range = job->range;
    bool is_part = range->tracks || range->from_ns > job->trace->from_ns || range->to_ns <= job->trace->end_ns;
    const char *slash = strrchr(job->trace_path, '/');
    source_roots roots;
    replays replayed;
    replays_open(&replayed);
    note_list notes = {0};
    page_request r = {.trace_name = slash ? slash + 1 : job->trace_path, .roots = &roots, .replays = &replayed};
    r.edition.version = 1;
    if (source_roots_open(&roots, export_setting_value(&job->settings, "source-root"), &r.why) &&
        notes_read(job->trace, job->trace_path, &notes, &r.why))
        r.trace = is_part ? open_part(job, &r.why) : job->trace;
    if (r.trace && is_part)
        keep_notes_of_part(job, r.trace, &notes);
    bytes part = {0};
    if (is_part)
        format_range(&part, job->asked);
    share_options options = {&notes, export_setting_value(&job->settings, "source") != NULL, text_of(""),
                             .questions = text_of(""), .part = bytes_text(&part)};
    if (r.trace && !share_page(&r, &options) && job->left_out)
        bytes_printf(job->left_out, "the timeline's detail, but around the slowest calls and the notes, to stay within "
                                    "10 MB; --from and --to choose a part");
    int code = r.trace && !r.status ? ztk_os_write_all(job->fd, r.body.data, r.body.size) : -1;
    *e = r.why;
    if (is_part)
        trace_close(r.trace);
    ztk_bytes_free(&r.body);
    ztk_bytes_free(&part);
    notes_free(&notes);
    replays_close(&replayed);
    source_roots_free(&roots);
    return code;
}
