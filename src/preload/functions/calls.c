/* The general way through the hooks: first calls, full chunks, calls that were left without their exits, and culling.
 *
 * A thread's calls change only while its writer is busy, so a signal handler finds them whole or leaves them alone. */
#include "client/events/choosing.h"
#include "platform/unwind.h"
#include "preload/functions/functions.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

/* In the place of a call's `stack`: it has returned, but a marked zone that began inside it is still open. */
enum { CALL_RETURNED = 0 };

/* Of measuring a call, in case that could not be timed. */
enum { LEAST_COST_TICKS = 20 };

enum { MOST_LOOKS = 64, SKIPPED_CALLS_A_LOOK = 32 };

static call_stack no_calls;
OS_THREAD_LOCAL call_stack *own_calls = &no_calls;

static call_stack *_Atomic calls_of_writers[POOL_LIMIT_WRITERS];

/* Fibers' open calls are known only to the drain, so from then on no function may lose its exits. */
static _Atomic bool ran_in_fiber;

/* A program that marks its fibers may make a few calls between a mark and its switch. */
static _Atomic bool marks_fibers;

/* Its destructor ends the calls that a thread leaves by pthread_exit, or by being cancelled. */
static pthread_key_t thread_key;
static _Atomic bool has_thread_key;

static call_stack *calls_for(const pool_writer *w)
{
    if (own_calls->writer == w)
        return own_calls;
    call_stack *_Atomic *slot = &calls_of_writers[w - pool_writer_at(&client()->pool, 0)];
    if (!*slot)
        *slot = ztk_os_map_unlocked(sizeof **slot);
    call_stack *s = *slot;
    own_calls = s ? s : &no_calls;
    if (s) {
        s->calls[0].stack = UINTPTR_MAX;
        s->top = s->calls;
        s->last = s->calls + DEPTH_LIMIT;
        s->culls = ztk_culling();
        s->writer = w;
        /* The child of a fork could no longer find it out. */
        ztk_os_on_own_stack(stack_pointer());
        if (has_thread_key)
            pthread_setspecific(thread_key, s);
    }
    return s;
}

typedef struct {
    pool_writer *w;
    call_stack *s;
    int saved_errno;
} visit;

/* False if nothing can be written; that is then counted. Either way, end_visit must follow. */
static bool begin_visit(visit *v, uintptr_t stack)
{
    *v = (visit){.saved_errno = errno};
    uint32_t session = ztk_current_session();
    v->w = session ? ztk_writer_enter(session, stack) : NULL;
    v->s = v->w ? calls_for(v->w) : NULL;
    if (v->w && !v->s)
        ztk_writer_count_loss(LOSS_NO_WRITER);
    return v->s != NULL;
}

static void end_visit(const visit *v)
{
    if (v->w)
        writer_leave(v->w);
    errno = v->saved_errno;
}

/* ---- Culling ---- */

static void count_call(call_stack *s, uint32_t number, uint32_t ticks)
{
    uint64_t sum = (UINT64_C(1) << PENDING_CALLS_SHIFT) + ticks;
    if (number < COUNTED_FUNCTIONS) {
        sum += s->pending[number];
        s->pending[number] = 0;
    }
    uint32_t calls = (uint32_t)(sum >> PENDING_CALLS_SHIFT);
    uint64_t mean = (sum - ((uint64_t)calls << PENDING_CALLS_SHIFT)) / calls;
    /* A hook does half as much again as a marked zone. */
    uint64_t cost = max_u64(client()->pool.header->facts.zone_cost_milliticks / 1000 * 3 / 2, LEAST_COST_TICKS);
    if (ztk_cull_count(&hooked_functions[number].tally, calls, mean, cost) && !PEEK(ran_in_fiber))
        cull_function(number);
}

