/* What the system saw of the threads: their samples, and when they ran. */
#include "convert/export/items.h"
#include "query/replay/schedule.h"
#include "query/reports/samples.h"

/* A table that got full would shorten the stacks that follow. */
enum { STACKS_KEPT_BYTES = 16 << 20 };

typedef struct {
    item_walk *walk;
    stack_table stacks;
    frame_list frames;
} sample_walk;

static void take_sample(void *context, const sample *s)
{
    sample_walk *samples = context;
    item_walk *w = samples->walk;
    stack_frames(&samples->stacks, s->stack, &samples->frames);
    w->name.size = 0;
    vec_each (const stack_frame, frame, &samples->frames) {
        bytes_add(&w->name, text_of(frame == samples->frames.items ? "" : " <- "));
        bytes_add(&w->name, frame->function);
    }
    set_argument(&w->arguments, text_of("stack"), ARGUMENT_TEXT, 0, bytes_text(&w->name));
    set_argument(&w->arguments, text_of("period_ns"), ARGUMENT_UNSIGNED, s->period_ns, text_of(""));
    set_argument(&w->arguments, text_of("core"), ARGUMENT_UNSIGNED, s->core, text_of(""));
    give_item(w, (item){ITEM_INSTANT, s->track, s->time_ns, .category = "sample",
                        .name = samples->frames.count > 0 ? samples->frames.items[0].function : text_of("(unknown)")});
    if (samples->stacks.stacks.keys.size > STACKS_KEPT_BYTES) {
        stack_table_free(&samples->stacks);
        samples->stacks = (stack_table){.trace = w->trace};
    }
}

static void take_slice(void *context, const thread_slice *slice)
{
    item_walk *w = context;
    if (slice->state == THREAD_RUNNING)
        set_argument(&w->arguments, text_of("core"), ARGUMENT_UNSIGNED, slice->core, text_of(""));
    give_item(w, (item){ITEM_STRETCH, slice->track, slice->from_ns, slice->to_ns, .category = SCHEDULING_CATEGORY,
                        .name = text_of(thread_state_name(slice->state))});
}

void give_items_of_system(item_walk *w)
{
    code_scope scope = {.range = *w->range};
    sample_walk samples = {.walk = w, .stacks.trace = w->trace};
    each_sample(&samples.stacks, &scope, take_sample, &samples);
    stack_table_free(&samples.stacks);
    vec_free(&samples.frames);
    if (has_schedule(w->trace))
        each_slice(w->trace, &scope, take_slice, w);
}
