/* Answers about what the system saw: samples, scheduling and call stacks. */
#include "query/replay/schedule.h"
#include "query/reports/samples.h"
#include "query/scan/events.h"
#include "serve/request.h"

enum { MOST_ROWS = 500, MOST_CORES = 16 };

/* A range, perhaps within the zones of a site's name, and perhaps only their own time. */
static code_scope request_scope(page_request *r)
{
    code_scope scope = {.range = request_range(r), .zone = text_of("")};
    uint32_t site = (uint32_t)request_number(r, "inside", SITE_LIMIT - 1);
    if (site != SITE_UNKNOWN) {
        scope.zone = catalog_site(&r->trace->catalog, site)->name;
        scope.self_only = request_number(r, "self", 1);
    }
    return scope;
}

static void start_frame(page_request *r, const stack_frame *frame)
{
    reply(r, "{'name':%s,'file':%s,'line':%i,'module':%i,'inlined':%b,", frame->function, frame->file, frame->line,
          frame->module, frame->inlined);
}

static void reply_nameless(page_request *r, const stack_table *stacks)
{
    reply(r, "'nameless':[");
    vec_each (const nameless_module, each, &stacks->nameless)
        reply(r, "{'module':%i,'reason':%s},", each->module, text_of(nameless_reason(each->state)));
    reply(r, "]");
}

void reply_stack(page_request *r, stack_table *stacks, uint32_t stack)
{
    frame_list frames = {0};
    if (stack != 0)
        stack_frames(stacks, stack, &frames);
    reply(r, "[");
    vec_each (const stack_frame, frame, &frames) {
        start_frame(r, frame);
        reply(r, "},");
    }
    reply(r, "]");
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
    reply_stack(r, &stacks, stack_at(&stacks, track, site, time_ns));
    stack_table_free(&stacks);
}

static void reply_crash(void *context, const event *e, text notes)
{
    (void)notes;
    page_request *r = context;
    stacked_payload crash = split_stacked(e->kind, e->payload);
    stack_table stacks = {.trace = r->trace};
    reply(r, "{'track':%i,'time':%t,'signal':%u,'address':'%u','frames':", e->track, e->time_ns, crash.first,
          crash.second);
    reply_stack(r, &stacks, stack_number(&stacks, crash.stack));
    reply(r, "},");
    stack_table_free(&stacks);
}

void answer_crashes(page_request *r)
{
    reply(r, "[");
    each_event(r->trace, &(selection){0, UINT64_MAX, KIND_BIT(EVENT_CRASH), NULL, false}, false, reply_crash, r);
    reply(r, "]");
}

void answer_samples(page_request *r)
{
    code_scope scope = request_scope(r);
    bool by_line = request_number(r, "lines", 1);
    uint32_t limit = (uint32_t)request_number(r, "limit", MOST_ROWS);
    if (r->status)
        return;
    sample_profile profile;
    sampled_list rows = {0};
    samples_query(r->trace, &scope, &profile);
    sampled_code_of(&profile, by_line ? SAMPLES_BY_LINE : SAMPLES_BY_FUNCTION, &rows);
    reply(r, "{'samples':%u,'time':%u,'lost':%u,'rowCount':%i,'rows':[", profile.samples, profile.cpu_ns, profile.lost,
          rows.count);
    for (uint32_t i = 0; i < rows.count && i < limit; i++) {
        const sampled_code *row = &rows.items[i];
        start_frame(r, &row->frame);
        reply(r, "'self':%u,'total':%u,'selfTime':%u,'totalTime':%u},", row->self_samples, row->total_samples,
              row->self_ns, row->total_ns);
    }
    reply(r, "],");
    reply_nameless(r, &profile.stacks);
    reply(r, "}");
    vec_free(&rows);
    sample_profile_free(&profile);
}

/* As answer_tree, with a function's place among `functions`, from 1, for a site. */
void answer_sample_tree(page_request *r)
{
    code_scope scope = request_scope(r);
    bool bottom_up = request_number(r, "up", 1);
    if (r->status)
        return;
    sample_profile profile;
    sample_tree tree = {0};
    samples_query(r->trace, &scope, &profile);
    sample_tree_of(&profile, bottom_up, &tree);
    reply(r, "{'cut':false,'to':0,'pruned':%b,'lost':%u,'nodes':[", tree.pruned, profile.lost);
    vec_each (const sample_node, node, &tree.nodes) {
        reply(r, "{'parent':%i,'site':%i,'count':%u,'total':%u,'self':%u},", node->parent, node->function_id,
              node->total_samples, node->total_ns, node->self_ns);
    }
    reply(r, "],'functions':[");
    vec_each (const stack_frame, frame, &profile.stacks.functions) {
        start_frame(r, frame);
        reply(r, "},");
    }
    reply(r, "]}");
    vec_free(&tree.nodes);
    sample_profile_free(&profile);
}

static void reply_split(page_request *r, const time_split *split, const schedule_result *result)
{
    reply(r,
          "{'track':%i,'running':%u,'preempted':%u,'blocked':%u,'unknown':%u,'preemptions':%u,'blocks':%u,"
          "'migrations':%u,'cores':[",
          split->track, split->running_ns, split->preempted_ns, split->blocked_ns, split->unknown_ns,
          split->preemptions, split->blocks, split->migrations);
    uint32_t listed = 0;
    vec_each (const core_use, use, &result->cores) {
        if (use->track == split->track && listed++ < MOST_CORES)
            reply(r, "%i,", use->core);
    }
    reply(r, "]},");
}

void answer_schedule(page_request *r)
{
    code_scope scope = request_scope(r);
    if (r->status)
        return;
    schedule_result result;
    schedule_query(r->trace, &scope, &result);
    reply(r, "{'lost':%u,'rowCount':%i,'all':", result.lost, result.threads.count);
    reply_split(r, &result.all, &result);
    reply(r, "'threads':[");
    for (uint32_t i = 0; i < result.threads.count && i < MOST_ROWS; i++)
        reply_split(r, &result.threads.items[i], &result);
    reply(r, "]}");
    schedule_result_free(&result);
}
