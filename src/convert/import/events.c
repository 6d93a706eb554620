/* From the events of the file to records. Our own exports are known by their categories, and get back more. */
#include "query/scan/events.h"
#include "convert/import/importer.h"
#include "convert/import/json_numbers.h"
#include "platform/clock.h"

#include <stdio.h>

#define FLOW_PREFIX "flow "
enum { FLOW_LABEL_BYTES = 80 };

#define US_LIMIT ((int64_t)(TIME_LIMIT_NS / NS_PER_US))
#define FILE_ZERO_US ((int64_t)(FILE_ZERO_NS / NS_PER_US))

typedef struct {
    importer *im;
    const chrome_event *event;
    char phase;
    uint64_t time_ns;
    int32_t rest_fs;
    uint32_t thread;
    text name;
} reading;

static bool is(text t, const char *word)
{
    return text_equal(t, text_of(word));
}

static text field(const reading *r, chrome_field which)
{
    return r->event->fields[which];
}

static bool is_set(text flag)
{
    return flag.size > 0 && !is(flag, "false") && !is(flag, "0");
}

static bool find_argument(const reading *r, const char *key, chrome_argument *out)
{
    for (scanner in = scanner_of(r->event->arguments); next_argument(&in, out);) {
        if (is(out->key, key))
            return true;
    }
    return false;
}

static record_head head_of(const reading *r, record_kind kind, uint32_t site)
{
    text name = field(r, FIELD_NAME);
    return (record_head){(uint16_t)kind, 0, r->thread, site, name.size ? (uint32_t)ztk_hash(name) | 1 : 0, 0, 0};
}

text encode_record(importer *im, record_head head, text body)
{
    im->encoded.size = 0;
    ztk_bytes_append(&im->encoded, &head, sizeof head);
    bytes_add(&im->encoded, body);
    return bytes_text(&im->encoded);
}

record record_of(text encoded)
{
    record r = {.body = {encoded.data + sizeof r.head, encoded.size - sizeof r.head}};
    memcpy(&r.head, encoded.data, sizeof r.head);
    return r;
}

/* At one time, the longest zone comes first and the marks last. */
void add_record(importer *im, uint64_t time_ns, uint64_t end_ns, record_head head, text body)
{
    sort_key key = {time_ns, ~end_ns, head.kind == RECORD_ZONE ? head.thread : 0};
    sorter_add(im->records, key, encode_record(im, head, body));
}

static void add_mark(const reading *r, record_head head, text body)
{
    add_record(r->im, r->time_ns, 0, head, body);
}

/* ---- Arguments ---- */

static bool add_value(importer *im, const chrome_argument *a)
{
    bool negative = a->value.size > 0 && a->value.data[0] == '-';
    uint64_t word;
    double real;
    event_kind kind = EVENT_VALUE_REAL;
    if (parse_whole((text){a->value.data + negative, a->value.size - negative}, &word) &&
        (!negative || word <= (uint64_t)INT64_MAX + 1)) {
        kind = negative || word <= INT64_MAX ? EVENT_VALUE_SIGNED : EVENT_VALUE_UNSIGNED;
        word = negative ? 0 - word : word;
    } else if (parse_real(a->value, &real)) {
        word = bits_of_real(real);
    } else {
        return false;
    }
    uint32_t site = site_of(im, &(site_record){.name = a->key});
    if (site != SITE_UNKNOWN)
        append_note(&im->body, kind, site, (text){(const char *)&word, sizeof word});
    return site != SITE_UNKNOWN;
}

static text format_argument(bytes *out, const chrome_argument *a)
{
    out->size = 0;
    if (!is(a->key, "text")) {
        bytes_add(out, a->key);
        bytes_add(out, text_of(ARGUMENT_SEPARATOR));
    }
    bytes_add(out, a->value);
    return bytes_text(out);
}

static void add_argument(importer *im, const chrome_argument *a)
{
    if (a->is_number && add_value(im, a))
        return;
    uint32_t site = SITE_UNKNOWN;
    if (!a->is_number && !is(a->key, "text"))
        site = site_of(im, &(site_record){.kind = SITE_ARGUMENT, .name = a->key});
    append_note(&im->body, EVENT_TEXT, site, format_argument(&im->scratch, a));
}

