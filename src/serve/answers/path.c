/* Answers with the critical path's steps, for the timeline to draw. */
#include "query/reports/critical_path.h"
#include "serve/request.h"

enum { STEPS_IN_A_VIEW = 4096 };

static void reply_step(page_request *r, const stretch *step)
{
    if (step->from_ns < step->to_ns)
        json_object(&r->json, NULL, JSON("track", step->track), JSON("state", step->what),
                    JSON("from", page_time(r, step->from_ns)), JSON("to", page_time(r, step->to_ns)));
}

/* Steps that are too short to see are joined, and the longest of them stands for all. */
void answer_path(page_request *r)
{
    selection range = request_range(r);
    uint64_t from_ns = request_time(r, "viewFrom");
    uint64_t to_ns = request_time(r, "viewTo");
    if (r->status)
        return;
    critical_path path;
    critical_path_query(r->trace, &range, NULL, &path);
    uint64_t grain_ns = (to_ns - min_u64(to_ns, from_ns)) / STEPS_IN_A_VIEW;
    stretch joined = {0};
    uint64_t longest_ns = 0;
    json_begin_array(&r->json, NULL);
    for (uint32_t i = path.steps.count; i-- > 0;) {
        const stretch *step = &path.steps.items[i];
        if (step->to_ns < from_ns || step->from_ns > to_ns)
            continue;
        uint64_t ns = step->to_ns - step->from_ns;
        if (ns >= grain_ns || joined.to_ns - joined.from_ns >= grain_ns || longest_ns == 0) {
            reply_step(r, &joined);
            joined.from_ns = step->from_ns;
            longest_ns = 0;
        }
        if (ns > longest_ns)
            joined = (stretch){step->track, step->what, joined.from_ns, 0};
        joined.to_ns = step->to_ns;
        longest_ns = max_u64(longest_ns, ns);
    }
    reply_step(r, &joined);
    json_end(&r->json);
    critical_path_free(&path);
}
