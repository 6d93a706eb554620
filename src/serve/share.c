#include "serve/share.h"

#include "query/reports/memory.h"
#include "query/scan/site_groups.h"
#include "query/timeline/instances.h"
#include "report/registry.h"
#include "serve/page.h"
#include "serve/routes.h"

#include <ctype.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <zlib.h>

#define ALL_TIME "from=-9007199254740991&to=9007199254740991"

enum {
    PAGE_LIMIT_BYTES = 10 * 1000 * 1000,
    FIRST_BUDGET = 1200000, /* in zones; every other part is given room in step with it */
    LEAST_BUDGET = 10000,
    SCANNED_ZONES = 30000000, /* by all the questions of one kind about single sites */
    ZONES_LIKE_A_SITE = 20,   /* such a question also reads the sums of every other site */
    FEWEST_SITES = 12,
    SITES_WITH_DETAIL = 8,
    CALLS_OF_CHOSEN_SITE = 10,
};

typedef struct {
    page_request *request;
    const share_options *options;
    trace *replay;
    tally tally;
    VEC(tally_row *) sites; /* with their finished zones or frames, or begun spans; the costliest first */
    uint64_t zones;
    range_list slowest;
    bytes zone_questions;
    bytes lines;
} sharing;

/* From name=value&... with percent escapes, to the form of a request's `parameters`. */
static void decode_parameters(bytes *out, const char *at)
{
    for (bool in_value = false; *at || in_value; at += *at != '\0') {
        char decoded = *at;
        if (!*at || *at == (in_value ? '&' : '=')) {
            decoded = '\0';
            in_value = !in_value;
        } else if (*at == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            decoded = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
            if (!decoded)
                continue;
        } else if (*at == '+') {
            decoded = ' ';
        }
        ztk_bytes_append(out, &decoded, 1);
    }
    ztk_bytes_append(out, "\0", 2);
}

/* A request like the one that is being served, whose answer goes after the question in the page's data. */
static void begin_answer(sharing *s, page_request *r, const char *question)
{
    *r = *s->request;
    r->connection = NULL;
    r->edition.live = false;
    r->tracks = (map){0};
    r->body = (bytes){0};
    r->json = (json_writer){.out = &r->body};
    bytes_printf(&r->body, "%s\n", question);
}

static void end_answer(sharing *s, page_request *r)
{
    if (!r->status)
        bytes_printf(&s->lines, "%s\n", bytes_c_string(&r->body));
    map_free(&r->tracks);
    ztk_bytes_free(&r->body);
}

static bool may_share(const sharing *s, const route *to)
{
    if (!to || strcmp(to->type, AS_JSON) != 0 || strcmp(to->path, CHANGING_ROUTE) == 0 || to->answer == answer_notes)
        return false;
    return s->options->with_source || (to->answer != answer_source && to->answer != answer_code);
}

/* A question that is refused is left out, and the page then says that it lacks it. */
__attribute__((format(printf, 2, 3))) static void ask(sharing *s, const char *format, ...)
{
    bytes question = {0};
    bytes path = {0};
    bytes parameters = {0};
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&question, format, arguments);
    va_end(arguments);
    size_t route_size = strcspn(bytes_c_string(&question), "?");
    bytes_printf(&path, "api/%.*s", (int)route_size, question.data);
    decode_parameters(&parameters, question.data + route_size + (route_size < question.size));
    const route *to = route_at(bytes_c_string(&path));
    page_request r;
    begin_answer(s, &r, question.data);
    r.parameters = (text){parameters.data, parameters.size - 2};
    if (to && asks_of_replay(&r, to))
        r.trace = s->replay;
    if (r.trace && may_share(s, to) && !trace_cancelled(s->request->trace))
        to->answer(&r);
    else
        r.status = MHD_HTTP_NOT_FOUND;
    end_answer(s, &r);
    ztk_bytes_free(&question);
    ztk_bytes_free(&path);
    ztk_bytes_free(&parameters);
}

static void ask_each_line(sharing *s, text lines)
{
    for (const char *at = lines.data, *end; at < lines.data + lines.size; at = end + 1) {
        end = memchr(at, '\n', (size_t)(lines.data + lines.size - at));
        end = end ? end : lines.data + lines.size;
        ask(s, "%.*s", (int)(end - at), at);
    }
}

