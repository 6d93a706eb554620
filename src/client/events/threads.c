/* A thread's life: taking a writer, its names, and giving the writer up.
 *
 * A thread cannot give up its own writer, since a later destructor, or the C library's call of the program's free, may
 * still write events. It only marks itself as exiting; the next thread to start asks the system whether it is gone. */
#include "client/events/writer.h"

#include <errno.h>

typedef enum { KEY_NONE, KEY_BEING_MADE, KEY_MADE } key_stage;

typedef struct given_name {
    pool_writer *writer; /* for at_thread_exit */
    char text[];
} given_name;

static _Atomic uint32_t exit_key_stage;
static os_key exit_key;

static bool write_system_name(pool_writer *w)
{
    char name[OS_THREAD_NAME_BYTES];
    ztk_os_own_thread_name(name);
    return ztk_write_own_text(w, WORD_SYSTEM_THREAD_NAME, text_of(name));
}

void ztk_thread_write_names(pool_writer *writer)
{
    /* With no room now, a later event tries again. */
    if (PEEK(writer->gap_ticks) == 0 &&
        (ztk_thread.name ? ztk_write_own_text(writer, WORD_THREAD_NAME, text_of(ztk_thread.name->text))
                         : write_system_name(writer)))
        ztk_thread.named_session = PEEK(writer->nesting) & NESTING_SESSION_MASK;
}

static void sign_off(bool exiting)
{
    pool_writer *w = own_writer();
    uint32_t session = w ? published_session() : 0;
    if (session == 0 || PEEK(w->nesting_and_busy) - session > NESTING_DEPTH_MASK)
        return;
    writer_make_busy(w, stack_pointer());
    record r;
    if (write_system_name(w) && exiting && ztk_record_reserve(w, sizeof(uint64_t), RECORD_UNCOUNTED, &r)) {
        record_set_head(&r, WORD_THREAD_EXIT);
        record_commit(w, &r);
    }
    writer_leave(w);
}

void ztk_thread_sign_off(void)
{
    sign_off(false);
}

static void replace_name(given_name *name)
{
    given_name *old = ztk_thread.name;
    ztk_thread.name = name;
    atomic_signal_fence(memory_order_seq_cst);
    ztk_os_free(old);
}

/* On macOS a thread's variables are freed before at_thread_exit runs, and then read as new. So the key's value holds
 * what that needs: it is the writer or, with the lowest bit set, the name, which holds the writer. */
static void set_exit_value(void)
{
    if (atomic_load(&exit_key_stage) != KEY_MADE)
        return;
    if (ztk_thread.name)
        ztk_thread.name->writer = ztk_thread.writer;
    ztk_os_key_set(exit_key, ztk_thread.name ? (char *)ztk_thread.name + 1 : (char *)ztk_thread.writer);
}

static void at_thread_exit(void *value)
{
    ztk_thread.name = (uintptr_t)value & 1 ? (given_name *)((char *)value - 1) : NULL;
    ztk_thread.writer = ztk_thread.name ? ztk_thread.name->writer : value;
    sign_off(true);
    if (ztk_thread.name)
        replace_name(NULL);
    if (own_writer()) {
        const pool *p = &client()->pool;
        uint32_t index = (uint32_t)(ztk_thread.writer - pool_writer_at(p, 0));
        _Atomic uint32_t *exiting = pool_at(p, p->layout.exiting_bits);
        ztk_writer_let_go_of_chunk(ztk_thread.writer, p);
        atomic_fetch_or(&exiting[index / 32], 1U << index % 32);
    }
}

/* A thread that comes while another is making the key goes without; probe_next_writer finds it in time. */
static void watch_for_exit(void)
{
    uint32_t stage = KEY_NONE;
    if (atomic_compare_exchange_strong(&exit_key_stage, &stage, KEY_BEING_MADE) &&
        ztk_os_key_create(&exit_key, at_thread_exit) == 0)
        atomic_store(&exit_key_stage, KEY_MADE);
    set_exit_value();
}

