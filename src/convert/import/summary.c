#include "convert/import/summary.h"

#include "base/text_file.h"
#include "format/block.h"
#include "query/diff/summary.h"
#include "trace/labels.h"

#include <stdio.h>
#include <sys/stat.h>
#include <yajl/yajl_tree.h>

/* Our own files name their format at once, but an editor may have sorted the keys. */
enum { START_BYTES = 1 << 20, SUMMARY_LIMIT_BYTES = 256 << 20, MOST_NESTING = 8, MOST_PATH_DEPTH = 256 };

bool is_summary(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    /* Every command asks this of its trace, which its first byte tells from any text. */
    int first = fgetc(file);
    if (first == EOF || ungetc(first, file) == (unsigned char)PREAMBLE_MAGIC[0]) {
        fclose(file);
        return false;
    }
    text_decoder decoder = {0};
    bytes decoded = {0};
    char *start = ztk_heap_zeroed(START_BYTES);
    decode_text(&decoder, (text){start, fread(start, 1, START_BYTES, file)}, &decoded);
    free(start);
    const char *key = strstr(bytes_c_string(&decoded), "\"" SUMMARY_FORMAT_KEY "\"");
    bool found = key && strstr(key, "\"" SUMMARY_FORMAT "\"");
    fclose(file);
    text_decoder_free(&decoder);
    ztk_bytes_free(&decoded);
    return found;
}

typedef struct {
    run_figures *run;
    const char *wrong; /* the first key whose value is missing or of the wrong kind */
} summary_reader;

static yajl_val member(summary_reader *r, yajl_val object, const char *key, yajl_type type, bool needed)
{
    yajl_val found = YAJL_IS_OBJECT(object) ? yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_any) : NULL;
    if (found ? found->type == type : !needed)
        return found;
    r->wrong = r->wrong ? r->wrong : key;
    return NULL;
}

static text text_at(summary_reader *r, yajl_val object, const char *key, bool needed)
{
    yajl_val found = member(r, object, key, yajl_t_string, needed);
    return arena_copy(&r->run->texts, text_of(found ? found->u.string : ""));
}

/* Only a value's total may be negative, or very large. */
static double number_at(summary_reader *r, yajl_val object, const char *key, bool needed, bool any_size)
{
    yajl_val found = member(r, object, key, yajl_t_number, needed);
    double number = found ? found->u.number.d : 0;
    if (isfinite(number) && (any_size || (number >= 0 && number < 0x1p64)))
        return number;
    r->wrong = r->wrong ? r->wrong : key;
    return 0;
}

static bool flag_at(yajl_val object, const char *key)
{
    return yajl_tree_get(object, (const char *[]){key, NULL}, yajl_t_true) != NULL;
}

static void each_element(summary_reader *r, yajl_val object, const char *key,
                         void (*take)(summary_reader *r, yajl_val element))
{
    yajl_val list = member(r, object, key, yajl_t_array, true);
    for (size_t i = 0; list && i < list->u.array.len && !r->wrong; i++)
        take(r, list->u.array.values[i]);
}

/* MEASURED_RUN for one that a later version has added. */
static measured_kind kind_at(summary_reader *r, yajl_val object)
{
    text name = text_at(r, object, "kind", true);
    measured_kind kind = 0;
    while (kind < MEASURED_RUN && !text_equal(name, text_of(measured_kind_names[kind])))
        kind++;
    return kind;
}

static void take_item(summary_reader *r, yajl_val from)
{
    measured item = {kind_at(r, from), .site = {.line = (uint64_t)number_at(r, from, "line", false, false),
                                                .name = text_at(r, from, "name", true),
                                                .function = text_at(r, from, "function", false),
                                                .file = text_at(r, from, "file", false),
                                                .qualified = text_at(r, from, "qualified", false)}};
    for (sum_kind which = 0; which < SUM_KINDS; which++)
        item.sums[which] = number_at(r, from, sum_key(which), item.kind == MEASURED_FUNCTION && which == SUM_COUNT,
                                     item.kind == MEASURED_VALUE && which == SUM_TOTAL);
    if (!member(r, from, sum_key(SUM_OUTERMOST), yajl_t_number, false))
        item.sums[SUM_OUTERMOST] = item.sums[SUM_TOTAL];
    if (item.kind < MEASURED_RUN)
        *vec_add(&r->run->items) = item;
}

