/* When recordings start and stop: at load, by ztk_start and ztk_stop, across fork, and at exit or unload. */
#include "client/events/adapting.h"
#include "client/events/writer.h"

#include <errno.h>
#include <stdlib.h>

/* ---- Starting and stopping, under the lock ---- */

static bool has_service(const client_state *state)
{
    return state->settings.mode == MODE_FILE || state->settings.mode == MODE_LISTEN;
}

/* All but the thread, which may need malloc, and waits for the constructor. */
static bool begin_recording(client_state *state)
{
    if (state->settings.mode == MODE_RECORDER)
        return ztk_greet_recorder(state);
    if ((state->pool.header || ztk_pool_create(state, NULL)) && ztk_service_open(state))
        return true;
    state->settings.mode = MODE_IDLE;
    return false;
}

static bool host_service(client_state *state)
{
    if (!has_service(state) || state->service_host || state->service.process_exits)
        return true;
    if (!ztk_service_start_thread(state)) {
        ztk_service_close(state);
        state->settings.mode = MODE_IDLE;
        return false;
    }
    state->service_host = &ztk_this_copy;
    return true;
}

static void stop_service_thread(client_state *state, service_order order)
{
    if (state->service_host)
        ztk_service_stop_thread(state, order);
    state->service_host = NULL;
}

/* ---- Fork and exit ---- */

static void restart_service_in_child(client_state *state)
{
    pool parent = state->pool;
    bool writes_file = state->settings.mode == MODE_FILE;
    if (!ztk_pool_recreate(state, NULL)) {
        ztk_forks_note_missed(state);
        POKE(state->forks.wants_links, false);
        state->settings.mode = MODE_NO_POOL;
        return;
    }
    ztk_pool_unmap(&parent);
    if (has_service(state) && ztk_service_fork(state) && host_service(state)) {
        if (writes_file)
            POKE(state->forks.duty, DUTY_FILE);
        /* The program's malloc may have had an event while the thread was being started. */
        if (PEEK(state->pool.header->writers_used) > 0)
            ztk_forks_do_duty(state);
        return;
    }
    /* Events stay on just until the first, so that a fork which has none is not missed. */
    state->settings.mode = MODE_IDLE;
    POKE(state->may_wait, false);
    POKE(state->forks.wants_links, false);
    POKE(state->forks.duty, DUTY_MARK);
    if (writes_file)
        ztk_session_publish(state, ztk_session_next(state));
}

static void restart_in_child(client_state *state, bool in_fork_handler)
{
    POKE(state->forking, 0);
    POKE(state->lock, 0);
    POKE(state->copies_lock, 0);
    state->process_id = ztk_os_process_id();
    state->service_host = NULL;
    /* The parent's thread may have been in the middle of changing it. */
    state->heap = (page_heap){0};
    ztk_session_publish(state, 0);
    for (const client_copy *copy = state->copies; copy; copy = copy->next)
        copy->forget_writer();
    ztk_os_key_set(state->writer_key, NULL);
    ztk_forks_in_child(state);
    if (!state->pool.header)
        return;

    /* The mode stays even if the recorder has gone, so that ztk_start never uses a pool that the parent shares. */
    if (state->settings.mode == MODE_RECORDER)
        ztk_greet_recorder_in_child(state, in_fork_handler);
    else
        restart_service_in_child(state);
}

/* NULL also in a child that has not been restarted, where the state is still its parent's. The first process of a pid
 * namespace may have its parent's id, but not its gate. */
static client_state *own_state(void)
{
    client_state *state = client();
    return state && state->process_id == ztk_os_process_id() && PEEK(ztk_gate.attached) ? state : NULL;
}

/* ThreadSanitizer ends a child that starts a thread if the parent had several, so ours must not count. */
static void set_service_aside(bool aside)
{
    client_state *state = ztk_os_fork_needs_one_thread() ? own_state() : NULL;
    if (!state || atomic_load(&ztk_this_copy.stage) != COPY_ATTACHED)
        return;
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    spin_lock(&state->lock);
    if (aside)
        stop_service_thread(state, SERVICE_STOPS);
    else
        host_service(state);
    spin_unlock(&state->lock);
    ztk_os_cancel_restore(held);
    errno = saved_errno;
}

/* Every copy has these three called. */
static void before_fork(void)
{
    atomic_fetch_add(&client()->forking, 1);
    set_service_aside(true);
    int saved_errno = errno;
    if (own_state())
        ztk_forks_before(client());
    errno = saved_errno;
}

