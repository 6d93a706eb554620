/* links TRACE prints, as JSON, each GPU zone with what the queries tie it to, and each CPU zone with what it submitted.
 */
#include "query/reports/gpu.h"
#include "query/scan/events.h"
#include "query/scan/range.h"

#include <inttypes.h>
#include <stdio.h>

typedef VEC(event) event_list;

static void keep(void *zones, const event *e, text notes)
{
    (void)notes;
    *vec_add((event_list *)zones) = *e;
}

static const char *name_of(const trace *t, uint32_t site)
{
    return site ? catalog_site(&t->catalog, site)->name.data : "";
}

static void print_gpu_zone(trace *t, const event *zone)
{
    gpu_link link = {0};
    if (gpu_link_of(t, zone->track, zone->depth, zone->begin_ns, &link))
        printf(", \"by\": \"%s\", \"delay\": %" PRId64 ", \"cpu_track\": %u", name_of(t, link.cpu.site), link.delay_ns,
               link.cpu_track);
}

static void print_cpu_zone(trace *t, const event *zone)
{
    gpu_link_list links = {0};
    gpu_links_from(t, zone->track, zone->depth, zone->begin_ns, zone->time_ns, 100, &links);
    printf(", \"submitted\": [");
    vec_each (const gpu_link, link, &links)
        printf("%s[\"%s\", %" PRId64 "]", link == links.items ? "" : ", ", name_of(t, link->gpu.site), link->delay_ns);
    printf("]");
    vec_free(&links);
}

/* With two more arguments, only the zones that end between those milliseconds. */
int main(int argc, char **argv)
{
    error e;
    trace *t = argc > 1 ? trace_open(argv[1], &e) : NULL;
    if (!t)
        return 2;
    selection wanted = {0, UINT64_MAX, KIND_BIT(EVENT_END), NULL, false};
    if (argc > 3) {
        wanted.from_ns = file_time(t, strtoll(argv[2], NULL, 10) * 1000000);
        wanted.to_ns = file_time(t, strtoll(argv[3], NULL, 10) * 1000000);
    }
    event_list zones = {0};
    each_event(t, &wanted, false, keep, &zones);
    printf("[");
    vec_each (const event, zone, &zones) {
        bool gpu = catalog_track(&t->catalog, zone->track)->kind == TRACK_GPU;
        printf("%s{\"name\": \"%s\", \"gpu\": %s, \"track\": %u, \"depth\": %u, \"begin\": %" PRId64
               ", \"end\": %" PRId64,
               zone == zones.items ? "" : ",\n", name_of(t, zone->site), gpu ? "true" : "false", zone->track,
               zone->depth, relative_time(t, zone->begin_ns), relative_time(t, zone->time_ns));
        (gpu ? print_gpu_zone : print_cpu_zone)(t, zone);
        printf("}");
    }
    printf("]\n");
    vec_free(&zones);
    trace_close(t);
    return 0;
}
