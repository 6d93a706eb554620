#include "record/perf/process_table.h"

#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "record/perf/perf_events.h"

#include <stdio.h>

#define KEEP_ENDED_NS MILLISECONDS(10000)

process_image *process_table_image(const process_table *table, uint32_t pid)
{
    process_image *image = map_find(&table->images, pid);
    return image && image->end_ns == 0 ? image : NULL;
}

system_thread *process_table_thread(const process_table *table, uint32_t tid)
{
    return map_find(&table->threads, tid);
}

/* The id that its zones have. */
static uint32_t own_id_of(const system_thread *t)
{
    char path[64];
    char status[OS_PAGE_BYTES];
    snprintf(path, sizeof path, "/proc/%u/task/%u/status", t->image->pid, t->tid);
    uint32_t likely = t->tid == t->image->pid ? t->image->own_pid : t->tid;
    return ztk_linux_read_file(path, status, sizeof status) ? innermost_id(status, likely) : likely;
}

static void describe_thread(const process_table *table, system_thread *t)
{
    if (t->image->own_pid != 0 && t->own_tid == 0)
        t->own_tid = own_id_of(t);
    track_record track = {t->image->process, TRACK_SYSTEM, t->own_tid ? t->own_tid : t->tid, text_of(t->name)};
    ztk_stream_describe(&table->drain->stream, &(meta_record){META_TRACK, t->builder.batch.track, .track = track});
}

/* ---- Processes ---- */

static void describe_image(const process_table *table, const process_image *image, process_ending ending,
                           uint32_t status)
{
    process_record process = {.pid = image->pid,
                              .parent_pid = image->parent_pid,
                              .start_ns = image->start_ns,
                              .clock = CLOCK_KIND_FOREIGN,
                              .ending = ending,
                              .status = status,
                              .name = text_of(image->name),
                              .host = text_of(table->drain->host),
                              .processor = text_of(table->drain->processor)};
    if (!image->claimed)
        ztk_stream_describe(&table->drain->stream, &(meta_record){META_PROCESS, image->process, .process = process});
}

static void drop_thread(process_table *table, system_thread *t)
{
    t->image->threads--;
    ztk_builder_flush(&t->builder);
    ztk_builder_free(&t->builder);
    map_remove(&table->threads, t->tid);
    free(t);
}

static void end_thread(process_table *table, system_thread *t, uint64_t time_ns)
{
    if (t->scheduled)
        process_table_mark_switch(t, THREAD_ENDED, 0, time_ns);
    drop_thread(table, t);
}

static void end_threads_of(process_table *table, const process_image *image, uint64_t time_ns)
{
    VEC(system_thread *) own = {0};
    map_each (entry, &table->threads) {
        if (((system_thread *)entry->value.pointer)->image == image)
            *vec_add(&own) = entry->value.pointer;
    }
    vec_each (system_thread *, t, &own)
        end_thread(table, *t, time_ns);
    vec_free(&own);
}

static void end_image(process_table *table, process_image *image, process_ending ending, uint64_t time_ns)
{
    if (image->threads > 0)
        end_threads_of(table, image, time_ns);
    describe_image(table, image, ending, 0);
    address_space_close(&image->code, &table->book);
    image->end_ns = max_u64(time_ns, 1);
    *(table->first_ended ? &table->last_ended->next_ended : &table->first_ended) = image;
    table->last_ended = image;
}

static void forget_ended(process_table *table, uint64_t before_ns)
{
    while (table->first_ended && table->first_ended->end_ns < before_ns) {
        process_image *image = table->first_ended;
        table->first_ended = image->next_ended;
        if (image->later)
            image->later->earlier = NULL;
        else
            map_remove(&table->images, image->pid);
        free(image);
    }
}

static process_image *add_image(process_table *table, uint32_t pid, uint64_t time_ns)
{
    process_image *image = NEW(process_image);
    *image = (process_image){.pid = pid,
                             .process = ztk_stream_new_process(&table->drain->stream),
                             .start_ns = time_ns,
                             .code = {.pid = pid, .start_ns = time_ns},
                             .earlier = map_find(&table->images, pid)};
    if (image->earlier && image->earlier->end_ns == 0)
        end_image(table, image->earlier, ENDING_EXEC, time_ns);
    if (image->earlier)
        image->earlier->later = image;
    map_put(&table->images, pid, image);
    return image;
}

process_image *process_table_begin_image(process_table *table, uint32_t pid, uint32_t parent_pid, const char *name,
                                         uint64_t time_ns)
{
    process_image *image = add_image(table, pid, time_ns);
    image->parent_pid = parent_pid;
    copy_name(image->name, sizeof image->name, name);
    describe_image(table, image, ENDING_UNKNOWN, 0);
    return image;
}

