/* Answers about call stacks: of a zone, of crashes, and of all samples as a tree. */
#include "query/reports/samples.h"
#include "query/scan/events.h"
#include "serve/request.h"

void reply_frames(page_request *r, const char *key, const frame_list *frames)
{
    json_begin_array(&r->json, key);
    vec_each (const stack_frame, frame, frames) {
        json_object(&r->json, NULL, JSON("name", frame->function), JSON("file", frame->file), JSON("line", frame->line),
                    JSON("module", frame->module), JSON("inlined", frame->inlined));
    }
    json_end(&r->json);
}

static void reply_stack(page_request *r, const char *key, stack_table *stacks, uint32_t stack)
{
    frame_list frames = {0};
    stack_frames(stacks, stack, &frames);
    reply_frames(r, key, &frames);
    vec_free(&frames);
}

void answer_stack(page_request *r)
{
    uint32_t track = (uint32_t)request_number(r, "track", TRACK_LIMIT - 1);
    uint32_t site = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    uint64_t time_ns = request_time(r, "time");
    if (r->status)
        return;
    stack_table stacks = {.trace = r->trace};
    reply_stack(r, NULL, &stacks, stack_at(&stacks, track, site, time_ns));
    stack_table_free(&stacks);
}

static void reply_crash(void *context, const event *e, text notes)
{
    (void)notes;
    page_request *r = context;
    stacked_payload crash = split_stacked(e->kind, e->payload);
    stack_table stacks = {.trace = r->trace};
    json_open(&r->json, NULL, JSON("track", e->track), JSON("time", page_time(r, e->time_ns)),
              JSON("signal", format_signal(crash.first).chars), JSON("address", exact_digits(crash.second).chars));
    reply_stack(r, "frames", &stacks, stack_number(&stacks, crash.stack));
    json_end(&r->json);
    stack_table_free(&stacks);
}

void answer_crashes(page_request *r)
{
    json_begin_array(&r->json, NULL);
    each_event(r->trace, &(selection){0, UINT64_MAX, KIND_BIT(EVENT_CRASH), NULL, false}, false, reply_crash, r);
    json_end(&r->json);
}

void reply_sample_omissions(page_request *r, const selection *range, const sample_profile *profile, bool pruned)
{
    omissions omitted = omissions_of(r->trace, range, NULL);
    omissions_merge(&omitted, &(omissions){.count = {[OMISSION_LOST_EVENTS] = profile->lost,
                                                     [OMISSION_FOLDED_PATHS] = pruned,
                                                     [OMISSION_CUT_STACKS] = profile->cut,
                                                     [OMISSION_SHORTENED_STACKS] = profile->stacks.shortened}});
    json_omissions(&r->json, &omitted);
}

/* As answer_tree, with a function's place among `functions`, from 1, for a site. */
void answer_sample_tree(page_request *r)
{
    code_scope scope = request_code_scope(r);
    bool bottom_up = request_number(r, "up", 1);
    if (r->status)
        return;
    sample_profile profile;
    path_tree tree = {0};
    samples_query(r->trace, &scope, &profile);
    sample_tree_of(&profile, bottom_up, &tree);
    json_open(&r->json, NULL, JSON("cutAt", NO_CELL));
    reply_paths(r, tree.nodes.items, tree.nodes.count);
    reply_frames(r, "functions", &profile.stacks.functions);
    reply_sample_omissions(r, &scope.range, &profile, tree.pruned);
    json_end(&r->json);
    vec_free(&tree.nodes);
    sample_profile_free(&profile);
}