/* True if the argument was our own way of telling part of the site. */
static bool take_own_argument(chrome_argument *a, site_record *site)
{
    text prefix = {a->key.data, (size_t)min_u64(a->key.size, strlen("value."))};
    text rest = {prefix.data + prefix.size, a->key.size - prefix.size};
    if (is(prefix, "value.") && (is(rest, "text") || is_source_key(rest))) {
        a->key = rest;
        return false;
    }
    if (is(a->key, "source.function"))
        site->function = a->value;
    else if (is(a->key, "source.file"))
        site->file = a->value;
    else if (is(a->key, "source.color") && parse_whole(a->value, &site->color))
        site->color = (site->color & 0xFFFFFF) | SITE_HAS_COLOR;
    else
        return is(a->key, "source.line") && parse_whole(a->value, &site->line);
    return true;
}

static site_record site_with_source(const reading *r, text name)
{
    site_record site = {.name = name, .function = field(r, FIELD_CATEGORY), .file = field(r, FIELD_FILE)};
    parse_whole(without_zero_fraction(field(r, FIELD_LINE)), &site.line);
    return site;
}

/* A name past the limit becomes the first of the notes. */
static uint32_t named_site(const reading *r, const site_record *site)
{
    uint32_t id = site_of(r->im, site);
    if (id != SITE_UNKNOWN)
        return id;
    append_note(&r->im->body, EVENT_TEXT, SITE_UNKNOWN, site->name);
    return ztk_stream_site(&r->im->stream, &(site_record){.name = LITERAL_TEXT("(too many names)")});
}

/* ---- Ids ---- */

static chrome_field id_field(const reading *r, chrome_field usual)
{
    if (usual == FIELD_ID && field(r, FIELD_LOCAL_ID).data)
        return FIELD_LOCAL_ID;
    return usual == FIELD_ID && field(r, FIELD_GLOBAL_ID).data ? FIELD_GLOBAL_ID : usual;
}

static void add_id(const reading *r, bytes *out, text category, chrome_field usual)
{
    bool local = id_field(r, usual) == FIELD_LOCAL_ID;
    text id = without_zero_fraction(field(r, id_field(r, usual)));
    id_record made = {0};
    bool is_number = parse_whole(id, &made.number);
    if (!is_number)
        made.number = ztk_hash(id) >> 16;
    made.key = HASH_OF(made.number, is_number ? 0 : ztk_hash(id), ztk_hash(category), ztk_hash(field(r, FIELD_SCOPE)),
                       local ? thread_at(r->im, r->thread)->process : 0);
    ztk_bytes_append(out, &made, sizeof made);
}

/* The link's site tells `merge` which flows of other files may be this one. */
static uint32_t flow_site(const reading *r, const record_head *step, text category, chrome_field usual)
{
    importer *im = r->im;
    bytes *ids = &im->encoded;
    ids->size = 0;
    bytes_add(ids, category);
    if (field(r, FIELD_SCOPE).data)
        bytes_printf(ids, " in %s", field(r, FIELD_SCOPE).data);
    if (id_field(r, usual) == FIELD_LOCAL_ID)
        bytes_printf(ids, " of process %s", im->processes.items[thread_at(im, r->thread)->process - 1].id.data);
    site_kind kind = step->kind == RECORD_FLOW_START                                          ? SITE_FLOW_START
                     : step->kind == RECORD_FLOW_FINISH && !(step->flags & RECORD_MAY_REPEAT) ? SITE_FLOW_FINISH
                                                                                              : SITE_FLOW_STEP;
    return site_of(im, &(site_record){.kind = kind, .function = bytes_text(ids)});
}

static void add_flow_id(const reading *r, bytes *out, const record_head *step, text category, chrome_field usual)
{
    add_id(r, out, category, usual);
    text id = without_zero_fraction(field(r, id_field(r, usual)));
    char spelt[FLOW_LABEL_BYTES];
    snprintf(spelt, sizeof spelt, FLOW_PREFIX "%.*s", id.data ? (int)id.size : 1, id.data ? id.data : "0");
    text label = step->flags & RECORD_OWN_LABEL ? r->name : text_of(spelt);
    bool was_imported = strncmp(label.data ? label.data : "", FLOW_PREFIX, strlen(FLOW_PREFIX)) == 0;
    append_note(out, EVENT_LINK_TEXT, was_imported ? flow_site(r, step, category, usual) : SITE_UNKNOWN, label);
}

