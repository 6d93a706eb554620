#include "record/session/recorded_process.h"

#include <stdio.h>

#include "platform/clock.h"
#include "platform/os.h"
#include "record/session/host.h"

bool recorded_process_open(recorded_process *p, drain *d, host *h, const arrival *from, error *e)
{
    void *pages;
    size_t size;
    *p = (recorded_process){.pid = from->pid, .handle = process_handle_open(from, &pages, &size), .recording = true};
    pool mapped_pool;
    pool_facts facts;
    if (from->pool_version != POOL_VERSION || !pages || !ztk_pool_open(&mapped_pool, &facts, pages, size) ||
        size - mapped_pool.layout.size >= OS_GRANULE_BYTES) {
        process_handle_close(p->handle);
        if (from->pool_version != POOL_VERSION)
            return fail(e,
                        "process %d was built with a client of pool version %u, and this zonetick reads version %d; "
                        "%s",
                        (int)from->pid, from->pool_version, POOL_VERSION,
                        from->pool_version < POOL_VERSION ? "rebuild it with this zonetick" : "upgrade zonetick");
        return fail(e, "cannot map the events of process %d: it has overwritten them, or memory or descriptors ran out",
                    (int)from->pid);
    }
    process_handle_begin(p->handle);
    source_options options = {.session = facts.session,
                              .process = host_claim(h, from->pid, &facts),
                              .joined_late = facts.forked != 0,
                              .ids_are_local = facts.pid == (uint32_t)from->pid};
    ztk_source_open(&p->source, d, &mapped_pool, &facts, options);
    p->backlog.source = &p->source;
    return true;
}

void recorded_process_read_forks(recorded_process *p)
{
    const pool_header *header = p->source.pool.header;
    p->forks.missed = atomic_load(&header->forks_missed);
    p->forks.offering = PEEK(header->forks_offering);
    p->forks.missed_pid = PEEK(header->missed_pid);
    uint32_t cause = PEEK(header->missed_cause);
    site_record site;
    text name = tag_site(cause) != 0 && ztk_read_site(&p->source, tag_site(cause), &site) ? site.name : text_of("");
    snprintf(p->forks.missed_name, sizeof p->forks.missed_name, "%.*s", (int)name.size, name.data);
    p->forks.missed_cause = tag_kind(cause);
}

void recorded_process_dismiss(recorded_process *p)
{
    if (p->recording)
        POKE(p->source.pool.header->recorder_left, 1);
    recorded_process_stop_recording(p);
}

bool recorded_process_await_backlog(recorded_process *p)
{
    if (!p->recording || !backlog_has_rounds(&p->backlog))
        return false;
    p->source.ended_ns = p->source.ended_ns ? p->source.ended_ns : ztk_os_monotonic_ns();
    return true;
}

void recorded_process_stop_recording(recorded_process *p)
{
    if (!p->recording)
        return;
    pool *mapped_pool = &p->source.pool;
    POKE(mapped_pool->header->closed, 1);
    for (; recorded_process_await_backlog(p); backlog_advance(&p->backlog))
        ztk_source_pass(&p->source);
    p->recording = false;
    ztk_source_finish(&p->source);
    backlog_free(&p->backlog);
    p->exit_status = PEEK(mapped_pool->header->exit_status);
    recorded_process_read_forks(p);
    /* Such a process may run on, and should not keep the memory of its events. */
    process_handle_unmap(p->handle, p->source.joined_late ? mapped_pool->layout.large_chunks : SIZE_MAX);
}

process_end recorded_process_end(const recorded_process *p)
{
    process_end end = process_handle_end(p->handle);
    if (end.how == ENDING_GONE && p->exit_status & EXIT_STATUS_KNOWN)
        return (process_end){.how = ENDING_EXITED, .status = p->exit_status & 0xFF};
    return end;
}

void recorded_process_close(recorded_process *p)
{
    recorded_process_stop_recording(p);
    ztk_source_describe(&p->source, p->end.how, p->end.status);
    process_handle_close(p->handle);
}
