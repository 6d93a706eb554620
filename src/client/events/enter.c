/* The general way into a thread's writer, which brings it and the session up to date before an event is written. */
#include "client/events/writer.h"

#include <errno.h>

enum {
    /* The kernel's frame for a signal handler is larger than this on every system. */
    SIGNAL_FRAME_BYTES = 512,
    SAME_STACK_BYTES = 1 << 20,
};

static news_writer *_Atomic news_writers[NEWS_KINDS];

uint32_t ztk_current_session(void)
{
    if (UNLIKELY(!atomic_load_explicit(&ztk_gate.attached, memory_order_acquire)))
        ztk_copy_attach();
    if (UNLIKELY(PEEK(ztk_this_copy.invitation.pending) == INVITATION_PENDING))
        ztk_invitation_answer();
    return published_session();
}

/* A handler that interrupts an event and then leaves by siglongjmp would leave the writer busy for ever. A handler
 * that is still running lies a whole signal frame below the event, or on a stack of its own. */
static bool is_busy(const pool_writer *w, uintptr_t stack)
{
    uint32_t busy_at = PEEK(w->busy);
    if (busy_at == 0)
        return false;
    return (uint32_t)stack - busy_at + SIGNAL_FRAME_BYTES >= SAME_STACK_BYTES || ztk_os_on_signal_stack();
}

/* Zones that were open before this session are not part of it. */
static void join_session(pool_writer *w, uint32_t session)
{
    ztk_forks_do_duty(client());
    writer_forget_gap(w);
    w->limit = 0;
    POKE(w->chunk_ticks, 0);
    POKE(w->nesting, session);
    w->fiber_site = 0;
    if (ztk_thread.fiber_site)
        writer_set_fiber(w, ztk_site_register(client(), ztk_thread.fiber_site), ztk_thread.fiber_id);
}

pool_writer *ztk_writer_enter(uint32_t session, uintptr_t stack)
{
    pool_writer *w = own_writer() ? own_writer() : ztk_thread_claim_writer(client());
    if (!w || is_busy(w, stack)) {
        ztk_writer_count_loss(LOSS_INTERRUPTED);
        return NULL;
    }
    writer_make_busy(w, stack);
    if ((PEEK(w->nesting) & NESTING_SESSION_MASK) != session)
        join_session(w, session);
    if (ztk_thread.named_session != session)
        ztk_thread_write_names(w);
    /* The writer that times zones at the start is not live. It lies outside the pool, and has room only for those. */
    for (size_t kind = 0; kind < NEWS_KINDS && PEEK(w->state) == WRITER_LIVE; kind++) {
        news_writer *write_news = atomic_load(&news_writers[kind]);
        if (write_news)
            write_news(w, session);
    }
    return w;
}

void ztk_keep_sessions_told(news_kind kind, news_writer *write_news)
{
    atomic_store(&news_writers[kind], write_news);
}

void ztk_write_news(void)
{
    int saved_errno = errno;
    uint32_t session = ztk_current_session();
    pool_writer *w = session ? ztk_writer_enter(session, stack_pointer()) : NULL;
    if (w)
        writer_leave(w);
    errno = saved_errno;
}

void ztk_thread_name(const char *name)
{
    if (!name)
        return;
    ztk_thread_keep_name(name);
    ztk_write_news();
}
