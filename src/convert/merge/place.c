/* Where each input of a merge lies in time, and which are parts of one recording. */
#include "convert/merge/merger.h"
#include "platform/clock.h"

#define YEAR_2000_NS (UINT64_C(946684800) * NS_PER_S)

/* A file with no date is taken to be on a recording's monotonic clock if their times are this close; but not if it
 * starts so soon that it must count from its own start. */
#define SAME_CLOCK_NS (UINT64_C(60) * NS_PER_S)
#define OWN_START_NS NS_PER_S

bool is_imported(const process_record *p)
{
    return p->clock == CLOCK_KIND_FOREIGN && p->host.size == 0;
}

static bool is_all_imported(const trace *t)
{
    vec_each (const meta_record, record, &t->catalog.processes.records) {
        if (!is_imported(&record->process))
            return false;
    }
    return t->catalog.processes.records.count > 0 || t->catalog.recording.origin != 0;
}

uint64_t process_identity(const process_record *p)
{
    return HASH_OF(p->pid, p->start_ns, ztk_hash(is_imported(p) ? p->name : p->host));
}

/* The time between two stretches; 0 if they overlap. */
static uint64_t gap_between(const trace *a, uint64_t a_shift_ns, const trace *b, uint64_t b_shift_ns)
{
    uint64_t from_ns = max_u64(a->from_ns + a_shift_ns, b->from_ns + b_shift_ns);
    return from_ns - min_u64(from_ns, min_u64(a->end_ns + a_shift_ns, b->end_ns + b_shift_ns));
}

const process_record *recorded_as(const merge_input *inputs, size_t count, const merge_input *imported,
                                  const process_record *p, const merge_input **found)
{
    const process_record *best = NULL;
    uint64_t best_gap_ns = SAME_CLOCK_NS;
    for (const merge_input *input = inputs; is_imported(p) && p->pid != 0 && input < inputs + count; input++) {
        uint64_t gap_ns = gap_between(input->trace, input->shift_ns, imported->trace, imported->shift_ns);
        if (gap_ns > best_gap_ns)
            continue;
        vec_each (const meta_record, record, &input->trace->catalog.processes.records) {
            /* After an exec, one id is several processes. */
            bool had_begun = record->process.start_ns + input->shift_ns <= imported->trace->end_ns + imported->shift_ns;
            if (record->process.pid == p->pid && !is_imported(&record->process) && (!best || had_begun)) {
                best = &record->process;
                best_gap_ns = gap_ns;
                *found = input;
            }
        }
    }
    return best;
}

/* ---- Time ---- */

static uint64_t shift_to_wall(const trace *t)
{
    return t->catalog.recording.start_wall_ns - t->start_ns;
}

static bool has_date(const merge_input *input)
{
    uint64_t start_ns = input->trace->start_ns + input->shift_ns;
    return !is_all_imported(input->trace) || (start_ns >= YEAR_2000_NS && start_ns < TIME_LIMIT_NS);
}

/* The nearest recording whose own clock the file may be on. A merged trace no longer has one. */
static const trace *on_same_clock(const merge_input *inputs, size_t count, const trace *undated)
{
    const trace *best = NULL;
    uint64_t best_gap_ns = SAME_CLOCK_NS;
    for (size_t i = 0; i < count && undated->catalog.recording.start_wall_ns >= OWN_START_NS; i++) {
        const trace *t = inputs[i].trace;
        uint64_t gap_ns = gap_between(t, 0, undated, shift_to_wall(undated));
        if (gap_ns < best_gap_ns && shift_to_wall(t) != 0 && !is_all_imported(t)) {
            best = t;
            best_gap_ns = gap_ns;
        }
    }
    return best;
}

/* Files that all lack a date are placed by their own times. */
static bool place_undated(merge_input *inputs, size_t count, error *e)
{
    const merge_input *first = NULL;
    for (const merge_input *input = inputs; input < inputs + count; input++) {
        if (has_date(input) &&
            (!first || input->trace->from_ns + input->shift_ns < first->trace->from_ns + first->shift_ns))
            first = input;
    }
    for (merge_input *input = inputs; first && input < inputs + count; input++) {
        if (has_date(input))
            continue;
        const trace *recording = on_same_clock(inputs, count, input->trace);
        if (recording)
            input->shift_ns += shift_to_wall(recording);
        else if (input->has_offset)
            input->shift_ns =
                first->trace->from_ns + first->shift_ns - input->trace->from_ns + (uint64_t)input->offset_ns;
        else
            return fail(e,
                        "%s cannot be lined up with %s: it has no date, and its times are not on the clock of a "
                        "recording; say how much later it began, such as --offset %s=0",
                        input->name, first->name, input->name);
    }
    return true;
}

