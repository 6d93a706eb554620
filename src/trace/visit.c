/* Going through a trace's blocks, by its index or without. */
#include "trace/trace.h"

typedef struct {
    trace *trace;
    const selection *wanted;
    const visitor *visitor;
} visit;

static bool selected(const selection *s, const extent *e)
{
    if (e->kinds & s->kinds & KINDS_METADATA)
        return true;
    return (e->kinds & s->kinds) && e->last_ns >= s->from_ns &&
           (s->overlapping ? e->reach_ns : e->first_ns) < s->to_ns &&
           (e->kind != BLOCK_EVENTS || selects_track(s, e->track));
}

const batch *trace_read_batch(trace *t, const extent *block)
{
    if (block->offset >= t->file.size)
        return &t->closers.items[block->offset - t->file.size];
    if (trace_cancelled(t) || !trace_file_read_batch(&t->file, block->offset, &t->scratch))
        return NULL;
    const batch *b = &t->scratch;
    if (b->track == block->track && b->times_ns[0] == block->first_ns && b->times_ns[b->count - 1] == block->last_ns)
        return b;
    trace_file_note_damage(&t->file, block->offset);
    return NULL;
}

static void visit_block(const visit *v, const extent *block)
{
    const visitor *to = v->visitor;
    if ((block->kind != BLOCK_EVENTS && block->kind != BLOCK_METADATA) || !selected(v->wanted, block) ||
        (to->enter_block && !to->enter_block(to->context, block)) || block->kind != BLOCK_EVENTS || !to->events)
        return;
    const batch *b = trace_read_batch(v->trace, block);
    if (b)
        to->events(to->context, b);
}

static extent extent_of(uint64_t offset, const block_header *header)
{
    kind_set kinds = header->kind == BLOCK_METADATA ? KINDS_METADATA : header->kinds & KINDS_ALL_EVENTS;
    return (extent){
        offset, offset, 0, header->first_ns, header->last_ns, kinds, header->track, (block_kind)header->kind};
}

static void scan(const visit *v, uint64_t offset, uint64_t end, bool check_all)
{
    trace_file *f = &v->trace->file;
    for (block_header header; trace_file_next(f, &offset, end, &header); offset += sizeof header + header.size) {
        extent block = extent_of(offset, &header);
        if (check_all && header.kind != BLOCK_EVENTS)
            trace_file_check(f, offset, &header);
        else
            visit_block(v, &block);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each level is lower than the last, and there are few */
static void visit_node(const visit *v, const extent *whole, uint64_t below_level)
{
    if (!selected(v->wanted, whole))
        return;
    index_node node = {0};
    const visitor *to = v->visitor;
    if (!trace_file_read_node(&v->trace->file, whole->offset, &node) || node.level >= below_level ||
        node.children.items[0].start < whole->start) {
        trace_file_note_damage(&v->trace->file, whole->offset);
        scan(v, whole->start, whole->offset, false);
    } else if (!to->enter_node || to->enter_node(to->context, &node, whole)) {
        vec_each (const extent, child, &node.children) {
            if (node.level > 0)
                visit_node(v, child, node.level);
            else
                visit_block(v, child);
        }
    }
    vec_free(&node.children);
}

static void visit_closers(const visit *v)
{
    const trace *t = v->trace;
    for (uint32_t i = 0; i < t->closers.count; i++) {
        const batch *b = &t->closers.items[i];
        visit_block(v, &(extent){t->file.size + i, t->file.size + i, b->opening[0].begin_ns, b->times_ns[0],
                                 b->times_ns[0], KIND_BIT(EVENT_END_UNFINISHED) | KIND_BIT(EVENT_END_LOST), b->track,
                                 BLOCK_EVENTS});
    }
}

void trace_visit(trace *t, const selection *wanted, const visitor *v)
{
    visit this = {t, wanted, v};
    vec_each (const extent, part, &t->parts) {
        if (part->kind == BLOCK_NODE)
            visit_node(&this, part, NODE_LEVEL_LIMIT);
        else
            scan(&this, part->start, part->offset, false);
    }
    visit_closers(&this);
}

void trace_visit_node(trace *t, const selection *wanted, const extent *whole, const visitor *v)
{
    visit_node(&(visit){t, wanted, v}, whole, NODE_LEVEL_LIMIT);
}

void trace_verify(trace *t, const visitor *v)
{
    visit this = {t, &EVERYTHING, v};
    scan(&this, sizeof(preamble), t->file.size, true);
    visit_closers(&this);
}