/* It may take a call of a thread that is gone, or of the parent of a fork, for an open one. That only costs time. */
static bool any_thread_is_in(uint32_t number)
{
    const pool *p = &client()->pool;
    for (uint32_t i = 0; i < min_u64(PEEK(p->header->writers_used), POOL_LIMIT_WRITERS); i++) {
        const call_stack *s = calls_of_writers[i];
        for (const open_call *call = s && s->top ? s->top + 1 : NULL; call && call > s->calls; call--) {
            if (call->function == number)
                return true;
        }
    }
    return false;
}

static void pass_over(call_stack *s, uint32_t number, const hook_call *now)
{
    if (s->until_look-- > 0)
        return;
    hooked_function *f = &hooked_functions[number];
    /* An open call needs its exit. One that stays open, as the outermost level of a recursion does, keeps it for good.
     */
    bool keeps_exits = f->skipped || PEEK(ran_in_fiber) || any_thread_is_in(number);
    if (f->hooks && (!keeps_exits || f->skipped || ++f->looks >= MOST_LOOKS))
        unpatch_function(number, now->address, keeps_exits ? 1 : f->hook_count);
    /* It varies, so that functions which take turns each get theirs. */
    uint32_t calls = f->skipped && f->hooks ? SKIPPED_CALLS_A_LOOK : LEFT_OUT_CALLS_A_LOOK;
    s->until_look = calls + (uint32_t)(ztk_os_monotonic_ns() % calls);
}

/* ---- Ending calls ---- */

static uintptr_t holder_of(const open_call *call)
{
    return call->address != 0 ? UINTPTR_MAX : call->stack;
}

/* The end of a marked zone around it ends it too, and so does a new session. */
static bool is_open(const pool_writer *w, const open_call *call)
{
    uint32_t depth = call->nesting & NESTING_DEPTH_MASK;
    uintptr_t holder = depth < WRITER_HOLDERS ? PEEK(w->holders[depth]) : 0;
    return PEEK(w->nesting) - call->nesting <= depth_of(w) &&
           (depth >= WRITER_HOLDERS || holder == holder_of(call) ||
            (call->stack == CALL_RETURNED && holder & HOLDER_OF_FUNCTION));
}

/* How many of the marked zones inside the call have their handles in the part of the stack that has been left. */
static uint32_t count_dead_zones(const pool_writer *w, const open_call *call, uintptr_t lowest, uintptr_t stack)
{
    uint32_t depth = depth_of(w);
    while (depth > (call->nesting & NESTING_DEPTH_MASK) && depth < WRITER_HOLDERS &&
           PEEK(w->holders[depth]) - lowest < stack - lowest)
        depth--;
    return depth_of(w) - depth;
}

/* A marked zone may be begun in one function and ended in another. Zones cannot cross, so then the function's has to
 * last as long, and the drain is told that its end is not known. */
static void note_returned(pool_writer *w, open_call *first, open_call *last)
{
    for (open_call *call = last; call >= first; call--) {
        if (call->stack != CALL_RETURNED)
            ztk_write_word(w, call->id + WORD_RETURNED, RECORD_UNCOUNTED);
        call->stack = CALL_RETURNED;
    }
}

static void end_call(const visit *v, const open_call *call)
{
    uint32_t ticks = (uint32_t)clock_ticks(client()->clock) - call->begin_ticks;
    ztk_close_zone(v->w, call->id);
    if (v->s->culls)
        count_call(v->s, call->function, ticks);
}

/* Whether that is the stack of a coroutine, in a program whose switches are not seen. */
static bool is_unmarked_fiber(uintptr_t stack)
{
    stack_t signals;
    return !PEEK(marks_fibers) && !ztk_os_on_own_stack(stack) && sigaltstack(NULL, &signals) == 0 &&
           stack - (uintptr_t)signals.ss_sp >= signals.ss_size;
}

/* Ends that call and those inside it, now that the stack pointer is `stack`. All but the one that `returns`, if any
 * does, have been left in some other way. */
