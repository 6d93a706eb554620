/* What the parts of a merge share. A source is a recording or an imported file; its inputs are parts of it. */
#ifndef ZTK_CONVERT_MERGE_MERGER_H
#define ZTK_CONVERT_MERGE_MERGER_H

#include "convert/merge/merge.h"
#include "format/stream.h"

/* ---- merge_place.c ---- */

bool is_imported(const process_record *p);

/* The same for a process in each part of its source. */
uint64_t process_identity(const process_record *p);

/* The recorded process that an imported one is, if any, and the input that has it. */
const process_record *recorded_as(const merge_input *inputs, size_t count, const merge_input *imported,
                                  const process_record *p, const merge_input **found);

/* ---- merge_flows.c ---- */

/* Imported flows of different sources that have the same id. Starts zeroed. */
typedef struct {
    VEC(map) sources; /* by the label's hash, what each has of the flow */
    map all, halves;  /* by the same, a sum of that: of all sources, and of those that lack the start or the finish */
    bytes label;
} flow_survey;

void survey_flows(flow_survey *s, const merge_input *inputs, size_t count);

/* The label as it is, or with the source's number if the flow is to be kept from others. It lasts until the next. */
text merged_flow_label(flow_survey *s, size_t source, const site_record *site, text label);
void flow_survey_free(flow_survey *s);

/* ---- merge_threads.c ---- */

/* One thread, as it was recorded and as it was imported. */
typedef struct {
    uint32_t recorded, imported; /* tracks */
    bool has_lane;               /* set once they are woven: some zones stay on the imported track */
} thread_pair;

/* Writes each pair's events to its recorded track, with the zones of each inside those of the other. An imported zone
 * that crosses a recorded one stays where it was. The trace holds just those tracks, under the stream's ids. */
void weave_threads(trace *t, thread_pair *pairs, size_t count, stream *out);

#endif
