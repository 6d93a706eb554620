/* Learning a table of callees, and its stored form. */
#include "trace/callees.h"

/* Past the limit, calls that a table lacks stay missing. A table that full still fits a block. */
enum { TABLE_LIMIT_CALLS = 1 << 19, FEWEST_MISSED = 1024 };

static uint32_t call_count(const callee_table *table)
{
    return table->tags ? table->starts[table->site_count] : 0;
}

bool callees_learn(callee_learner *learner, const callee_table *table, const call_list *missed)
{
    vec_each (const uint64_t, call, missed) {
        if (callee_count(table, (uint32_t)*call) >= MOST_CALLEES)
            continue;
        map_add(&learner->counts, *call, 1);
        learner->total++;
    }
    /* As with names that are each used once. */
    if (call_count(table) + learner->counts.count > TABLE_LIMIT_CALLS) {
        map_free(&learner->counts);
        learner->total = 0;
    }
    /* A call takes as much room in a table, which is written twice, as two that are missed. */
    return learner->total >= FEWEST_MISSED + 2 * (call_count(table) + learner->counts.count);
}

static int by_parent_and_commonest(const void *left, const void *right)
{
    const map_entry *a = left;
    const map_entry *b = right;
    if ((uint32_t)a->key != (uint32_t)b->key)
        return COMPARE((uint32_t)a->key, (uint32_t)b->key);
    return a->value.number != b->value.number ? COMPARE(b->value.number, a->value.number) : COMPARE(a->key, b->key);
}

void callee_table_encode(bytes *out, uint64_t id, const callee_table *old, callee_learner *learner)
{
    VEC(map_entry) learnt = {0};
    uint32_t site_count = old->site_count;
    map_each (call, &learner->counts) {
        *vec_add(&learnt) = *call;
        site_count = (uint32_t)max_u64(site_count, (uint32_t)call->key + 1);
    }
    vec_sort(&learnt, by_parent_and_commonest);
    ztk_bytes_varint(out, id);
    ztk_bytes_varint(out, site_count);
    for (uint32_t site = 0, first = 0, end = 0; site < site_count; site++, first = end) {
        while (end < learnt.count && (uint32_t)learnt.items[end].key == site)
            end++;
        uint32_t known = callee_count(old, site);
        uint32_t count = (uint32_t)min_u64(known + end - first, MOST_CALLEES);
        ztk_bytes_varint(out, count);
        for (uint32_t i = 0; i < count; i++)
            ztk_bytes_varint(out,
                             i < known ? old->tags[old->starts[site] + i] : learnt.items[first + i - known].key >> 32);
    }
    vec_free(&learnt);
    map_free(&learner->counts);
    learner->total = 0;
}

bool callee_table_decode(text encoded, callee_table *table)
{
    callee_table_free(table);
    scanner in = scanner_of(encoded);
    table->id = scan_varint(&in);
    table->site_count = (uint32_t)ztk_scan_at_most(&in, min_u64(SITE_LIMIT, encoded.size));
    table->starts = ztk_heap_zeroed(((size_t)table->site_count + 1) * sizeof *table->starts);
    table->tags = ztk_heap_zeroed((encoded.size + HIGHEST_CODE + 1) * sizeof *table->tags);
    uint32_t total = 0;
    for (uint32_t site = 0; site < table->site_count; table->starts[++site] = total) {
        for (uint64_t count = ztk_scan_at_most(&in, HIGHEST_CODE - 1); count > 0 && !in.failed; count--) {
            table->tags[total] = (uint32_t)ztk_scan_at_most(&in, UINT32_MAX);
            in.failed |= !tag_is_sound(table->tags[total++]);
        }
    }
    table->own_starts = ztk_heap_zeroed(((size_t)total + HIGHEST_CODE + 1) * sizeof *table->own_starts);
    for (uint32_t i = 0; i < total; i++)
        table->own_starts[i] = callees_start(table, tag_site(table->tags[i]));
    return !in.failed;
}

void callee_table_free(callee_table *table)
{
    free(table->starts);
    free(table->tags);
    free(table->own_starts);
    *table = (callee_table){0};
}
