#include "convert/import/importer.h"

#include "base/scratch_file.h"
#include "base/units.h"
#include "convert/import/json_mend.h"
#include "platform/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_SORT_BYTES = 64 << 20 };

const import_change_name import_change_names[IMPORT_CHANGE_COUNT] = {
    [REPAIR_UNCLOSED] = {"unclosed_array", "the array had no closing bracket"},
    [REPAIR_CUT_SHORT] = {"cut_short",
                          "the file is cut short or damaged; the whole events of what could be unpacked were read"},
    [REPAIR_JSON] = {"mended_json", "events that were not valid JSON, but could be read"},
    [REPAIR_ORDER] = {"out_of_order", "begins and ends that went back in time, and were sorted"},
    [REPAIR_LANE] = {"crossing", "zones that cross their neighbours, put on lanes of their own"},
    [REPAIR_ROUNDING] = {"rounding", "zones that stuck out by a rounding error, and were made to fit"},
    [REPAIR_NO_END] = {"begin_without_end", "begins with no end, kept as unfinished zones"},
    [REPAIR_NO_DURATION] = {"no_duration", "complete events with no usable duration, kept as unfinished zones"},
    [REPAIR_END_NAME] = {"end_name_differs", "ends that did not name the innermost zone"},
    [REPAIR_NO_NAME] = {"no_name", "events with no name, called (unnamed)"},
    [REPAIR_SPAN_NO_END] = {"async_without_end", "async begins with no end, kept as unfinished spans"},
    [REPAIR_FLOW_NO_START] = {"flow_without_start", "flows with no start, kept from their first step"},
    [REPAIR_FLOW_NO_FINISH] = {"flow_without_finish", "flows that never finish, kept to their last step"},
    [REPAIR_TEXT_CUT] = {"text_cut", "events with overlong text or arguments, which were cut"},
    [REPAIR_TOO_MANY_NAMES] = {"too_many_names", "names and keys past the limit, kept as text"},
    [SKIP_UNREADABLE] = {"unreadable", "events that are not JSON"},
    [SKIP_TOO_LARGE] = {"too_large", "events of more than 16 MiB"},
    [SKIP_NO_TIME] = {"no_time", "events with no usable time"},
    [SKIP_LIMIT] = {"past_limit", "events past a limit on threads, counters, lanes or open zones"},
    [SKIP_STRAY] = {"not_an_event", "things that are not events"},
    [SKIP_NO_BEGIN] = {"end_without_begin", "ends with no begin"},
    [SKIP_SPAN_NO_BEGIN] = {"async_without_begin", "async ends with no begin"},
    [SKIP_FLOW_NO_ZONE] = {"flow_without_zone", "flow events with no zone to belong to"},
    [SKIP_NO_NUMBER] = {"counter_without_number", "counter values that are not numbers"},
    [SKIP_SAMPLE] = {"sample", "sample events"},
    [SKIP_OBJECT] = {"object", "object events"},
    [SKIP_MEMORY_DUMP] = {"memory_dump", "memory dumps"},
    [SKIP_PHASE] = {"other_phase", "events of other phases, such as clock syncs and contexts"},
    [SKIP_SECTION] = {"section", "sections beside the events: samples, stack frames, system traces"},
    [OMIT_THREAD_TIME] = {"thread_time", "thread times (tts, tdur) of events that are otherwise kept"},
    [OMIT_COLOR] = {"color", "colours (cname) of events that are otherwise kept"},
    [OMIT_STACK] = {"stack", "call stacks (sf, stack) of events that are otherwise kept"},
    [OMIT_SCOPE] = {"instant_scope", "global or process scopes of instants, which are kept on their threads"},
};

const char *const import_action_names[IMPORT_ACTION_COUNT] = {"repaired", "skipped", "omitted"};

void tell_progress(const importer *im, import_stage stage, uint64_t done, uint64_t total)
{
    if (im->options->progress)
        im->options->progress(im->options->context, stage, done, total);
}

static bool is_section(text key)
{
    static const char *const sections[] = {"\"samples\"", "\"stackFrames\"", "\"systemTraceEvents\"",
                                           "\"powerTraceAsString\""};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        found |= text_equal(key, text_of(sections[i]));
    return found;
}

/* A member of the outer object is read as if it were an event's argument. */
static void take_member(importer *im, chrome_parser *parser, const json_piece *member)
{
    const text parts[] = {text_of("{\"args\":{"), member->key, text_of(":"), member->value, text_of("}}")};
    bytes object = {0};
    for (size_t i = 0; i < COUNT_OF(parts) && !is_section(member->key); i++)
        bytes_add(&object, parts[i]);
    chrome_event e;
    if (object.size > 0 && chrome_parse(parser, bytes_text(&object), member->has_surrogate, &e))
        take_file_metadata(im, e.arguments);
    else if (member->value.size != 2) /* such as [], where nothing is lost */
        count_change(im, SKIP_SECTION);
    ztk_bytes_free(&object);
}

