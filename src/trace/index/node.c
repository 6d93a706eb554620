#include "trace/index/node.h"

extent node_extent(const index_node *node)
{
    extent all = {.offset = node->offset, .start = node->children.items[0].start, .kind = BLOCK_NODE};
    vec_each (const extent, child, &node->children) {
        if (child->kinds & KINDS_ALL_EVENTS) {
            bool first = !(all.kinds & KINDS_ALL_EVENTS);
            all.reach_ns = first ? child->reach_ns : min_u64(all.reach_ns, child->reach_ns);
            all.first_ns = first ? child->first_ns : min_u64(all.first_ns, child->first_ns);
            all.last_ns = max_u64(all.last_ns, child->last_ns);
        }
        all.kinds |= child->kinds;
    }
    return all;
}

void node_encode(bytes *out, const index_node *node)
{
    uint64_t head[] = {node->level,      node->offset,   node->previous,
                       node->statistics, node->timeline, node->children.count};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        ztk_bytes_varint(out, head[i]);
    extent last = {0};
    vec_each (const extent, child, &node->children) {
        uint64_t fields[] = {child->kind,
                             child->start - last.offset,
                             child->offset - child->start,
                             child->track,
                             child->kinds,
                             zigzag((int64_t)(child->first_ns - last.first_ns)),
                             child->last_ns - child->first_ns,
                             child->first_ns - child->reach_ns};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            ztk_bytes_varint(out, fields[i]);
        last = *child;
    }
}

static extent decode_child(scanner *in, const index_node *node, const extent *last)
{
    extent child = {.kind = (block_kind)ztk_scan_at_most(in, UINT8_MAX)};
    child.start = last->offset + ztk_scan_at_most(in, node->offset - last->offset);
    child.offset = child.start + ztk_scan_at_most(in, node->offset - child.start);
    child.track = (uint32_t)ztk_scan_at_most(in, TRACK_LIMIT - 1);
    child.kinds = scan_varint(in);
    child.first_ns = last->first_ns + (uint64_t)unzigzag(scan_varint(in));
    child.last_ns = child.first_ns + ztk_scan_at_most(in, TIME_LIMIT_NS);
    child.reach_ns = child.first_ns - ztk_scan_at_most(in, child.first_ns);
    in->failed |= child.start <= last->offset || child.offset >= node->offset || child.first_ns >= TIME_LIMIT_NS ||
                  child.last_ns >= TIME_LIMIT_NS || (child.kind == BLOCK_NODE) != (node->level > 0);
    return child;
}

bool node_decode(text encoded, index_node *node)
{
    scanner in = scanner_of(encoded);
    node->level = ztk_scan_at_most(&in, NODE_LEVEL_LIMIT - 1);
    node->offset = scan_varint(&in);
    node->previous = ztk_scan_at_most(&in, node->offset);
    node->statistics = ztk_scan_at_most(&in, node->offset);
    node->timeline = ztk_scan_at_most(&in, node->offset);
    node->children.count = 0;
    extent last = {0};
    for (uint64_t count = ztk_scan_at_most(&in, NODE_CHILD_LIMIT); count > 0 && !in.failed; count--)
        *vec_add(&node->children) = last = decode_child(&in, node, &last);
    /* Its summaries are its own: they lie between its last child and itself. */
    return !in.failed && node->children.count > 0 && node->previous < node->children.items[0].start &&
           (node->statistics == 0 || node->statistics > last.offset) &&
           (node->timeline == 0 || node->timeline > last.offset);
}
