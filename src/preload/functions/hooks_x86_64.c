/* What patched code calls. These are try_to_enter and try_to_end of hooks.c for the commonest case, by hand, since
 * every register that they touch must be saved and every instruction counts against the cost of a call. They hand all
 * other cases to hooks.c, and then to calls.c. */
#include "preload/functions/functions.h"

#if ON_X86_64

bool processor_has_xsave;

#define CONSTANT(name, number, meaning) \
    _Static_assert((meaning) == (number), "the assembly's " #name); \
    __asm__(".set " #name ", " #number)

CONSTANT(CURSOR, 0, offsetof(pool_writer, cursor));
CONSTANT(LIMIT, 4, offsetof(pool_writer, limit));
CONSTANT(TICKS_HIGH, 8, offsetof(pool_writer, ticks_high));
CONSTANT(NESTING, 16, offsetof(pool_writer, nesting));
CONSTANT(BUSY, 20, offsetof(pool_writer, busy));
CONSTANT(FIBER_SITE, 48, offsetof(pool_writer, fiber_site));
CONSTANT(HOLDERS, 128, offsetof(pool_writer, holders));
CONSTANT(HOLDERS_USED, 111, WRITER_HOLDERS - 1);
CONSTANT(AHEAD, 1024, PREFETCH_BYTES);
CONSTANT(TOP, 8, offsetof(call_stack, top));
CONSTANT(LAST, 16, offsetof(call_stack, last));
CONSTANT(CULLS, 24, offsetof(call_stack, culls));
CONSTANT(PENDING, 524384, offsetof(call_stack, pending));
CONSTANT(COUNTED, 262144, COUNTED_FUNCTIONS);
CONSTANT(CALLS_SHIFT, 56, PENDING_CALLS_SHIFT);
CONSTANT(STACK, 0, offsetof(open_call, stack));
CONSTANT(CALL_NESTING, 8, offsetof(open_call, nesting));
CONSTANT(ID, 12, offsetof(open_call, id));
CONSTANT(FUNCTION, 16, offsetof(open_call, function));
CONSTANT(BEGIN_TICKS, 24, offsetof(open_call, begin_ticks));
CONSTANT(CALL_BYTES, 32, sizeof(open_call));
_Static_assert(offsetof(client_thread, writer) == 0 && offsetof(call_stack, writer) == 0 &&
                   offsetof(client_gate, fast) == 0 && offsetof(open_call, address) == 20 && WORD_BEGIN == 1 &&
                   WORD_END == 0 && HOLDER_OF_FUNCTION == 1,
               "the assembly's other assumptions");

/* NOLINTNEXTLINE(clang-diagnostic-overlength-strings) */
__asm__(".macro save registers:vararg\n"
        "    .irp register, \\registers\n"
        "    push %\\register\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        ".endm\n"
        ".macro restore registers:vararg\n"
        "    .irp register, \\registers\n"
        "    pop %\\register\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        ".endm\n"
        /* Leaves the writer in rcx, the innermost call in rsi, the thread's calls in rdi and the new `stack` in rax. */
        ".macro begin_hook name\n"
        "    .p2align 6\n"
        "    .globl \\name\n"
        "    .hidden \\name\n"
        "    .type \\name, @function\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    save rax, rdx, rcx, rsi, rdi\n"
        "    mov ztk_thread@gottpoff(%rip), %rcx\n"
        "    mov own_calls@gottpoff(%rip), %rdi\n"
        "    mov %fs:(%rcx), %rcx\n"
        "    mov %fs:(%rdi), %rdi\n"
        "    lea 49(%rsp), %rax\n"
        "    cmp (%rdi), %rcx\n"
        "    jne 8f\n"
        "    mov TOP(%rdi), %rsi\n"
        ".endm\n"
        /* Leaves the clock's low half in eax and the cursor after the record in edx, or goes to 7. */
        ".macro find_room\n"
        "    rdtsc\n"
        "    cmp TICKS_HIGH(%rcx), %edx\n"
        "    jne 7f\n"
        "    mov CURSOR(%rcx), %edx\n"
        "    add $8, %edx\n"
        "    cmp LIMIT(%rcx), %edx\n"
        "    ja 7f\n"
        "    mov %eax, -4(%rcx,%rdx)\n"
        ".endm\n"
        /* The way out, and the ways on for a hook that has given up: at 7 with the writer busy, at 8 without. */
        ".macro end_hook less_usual, slow\n"
        "1:  .cfi_remember_state\n"
        "    restore rdi, rsi, rcx, rdx, rax\n"
        "    ret\n"
        "    .cfi_restore_state\n"
        "7:  movl $0, BUSY(%rcx)\n"
        "8:  save r8, r9, r10, r11\n"
        "    lea 81(%rsp), %rdi\n"
        "    mov %r11d, %esi\n"
        "    call \\less_usual\n"
        "    test %al, %al\n"
        "    jnz 9f\n"
        "    lea 81(%rsp), %rdi\n"
        "    mov (%rsp), %esi\n"
        "    lea \\slow(%rip), %rcx\n"
        "    call keeping_vectors\n"
        "9:  restore r11, r10, r9, r8\n"
        "    jmp 1b\n"
        ".endm\n"
        ".pushsection .text\n"

        "begin_hook patched_entry_hook\n"
        "    lea function_ids(%rip), %rdx\n"
        "    cmpl $0, (%rdx,%r11,4)\n"
        "    jle 8f\n"
        "    mov NESTING(%rcx), %edx\n"
        "    sub ztk_gate(%rip), %edx\n"
        "    cmp $HOLDERS_USED, %edx\n"
        "    jae 8f\n"
        "    cmpl $0, BUSY(%rcx)\n"
        "    jne 8f\n"
        "    cmp STACK(%rsi), %rax\n"
        "    jae 8f\n"
        "    cmp LAST(%rdi), %rsi\n"
        "    jae 8f\n"
        "    mov %eax, BUSY(%rcx)\n"
        "    add $CALL_BYTES, %rsi\n"
        "    mov %rax, HOLDERS + 8(%rcx,%rdx,8)\n"
        "    mov %rax, STACK(%rsi)\n"
        "    mov %r11, FUNCTION(%rsi)\n"
        "    find_room\n"
        "    mov %eax, BEGIN_TICKS(%rsi)\n"
        "    lea function_ids(%rip), %rax\n"
        "    mov (%rax,%r11,4), %eax\n"
        "    test %eax, %eax\n"
        "    jle 7f\n"
        "    mov %eax, ID(%rsi)\n"
        "    inc %eax\n"
        "    mov %eax, -8(%rcx,%rdx)\n"
        "    mov %edx, CURSOR(%rcx)\n"
        "    prefetchw AHEAD(%rcx,%rdx)\n"
        "    mov NESTING(%rcx), %eax\n"
        "    inc %eax\n"
        "    mov %eax, CALL_NESTING(%rsi)\n"
        "    mov %rsi, TOP(%rdi)\n"
        "    mov %rax, NESTING(%rcx)\n"
        "    end_hook try_patched_entry, enter_patched_slow\n"
        "    .cfi_endproc\n"
        "    .size patched_entry_hook, . - patched_entry_hook\n"

        "begin_hook patched_exit_hook\n"
        "    cmp STACK(%rsi), %rax\n"
        "    jne 4f\n"
        "    mov CALL_NESTING(%rsi), %edx\n"
        "    cmp NESTING(%rcx), %rdx\n"
        "    jne 8f\n"
        "    cmpl $0, ztk_gate(%rip)\n"
        "    je 8f\n"
        "    mov %eax, BUSY(%rcx)\n"
        "    find_room\n"
        "    cmpb $0, CULLS(%rdi)\n"
        "    jne 3f\n"
        "2:  mov ID(%rsi), %eax\n"
        "    mov %eax, -8(%rcx,%rdx)\n"
        "    mov %edx, CURSOR(%rcx)\n"
        "    mov CALL_NESTING(%rsi), %eax\n"
        "    dec %eax\n"
        "    movl $0, FUNCTION(%rsi)\n"
        "    sub $CALL_BYTES, %rsi\n"
        "    mov %rsi, TOP(%rdi)\n"
        "    mov %rax, NESTING(%rcx)\n"
        "    end_hook try_patched_exit, exit_patched_slow\n"
        "3:  cmpl $COUNTED, FUNCTION(%rsi)\n"
        "    jae 7b\n"
        "    sub BEGIN_TICKS(%rsi), %eax\n"
        "    bts $CALLS_SHIFT, %rax\n"
        "    mov FUNCTION(%rsi), %edx\n"
        "    add PENDING(%rdi,%rdx,8), %rax\n"
        "    js 7b\n"
        "    mov %rax, PENDING(%rdi,%rdx,8)\n"
        "    mov CURSOR(%rcx), %edx\n"
        "    add $8, %edx\n"
        "    jmp 2b\n"
        "4:  ja 8b\n"
        "    cmpl $0, FIBER_SITE(%rcx)\n"
        "    je 1b\n"
        "    jmp 8b\n"
        "    .cfi_endproc\n"
        "    .size patched_exit_hook, . - patched_exit_hook\n"

        /* Calls rcx, which may use the C library, and so vector registers of any width. XSAVE keeps those of SSE, AVX
         * and AVX-512 in 2,688 bytes, and needs the header at 512 to be zeroed. */
        "keeping_vectors:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    sub $2688, %rsp\n"
        "    and $-64, %rsp\n"
        "    cmpb $0, processor_has_xsave(%rip)\n"
        "    je 1f\n"
        "    xor %edx, %edx\n"
        "    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
        "    mov %rdx, \\offset(%rsp)\n"
        "    .endr\n"
        "    mov $0xE6, %eax\n"
        "    xsave (%rsp)\n"
        "    call *%rcx\n"
        "    xor %edx, %edx\n"
        "    mov $0xE6, %eax\n"
        "    xrstor (%rsp)\n"
        "    jmp 2f\n"
        "1:  fxsave (%rsp)\n"
        "    call *%rcx\n"
        "    fxrstor (%rsp)\n"
        "2:  leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection\n");

#endif