uint32_t process_table_claim(process_table *table, uint32_t pid, uint32_t own_pid, uint64_t pool_ns)
{
    process_image *image = map_find(&table->images, pid);
    while (image && image->earlier && image->start_ns > pool_ns)
        image = image->earlier;
    /* One that the sampler follows is not over because it holds a second client. */
    if (image && image->claimed && image->threads > 0)
        return 0;
    if (!image || image->claimed || (image->end_ns != 0 && image->end_ns < pool_ns))
        image = add_image(table, pid, pool_ns);
    image->claimed = true;
    if (own_pid != pid) {
        image->own_pid = own_pid;
        track_record main_thread = {image->process, TRACK_SYSTEM, own_pid, text_of(image->name)};
        if (image->main_track)
            ztk_stream_describe(&table->drain->stream,
                                &(meta_record){META_TRACK, image->main_track, .track = main_thread});
        map_each (entry, &table->threads) {
            if (((system_thread *)entry->value.pointer)->image == image)
                describe_thread(table, entry->value.pointer);
        }
    }
    return image->process;
}

const process_image *process_table_process_ended(process_table *table, uint32_t pid, process_ending ending,
                                                 uint32_t status)
{
    process_image *image = map_find(&table->images, pid);
    if (image && image->end_ns == 0)
        end_image(table, image, ending, ztk_os_monotonic_ns());
    if (image)
        describe_image(table, image, ending, status);
    return image;
}

/* ---- Threads ---- */

void process_table_name_thread(process_table *table, system_thread *t, const char *name)
{
    copy_name(t->name, sizeof t->name, name);
    describe_thread(table, t);
}

system_thread *process_table_begin_thread(process_table *table, process_image *image, uint32_t tid, const char *name)
{
    system_thread *t = NEW(system_thread);
    *t = (system_thread){.image = image, .tid = tid};
    ztk_builder_init(&t->builder, &table->drain->stream, ztk_stream_new_track(&table->drain->stream));
    process_table_name_thread(table, t, name);
    image->threads++;
    if (tid == image->pid)
        image->main_track = t->builder.batch.track;
    if (process_table_thread(table, tid))
        drop_thread(table, process_table_thread(table, tid));
    map_put(&table->threads, tid, t);
    return t;
}

system_thread *process_table_find_thread(process_table *table, uint32_t pid, uint32_t tid, uint64_t time_ns)
{
    system_thread *t = process_table_thread(table, tid);
    if (t && t->image->pid == pid)
        return t;
    char name[OS_THREAD_NAME_BYTES];
    process_image *image = process_table_image(table, pid);
    if (!image)
        image = process_table_begin_image(table, pid, 0, ztk_os_thread_name(pid, pid, name) ? name : "", time_ns);
    return process_table_begin_thread(table, image, tid, ztk_os_thread_name(pid, tid, name) ? name : "");
}

void process_table_end_thread(process_table *table, system_thread *t, uint64_t time_ns)
{
    process_image *image = t->image;
    end_thread(table, t, time_ns);
    if (image->threads == 0)
        end_image(table, image, ENDING_GONE, time_ns);
}

void process_table_mark_switch(system_thread *t, thread_state state, uint32_t core, uint64_t time_ns)
{
    t->scheduled = true;
    t->last_switch = (uint64_t)core << SWITCH_CORE_SHIFT | state;
    ztk_builder_mark(&t->builder, tag_of(EVENT_SWITCH, 0), max_u64(time_ns, t->builder.last_ns),
                     (text){(const char *)&t->last_switch, sizeof t->last_switch});
}

void process_table_mark_stack(process_table *table, system_thread *t, event_kind kind, uint64_t first, uint64_t second,
                              const raw_stack *stack, uint64_t time_ns)
{
    table->payload.size = 0;
    ztk_bytes_varint(&table->payload, first);
    ztk_bytes_varint(&table->payload, second);
    walk_stack(&t->image->code, &table->book, stack, &table->payload);
    ztk_builder_mark(&t->builder, tag_of(kind, 0), max_u64(time_ns, t->builder.last_ns), bytes_text(&table->payload));
}

void process_table_flush(process_table *table)
{
    map_each (entry, &table->threads) {
        track_builder *b = &((system_thread *)entry->value.pointer)->builder;
        if (b->batch.count == 0)
            ztk_batch_release_events(&b->batch);
        ztk_builder_flush(b);
    }
    uint64_t now_ns = ztk_os_monotonic_ns();
    forget_ended(table, now_ns - min_u64(now_ns, KEEP_ENDED_NS));
}

void process_table_finish(process_table *table)
{
    map_each (entry, &table->threads) {
        system_thread *t = entry->value.pointer;
        t->image->threads--;
        ztk_builder_flush(&t->builder);
        ztk_builder_free(&t->builder);
        free(t);
    }
    map_free(&table->threads);
    map_each (entry, &table->images) {
        if (((process_image *)entry->value.pointer)->end_ns == 0)
            end_image(table, entry->value.pointer, ENDING_RUNNING, 1);
    }
    forget_ended(table, UINT64_MAX);
    map_free(&table->images);
    module_book_free(&table->book);
    ztk_bytes_free(&table->payload);
}