static void after_fork_in_parent(void)
{
    int saved_errno = errno;
    ztk_forks_in_parent(client());
    errno = saved_errno;
    set_service_aside(false);
    atomic_fetch_sub(&client()->forking, 1);
}

static void restart_quietly(client_state *state, bool in_fork_handler)
{
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    restart_in_child(state, in_fork_handler);
    ztk_os_cancel_restore(held);
    errno = saved_errno;
}

/* The first to run does the work for all. */
static void after_fork_in_child(void)
{
    if (PEEK(client()->forking) > 0 || client()->process_id != ztk_os_process_id())
        restart_quietly(client(), true);
}

/* At the first event in the child of a clone, which runs no handlers. Only the thread that was cloned can let go of its
 * parent's writer. */
static void restart_after_clone(client_state *state)
{
    if (PEEK(state->forking) > 0 || !state->pool.header)
        return;
    if (state->settings.mode != MODE_RECORDER) {
        /* A service would need a thread, which the C library cannot start here. */
        ztk_forks_note_missed(state);
        atomic_store_explicit(AS_ATOMIC(uint32_t, ztk_active), 0, memory_order_relaxed);
    } else if (ztk_os_thread_id() == ztk_os_process_id()) {
        restart_quietly(state, false);
    } else {
        pool_note_missed_fork(state->pool.header, ztk_os_process_id(), UNRECORDED_UNREACHABLE);
        ztk_copy_publish(0);
    }
}

static void note_exit_status(int status, void *unused)
{
    (void)unused;
    const client_state *state = own_state();
    if (state && state->pool.header)
        POKE(state->pool.header->exit_status, ((uint32_t)status & 0xFF) | EXIT_STATUS_KNOWN);
}

static void at_quick_exit_stop(void)
{
    ztk_stop();
}

static void destruct(void);

static void destruct_at_last(int status, void *unused)
{
    (void)status, (void)unused;
    destruct();
}

/* Mach-O has no priorities between files, and runs a destructor as a handler of exit that was registered beside its
 * constructor. So the static objects that were made before our constructor ran would be destroyed after our destructor.
 * Where the library is used that early it registers a handler then, and the later of the two ends the recording. */
static uint32_t endings_to_come = 1;

DESTRUCTOR(count_ending)
{
    if (--endings_to_come == 0 && !(own_state() && ztk_os_after_destructors(destruct_at_last)))
        destruct();
}

static void before_threads_are_killed(void)
{
    client_state *state = own_state();
    if (!state)
        return;
    ztk_thread_sign_off();
    spin_lock(&state->lock);
    stop_service_thread(state, SERVICE_STOPS);
    if (has_service(state))
        ztk_service_prepare_for_exit(state);
    spin_unlock(&state->lock);
}

static void install_hooks(void)
{
    if (!ztk_this_copy.constructed || !client() || ztk_this_copy.hooked)
        return;
    ztk_this_copy.hooked = true;
    ztk_os_on_fork(before_fork, after_fork_in_parent, after_fork_in_child);
    ztk_os_on_quick_exit(at_quick_exit_stop);
    ztk_os_before_threads_are_killed(before_threads_are_killed);
}

/* ---- The copies of the client, and the state that they share ---- */

static void join(client_state *state)
{
    ztk_os_wipe_on_fork(&ztk_gate);
    ztk_heap_use(&state->heap);
    ztk_os_use_clock_offset(&state->clock_offset);
    spin_lock(&state->copies_lock);
    atomic_store_explicit(&ztk_this_copy.state, state, memory_order_release);
    ztk_this_copy.next = state->copies;
    state->copies = &ztk_this_copy;
    ztk_copy_publish(PEEK(state->session));
    spin_unlock(&state->copies_lock);
    if (atomic_load(&ztk_this_copy.stage) == COPY_ATTACHED)
        install_hooks();
}

static void leave(client_state *state)
{
    spin_lock(&state->copies_lock);
    client_copy **link = &state->copies;
    while (*link != &ztk_this_copy)
        link = &(*link)->next;
    *link = ztk_this_copy.next;
    spin_unlock(&state->copies_lock);
}

static void take_state_of(client_copy *copy, void *found)
{
    client_state *state = atomic_load(&copy->state);
    if (state)
        *(client_state **)found = state;
}

