/* Makes a fiber of each context that makecontext prepares, unless the program marks its fibers itself.
 *
 * A saved context may be resumed any number of times, so no frame of ours may lie under it: each wrapper does its work
 * first, and then jumps to the real function. A context's fiber goes in two registers that only a signal would save. */
#include "platform/unwind.h"
#include "preload/functions/functions.h"

#if ON_X86_64 && defined(__GLIBC__)

#include <errno.h>
#include <stdlib.h>
#include <ucontext.h>

/* NOLINTBEGIN(performance-no-int-to-ptr) */

static ztk_site context_site = {.name = "context"};
static _Atomic uint64_t next_fiber = FIRST_CONTEXT;

/* Where glibc has a context's function return to. 0 while contexts are not followed. */
static _Atomic uintptr_t end_of_context;

/* These three are for the assembly. Each of the last two gives the place to go on at. */
HIDDEN void context_returns(void);
HIDDEN void *context_switches(ucontext_t *saved, const ucontext_t *next, uintptr_t stack);
HIDDEN uintptr_t context_ends(const ucontext_t *next);

static bool is_following(void)
{
    uint32_t site = ztk_thread.writer->fiber_site;
    return end_of_context != 0 && ztk_current_session() != 0 && (site == 0 || site == site_bits(&context_site));
}

static uint64_t own_fiber(void)
{
    return ztk_thread.writer->fiber_site != 0 ? ztk_thread.writer->fiber_id : 0;
}

/* Tells a fiber that was saved with that stack pointer from whatever the registers held before. */
static greg_t seal(uint64_t id, uintptr_t stack)
{
    return ~((greg_t)id ^ (greg_t)stack);
}

static void go_to(const ucontext_t *next)
{
    const greg_t *registers = next ? next->uc_mcontext.gregs : NULL;
    uintptr_t *stack = next ? (uintptr_t *)registers[REG_RSP] : NULL;
    uint64_t id = 0;
    if (next && registers[REG_OLDMASK] == seal((uint64_t)registers[REG_CR2], (uintptr_t)stack)) {
        id = (uint64_t)registers[REG_CR2];
    } else if (next && *stack == end_of_context) {
        *stack = (uintptr_t)context_returns;
        id = next_fiber++;
    }
    if (id == own_fiber())
        return;
    int saved_errno = errno;
    if (id != 0)
        ztk_fiber_enter(&context_site, id);
    else
        ztk_fiber_leave();
    errno = saved_errno;
}

void follow_jump(uintptr_t stack)
{
    if (own_fiber() != 0 && is_following() && !ztk_os_on_own_stack(stack_pointer()) && ztk_os_on_own_stack(stack))
        go_to(NULL);
}

static void *_Atomic real_get, *_Atomic real_set, *_Atomic real_swap;

/* At the start, since a signal handler could not look for them. */
__attribute__((constructor(101))) static void find_real_functions(void)
{
    real_get = preload_find_next("getcontext");
    real_set = preload_find_next("setcontext");
    real_swap = preload_find_next("swapcontext");

    /* With a shadow stack, no return address may be changed. */
    uintptr_t shadow = 0;
    __asm__ volatile("rdsspq %0" : "+r"(shadow));
    if (shadow != 0 || !preload_wants(PRELOAD_FUNCTIONS))
        return;
    uintptr_t stack[32];
    ucontext_t trial = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&trial, abort, 0);
    end_of_context = *(const uintptr_t *)trial.uc_mcontext.gregs[REG_RSP];
}

void *context_switches(ucontext_t *saved, const ucontext_t *next, uintptr_t stack)
{
    if (!real_swap)
        find_real_functions();
    if (saved && is_following()) {
        saved->uc_mcontext.gregs[REG_CR2] = (greg_t)own_fiber();
        saved->uc_mcontext.gregs[REG_OLDMASK] = seal(own_fiber(), stack);
    }
    if (next && next != saved && is_following()) {
        go_to(next);
        if (!saved && own_fiber() == 0)
            end_calls_below((uintptr_t)next->uc_mcontext.gregs[REG_RSP]);
    }
    return !next ? real_get : saved ? real_swap : real_set;
}

uintptr_t context_ends(const ucontext_t *next)
{
    if (is_following())
        go_to(next);
    return end_of_context;
}

/* NOLINTEND(performance-no-int-to-ptr) */

__asm__(".pushsection .text\n"
        ".macro wrap_context name, saved, next\n"
        "    .globl \\name\n"
        "    .type \\name, @function\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    mov \\next, %rsi\n"
        "    mov \\saved, %rdi\n"
        "    lea 32(%rsp), %rdx\n"
        "    call context_switches\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    add $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        "    .size \\name, . - \\name\n"
        ".endm\n"
        "wrap_context getcontext, %rdi, $0\n"
        "wrap_context setcontext, $0, %rdi\n"
        "wrap_context swapcontext, %rdi, %rsi\n"
        /* An unwinder looks at the byte before it. makecontext has pointed rbx at the context's uc_link. */
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n"
        "    nop\n"
        "context_returns:\n"
        "    mov (%rbx), %rdi\n"
        "    call context_ends\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".popsection\n");

#endif
