/* Entering and leaving fibers. The thread only says which it is in; the drain keeps each fiber's zones. */
#include "client/events/writer.h"
#include "zonetick/detail/script.h"

static void write_switch(pool_writer *w, const record *r, uint32_t site, uint64_t id)
{
    record_set_head(r, site ? site + WORD_FIBER_ENTER : tag_of(0, (uint32_t)id) + WORD_FIBER_LEAVE);
    if (site)
        record_set_value(r, id);
    record_commit(w, r);
}

/* A site of NULL leaves, and `id` is then whether the fiber runs on unseen. */
static void switch_to(ztk_site *site, uint64_t id)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t bits = site ? site_bits(site) : 0;
    uint32_t size = site ? 16 : 8;
    uint64_t nesting = PEEK(w->nesting_and_busy);
    record r;
    bool fits =
        (!site || bits != 0) && fast_depth(nesting) <= NESTING_IN_FIBER && record_try(w, nesting, size, true, &r);
    if (!fits) {
        uint32_t session = ztk_current_session();
        w = session ? ztk_writer_enter(session, stack_pointer()) : NULL;
    }
    ztk_thread.fiber_site = site;
    ztk_thread.fiber_id = id;
    if (!w)
        return;
    if (site && bits == 0)
        bits = ztk_site_register(client(), site);
    /* If this is dropped, the chunk that ends the gap says where the thread is. */
    if (fits || ztk_record_reserve(w, size, 0, &r))
        write_switch(w, &r, bits, id);
    writer_set_fiber(w, bits, id);
    writer_leave(w);
}

void ztk_fiber_enter(ztk_site *site, uint64_t id)
{
    /* Its time must come after that of the fiber's last run, on whatever thread. */
    if (PEEK(ztk_gate.session) != 0)
        counter_fence();
    switch_to(site, id);
}

void ztk_fiber_leave(void)
{
    switch_to(NULL, 0);
}

void ztk_script_switch(ztk_i_fiber *other, int runs_on)
{
    ztk_i_fiber next = *other;
    *other = (ztk_i_fiber){ztk_thread.fiber_site, ztk_thread.fiber_id};
    if (!next.site || runs_on)
        switch_to(NULL, runs_on != 0);
    if (next.site)
        ztk_fiber_enter(next.site, next.id);
}
