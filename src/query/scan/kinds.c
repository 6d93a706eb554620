#include "query/scan/kinds.h"

#include <zonetick/trace.h>

#define FIELD(label, kind) {.name = (label), .type = ZTK_FIELD_##kind}

enum { ANY_TIMED = ZTK_EVENT_ZONE | ZTK_EVENT_FRAME | ZTK_EVENT_GPU_ZONE };

static const kind_description kinds[] = {
    [EVENT_END] = {"zone_end", ANY_TIMED, NULL, {FIELD("duration_ns", U64), FIELD("self_ns", U64)}},
    [EVENT_BEGIN] = {"zone_begin", 0, NULL, {FIELD("function", TEXT), FIELD("file", TEXT), FIELD("line", U32)}},
    [EVENT_END_TWICE] = {"zone_ended_twice", ANY_TIMED, NULL, {{0}}},
    [EVENT_END_UNFINISHED] = {"zone_unfinished", ANY_TIMED, NULL, {{0}}},
    [EVENT_END_SKIPPED] = {"zone_never_ended", ANY_TIMED, NULL, {{0}}},
    [EVENT_END_LOST] = {"zone_lost", ANY_TIMED, NULL, {{0}}},
    [EVENT_END_SUSPENSION] = {"suspension_end", 0, NULL, {{0}}},
    [EVENT_END_UNRELIABLE] = {"zone_unreliable", ANY_TIMED, NULL, {{0}}},
    [EVENT_SKIPPED_ZONE] = {"zone_skipped", ANY_TIMED, NULL, {{0}}},
    [EVENT_PROBLEM] = {"problem", 0, NULL, {{0}}},
    [EVENT_MESSAGE_LITERAL] = {"message", ZTK_EVENT_MESSAGE, NULL, {FIELD("text", TEXT), FIELD("severity", TEXT)}},
    [EVENT_SNAPSHOT] = {"snapshot", ZTK_EVENT_MESSAGE, NULL, {{0}}},
    [EVENT_DISCARD] = {"discard", ZTK_EVENT_MEMORY, "discard", {{0}}},
    [EVENT_VALUE_SIGNED] = {"value", 0, NULL, {FIELD("value", I64)}},
    [EVENT_VALUE_UNSIGNED] = {"value", 0, NULL, {FIELD("value", U64)}},
    [EVENT_VALUE_REAL] = {"value", 0, NULL, {FIELD("value", DOUBLE)}},
    [EVENT_LINK] = {"link", 0, NULL, {FIELD("id", U64)}},
    [EVENT_PLOT] = {"plot", ZTK_EVENT_PLOT, NULL, {FIELD("value", DOUBLE)}},
    [EVENT_LOCK_WAIT] = {"lock_wait", ZTK_EVENT_LOCK, "wait", {FIELD("lock", ADDRESS)}},
    [EVENT_LOCK_ASK] = {"lock_ask", ZTK_EVENT_LOCK, "ask", {FIELD("lock", ADDRESS)}},
    [EVENT_LOCK_OBTAIN] = {"lock_obtain", ZTK_EVENT_LOCK, "obtain", {FIELD("lock", ADDRESS)}},
    [EVENT_LOCK_OBTAIN_SHARED] = {"lock_obtain_shared", ZTK_EVENT_LOCK, "obtain shared", {FIELD("lock", ADDRESS)}},
    [EVENT_LOCK_RELEASE] = {"lock_release", ZTK_EVENT_LOCK, "release", {FIELD("lock", ADDRESS)}},
    [EVENT_LOCK_GIVE_UP] = {"lock_give_up", ZTK_EVENT_LOCK, "give up", {FIELD("lock", ADDRESS)}},
    [EVENT_LOCK_MARK] = {"lock_mark", ZTK_EVENT_LOCK, "mark", {FIELD("lock", ADDRESS)}},
    [EVENT_FREE] = {"free", ZTK_EVENT_MEMORY, "free", {FIELD("address", ADDRESS)}},
    [EVENT_REALLOC_BEGIN] = {"realloc_begin", ZTK_EVENT_MEMORY, "realloc begin", {FIELD("address", ADDRESS)}},
    [EVENT_SPAN_BEGIN] = {"span_begin", 0, NULL, {FIELD("id", U64)}},
    [EVENT_SPAN_END] = {"span_end", 0, NULL, {FIELD("id", U64)}},
    [EVENT_SUSPENDED] = {"suspended", 0, NULL, {FIELD("duration_ns", U64)}},
    [EVENT_STALLED] = {"stalled", 0, NULL, {FIELD("duration_ns", U64)}},
    [EVENT_COUNT] = {"count", ZTK_EVENT_COUNTER, NULL, {FIELD("ticks", U64)}},
    [EVENT_GPU_SUBMIT] = {"gpu_submit", 0, NULL, {FIELD("id", U64)}},
    [EVENT_WAKE] = {"wake", 0, NULL, {FIELD("object", U64)}},
    [EVENT_HELD_BY] = {"held_by", 0, NULL, {FIELD("thread", U64)}},
    [EVENT_WOKEN] = {"woken", 0, NULL, {FIELD("object", U64), FIELD("other", U64)}},
    [EVENT_SAME_OBJECT] = {"same_object", 0, NULL, {FIELD("object", U64), FIELD("other", U64)}},
    [EVENT_ALLOC] = {"alloc", ZTK_EVENT_MEMORY, "alloc", {FIELD("address", ADDRESS), FIELD("size", U64)}},
    [EVENT_REALLOC_END] = {"realloc_end",
                           ZTK_EVENT_MEMORY,
                           "realloc end",
                           {FIELD("address", ADDRESS), FIELD("size", U64)}},
    [EVENT_RESUME] = {"fiber_resume", 0, NULL, {FIELD("fiber", U64), FIELD("thread", U64)}},
    [EVENT_GPU_ORIGIN] = {"gpu_origin", 0, NULL, {FIELD("id", U64), FIELD("since_ns", I64)}},
    [EVENT_LOST] = {"lost", ZTK_EVENT_LOSS, NULL, {FIELD("events", U64), FIELD("since_ns", U64)}},
    [EVENT_STALL] = {"stall", 0, NULL, {FIELD("duration_ns", U64), FIELD("before_ns", U64)}},
    [EVENT_TEXT] = {"text", 0, NULL, {FIELD("text", TEXT)}},
    [EVENT_MESSAGE] = {"message", ZTK_EVENT_MESSAGE, NULL, {FIELD("text", TEXT), FIELD("severity", TEXT)}},
    [EVENT_LINK_TEXT] = {"link", 0, NULL, {FIELD("id", TEXT)}},
    [EVENT_SPAN_TEXT] = {"span_text", 0, NULL, {FIELD("id", U64), FIELD("text", TEXT)}},
    [EVENT_TRACEPOINT] = {.public_kinds = ZTK_EVENT_TRACEPOINT},
    [EVENT_ZONE_TRACEPOINT] = {.public_kinds = ZTK_EVENT_TRACEPOINT},
};

const kind_description *describe_kind(event_kind kind)
{
    static const kind_description unknown;
    return kind < sizeof kinds / sizeof *kinds ? &kinds[kind] : &unknown;
}
