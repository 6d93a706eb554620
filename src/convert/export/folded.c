/* Folded stacks: a line for each stack, with its names parted by semicolons, and then its nanoseconds. */
#include "base/escape.h"
#include "convert/export/output.h"
#include "convert/export/profile.h"

typedef struct {
    profile_walk walk;
    export_output out;
} exporter;

/* The format has no escapes. And a name that ends in a space and a number would be taken for a second weight. */
static void put_name(bytes *out, text name)
{
    size_t start = out->size;
    escape_terminal(out, name.size ? name : text_of("(empty)"));
    for (size_t i = start; i < out->size; i++)
        out->data[i] = (char)(out->data[i] == ';' ? ':' : out->data[i]);
    size_t end = out->size;
    while (end > start && (out->data[end - 1] == '.' || (out->data[end - 1] >= '0' && out->data[end - 1] <= '9')))
        end--;
    if (end > start && out->data[end - 1] == ' ')
        out->data[end - 1] = '_';
}

static void put_stack(void *context, const profile_stack *stack)
{
    exporter *x = context;
    if (stack->self_ns == 0)
        return;
    if (x->walk.by_track)
        put_name(&x->out.held, catalog_track(&x->walk.job->trace->catalog, stack->track)->name);
    for (uint32_t i = 0; i < stack->depth; i++) {
        put_chars(&x->out, i > 0 || x->walk.by_track ? ";" : "");
        put_name(&x->out.held, frame_at(&x->walk.frames, stack->frames[i]).name);
        export_output_pass_on(&x->out);
    }
    put_chars(&x->out, " ");
    put_decimal(&x->out, stack->self_ns);
    put_chars(&x->out, "\n");
}

int export_folded(const export_job *job)
{
    exporter x = {.walk = {job, export_setting_value(&job->settings, "by") != NULL, true, put_stack, .context = &x}};
    export_output_open(&x.out, job, false);
    each_stack(&x.walk);
    ztk_intern_free(&x.walk.frames);
    return export_output_close(&x.out);
}