/* The newer kind of flow, which an event carries itself. A zone's is among its notes; any other's is bound by time. */
static void add_bound_flow(const reading *r, bool of_zone)
{
    bool in = is_set(field(r, FIELD_FLOW_IN));
    bool out = is_set(field(r, FIELD_FLOW_OUT));
    if (!field(r, FIELD_BIND_ID).data || !(in || out))
        return;
    bytes *flow = &r->im->scratch;
    record_head head = head_of(r, !in ? RECORD_FLOW_START : out ? RECORD_FLOW_STEP : RECORD_FLOW_FINISH, 0);
    head.flags = RECORD_MAY_REPEAT;
    head.name = 0;
    flow->size = 0;
    add_flow_id(r, flow, &head, text_of("bind_id"), FIELD_BIND_ID);
    if (of_zone)
        append_note(&r->im->body, EVENT_LINK, SITE_UNKNOWN, encode_record(r->im, head, bytes_text(flow)));
    else
        add_mark(r, head, bytes_text(flow));
}

/* ---- The phases ---- */

/* Leaves the notes in the importer's body. */
static uint32_t read_zone(const reading *r)
{
    bool ours = is(field(r, FIELD_CATEGORY), "zone");
    site_record site = site_with_source(r, r->name);
    site.function = ours ? text_of("") : site.function;
    scanner in = scanner_of(r->event->arguments);
    for (chrome_argument a; next_argument(&in, &a);) {
        if (!ours || !take_own_argument(&a, &site))
            add_argument(r->im, &a);
    }
    add_bound_flow(r, true);
    return r->phase == 'E' ? SITE_UNKNOWN : named_site(r, &site);
}

static void take_half(const reading *r)
{
    record_head head = head_of(r, r->phase == 'B' ? RECORD_BEGIN : RECORD_END, read_zone(r));
    add_half(r->im, r->time_ns, head, bytes_text(&r->im->body));
}

static void note_precision(importer *im, microseconds time)
{
    while (im->step_ns > 1 && (time.rest_fs != 0 || time.ns % (int32_t)im->step_ns != 0))
        im->step_ns /= 10;
}

/* The end is rounded, and not the duration, so that zones which meet in the file still meet. */
static int64_t nanoseconds_to_end(const reading *r, microseconds duration)
{
    int32_t rest_fs = r->rest_fs + duration.rest_fs;
    int64_t ns = duration.us * NS_PER_US + duration.ns;
    if (duration.rest_fs != 0)
        ns += (rest_fs >= FS_PER_NS / 2) - (rest_fs < -FS_PER_NS / 2);
    return ns < 0 ? 0 : ns;
}

static void take_complete(const reading *r)
{
    importer *im = r->im;
    record_head head = head_of(r, RECORD_ZONE, read_zone(r));
    microseconds duration;
    uint64_t end_ns = NEVER_NS;
    if (parse_microseconds(field(r, FIELD_DURATION), &duration) && duration.us >= 0 && duration.ns >= 0 &&
        duration.us < US_LIMIT) {
        note_precision(im, duration);
        end_ns = r->time_ns + (uint64_t)nanoseconds_to_end(r, duration);
    }
    if (end_ns >= TIME_LIMIT_NS) {
        count_change(im, REPAIR_NO_DURATION);
        end_ns = NEVER_NS;
    } else {
        imported_thread *thread = thread_at(im, r->thread);
        thread->children_first += (r->time_ns <= thread->last_begin_ns && end_ns >= thread->last_end_ns) -
                                  (r->time_ns >= thread->last_begin_ns && end_ns <= thread->last_end_ns);
        thread->last_begin_ns = r->time_ns;
        thread->last_end_ns = end_ns;
        im->last_ns = max_u64(im->last_ns, end_ns);
    }
    add_record(im, r->time_ns, end_ns, head, bytes_text(&im->body));
}

static uint64_t style_of_severity(text name)
{
    for (uint64_t style = 0; style <= SEVERITY_FATAL; style++) {
        if (is(name, severity_name(&(site_record){.color = style << SITE_STYLE_SHIFT})))
            return style;
    }
    return SEVERITY_INFO;
}