static void end_calls_from(const visit *v, open_call *first, uintptr_t stack, bool returns)
{
    uintptr_t lowest =
        (v->s->top->stack != CALL_RETURNED ? min_u64(v->s->top->stack, stack) : stack) - DEAD_STACK_BYTES;
    for (open_call *call = v->s->top; call >= first; v->s->top = --call) {
        if (is_open(v->w, call)) {
            ztk_unwind_zones(v->w, count_dead_zones(v->w, call, lowest, stack));
            if (PEEK(v->w->nesting) != call->nesting) {
                note_returned(v->w, first, call);
                return;
            }
            bool stranded = call->stack != CALL_RETURNED && !(returns && call == first) &&
                            (is_unmarked_fiber(call->stack) || is_unmarked_fiber(stack));
            if (stranded)
                ztk_write_word(v->w, call->id + WORD_STRANDED, RECORD_UNCOUNTED);
            if (stranded || call->stack == CALL_RETURNED)
                ztk_unwind_zones(v->w, 1);
            else
                end_call(v, call);
        }
        call->function = 0;
    }
}

/* A function that is being entered shows that the calls at or below its place are over, if that is on their stack. An
 * inlined one has the place and the caller of the function that it lies in. */
static void end_calls_before(const visit *v, const hook_call *now)
{
    open_call *first = v->s->top + 1;
    while (first[-1].stack <= now->stack &&
           (now->call_site == 0 || first[-1].address == 0 || first[-1].call_site != (uint32_t)now->call_site))
        first--;
    if (first > v->s->top)
        return;
    if (first->stack != CALL_RETURNED && first->stack != now->stack &&
        (now->stack - first->stack >= DEAD_STACK_BYTES || ztk_os_on_signal_stack()) &&
        !is_unmarked_fiber(first->stack)) {
        for (first = v->s->top + 1; first[-1].stack == CALL_RETURNED;)
            first--;
    }
    end_calls_from(v, first, now->stack, false);
}

static bool can_end_calls(void)
{
    const pool_writer *w = own_calls->writer;
    return w == ztk_thread.writer && PEEK(w->busy) == 0 && w->fiber_site == 0;
}

/* The thread or the process is ending. A marked zone that is open stays unfinished, and so do the calls around it. */
static void end_last_calls(void *unused)
{
    (void)unused;
    if (!can_end_calls())
        return;
    visit v;
    if (begin_visit(&v, stack_pointer())) {
        open_call *first = v.s->top + 1;
        for (uint32_t nesting = PEEK(v.w->nesting); first - 1 > v.s->calls && first[-1].nesting == nesting; nesting--)
            first--;
        end_calls_from(&v, first, stack_pointer(), false);
    }
    end_visit(&v);
}

__attribute__((constructor(102))) static void watch_thread_ends(void)
{
    has_thread_key = preload_wants(PRELOAD_FUNCTIONS) && pthread_key_create(&thread_key, end_last_calls) == 0;
    if (has_thread_key)
        pthread_setspecific(thread_key, own_calls);
}

__attribute__((destructor(104))) static void end_calls_at_exit(void)
{
    end_last_calls(NULL);
}

void end_calls_below(uintptr_t stack)
{
    if (own_calls->writer != ztk_thread.writer)
        return;
    /* A signal handler's own stack may lie above the one that it jumps to. */
    stack_t own = {0};
    if (stack_pointer() > stack && (sigaltstack(NULL, &own) != 0 || !(own.ss_flags & SS_ONSTACK)))
        own.ss_size = 0;
    /* From down there, a hook that was interrupted on it would always seem to be still running. */
    if (PEEK(ztk_thread.writer->busy) - (uint32_t)(uintptr_t)own.ss_sp < own.ss_size)
        POKE(ztk_thread.writer->busy, 0);
    if (!can_end_calls())
        return;
    visit v;
    if (begin_visit(&v, stack_pointer())) {
        open_call *first = v.s->top + 1;
        while (first[-1].stack < stack || first[-1].stack - (uintptr_t)own.ss_sp < own.ss_size)
            first--;
        end_calls_from(&v, first, stack, false);
    }
    end_visit(&v);
}

/* ---- The hooks ---- */