void ztk_thread_forget_writer(void)
{
    ztk_thread.writer = NO_WRITER;
    ztk_thread.named_session = 0;
    set_exit_value();
}

void ztk_threads_unload(void)
{
    if (atomic_exchange(&exit_key_stage, KEY_BEING_MADE) == KEY_MADE)
        ztk_os_key_delete(exit_key);
}

static void release_if_gone(const pool *p, uint32_t index)
{
    pool_writer *w = pool_writer_at(p, index);
    uint32_t owner = PEEK(w->owner);
    if (owner == 0 || !ztk_os_thread_gone(owner) || !atomic_compare_exchange_strong(&w->owner, &owner, 0))
        return;
    pool_clear_bit(p, p->layout.exiting_bits, index);
    atomic_store_explicit(&w->state, WRITER_GONE, memory_order_release);
}

/* Finds, by and by, the threads that ended without running our destructor. */
static void probe_next_writer(client_state *state, uint32_t used)
{
    release_if_gone(&state->pool, atomic_fetch_add_explicit(&state->next_probe, 1, memory_order_relaxed) % used);
}

static void release_writers_of_gone_threads(client_state *state)
{
    const pool *p = &state->pool;
    uint32_t used = (uint32_t)min_u64(PEEK(p->header->writers_used), p->shape.writers);
    _Atomic uint32_t *exiting = pool_at(p, p->layout.exiting_bits);
    for (uint32_t i = 0; i * 32 < used; i++) {
        for (uint32_t bits = atomic_load(&exiting[i]); bits != 0; bits &= bits - 1)
            release_if_gone(p, i * 32 + lowest_bit(bits));
    }
    for (int i = 0; i < 2 && used > 0; i++)
        probe_next_writer(state, used);
}

static pool_writer *take_writer(client_state *state)
{
    const pool *p = &state->pool;
    release_writers_of_gone_threads(state);
    uint32_t index = ztk_pool_take_bit(p, p->layout.writer_bits, p->shape.writers);
    if (index == UINT32_MAX)
        return NULL;
    pool_writer *w = pool_writer_at(p, index);
    uint32_t thread_id = ztk_os_thread_id();
    POKE(w->nesting_and_busy, NESTING_DEPTH_MASK); /* of no session, and too deep for the fast path */
    POKE(w->holders[0], UINTPTR_MAX);
    POKE(w->thread_id, thread_id);
    POKE(w->owner, thread_id);
    atomic_store_explicit(&w->state, WRITER_LIVE, memory_order_release);
    ztk_raise_to(&p->header->writers_used, index + 1);
    ztk_os_key_set(state->writer_key, w);
    return w;
}

pool_writer *ztk_thread_claim_writer(client_state *state)
{
    if (ztk_thread.claiming)
        return NULL;
    ztk_thread.claiming = true;
    atomic_signal_fence(memory_order_seq_cst);
    int saved_errno = errno;
    /* A signal handler may have taken one just before the flag was set. */
    pool_writer *w = own_writer() ? own_writer() : ztk_os_key_get(state->writer_key);
    if (!w)
        w = take_writer(state);
    ztk_thread.writer = w ? w : NO_WRITER;
    watch_for_exit();
    errno = saved_errno;
    atomic_signal_fence(memory_order_seq_cst);
    ztk_thread.claiming = false;
    return w;
}

void ztk_thread_keep_name(const char *name)
{
    int saved_errno = errno;
    ztk_os_name_own_thread(name);
    size_t size = strnlen(name, TEXT_LIMIT + 1);
    given_name *copy = ztk_os_allocate(sizeof *copy + size + 1);
    if (copy)
        memcpy(copy->text, name, size);
    replace_name(copy);
    watch_for_exit();
    ztk_thread.named_session = 0;
    errno = saved_errno;
}
