/* Reachability counters: their declarations, and each thread's first tick in a recording. */
#include "client/events/writer.h"
#include "format/counter_line.h"

enum { DECLARED_LIMIT = 4096, DECLARED_TEXT_BYTES = 512 << 10 };

/* Copies, since a recording may begin after the module is unloaded. One is there once it is `ready`. */
static struct {
    ztk_site site;
    _Atomic uint32_t ready;
    _Atomic uint32_t session; /* that has been told of it */
} declared[DECLARED_LIMIT];
static char declared_text[DECLARED_TEXT_BYTES];
static _Atomic uint32_t declared_count, declared_text_size;

/* The session in the high half, and in the low how many of the declarations it is known to have. */
static _Atomic uint64_t told;

static bool write_counter(pool_writer *w, ztk_site *site, uint32_t cell, unsigned flags)
{
    uint32_t id = ztk_site_register(client(), site);
    record r;
    if (!ztk_record_reserve(w, 2 * sizeof(uint64_t), flags, &r))
        return false;
    record_set_head(&r, id + WORD_COUNTER);
    record_set_value(&r, cell);
    record_commit(w, &r);
    return true;
}

static void write_new_declarations(pool_writer *w, uint32_t session)
{
    uint32_t count = (uint32_t)min_u64(PEEK(declared_count), DECLARED_LIMIT);
    uint64_t seen = PEEK(told);
    uint32_t next = seen >> 32 == session ? (uint32_t)seen : 0;
    if (next >= count || PEEK(w->gap_ticks) != 0)
        return;
    for (; next < count && atomic_load(&declared[next].ready); next++) {
        if (PEEK(declared[next].session) != session && !write_counter(w, &declared[next].site, 0, RECORD_UNCOUNTED))
            break;
        POKE(declared[next].session, session);
    }
    POKE(told, (uint64_t)session << 32 | next);
}

static const char *copy_declared_text(const char *c_string)
{
    uint32_t size = (uint32_t)strnlen(c_string, TEXT_LIMIT);
    if (PEEK(declared_text_size) >= DECLARED_TEXT_BYTES)
        return NULL;
    uint32_t start = atomic_fetch_add(&declared_text_size, size + 1);
    return start + size < DECLARED_TEXT_BYTES ? memcpy(declared_text + start, c_string, size) : NULL;
}

/* False if there is no room. */
static bool keep_declaration(const ztk_site *site)
{
    for (uint32_t i = 0; i < min_u64(PEEK(declared_count), DECLARED_LIMIT); i++) {
        if (atomic_load(&declared[i].ready) && strcmp(declared[i].site.name, site->name) == 0)
            return true;
    }
    ztk_site copy = {
        .line = site->line, .name = copy_declared_text(site->name), .file = copy_declared_text(site->file)};
    uint32_t place = copy.name && copy.file ? atomic_fetch_add(&declared_count, 1) : DECLARED_LIMIT;
    if (place >= DECLARED_LIMIT)
        return false;
    declared[place].site = copy;
    atomic_store(&declared[place].ready, 1);
    return true;
}

void ztk_counter_declare(ztk_counter *counter)
{
    if (counter->declared)
        return;
    counter->declared = 1;
    bool kept = keep_declaration(&counter->site);
    ztk_keep_sessions_told(NEWS_COUNTERS, write_new_declarations);
    uint32_t session = ztk_current_session();
    pool_writer *w = session ? ztk_writer_enter(session, stack_pointer()) : NULL;
    if (!w)
        return;
    if (!kept)
        write_counter(w, &counter->site, 0, 0);
    writer_leave(w);
}

/* Its offset in the pool, or 0 if the arena is full. */
static uint32_t take_line(const pool *p)
{
    enum { ALIGNED = COUNTER_LINE_ALIGNMENT / ARENA_UNIT_BYTES, UNITS = sizeof(counter_line) / ARENA_UNIT_BYTES };
    uint32_t used = PEEK(p->header->arena_used);
    uint32_t first;
    do {
        first = (used + ALIGNED - 1) / ALIGNED * ALIGNED;
        if (!ztk_pool_reach_arena((uint64_t)first + UNITS))
            return 0;
    } while (!atomic_compare_exchange_weak(&p->header->arena_used, &used, first + UNITS));
    return p->layout.arena + first * ARENA_UNIT_BYTES;
}

/* The line that has the thread's cell for that site, or else the first free cell. */
static counter_line *find_cell(const pool *p, pool_writer *w, uint32_t session, uint32_t site, size_t *index)
{
    for (uint32_t *link = &w->counter_lines; *link != 0 || (*link = take_line(p)) != 0;) {
        counter_line *line = pool_at(p, *link);
        if (line->session != session || line->thread_id != PEEK(w->thread_id)) {
            memset(line->sites, 0, sizeof line->sites);
            line->session = session;
            line->thread_id = PEEK(w->thread_id);
        }
        for (*index = 0; *index < LINE_COUNTERS; ++*index) {
            if (line->sites[*index] == site || line->sites[*index] == 0)
                return line;
        }
        link = &line->next;
    }
    return NULL;
}

/* NULL if the tick is lost, and has been counted as that. */
static counter_total *tick_cell(pool_writer *w, uint32_t session, ztk_site *site)
{
    const pool *p = &client()->pool;
    uint32_t id = ztk_site_register(client(), site);
    size_t index;
    counter_line *line = find_cell(p, w, session, id, &index);
    if (!line) {
        ztk_writer_count_loss(LOSS_NO_WRITER);
        return NULL;
    }
    counter_total *cell = &line->totals[index];
    bool known = line->sites[index] == id;
    POKE(cell->total, known ? PEEK(cell->total) + 1 : 1);
    if (!known && !write_counter(w, site, (uint32_t)((char *)cell - (char *)p->header), 0))
        return NULL;
    line->sites[index] = id;
    return cell;
}

void ztk_counter_join(ztk_counter *counter, ztk_counter_cell *cell)
{
    uint32_t session = ztk_current_session();
    pool_writer *w = session ? ztk_writer_enter(session, stack_pointer()) : NULL;
    if (!w)
        return;
    counter_total *total = tick_cell(w, session, &counter->site);
    if (total) {
        cell->total = &total->as_ticked;
        /* A signal handler's tick must not find the new session with the old place. */
        atomic_signal_fence(memory_order_seq_cst);
        cell->session = session >> NESTING_SESSION_SHIFT;
    }
    writer_leave(w);
}