static void enter(const visit *v, uint32_t number, const hook_call *now)
{
    if (v->w->fiber_site != 0) {
        POKE(ran_in_fiber, true);
        if (v->w->fiber_id - FIRST_CONTEXT > UINT32_MAX)
            POKE(marks_fibers, true);
        uint32_t id = register_function(number);
        if (!(id & SITE_LEFT_OUT))
            ztk_write_word(v->w, id + WORD_BEGIN, 0);
        else
            pass_over(v->s, number, now);
        return;
    }
    end_calls_before(v, now);
    open_call *call = v->s->top + 1;
    /* Before the id is read, so that whoever leaves the function out either is seen here or sees this. */
    call->function = number;
    call->id = register_function(number);
    call->stack = now->stack;
    call->address = now->call_site ? (uint32_t)now->address | 1 : 0;
    call->call_site = (uint32_t)now->call_site;
    if (call->id & SITE_LEFT_OUT) {
        call->function = 0;
        pass_over(v->s, number, now);
    } else if (call <= v->s->last && ztk_open_zone(v->w, call->id, holder_of(call))) {
        call->nesting = PEEK(v->w->nesting);
        call->begin_ticks = (uint32_t)clock_ticks(client()->clock);
        v->s->top = call;
    } else {
        /* For its end. */
        ztk_writer_count_loss(LOSS_TOO_DEEP);
    }
}

static void leave_in_fiber(const visit *v, uint32_t number)
{
    if ((int32_t)function_ids[number] > 0)
        ztk_close_zone(v->w, function_ids[number]);
}

/* Where a patched hook returns to. */
static uintptr_t return_of_hook(uintptr_t stack)
{
    return ((const uintptr_t *)(stack - HOLDER_OF_FUNCTION))[-1]; /* NOLINT(performance-no-int-to-ptr) */
}

/* A handler that has interrupted a hook loses nothing if its function is left out anyway. */
static bool is_interrupting(void)
{
    return PEEK(ztk_thread.writer->busy) != 0 && own_writer();
}

void enter_patched_slow(uintptr_t stack, uint32_t number)
{
    if (is_interrupting() && (function_ids[number] & SITE_LEFT_OUT || hooked_functions[number].skipped))
        return;
    visit v;
    if (begin_visit(&v, stack))
        enter(&v, number, &(hook_call){stack, return_of_hook(stack), 0});
    end_visit(&v);
}

void exit_patched_slow(uintptr_t stack)
{
    visit v;
    bool entered = begin_visit(&v, stack);
    if (entered && v.w->fiber_site != 0) {
        leave_in_fiber(&v, patched_function_at(return_of_hook(stack) - 1));
    } else if (entered) {
        open_call *call = v.s->top;
        while (call > v.s->calls && call->stack != stack)
            call--;
        if (call > v.s->calls)
            end_calls_from(&v, call, stack, true);
    }
    end_visit(&v);
}

void enter_calling_slow(uintptr_t stack, uintptr_t address, uintptr_t call_site)
{
    visit v;
    uint32_t number = begin_visit(&v, stack) ? function_starting_at(address) : 0;
    if (number != 0)
        enter(&v, number, &(hook_call){stack, address, call_site | 1});
    end_visit(&v);
}

void exit_calling_slow(uintptr_t stack, uintptr_t address)
{
    visit v;
    uint32_t number = begin_visit(&v, stack) ? function_starting_at(address) : 0;
    if (number != 0 && v.w->fiber_site != 0) {
        leave_in_fiber(&v, number);
    } else if (number != 0) {
        open_call *call = v.s->top;
        while (call > v.s->calls && (call->address != ((uint32_t)address | 1) || call->stack == CALL_RETURNED))
            call--;
        /* Its stack pointer is lower than at its entry after alloca, and in a deeper call that was not recorded. */
        bool all_recorded = !(function_ids[number] & SITE_LEFT_OUT) && depth_of(v.w) < DEPTH_LIMIT;
        if (call > v.s->calls && (all_recorded || stack >= call->stack))
            end_calls_from(&v, call, stack, true);
    }
    end_visit(&v);
}