static void take_instant(const reading *r)
{
    importer *im = r->im;
    chrome_argument a;
    uint64_t loss[2] = {0};
    if (is(field(r, FIELD_CATEGORY), "zonetick") && find_argument(r, "count", &a) && parse_whole(a.value, &loss[0])) {
        add_mark(r, head_of(r, RECORD_MARK, tag_of(EVENT_LOST, LOSS_IMPORTED)),
                 (text){(const char *)loss, sizeof loss});
        return;
    }
    bool ours = is(field(r, FIELD_CATEGORY), "message") && find_argument(r, "severity", &a);
    site_record site = site_with_source(r, text_of(""));
    site.color = ours ? style_of_severity(a.value) << SITE_STYLE_SHIFT : 0;
    bytes_add(&im->body, r->name);
    size_t count = 0;
    for (scanner in = scanner_of(r->event->arguments); next_argument(&in, &a);) {
        if (ours && is(a.key, "severity"))
            continue;
        bytes_add(&im->body, text_of(count++ ? ", " : " ("));
        bytes_add(&im->body, format_argument(&im->scratch, &a));
    }
    bytes_add(&im->body, text_of(count ? ")" : ""));
    add_mark(r, head_of(r, RECORD_MARK, tag_of(EVENT_MESSAGE, site_of(im, &site))), bytes_text(&im->body));
    add_bound_flow(r, false);
    im->report->changes[OMIT_SCOPE] += is(field(r, FIELD_INSTANT_SCOPE), "g") || is(field(r, FIELD_INSTANT_SCOPE), "p");
}

static void take_counter(const reading *r)
{
    importer *im = r->im;
    bytes_add(&im->body, r->name);
    for (const chrome_field *id = (chrome_field[]){FIELD_ID, FIELD_LOCAL_ID, FIELD_GLOBAL_ID, 0}; *id; id++) {
        if (field(r, *id).data)
            bytes_printf(&im->body, "[%s]", field(r, *id).data);
    }
    if (r->event->arguments.size == 0)
        count_change(im, SKIP_NO_NUMBER);
    scanner in = scanner_of(r->event->arguments);
    for (chrome_argument a; next_argument(&in, &a);) {
        double value = is(a.value, "true");
        if (!is(a.value, "true") && !is(a.value, "false") && !parse_real(a.value, &value)) {
            count_change(im, SKIP_NO_NUMBER);
            continue;
        }
        uint32_t series = series_of(im, thread_at(im, r->thread)->process, bytes_text(&im->body), a.key,
                                    is(field(r, FIELD_CATEGORY), "plot"));
        if (series == 0)
            count_change(im, SKIP_LIMIT);
        else
            add_mark(r, head_of(r, RECORD_POINT, series), (text){(const char *)&value, sizeof value});
    }
}

static void take_async(const reading *r)
{
    importer *im = r->im;
    bool begins = r->phase == 'b' || r->phase == 'S';
    add_id(r, &im->body, field(r, FIELD_CATEGORY), FIELD_ID);
    site_record described = site_with_source(r, r->name);
    uint32_t site = begins ? named_site(r, &described) : 0;
    scanner in = scanner_of(r->event->arguments);
    for (chrome_argument a; next_argument(&in, &a);) {
        uint64_t own_id;
        if (is(field(r, FIELD_CATEGORY), "span") && is(a.key, "id") && parse_whole(a.value, &own_id))
            memcpy(im->body.data + offsetof(id_record, number), &own_id, sizeof own_id);
        else
            append_note(&im->body, EVENT_TEXT, SITE_UNKNOWN, format_argument(&im->scratch, &a));
    }
    imported_thread *thread = thread_at(im, r->thread);
    thread->async_run += r->time_ns < thread->last_async_ns;
    thread->last_async_ns = r->time_ns;
    record_head head = head_of(r, begins ? RECORD_SPAN_BEGIN : RECORD_SPAN_END, site);
    head.run = thread->async_run;
    add_mark(r, head, bytes_text(&im->body));
    add_bound_flow(r, false);
}

