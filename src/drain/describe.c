/* What the drain itself tells the trace: of a process, of its threads, and of what went wrong. */
#include "drain/drain.h"

#include "format/stacks.h"
#include "platform/clock.h"

void ztk_source_describe(const source *s, process_ending ending, uint32_t status)
{
    const pool_facts *facts = &s->facts;
    double ns_per_tick = facts->clock == CLOCK_KIND_COUNTER ? ztk_timebase_ns_per_tick(&s->drain->timebase) : 1;
    char build[IDENTITY_BYTES];
    ztk_identity_of_build(facts->build_id, (size_t)min_u64(facts->build_id_size, sizeof facts->build_id), build);
    process_record process = {
        .pid = facts->pid,
        .parent_pid = facts->parent_pid,
        .start_ns = s->start_ns,
        .clock = facts->clock,
        .resolution_ps = (uint64_t)(facts->resolution_ticks * ns_per_tick * 1000),
        .zone_cost_ps = (uint64_t)(facts->zone_cost_milliticks * ns_per_tick),
        .ending = ending,
        .status = status,
        .joined_late = s->joined_late,
        .lifetime_ns = ending > ENDING_RUNNING && s->ended_ns > s->start_ns ? s->ended_ns - s->start_ns : 0,
        .info = {s->info, s->info_size},
        .name = text_of(facts->name),
        .host = text_of(s->drain->host),
        .processor = text_of(s->drain->processor),
        .build = text_of(build),
    };
    ztk_stream_describe(&s->drain->stream, &(meta_record){META_PROCESS, s->process, .process = process});
}

void ztk_reader_describe(source *s, const thread_reader *r, text name)
{
    track_record track = {s->process, TRACK_THREAD, r->thread_id, name};
    ztk_stream_describe(&s->drain->stream, &(meta_record){META_TRACK, r->builder.batch.track, .track = track});
}

void ztk_reader_need_track(source *s, thread_reader *r)
{
    if (r->builder.stream)
        return;
    ztk_builder_init(&r->builder, &s->drain->stream, ztk_stream_new_track(&s->drain->stream));
    r->builder.last_ns = s->facts.clock == CLOCK_KIND_COUNTER ? s->drain->recording.start_ns : 0;
    ztk_reader_describe(s, r, text_of(""));
}

void ztk_reader_set_system_name(source *s, thread_reader *r, text name)
{
    char copy[sizeof r->system_name] = {0};
    memcpy(copy, name.data, (size_t)min_u64(name.size, sizeof copy - 1));
    if (r->named || strcmp(copy, r->system_name) == 0)
        return;
    memcpy(r->system_name, copy, sizeof copy);
    ztk_reader_describe(s, r, text_of(copy));
}

void ztk_mark_problem(track_builder *b, const char *kind, uint32_t site, uint64_t time_ns)
{
    site = ztk_stream_site(b->stream, &(site_record){.kind = SITE_PROBLEM, .base = site, .name = text_of(kind)});
    ztk_builder_mark(b, tag_of(EVENT_PROBLEM, site), time_ns, text_of(""));
}

void ztk_mark_loss(track_builder *b, loss_cause cause, uint64_t count, uint64_t since_ns, uint64_t time_ns)
{
    uint64_t payload[2] = {count, time_ns - min_u64(since_ns, time_ns)};
    if (count > 0)
        ztk_builder_mark(b, tag_of(EVENT_LOST, cause), time_ns, (text){(const char *)payload, sizeof payload});
}