static void take_path(summary_reader *r, yajl_val from)
{
    double parent = number_at(r, from, "parent", true, false);
    if (parent > r->run->paths.count || r->run->paths.count == MOST_PATH_DEPTH) {
        r->wrong = "parent";
        return;
    }
    measured_path path = {(uint32_t)parent, kind_at(r, from), text_at(r, from, "name", true),
                          number_at(r, from, "count", true, false), number_at(r, from, "self", true, false)};
    *vec_add(&r->run->paths) = path;
}

static void take_omission(summary_reader *r, yajl_val from)
{
    omission_kind kind = omission_named(text_at(r, from, "kind", true).data);
    yajl_val duration =
        YAJL_IS_OBJECT(from) ? yajl_tree_get(from, (const char *[]){"duration_ns", NULL}, yajl_t_number) : NULL;
    if (kind < OMISSION_KINDS) {
        r->run->omitted.count[kind] = (uint64_t)number_at(r, from, "count", true, false);
        r->run->omitted.ns[kind] = duration ? (uint64_t)number_at(r, from, "duration_ns", true, false) : 0;
    }
}

static void take_fault(summary_reader *r, yajl_val from)
{
    trace_fault fault = {.omission = omission_named(text_at(r, from, "kind", true).data)};
    fail(&fault.cause, "%s", text_at(r, from, "message", true).data);
    *vec_add(&r->run->faults) = fault;
}

static void take_run(summary_reader *r, yajl_val from)
{
    run_figures *run = r->run;
    bytes labels = {0};
    yajl_val given = member(r, from, "labels", yajl_t_object, false);
    for (size_t i = 0; given && i < given->u.object.len; i++)
        add_label(&labels,
                  (trace_label){text_of(given->u.object.keys[i]), text_at(r, given, given->u.object.keys[i], true)});
    run->labels = arena_copy(&run->texts, bytes_text(&labels));
    ztk_bytes_free(&labels);
    for (setup_part part = 0; part < SETUP_PARTS; part++)
        run->setup[part] = text_at(r, from, setup_part_names[part], false);
    run->range = text_at(r, from, "range", false);
    run->elapsed_ns = number_at(r, from, "elapsed", true, false);
    run->busy_ns = number_at(r, from, "busy", true, false);
    run->failed_processes = (uint64_t)number_at(r, from, "failed_processes", false, false);
    run->has_cpu = flag_at(from, "has_cpu");
    run->lacks_paths = flag_at(from, "lacks_paths");
    each_element(r, from, "omissions", take_omission);
    each_element(r, from, "faults", take_fault);
    each_element(r, from, "items", take_item);
    order_items(r->run);
    each_element(r, from, "paths", take_path);
}

/* The library frees a tree by recursion. */
static bool nests_too_deeply(const char *json)
{
    int depth = 0;
    bool in_text = false;
    for (const char *at = json; *at && depth <= MOST_NESTING; at += 1 + (*at == '\\' && at[1])) {
        in_text ^= *at == '"';
        depth += in_text ? 0 : (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    return depth > MOST_NESTING;
}

static bool parse_summary(const char *path, const char *json, run_figures *out, error *e)
{
    char cause[200] = "it is nested too deeply";
    yajl_val tree = nests_too_deeply(json) ? NULL : yajl_tree_parse(json, cause, sizeof cause);
    if (!YAJL_IS_OBJECT(tree)) {
        yajl_tree_free(tree);
        return fail(e, "the summary %s is damaged or cut short: %.*s", path, (int)strcspn(cause, "\n"), cause);
    }
    summary_reader r = {out, NULL};
    double oldest_reader = number_at(&r, tree, "oldest_reader", true, false);
    bool readable = oldest_reader <= (double)SUMMARY_VERSION;
    if (readable)
        take_run(&r, tree);
    if (!readable)
        fail(e, "the summary %s needs a reader of version %g, and this zonetick reads up to %d; upgrade it", path,
             oldest_reader, SUMMARY_VERSION);
    else if (r.wrong)
        fail(e, "the summary %s is damaged: its \"%s\" is missing or makes no sense", path, r.wrong);
    vec_each (trace_fault, fault, &out->faults) {
        error told = fault->cause;
        fail(&fault->cause, "%s cannot be used: %.800s", path, told.message);
    }
    yajl_tree_free(tree);
    return readable && !r.wrong;
}

bool read_summary(const char *path, run_figures *out, error *e)
{
    bytes json = {0};
    int code = read_text_file(path, SUMMARY_LIMIT_BYTES, &json);
    bool sound = code == 0 ? parse_summary(path, bytes_c_string(&json), out, e)
                           : fail(e, "cannot read %s: %s", path, strerror(code));
    ztk_bytes_free(&json);
    return sound;
}
