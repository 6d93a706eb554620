/* slowest TRACE: finds the zone that takes the most time, and lists those of its calls that reach its p99. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zonetick/trace.h>

enum { CALLS_LISTED = 20 };

typedef struct {
    const ztk_stats_row *zone;
    int listed;
} search;

static int list_if_slow(void *context, const ztk_event *call)
{
    search *s = context;
    if (call->state == ZTK_STATE_FINISHED && (double)call->duration_ns >= s->zone->p99 && call->line == s->zone->line &&
        strcmp(call->name, s->zone->name) == 0) {
        printf("  %" PRIu64 " ns at %.6f s on %s %s\n", call->duration_ns, (double)call->time_ns / 1e9, call->thread,
               call->text);
        s->listed++;
    }
    return s->listed == CALLS_LISTED;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: slowest TRACE\n");
        return 2;
    }
    ztk_filter filter = ZTK_FILTER_INIT;
    filter.exact = 1;
    ztk_trace *trace = ztk_trace_open(argv[1]);
    ztk_stats *stats = trace ? ztk_trace_stats(trace, ZTK_EVENT_ZONE, &filter) : NULL;
    int failed = !stats;
    if (stats && (!stats->complete || stats->lost_events > 0))
        fprintf(stderr, "slowest: some of the trace is missing\n");
    if (stats && stats->row_count > 0) {
        search s = {stats->rows[0], 0};
        printf("%s: %" PRIu64 " calls, p99 %.0f ns\n", s.zone->name, s.zone->count, s.zone->p99);
        filter.name = s.zone->name;
        failed = ztk_trace_walk(trace, ZTK_EVENT_ZONE, &filter, list_if_slow, &s) < 0;
    }
    if (failed)
        fprintf(stderr, "slowest: %s\n", ztk_trace_error());
    ztk_stats_free(stats);
    ztk_trace_close(trace);
    return failed;
}