/* ---- Parts ---- */

static bool share_a_process(const trace *a, const trace *b)
{
    map known = {0};
    bool shared = false;
    vec_each (const meta_record, record, &a->catalog.processes.records)
        map_set(&known, process_identity(&record->process), 1);
    vec_each (const meta_record, record, &b->catalog.processes.records)
        shared |= map_get(&known, process_identity(&record->process)) != 0;
    map_free(&known);
    return shared;
}

static bool are_parts(const merge_input *a, const merge_input *b)
{
    const recording_record *left = &a->trace->catalog.recording;
    const recording_record *right = &b->trace->catalog.recording;
    if (a->shift_ns != b->shift_ns || left->start_ns != right->start_ns || left->origin != right->origin)
        return false;
    return left->origin != 0 ||
           (shift_to_wall(a->trace) != 0 && !is_all_imported(a->trace) && share_a_process(a->trace, b->trace));
}

/* A merged trace does not say what it took from which input, so it cannot be told what it has already. */
static bool refuse_repeats(const merge_input *inputs, size_t count, error *e)
{
    map owners = {0};
    const merge_input *other = NULL;
    const merge_input *input = inputs;
    for (; !other && input < inputs + count; input += !other) {
        vec_each (const meta_record, record, &input->trace->catalog.processes.records) {
            process_record p = record->process;
            p.start_ns += input->shift_ns;
            const merge_input *owner = is_imported(&p) ? NULL : map_find(&owners, process_identity(&p));
            if (!owner)
                map_put(&owners, process_identity(&p), (void *)input);
            else if (owner->source != input->source &&
                     gap_between(owner->trace, owner->shift_ns, input->trace, input->shift_ns) == 0)
                other = owner;
        }
    }
    map_free(&owners);
    return !other || fail(e, "%s and %s overlap, and one was merged already; merge the original traces all at once",
                          other->name, input->name);
}

/* Our own export gives the very nanosecond at which its recording began. */
static bool is_export_of(const merge_input *json, const merge_input *recorded)
{
    return is_all_imported(json->trace) && !is_all_imported(recorded->trace) &&
           json->offset_ns == recorded->offset_ns &&
           json->trace->catalog.recording.start_wall_ns == recorded->trace->catalog.recording.start_wall_ns &&
           gap_between(json->trace, json->shift_ns, recorded->trace, recorded->shift_ns) == 0;
}

bool place_inputs(merge_input *inputs, size_t count, error *e)
{
    for (merge_input *input = inputs; input < inputs + count; input++) {
        if (!input->trace->catalog.has_recording)
            return fail(e, "%s cannot be placed in wall time: the block that says when it began is missing",
                        input->name);
        input->shift_ns = shift_to_wall(input->trace) + (uint64_t)input->offset_ns;
    }
    if (!place_undated(inputs, count, e))
        return false;
    for (size_t i = 0; i < count; i++) {
        const trace *t = inputs[i].trace;
        if (min_u64(t->from_ns, t->start_ns) + inputs[i].shift_ns >= TIME_LIMIT_NS ||
            max_u64(t->end_ns, t->start_ns) + inputs[i].shift_ns >= TIME_LIMIT_NS)
            return fail(e, "%s cannot be placed in wall time: its offset is too large", inputs[i].name);
        for (size_t other = 0; other < count; other++) {
            if (is_export_of(&inputs[i], &inputs[other]))
                return fail(e, "%s is an export of %s, whose zones would count twice; leave one of them out",
                            inputs[i].name, inputs[other].name);
        }
        size_t earlier = 0;
        while (earlier < i && !are_parts(&inputs[earlier], &inputs[i]))
            earlier++;
        inputs[i].source = earlier < i ? inputs[earlier].source : i;
    }
    return refuse_repeats(inputs, count, e);
}
