#include "table/json.h"

#include "base/escape.h"
#include "trace/labels.h"

#include <assert.h>

static bool is_in_array(const json_writer *j)
{
    return j->arrays >> j->depth & 1;
}

static void begin_item(json_writer *j, const char *key)
{
    assert((key != NULL) == (j->depth > 0 && !is_in_array(j)));
    bytes_add(j->out, text_of(j->has_items ? "," : ""));
    if (j->depth > 0 && j->depth <= j->lines)
        bytes_printf(j->out, "\n%*s", 2 * (int)j->depth, "");
    else if (j->has_items && j->lines > 0)
        bytes_add(j->out, text_of(" "));
    if (key) {
        escape_json(j->out, text_of(key));
        bytes_add(j->out, text_of(j->lines > 0 ? ": " : ":"));
    }
    j->has_items = true;
}

static void begin(json_writer *j, const char *key, bool array)
{
    begin_item(j, key);
    bytes_add(j->out, text_of(array ? "[" : "{"));
    j->depth++;
    j->arrays = (j->arrays & ~(UINT64_C(1) << j->depth)) | (uint64_t)array << j->depth;
    j->has_items = false;
}

void json_begin_object(json_writer *j, const char *key)
{
    begin(j, key, false);
}

void json_begin_array(json_writer *j, const char *key)
{
    begin(j, key, true);
}

void json_end(json_writer *j)
{
    assert(j->depth > 0);
    if (j->has_items && j->depth <= j->lines)
        bytes_printf(j->out, "\n%*s", 2 * (int)(j->depth - 1), "");
    bytes_add(j->out, text_of(is_in_array(j) ? "]" : "}"));
    j->depth--;
    j->has_items = true;
}

void json_put(json_writer *j, const char *key, cell value)
{
    begin_item(j, key);
    if (cell_is_missing(value)) {
        bytes_add(j->out, text_of("null"));
    } else if (value.kind == CELL_PLACE) {
        bytes place = {0};
        format_for_programs(&place, value);
        escape_json(j->out, bytes_text(&place));
        ztk_bytes_free(&place);
    } else if (kind_holds_text(value.kind)) {
        escape_json(j->out, value.text);
    } else {
        format_for_programs(j->out, value);
    }
}

void json_put_all(json_writer *j, const json_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_put(j, members[i].key, members[i].value);
}

void json_omissions(json_writer *j, const omissions *o)
{
    bytes sentence = {0};
    json_begin_array(j, "omissions");
    for (omission_kind kind = 0; kind < OMISSION_KINDS; kind++) {
        sentence.size = 0;
        if (o->count[kind] == 0)
            continue;
        describe_omission(&sentence, o, kind);
        json_object(j, NULL, JSON("kind", omission_name(kind)), JSON("count", o->count[kind]),
                    JSON("duration_ns", o->ns[kind] ? DURATION_CELL(o->ns[kind]) : NO_CELL),
                    JSON("chosen", omission_is_chosen(kind)), JSON("message", bytes_text(&sentence)));
    }
    json_end(j);
    ztk_bytes_free(&sentence);
}

void json_labels(json_writer *j, text labels)
{
    bytes key = {0};
    json_begin_object(j, "labels");
    scanner in = scanner_of(labels);
    for (trace_label label; next_label(&in, &label); key.size = 0) {
        bytes_add(&key, label.key);
        json_put(j, bytes_c_string(&key), TEXT_CELL(label.value));
    }
    json_end(j);
    ztk_bytes_free(&key);
}
