/* The flame graph of memory. */
#include "query/reports/memory.h"

#include "query/reports/samples.h"
#include "serve/request.h"

/* As answer_sample_tree, with blocks for samples and bytes for nanoseconds. */
void answer_memory_tree(page_request *r)
{
    stats_request request = {.of = OF_MEMORY, .range = request_range(r), .by = BY_STACK};
    memory_measure weight = (memory_measure)request_number(r, "measure", MEMORY_MEASURES - 1);
    bool bottom_up = request_number(r, "up", 1);
    if (r->status)
        return;
    memory_result result;
    memory_query(r->trace, &request, &result);
    sample_profile profile = {.stacks = result.stacks};
    result.stacks = (stack_table){0};
    vec_each (const memory_row, row, &result.rows) {
        memory_amount amount = amount_of(row, weight);
        if (amount.bytes > 0)
            *vec_add(&profile.rows) =
                (sampled_stack){.stack = (uint32_t)row->group, .samples = amount.blocks, .cpu_ns = amount.bytes};
    }
    path_tree tree = {0};
    sample_tree_of(&profile, bottom_up, &tree);
    json_open(&r->json, NULL, JSON("cutAt", NO_CELL));
    reply_paths(r, tree.nodes.items, tree.nodes.count);
    reply_frames(r, "functions", &profile.stacks.functions);
    omissions omitted = omissions_of(r->trace, &request.range, NULL);
    omit_from_earlier(&omitted, r->trace, &request.range);
    omissions_merge(
        &omitted,
        &(omissions){
            .count = {[OMISSION_FOLDED_PATHS] = tree.pruned, [OMISSION_SHORTENED_STACKS] = profile.stacks.shortened}});
    json_omissions(&r->json, &omitted);
    json_end(&r->json);
    vec_free(&tree.nodes);
    sample_profile_free(&profile);
    memory_result_free(&result);
}