/* ---- What deserves the room ---- */

static void add_site(void *sites, tally_row *row)
{
    if (tag_kind(row->tag) == EVENT_END || tag_kind(row->tag) == EVENT_SPAN_BEGIN)
        move_sums(sites, row);
}

/* Spans have no time here, and go last. */
static int costliest_first(const void *left, const void *right)
{
    const tally_row *a = *(tally_row *const *)left;
    const tally_row *b = *(tally_row *const *)right;
    if (tag_kind(a->tag) != tag_kind(b->tag))
        return tag_kind(a->tag) == EVENT_END ? -1 : 1;
    return a->whole.total != b->whole.total ? COMPARE(b->whole.total, a->whole.total) : COMPARE(a->tag, b->tag);
}

static void ask_about_zone(sharing *s, int64_t track, int64_t depth, int64_t begin_ns)
{
    bytes_printf(&s->zone_questions, "zone?track=%" PRId64 "&depth=%" PRId64 "&begin=%" PRId64 "\n", track, depth,
                 begin_ns);
}

static void add_slowest(sharing *s, uint32_t site, uint32_t count)
{
    instance_list found = {0};
    slowest_query(s->request->trace, &EVERYTHING, site, 0, TIME_LIMIT_NS, count, &found);
    vec_each (const instance, call, &found) {
        *vec_add(&s->slowest) = (time_range){call->begin_ns, call->begin_ns + call->duration_ns, call->track};
        ask_about_zone(s, call->track, call->depth, page_time(s->request, call->begin_ns));
    }
    vec_free(&found);
}

static int most_uneven_first(const void *left, const void *right)
{
    const tally_row *rows[] = {*(tally_row *const *)left, *(tally_row *const *)right};
    uint64_t excess_ns[2];
    for (size_t i = 0; i < 2; i++)
        excess_ns[i] = rows[i]->whole.max - rows[i]->whole.total / max_u64(rows[i]->count, 1);
    return excess_ns[0] != excess_ns[1] ? COMPARE(excess_ns[1], excess_ns[0]) : COMPARE(rows[0]->tag, rows[1]->tag);
}

static void add_slowest_of_first_sites(sharing *s, int (*order)(const void *, const void *))
{
    vec_sort(&s->sites, order);
    for (uint32_t i = 0; i < min_u64(s->sites.count, SITES_WITH_DETAIL); i++)
        add_slowest(s, tag_site(s->sites.items[i]->tag), i == 0 ? 3 : 1);
}

/* The slowest calls of the chosen site, of those whose worst call stands out most, and of the costliest; and the notes.
 */
static void choose_details(sharing *s)
{
    trace *t = s->request->trace;
    each_row(t, &EVERYTHING, &(row_sink){add_site, &s->tally, .sums_only = true});
    vec_each (tally_row *, row, &s->tally.rows) {
        *vec_add(&s->sites) = *row;
        s->zones += (*row)->count;
    }
    if (s->options->site != SITE_UNKNOWN)
        add_slowest(s, s->options->site, CALLS_OF_CHOSEN_SITE);
    add_slowest_of_first_sites(s, most_uneven_first);
    add_slowest_of_first_sites(s, costliest_first);
    vec_each (const written_note, note, &s->options->notes->notes) {
        *vec_add(&s->slowest) =
            (time_range){file_time(t, note->from_ns), file_time(t, note->to_ns), (uint32_t)note->track};
        if (note->track != 0)
            ask_about_zone(s, note->track, note->depth, note->from_ns);
    }
}

/* ---- The answers ---- */