static void enlist(client_copy *copy, void *state)
{
    if (atomic_load(&copy->stage) == COPY_ATTACHED && !atomic_load(&copy->state))
        copy->join(state);
}

static client_state *find_state(bool even_of_unloaded_copies)
{
    client_state *state = NULL;
    ztk_os_each_copy(take_state_of, (void *)&state);
    if (!state && even_of_unloaded_copies)
        state = ztk_os_anchor_find();
    if (state && state->process_id != ztk_os_process_id())
        restart_in_child(state, true);
    return state;
}

static client_state *create_client_state(void)
{
    client_state *state = ztk_os_anchor_create(sizeof *state);
    if (!state || ztk_os_key_create(&state->writer_key, NULL) != 0 || ztk_os_key_create(&state->forks.key, NULL) != 0) {
        ztk_complain("not recording: out of memory, or of thread-specific keys");
        return NULL;
    }
    state->process_id = ztk_os_process_id();
    return state;
}

static void attach(void)
{
    bool asked = ztk_settings_in_environment();
    client_state *state = find_state(asked);
    bool first = !state && asked;
    if (first)
        state = create_client_state();
    /* Not before: where the program exports ztk_active, it is every copy's. */
    if (!state) {
        ztk_copy_publish(0);
        return;
    }
    spin_lock(&state->lock);
    join(state);
    if (first && ztk_settings_from_environment(&state->settings, &(ztk_options)ZTK_OPTIONS_INIT))
        begin_recording(state);
    else if (first)
        state->settings.mode = MODE_IDLE;
    else if (has_service(state))
        ztk_service_resume(state);
    spin_unlock(&state->lock);
}

void ztk_copy_attach(void)
{
    uint32_t stage = COPY_NEW;
    if (atomic_load(&ztk_this_copy.stage) == COPY_ATTACHED && client() && !PEEK(ztk_gate.attached))
        restart_after_clone(client());
    if (!(ztk_this_copy.constructed || ztk_os_environment_ready()) ||
        !atomic_compare_exchange_strong(&ztk_this_copy.stage, &stage, COPY_ATTACHING))
        return;
    int saved_errno = errno;
    ztk_this_copy.join = join;
    ztk_this_copy.publish = ztk_copy_publish;
    ztk_this_copy.forget_writer = ztk_thread_forget_writer;
    ztk_this_copy.host_service = host_service;
    attach();
    if (!ztk_this_copy.constructed && atexit(count_ending) == 0)
        endings_to_come++;
    atomic_store(&ztk_this_copy.stage, COPY_ATTACHED);
    errno = saved_errno;
}

CONSTRUCTOR(construct, 101)
{
    if (ztk_this_copy.constructed)
        return;
    int saved_errno = errno;
    ztk_this_copy.constructed = true;
    ztk_copy_attach();
    client_state *state = client();
    if (state) {
        spin_lock(&state->lock);
        host_service(state);
        spin_unlock(&state->lock);
        /* After the thread, whose malloc has an allocator install its own fork handlers, which must run before ours. */
        install_hooks();
    }
    /* Even if idle: this may call malloc, and an invitation may be answered from inside the program's own. */
    ztk_os_on_exit(note_exit_status);
    ztk_this_copy.invitation.active_address = (uintptr_t)&ztk_active;
    ztk_this_copy.invitation.gate_address = (uintptr_t)&ztk_gate.fast;
    ztk_this_copy.invitation.magic = INVITATION_MAGIC;
    errno = saved_errno;
}

/* Runs at exit and at unload, and cannot tell which. So the last copy leaves a whole trace, but in such a way that a
 * copy which is loaded later can carry on with it. */
static void destruct(void)
{
    if (atomic_load(&ztk_this_copy.stage) == COPY_UNLOADED)
        return;
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    ztk_this_copy.invitation.magic = 0;
    POKE(ztk_this_copy.invitation.pending, INVITATION_NONE);
    client_state *state = own_state();
    if (state) {
        ztk_thread_sign_off();
        spin_lock(&state->lock);
        bool last = state->copies == &ztk_this_copy && !ztk_this_copy.next;
        if (state->service_host == &ztk_this_copy)
            stop_service_thread(state, last ? SERVICE_SUSPENDS : SERVICE_STOPS);
        if (last && has_service(state))
            ztk_service_suspend(state);
        leave(state);
        if (!last)
            state->copies->host_service(state);
        spin_unlock(&state->lock);
    }
    atomic_store(&ztk_this_copy.stage, COPY_UNLOADED);
    ztk_threads_unload();
    ztk_os_cancel_restore(held);
    errno = saved_errno;
}