static void take_flow(const reading *r)
{
    bytes *body = &r->im->body;
    record_head head = head_of(r,
                               r->phase == 's'   ? RECORD_FLOW_START
                               : r->phase == 't' ? RECORD_FLOW_STEP
                                                 : RECORD_FLOW_FINISH,
                               0);
    head.flags = r->phase == 'f' && !is(field(r, FIELD_BINDING_POINT), "e") ? RECORD_BINDS_NEXT : 0;
    if (is(field(r, FIELD_SCOPE), "zonetick") && is(field(r, FIELD_CATEGORY), "request"))
        head.flags |= RECORD_OWN_LABEL;
    add_flow_id(r, body, &head, field(r, FIELD_CATEGORY), FIELD_ID);
    bytes key = {0};
    scanner in = scanner_of(r->event->arguments);
    for (chrome_argument a; next_argument(&in, &a); key.size = 0) {
        bytes_add(&key, text_of("flow."));
        bytes_add(&key, a.key);
        a.key = bytes_text(&key);
        add_argument(r->im, &a);
    }
    ztk_bytes_free(&key);
    add_mark(r, head, bytes_text(body));
}

typedef struct {
    const char *phases;
    void (*take)(const reading *r);
    import_change skipped_as; /* if nothing takes it */
} phase_rule;

static const phase_rule *rule_for(text phase)
{
    static const phase_rule rules[] = {
        {"X", take_complete, 0},        {"BE", take_half, 0},   {"iIRnTp", take_instant, 0}, {"C", take_counter, 0},
        {"beSF", take_async, 0},        {"stf", take_flow, 0},  {"P", NULL, SKIP_SAMPLE},    {"NOD", NULL, SKIP_OBJECT},
        {"Vv", NULL, SKIP_MEMORY_DUMP}, {"", NULL, SKIP_PHASE},
    };
    const phase_rule *rule = rules;
    while (*rule->phases && (phase.size != 1 || !phase.data[0] || !strchr(rule->phases, phase.data[0])))
        rule++;
    return rule;
}

/* Some producers give nanoseconds since 1970 as microseconds. Then times count from the first. */
static bool read_time(importer *im, text number, reading *r)
{
    microseconds time;
    if (!parse_microseconds(number, &time))
        return false;
    if (!im->has_base && (time.us <= -FILE_ZERO_US / 2 || time.us >= US_LIMIT - 2 * FILE_ZERO_US))
        im->base_us = time.us;
    im->has_base = true;
    int64_t us = time.us - im->base_us;
    if (us <= 1 - FILE_ZERO_US || us >= US_LIMIT - FILE_ZERO_US - 2)
        return false;
    r->time_ns = FILE_ZERO_NS + (uint64_t)(us * NS_PER_US + time.ns);
    r->rest_fs = time.rest_fs;
    note_precision(im, time);
    return true;
}

void take_event(importer *im, const chrome_event *e)
{
    im->report->changes[REPAIR_JSON] += e->mended;
    text phase = e->fields[FIELD_PHASE];
    const phase_rule *rule = rule_for(phase);
    reading r = {.im = im, .event = e, .name = e->fields[FIELD_NAME]};
    if (is(phase, "M")) {
        take_metadata(im, e);
    } else if (!rule->take) {
        count_change(im, phase.data ? rule->skipped_as : SKIP_STRAY);
    } else if (!read_time(im, e->fields[FIELD_TIME], &r)) {
        count_change(im, SKIP_NO_TIME);
    } else if ((r.thread = thread_of(im, e)) == 0) {
        count_change(im, SKIP_LIMIT);
    } else {
        r.phase = phase.data[0];
        if (!r.name.data && !strchr("EeFstf", r.phase)) {
            count_change(im, REPAIR_NO_NAME);
            r.name = text_of("(unnamed)");
        }
        im->report->changes[REPAIR_TEXT_CUT] += e->cut;
        im->report->changes[OMIT_THREAD_TIME] += (e->extras & HAS_THREAD_TIME) != 0;
        im->report->changes[OMIT_COLOR] += (e->extras & HAS_COLOR) != 0;
        im->report->changes[OMIT_STACK] += (e->extras & HAS_STACK) != 0;
        im->first_ns = min_u64(im->first_ns, r.time_ns);
        im->last_ns = max_u64(im->last_ns, r.time_ns);
        im->body.size = 0;
        rule->take(&r);
    }
}