static void ask_about_sites(sharing *s, uint64_t budget)
{
    uint64_t affordable = SCANNED_ZONES / max_u64(s->zones + (uint64_t)s->sites.count * ZONES_LIKE_A_SITE, 1);
    uint64_t most = min_u64(max_u64(affordable, FEWEST_SITES), budget / 1000);
    uint64_t asked[2] = {0, 0};
    vec_each (tally_row *, row, &s->sites) {
        uint32_t site = tag_site((*row)->tag);
        bool of_spans = tag_kind((*row)->tag) == EVENT_SPAN_BEGIN;
        if (asked[of_spans] < budget / 200)
            ask(s, "source?site=%u", site);
        if (asked[of_spans]++ >= most && site != s->options->site)
            continue;
        const char *of = of_spans ? "&of=spans" : "";
        ask(s, "durations?" ALL_TIME "&site=%u%s", site, of);
        ask(s, "slowest?" ALL_TIME "&site=%u%s&least=0&most=9007199254740991&limit=50", site, of);
        if (!of_spans && asked[0] <= affordable / 4)
            ask(s, "explain?" ALL_TIME "&site=%u&slow=0", site);
    }
    uint64_t tracepoints = 0;
    vec_each (const meta_record, record, &s->request->trace->catalog.sites.records) {
        if (record->site.kind == SITE_TRACEPOINT && tracepoints++ < most)
            ask(s, "firings?" ALL_TIME "&site=%u&limit=200", record->id);
    }
}

static void add_parameter(bytes *question, const char *name, text value)
{
    bytes_printf(question, "&%s=", name);
    for (size_t i = 0; i < value.size; i++)
        bytes_printf(question, "%%%02X", (uint8_t)value.data[i]);
}

/* Those with the most samples of their own. Each question reads all samples. */
static void ask_about_functions(sharing *s, uint64_t budget)
{
    trace *t = s->request->trace;
    sample_profile profile;
    sampled_list functions = {0};
    bytes question = {0};
    samples_query(t, &(code_scope){.range = EVERYTHING}, &profile);
    sampled_code_of(&profile, SAMPLES_BY_FUNCTION, &functions);
    uint64_t most = max_u64(min_u64(SCANNED_ZONES / max_u64(profile.samples, 1), budget / 24000), FEWEST_SITES);
    for (uint32_t i = 0; i < min_u64(functions.count, most); i++) {
        const stack_frame *frame = &functions.items[i].frame;
        question.size = 0;
        add_parameter(&question, "function", frame->function);
        add_parameter(&question, "module", catalog_site(&t->catalog, frame->module)->name);
        ask(s, "code?" ALL_TIME "&inside=0%s", bytes_c_string(&question));
    }
    ztk_bytes_free(&question);
    vec_free(&functions);
    sample_profile_free(&profile);
}

static void ask_about_trace(sharing *s, uint64_t budget)
{
    const trace *t = s->request->trace;
    ask(s, "trace?sites=0");
    ask(s, "activity?parts=512");
    ask(s, "replay");
    ask(s, "crashes");
    ask(s, "messages?" ALL_TIME "&last=0&limit=0");
    if (s->zones <= SCANNED_ZONES)
        ask(s, "check");
    for (const report_kind *const *kind = report_kinds; kind < report_kinds + report_kind_count; kind++) {
        /* Each request that is listed brings all its phases. */
        uint64_t limit = strcmp((*kind)->name, "requests") == 0 ? 50 : budget / 50;
        if (t->kinds & (*kind)->needs || kind == report_kinds || strcmp((*kind)->name, "frames") == 0)
            ask(s, "stats?" ALL_TIME "&of=%s&limit=%" PRIu64, (*kind)->name, limit);
    }
    for (int up = 0; up < 2; up++) {
        ask(s, "tree?" ALL_TIME "&up=%d", up);
        for (int i = 0; has_stacked_memory(t) && i < MEMORY_MEASURES; i++)
            ask(s, "memoryTree?" ALL_TIME "&measure=%d&up=%d", i, up);
        if (has_samples(t)) {
            ask(s, "sampleTree?" ALL_TIME "&inside=0&up=%d", up);
            ask(s, "stats?" ALL_TIME "&of=samples&by=%s&limit=%" PRIu64, up ? "line" : "stack", budget / 500);
        }
    }
}

