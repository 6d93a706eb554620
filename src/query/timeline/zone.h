/* All about one zone. */
#ifndef ZTK_QUERY_TIMELINE_ZONE_H
#define ZTK_QUERY_TIMELINE_ZONE_H

#include "trace/index/spans.h"
#include "trace/trace.h"

typedef struct {
    uint32_t site;
    uint64_t count, total_ns;
    uint64_t longest_ns, longest_begin_ns;
} zone_child;

typedef struct {
    event_kind kind; /* a text, a value, a link, a message or a tracepoint */
    uint32_t site;
    uint64_t time_ns;
    text words; /* of a tracepoint, its payload */
} zone_note;

/* Whether it belongs to the innermost zone alone, which a message does not. */
bool is_zone_note(const event *e);

/* Of such an event, or a message. The note's text lies in `words`. */
zone_note zone_note_of(const trace *t, const event *e, bytes *words);

typedef struct {
    span_list stack; /* its parents, outermost first, and then itself, each as its span's longest zone */
    event_kind ending;
    uint64_t self_ns;
    VEC(zone_child) children;
    VEC(zone_note) notes;
    uint64_t notes_left_out;
    bool partial; /* it holds too many events: children and notes are of the first few million, and the last few */
    arena texts;
} zone_details;

/* The longest zone that begins at that time and depth. False if there is none; the details are to be freed anyway. */
bool zone_query(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, zone_details *out);
void zone_details_free(zone_details *details);

/* The same zone alone, as its span's longest. This reads much less. */
bool zone_at(trace *t, uint32_t track, uint32_t depth, uint64_t begin_ns, zone_span *out);

/* How deep the outermost zone of that site that begins at that time lies; 0 if there is none. */
uint32_t depth_of_zone(trace *t, uint32_t track, uint32_t site, uint64_t begin_ns);

/* Adds the zones that are open at a moment, outermost first. */
void zones_at(trace *t, uint32_t track, uint64_t time_ns, span_list *out);

#endif
