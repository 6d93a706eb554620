/* The hooks' fast paths. A patched hook runs between a function and its caller, where any register may be in use, so
 * this file is compiled to use only the general ones, and calls nothing unless all have been saved. */
#include "preload/functions/functions.h"

/* The thread's calls, if they are those of its writer. */
ALWAYS_INLINE call_stack *calls_of(const pool_writer *w)
{
    call_stack *s = own_calls;
    return LIKELY(s->writer == w) ? s : NULL;
}

ALWAYS_INLINE bool pass_over_quickly(call_stack *s)
{
    if (UNLIKELY(s->until_look == 0))
        return false;
    s->until_look--;
    return true;
}

/* `address` and `call_site` are as in open_call. */
ALWAYS_INLINE bool try_to_enter(uint32_t number, uintptr_t stack, uint32_t address, uint32_t call_site)
{
    pool_writer *w = ztk_thread.writer;
    call_stack *s = calls_of(w);
    uint32_t id = atomic_load_explicit(&function_ids[number], memory_order_acquire);
    if (UNLIKELY(!s))
        return false;
    uint64_t nesting = PEEK(w->nesting_and_busy);
    uint64_t depth = fast_depth(nesting);
    open_call *call = PEEK(s->top) + 1;
    if (UNLIKELY(call[-1].stack <= stack) &&
        (address == 0 || call[-1].address == 0 || call[-1].call_site != call_site || call[-1].stack != stack))
        return false;
    if (UNLIKELY((int32_t)id <= 0))
        return id != 0 && pass_over_quickly(s);
    record r;
    if (UNLIKELY(depth >= DEPTH_LIMIT) || UNLIKELY(call > s->last) ||
        UNLIKELY(!record_try(w, nesting, sizeof(uint64_t), true, &r)))
        return false;
    /* This thread may have been held up for long since it read the id, and the function's exits may be gone by now. */
    POKE(call->function, number);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(PEEK(function_ids[number]) != id)) {
        writer_set_nesting(w, nesting);
        return false;
    }
    record_fetch_ahead(&r);
    record_set_head(&r, id + WORD_BEGIN);
    record_commit(w, &r);
    call->stack = stack;
    call->nesting = (uint32_t)nesting + 1;
    call->id = id;
    call->begin_ticks = r.ticks_low;
    call->address = address;
    call->call_site = call_site;
    POKE(s->top, call);
    if (LIKELY(depth + 1 < WRITER_HOLDERS))
        POKE(w->holders[depth + 1], address != 0 ? UINTPTR_MAX : stack);
    writer_set_nesting(w, nesting + 1);
    return true;
}

ALWAYS_INLINE bool try_to_end(pool_writer *w, call_stack *s, open_call *call)
{
    uint64_t nesting = PEEK(w->nesting_and_busy);
    uint32_t number = PEEK(call->function);
    record r;
    if (UNLIKELY(nesting != call->nesting) || UNLIKELY(fast_depth(nesting) > DEPTH_LIMIT) ||
        (s->culls && UNLIKELY(number >= COUNTED_FUNCTIONS || (int64_t)s->pending[number] < 0)) ||
        UNLIKELY(!record_try(w, nesting, sizeof(uint64_t), true, &r)))
        return false;
    record_set_head(&r, call->id);
    record_commit(w, &r);
    if (s->culls)
        s->pending[number] += (UINT64_C(1) << PENDING_CALLS_SHIFT) + (r.ticks_low - call->begin_ticks);
    POKE(call->function, 0);
    POKE(s->top, call - 1);
    writer_set_nesting(w, nesting - 1);
    return true;
}

/* ---- Functions that call the hooks by themselves ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
typedef void calling_hook(void *function, void *call_site);
PRELOAD_EXPORT calling_hook __cyg_profile_func_enter, __cyg_profile_func_exit;

ALWAYS_INLINE uint32_t number_at(uintptr_t address)
{
    hooked_module *m = known_module_at(address);
    return m ? atomic_load_explicit(&m->callers[(address - PEEK(m->start)) / BYTES_A_CALLING_FUNCTION],
                                    memory_order_acquire)
             : 0;
}

/* Without --functions, a library's own hooks get their calls. */
static OUT_OF_LINE void pass_on(calling_hook *_Atomic *next, const char *name, void *function, void *call_site)
{
    if (!*next)
        *next = __extension__(calling_hook *) preload_find_next(name);
    if (*next)
        (*next)(function, call_site);
}

OUT_OF_LINE void __cyg_profile_func_enter(void *function, void *call_site)
{
    static calling_hook *_Atomic next;
    uintptr_t address = (uintptr_t)function;
    if (LIKELY(try_to_enter(number_at(address), CALLER_STACK(), (uint32_t)address | 1,
                            (uint32_t)(uintptr_t)call_site | 1)))
        return;
    if (preload_wants(PRELOAD_FUNCTIONS))
        enter_calling_slow(CALLER_STACK(), address, (uintptr_t)call_site);
    else
        pass_on(&next, __func__, function, call_site);
}

OUT_OF_LINE void __cyg_profile_func_exit(void *function, void *call_site)
{
    static calling_hook *_Atomic next;
    pool_writer *w = ztk_thread.writer;
    call_stack *s = calls_of(w);
    uintptr_t address = (uintptr_t)function;
    /* After a tail call to here, the stack pointer is already that of the function's caller. */
    uintptr_t stack = CALLER_STACK() - (__builtin_return_address(0) == call_site ? sizeof stack : 0);
    open_call *call = s ? PEEK(s->top) : NULL;
    if (LIKELY(call) && LIKELY(call->address == ((uint32_t)address | 1)) && LIKELY(stack >= call->stack)) {
        if (LIKELY(call->stack != 0) && LIKELY(try_to_end(w, s, call)))
            return;
    } else if (call && stack <= call->stack && PEEK(function_ids[number_at(address)]) & SITE_LEFT_OUT) {
        return;
    }
    if (preload_wants(PRELOAD_FUNCTIONS))
        exit_calling_slow(stack, address);
    else
        pass_on(&next, __func__, function, call_site);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

/* ---- Functions that are patched ---- */

bool try_patched_entry(uintptr_t stack, uint32_t number)
{
    return try_to_enter(number, stack, 0, 0);
}

/* The exit of a call that was not recorded lies below the innermost that was. */
bool try_patched_exit(uintptr_t stack)
{
    pool_writer *w = ztk_thread.writer;
    call_stack *s = calls_of(w);
    if (UNLIKELY(!s))
        return false;
    open_call *call = PEEK(s->top);
    return LIKELY(call->stack == stack) ? try_to_end(w, s, call) : call->stack > stack && w->fiber_site == 0;
}