static bool gather_lines(sharing *s, uint64_t budget)
{
    page_request r;
    s->lines.size = 0;
    begin_answer(s, &r, "layers");
    bool whole = reply_layers(&r, s->replay, &s->options->focus, &s->slowest, budget);
    end_answer(s, &r);
    begin_answer(s, &r, "shared");
    json_object(&r.json, NULL, JSON("address", s->options->address), JSON("whole", whole),
                JSON("withSource", s->options->with_source), JSON("part", text_if_any(s->options->part)),
                JSON("live", (bool)(s->request->edition.live && !s->request->trace->clean_end)));
    end_answer(s, &r);
    begin_answer(s, &r, "notes");
    reply_notes(&r, s->options->notes);
    end_answer(s, &r);
    ask_about_trace(s, budget);
    ask_about_sites(s, budget);
    if (s->options->with_source && has_samples(s->request->trace))
        ask_about_functions(s, budget);
    ask_each_line(s, bytes_text(&s->zone_questions));
    ask_each_line(s, s->options->questions);
    return whole;
}

/* ---- The page ---- */

static void add_base64(bytes *out, text data)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < data.size; at += 3) {
        uint8_t three[3] = {0};
        size_t size = (size_t)min_u64(data.size - at, 3);
        memcpy(three, data.data + at, size);
        uint32_t bits = (uint32_t)three[0] << 16 | (uint32_t)three[1] << 8 | three[2];
        char four[] = "====";
        for (size_t i = 0; i <= size; i++)
            four[i] = digits[bits >> (18 - 6 * i) & 63];
        ztk_bytes_append(out, four, 4);
    }
}

/* No text of the trace is in it but inside the base 64. Its policy lets it fetch nothing. */
static void write_page(bytes *out, text lines)
{
    bytes packed = {0};
    uLongf size = compressBound((uLong)lines.size);
    bytes_reserve(&packed, size);
    packed.size =
        compress2((Bytef *)packed.data, &size, (const Bytef *)lines.data, (uLong)lines.size, 5) == Z_OK ? size : 0;
    out->size = 0;
    bytes_printf(out,
                 "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                 "script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
                 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><title>zonetick</title>\n"
                 "<!-- The zonetick viewer, with Preact. Both are under the MIT licence. -->\n"
                 "<link rel=\"icon\" href=\"data:image/svg+xml;base64,");
    add_base64(out, page_icon_svg);
    bytes_printf(out, "\">\n<style>");
    bytes_add(out, page_main_css);
    bytes_printf(out, "</style></head>\n<body><noscript>This page needs JavaScript.</noscript>\n"
                      "<script id=\"shared\" type=\"text/plain\">");
    add_base64(out, bytes_text(&packed));
    bytes_printf(out, "</script>\n<script>");
    bytes_add(out, page_main_js);
    bytes_printf(out, "</script></body></html>\n");
    ztk_bytes_free(&packed);
}

bool share_page(page_request *r, const share_options *options)
{
    sharing s = {.request = r, .options = options};
    edition borrowed;
    pthread_mutex_lock(&r->replays->making);
    if (replays_update(r->replays, r->trace, &r->edition, &r->why))
        s.replay = readers_borrow(&r->replays->readers, &borrowed, &r->why);
    pthread_mutex_unlock(&r->replays->making);
    if (!s.replay) {
        r->status = MHD_HTTP_INSUFFICIENT_STORAGE;
        return false;
    }
    choose_details(&s);
    bool whole = false;
    for (uint64_t budget = FIRST_BUDGET; !r->status;) {
        whole = gather_lines(&s, budget);
        write_page(&r->body, bytes_text(&s.lines));
        if (r->body.size <= PAGE_LIMIT_BYTES)
            break;
        if (budget == LEAST_BUDGET)
            refuse(
                r, MHD_HTTP_INSUFFICIENT_STORAGE,
                "the trace's names, notes and figures alone take more than the 10 MB of a shared page; export a part "
                "of it with --from and --to");
        budget = max_u64(budget * PAGE_LIMIT_BYTES / r->body.size * 2 / 3, LEAST_BUDGET);
    }
    readers_return(&r->replays->readers, s.replay, &borrowed);
    tally_free(&s.tally);
    vec_free(&s.sites);
    vec_free(&s.slowest);
    ztk_bytes_free(&s.zone_questions);
    ztk_bytes_free(&s.lines);
    return whole;
}
