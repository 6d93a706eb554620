/* The flight recorder: keeps a history, and saves it to numbered files when something calls for it. */
#ifndef ZTK_RECORD_FLIGHT_FLIGHT_H
#define ZTK_RECORD_FLIGHT_FLIGHT_H

#include "record/observer.h"

/* Save when a zone or frame of that name lasts longer. */
typedef struct {
    text name;
    uint64_t longer_than_ns;
} save_rule;

typedef struct {
    uint64_t keep_bytes; /* 0 for no flight recorder */
    const save_rule *rules;
    size_t rule_count;
} flight_options;

typedef struct flight flight;

/* Saves NAME.ztk as NAME.1.ztk and so on: see series.h. */
flight *flight_open(const flight_options *options, const char *path, bool replace, const observer *tell);
stream_sink flight_sink(flight *f);
struct kept_sites *flight_sites(flight *f);

/* For the drain's field of that name. */
size_t flight_name_bytes_a_batch(const flight *f);

/* Asks for a snapshot. An urgent one is not held to the rate limit. */
void flight_trigger(flight *f, const char *reason, bool urgent);

/* Whether a trigger now would get a snapshot of its own. */
bool flight_awaits_trigger(const flight *f);

/* Whether a snapshot is to be taken now. Flush all that has been drained into the sink, and then call flight_save. */
bool flight_due(flight *f, uint64_t now_ns);

/* Takes the snapshot. Another thread writes it, as soon as the rate limit allows. */
void flight_save(flight *f);

trace_totals flight_totals(const flight *f);

/* Saves the last snapshot if `save`, and waits for all to be written. False if any could not be. */
bool flight_close(flight *f, bool save);

#endif