/* ---- The public calls ---- */

client_state *ztk_state_for_start(bool may_wait)
{
    static _Atomic uint32_t creating;
    if (may_wait)
        spin_lock(&creating);
    else if (!spin_try_lock(&creating))
        return NULL;
    if (!client()) {
        client_state *state = find_state(true);
        if (!state)
            state = create_client_state();
        if (state)
            ztk_os_each_copy(enlist, state);
    }
    spin_unlock(&creating);
    return own_state();
}

static ztk_status start(client_state *state, const ztk_options *options)
{
    if (state->settings.mode != MODE_IDLE)
        return ZTK_ERROR_BUSY;
    if (!ztk_settings_from_options(&state->settings, options)) {
        state->settings.mode = MODE_IDLE;
        return ZTK_ERROR_OPTIONS;
    }
    return begin_recording(state) && host_service(state) ? ZTK_OK : ZTK_ERROR_SYSTEM;
}

/* The socket stays open meanwhile, so that a capture which is connecting just now is not turned away. */
static ztk_status await_capture(client_state *state, const ztk_options *defaults)
{
    stop_service_thread(state, SERVICE_STOPS);
    state->settings.connect_timeout_ns = (uint64_t)(defaults->connect_timeout_seconds * 1e9);
    if (!ztk_os_variable("ZONETICK_WHEN_FULL"))
        state->settings.wait_when_full = defaults->when_full == ZTK_WHEN_FULL_WAIT;
    if (!state->service.has_trace) {
        ztk_service_begin_trace(state, ztk_os_monotonic_ns());
        ztk_service_begin_session(state, false);
    }
    return host_service(state) ? ZTK_OK : ZTK_ERROR_SYSTEM;
}

static ztk_status start_as_asked(client_state *state, const ztk_options *defaults)
{
    settings *s = &state->settings;
    if (s->mode == MODE_LISTEN && s->connect_timeout_ns == 0 && defaults->connect_timeout_seconds > 0)
        return await_capture(state, defaults);
    if (s->mode != MODE_IDLE)
        return ZTK_ERROR_BUSY;
    if (!(defaults->listen || ztk_settings_in_environment()) || !ztk_settings_from_environment(s, defaults)) {
        s->mode = MODE_IDLE;
        return ZTK_ERROR_OPTIONS;
    }
    return begin_recording(state) && host_service(state) ? ZTK_OK : ZTK_ERROR_SYSTEM;
}

/* After `record --pid` has left, the program may record as if it had never come. */
static void forget_invitation(client_state *state)
{
    if (!state->settings.invited || !recorder_has_left(state))
        return;
    ztk_session_publish(state, 0);
    if (!state->pool.header || ztk_pool_create(state, NULL))
        state->settings.mode = MODE_IDLE;
}

static ztk_status start_by(ztk_status (*how)(client_state *, const ztk_options *), const ztk_options *options)
{
    construct();
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    ztk_status status = ZTK_ERROR_SYSTEM;
    client_state *state = atomic_load(&ztk_this_copy.stage) == COPY_ATTACHED ? ztk_state_for_start(true) : NULL;
    if (state) {
        spin_lock(&state->lock);
        forget_invitation(state);
        status = how(state, options);
        spin_unlock(&state->lock);
    }
    ztk_os_cancel_restore(held);
    errno = saved_errno;
    return status;
}

ztk_status ztk_start(const ztk_options *options)
{
    return start_by(start, options);
}

ztk_status ztk_start_as_asked(const ztk_options *defaults)
{
    return start_by(start_as_asked, defaults);
}

ztk_status ztk_stop(void)
{
    client_state *state = own_state();
    if (!state)
        return ZTK_ERROR_IDLE;
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    ztk_status status = ZTK_ERROR_IDLE;
    ztk_thread_sign_off();
    spin_lock(&state->lock);
    if (has_service(state)) {
        stop_service_thread(state, SERVICE_CLOSES);
        status = ztk_service_close(state) ? ZTK_OK : ZTK_ERROR_SYSTEM;
        state->settings.mode = MODE_IDLE;
    }
    spin_unlock(&state->lock);
    ztk_os_cancel_restore(held);
    errno = saved_errno;
    return status;
}

int ztk_is_recording(void)
{
    return ztk_current_session() != 0;
}
