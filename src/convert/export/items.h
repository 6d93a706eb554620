/* All that a timeline shows besides zones, in terms that Chrome's and Perfetto's formats both have. */
#ifndef ZTK_CONVERT_EXPORT_ITEMS_H
#define ZTK_CONVERT_EXPORT_ITEMS_H

#include "query/scan/arguments.h"

/* Perfetto drops a slice that this many enclose, and takes its end for that of another. */
enum { PERFETTO_DEPTH_LIMIT = 512 };

typedef enum {
    ITEM_INSTANT,
    ITEM_COUNTER,  /* its one argument is its value */
    ITEM_STRETCH,  /* that may overlap others of its track */
    ITEM_FLOW_OUT, /* a GPU zone is submitted; its origin has the same id */
} item_kind;

/* Stretches of this category never overlap on a thread, whatever their names. */
#define SCHEDULING_CATEGORY "scheduling"

typedef struct {
    item_kind kind;
    uint32_t track;
    uint64_t time_ns;
    uint64_t end_ns; /* of a stretch; 0 if it never ended */
    uint64_t id;     /* of a flow */
    const char *category;
    text name;
    const argument_list *arguments;
    bool in_zone; /* of a flow */
} item;

typedef struct {
    trace *trace;
    const selection *range;
    void (*take)(void *context, const item *i);
    void *context;

    argument_list arguments;
    bytes name;
} item_walk;

/* Messages, plots, frames, spans, locks, memory, samples and the rest. Zones that have no sound duration are instants.
 */
void each_item(item_walk *w);

/* For items_across.c, which has what is put together from several threads' events, and items_system.c. */
void give_item(item_walk *w, item i);
void give_items_across_threads(item_walk *w);
void give_items_of_system(item_walk *w);

/* Of the flow from a GPU zone's submission to its origin. It fits a double. */
uint64_t gpu_flow_id(const catalog *c, uint32_t track, const event *either);

/* Ids as a system gives them, which these formats tell processes and threads apart by. Starts zeroed. */
typedef struct {
    map pids, tids; /* for each process and track. One whose own id is taken or missing gets a made-up one */
    map threads; /* the tracks that are shown as threads: among them the system's, of a thread with no track of its own
                  */
} shown_ids;

void find_shown_ids(const trace *t, shown_ids *ids);
void shown_ids_free(shown_ids *ids);

#endif