static int scratch_error(const importer *im)
{
    return im->halves && sorter_error(im->halves) ? sorter_error(im->halves) : sorter_error(im->records);
}

static void skip_unreadable(importer *im, const json_splitter *in, text event)
{
    import_report *r = im->report;
    if (r->changes[SKIP_UNREADABLE]++ > 0)
        return;
    const char *comma = json_decimal_comma(event);
    snprintf(r->first_unreadable, sizeof r->first_unreadable, "line %" PRIu64 " %s", json_split_line(in, comma),
             comma ? "has a number with a decimal comma, where JSON needs a point; write it in the C locale"
                   : "begins an event that is not JSON");
}

/* Gives the number of objects that had a phase. */
static uint64_t read_events(importer *im, json_splitter *in)
{
    struct stat status;
    uint64_t size = fstat(in->source.fd, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    uint64_t told = 0;
    uint64_t with_phase = 0;
    chrome_parser *parser = chrome_parser_new();
    for (json_piece piece; !scratch_error(im) && (piece = json_split_next(in)).kind != PIECE_END;) {
        chrome_event e;
        im->origin = im->origin * 31 + ztk_hash(piece.value);
        im->report->events += piece.kind != PIECE_MEMBER && piece.kind != PIECE_STRAY;
        if (piece.kind == PIECE_MEMBER) {
            take_member(im, parser, &piece);
        } else if (piece.kind == PIECE_STRAY || piece.kind == PIECE_TOO_LARGE) {
            count_change(im, piece.kind == PIECE_STRAY ? SKIP_STRAY : SKIP_TOO_LARGE);
        } else if (piece.kind == PIECE_BROKEN || !chrome_parse(parser, piece.value, piece.has_surrogate, &e)) {
            skip_unreadable(im, in, piece.value);
        } else if (piece.value.size == 2) {
            im->report->events--; /* {} is how many producers end the array without a spare comma */
        } else {
            with_phase += e.fields[FIELD_PHASE].data != NULL;
            take_event(im, &e);
        }
        if (in->source.taken != told)
            tell_progress(im, STAGE_READING, told = in->source.taken, size);
    }
    chrome_parser_free(parser);
    return with_phase;
}

static bool read_file(importer *im, json_splitter *in, const char *name, error *e)
{
    int first = json_split_first(in);
    bool is_json = first == '{' || first == '[';
    uint64_t with_phase = is_json ? read_events(im, in) : 0;
    bool cut_short = in->cut_short || in->source.broken;
    if (!is_json && json_split_sees_events(in))
        return fail(e,
                    "%s has text before its JSON, from line %" PRIu64 "; JSON has no comments or titles, so remove it",
                    name, json_split_line(in, NULL));
    if (in->source.failed)
        return fail(e, "cannot read %s: %s", name, in->source.cause.message);
    if (!is_json && in->source.compressed)
        return fail(e, "%s is compressed, and %s", name,
                    in->source.broken ? "is damaged, cut short, or packed with a larger window than is usual"
                                      : "holds no JSON; if it is a trace, unpack it first");
    if (!is_json)
        return fail(e, "%s is %s", name,
                    first < 0 ? "empty" : "not Chrome's trace JSON: it does not begin with { or [");
    if (with_phase == 0 && *im->report->first_unreadable)
        return fail(e, "%s has no readable event: %s", name, im->report->first_unreadable);
    if (with_phase == 0 && cut_short)
        return fail(e, "%s is cut short: it ends before its first whole event", name);
    if (with_phase == 0 && (!in->has_events || im->report->events > 0 || im->report->changes[SKIP_STRAY] > 0))
        return fail(e, "%s looks like JSON, but is not a Chrome trace: it has no %s", name,
                    in->has_events ? "readable event with a \"ph\"" : "\"traceEvents\" array");
    im->report->changes[REPAIR_CUT_SHORT] = cut_short;
    im->report->changes[REPAIR_UNCLOSED] = in->unclosed && !cut_short;
    return true;
}

static void describe_recording(importer *im)
{
    bytes note = {0};
    bytes_printf(&note, "imported from Chrome's trace JSON");
    for (import_change change = 0; change < IMPORT_CHANGE_COUNT; change++) {
        if (im->report->changes[change] > 0)
            bytes_printf(&note, "; %s %s: %s", import_action_names[action_of(change)], import_change_names[change].key,
                         format_count(im->report->changes[change]).chars);
    }
    uint64_t start_ns = im->is_ours ? min_u64(im->first_ns, FILE_ZERO_NS) : im->first_ns;
    /* A file that does not say when it began is placed by its own times, so that two from one clock can be merged. */
    uint64_t wall_ns = im->wall_ns + start_ns - FILE_ZERO_NS;
    if (wall_ns >= TIME_LIMIT_NS)
        wall_ns = start_ns - min_u64(start_ns, FILE_ZERO_NS);
    ztk_stream_describe(&im->stream, &(meta_record){META_RECORDING, 0,
                                                    .recording = {.start_ns = start_ns,
                                                                  .start_wall_ns = wall_ns,
                                                                  .end_ns = im->last_ns,
                                                                  .origin = im->origin | 1,
                                                                  .note = bytes_text(&note)}});
    ztk_bytes_free(&note);
}

static bool write_trace(importer *im, trace_writer *out, error *e)
{
    if (im->first_ns > im->last_ns)
        im->first_ns = im->last_ns = FILE_ZERO_NS;
    pair_halves(im);
    if (scratch_error(im))
        return scratch_file_failed(scratch_error(im), e);
    sorter_free(im->halves);
    im->halves = NULL;
    play_records(im);
    if (scratch_error(im))
        return scratch_file_failed(scratch_error(im), e);
    describe_tracks(im);
    describe_recording(im);
    ztk_stream_repeat_sites(&im->stream);
    ztk_stream_flush_metadata(&im->stream);
    bool whole = im->report->complete = im->report->changes[REPAIR_CUT_SHORT] == 0 && !im->was_incomplete;
    int code = im->stream.failed ? EOVERFLOW : trace_writer_end(out, whole ? TRACE_WHOLE : TRACE_CUT_SHORT);
    im->report->write_error = code;
    return code == 0 || fail(e, "cannot write the trace: %s", strerror(code));
}

bool import_chrome(int fd, const char *name, const import_options *options, trace_writer *out, import_report *report,
                   error *e)
{
    *report = (import_report){.imported = true};
    size_t sort_bytes = options->sort_bytes ? options->sort_bytes : USUAL_SORT_BYTES;
    importer im = {options,
                   report,
                   {.sink = trace_writer_sink(out)},
                   sorter_new(sort_bytes),
                   sorter_new(sort_bytes),
                   .first_ns = UINT64_MAX,
                   .step_ns = NS_PER_US};
    json_splitter in = {.source.fd = fd};
    bool done = read_file(&im, &in, name, e);
    json_split_free(&in);
    done = done && write_trace(&im, out, e);

    free_tracks(&im);
    free_names(&im);
    sorter_free(im.halves);
    sorter_free(im.records);
    ztk_stream_free(&im.stream);
    ztk_bytes_free(&im.scratch);
    ztk_bytes_free(&im.body);
    ztk_bytes_free(&im.encoded);
    ztk_bytes_free(&im.early_ends);
    return done;
}

bool needs_import(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    json_splitter in = {.source.fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
    if (in.source.fd < 0)
        return false;
    /* A trace whose first byte is damaged is still a trace. */
    char start[sizeof(preamble) + sizeof BLOCK_MARKER - 1];
    bool is_trace = pread(in.source.fd, start, sizeof start, 0) == sizeof start &&
                    memcmp(start + sizeof(preamble), BLOCK_MARKER, sizeof BLOCK_MARKER - 1) == 0;
    int first = is_trace ? -1 : json_split_first(&in);
    bool needed = first == '{' || first == '[' ||
                  (!is_trace && (in.source.compressed || in.source.failed || json_split_sees_events(&in)));
    close(in.source.fd);
    json_split_free(&in);
    return needed;
}

trace *open_any_trace(const char *path, const import_options *options, import_report *report, error *e)
{
    *report = (import_report){0};
    int in = needs_import(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : -1;
    if (in < 0)
        return trace_open(path, e);
    int fd = scratch_file_open();
    bool done = fd >= 0 || scratch_file_failed(errno, e);
    if (done) {
        trace_writer *out = trace_writer_open(fd, USUAL_INDEX_SHAPE);
        done = import_chrome(in, path, options, out, report, e);
        trace_writer_free(out);
    }
    if (report->write_error)
        scratch_file_failed(report->write_error, e);
    close(in);
    if (!done && fd >= 0)
        close(fd);
    return done ? trace_open_descriptor(fd, path, e) : NULL;
}
