#include "serve/routes.h"

#include "serve/page.h"

#define AS_BYTES "application/octet-stream"

static const route routes[] = {
    {"", "text/html; charset=utf-8", NULL, &page_index_html},
    {"main.js", "text/javascript; charset=utf-8", NULL, &page_main_js},
    {"main.css", "text/css; charset=utf-8", NULL, &page_main_css},
    {"icon.svg", "image/svg+xml", NULL, &page_icon_svg},
    {"api/trace", AS_JSON, answer_trace, NULL},
    {"api/activity", AS_JSON, answer_activity, NULL},
    {"api/check", AS_JSON, answer_check, NULL},
    {"api/spans", AS_BYTES, answer_spans, NULL},
    {"api/marks", AS_BYTES, answer_marks, NULL},
    {"api/zone", AS_JSON, answer_zone, NULL},
    {"api/source", AS_JSON, answer_source, NULL},
    {"api/stats", AS_JSON, answer_stats, NULL},
    {"api/durations", AS_JSON, answer_durations, NULL},
    {"api/slowest", AS_JSON, answer_slowest, NULL},
    {"api/tree", AS_JSON, answer_tree, NULL},
    {"api/messages", AS_JSON, answer_messages, NULL},
    {"api/replay", AS_JSON, answer_replay, NULL},
    {"api/ties", AS_JSON, answer_ties, NULL},
    {"api/path", AS_JSON, answer_path, NULL},
    {"api/firings", AS_JSON, answer_firings, NULL},
    {"api/stack", AS_JSON, answer_stack, NULL},
    {"api/crashes", AS_JSON, answer_crashes, NULL},
    {"api/memoryTree", AS_JSON, answer_memory_tree, NULL},
    {"api/sampleTree", AS_JSON, answer_sample_tree, NULL},
    {"api/explain", AS_JSON, answer_explain, NULL},
    {"api/diff", AS_JSON, answer_diff, NULL},
    {"api/diffDurations", AS_JSON, answer_diff_durations, NULL},
    {"api/sql", AS_JSON, answer_sql, NULL},
    {"api/code", AS_JSON, answer_code, NULL},
    {"api/notes", AS_JSON, answer_notes, NULL},
    {CHANGING_ROUTE, AS_JSON, answer_set_note, NULL},
    {"api/share", AS_BYTES, answer_share, NULL},
};

const route *route_at(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0)
            return &routes[i];
    }
    return NULL;
}
