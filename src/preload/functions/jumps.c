/* The ways in which a program leaves many calls at once. Without these, such calls would end only at the thread's next
 * hook, and so hold time that is not theirs. */
#include "preload/functions/functions.h"

#include <setjmp.h>

static void *(*_Atomic real_begin_catch)(void *exception);

static OUT_OF_LINE void *begin_catch(void *exception)
{
    end_calls_below(CALLER_STACK());
    return real_begin_catch(exception);
}

/* It is not simply exported, since the C++ library may be one that only a plug-in sees, and that we could not find. */
void *catch_wrapper_for(void *real)
{
    if (!real_begin_catch)
        real_begin_catch = __extension__(void *(*)(void *)) real;
    return real && __extension__(void *) real_begin_catch == real ? __extension__(void *) begin_catch : NULL;
}

#if ON_X86_64 && defined(__GLIBC__)

typedef void jump_function(struct __jmp_buf_tag *to, int value);

/* glibc keeps it in the seventh word, mixed with a secret of the process's and rotated. */
static uintptr_t stack_of(const struct __jmp_buf_tag *to)
{
    uintptr_t secret;
    __asm__("mov %%fs:0x30, %0" : "=r"(secret));
    uintptr_t mixed = (uintptr_t)to->__jmpbuf[6];
    return (mixed >> 17 | mixed << 47) ^ secret;
}

/* The real one is found at the start, since a signal handler could not look for it. */
#define WRAP_JUMP(name) \
    static jump_function *_Atomic real_##name; \
    __attribute__((constructor(101))) static void find_##name(void) \
    { \
        real_##name = __extension__(jump_function *) preload_find_next(#name); \
    } \
    PRELOAD_EXPORT jump_function wrap_##name __asm__(#name); \
    void wrap_##name(struct __jmp_buf_tag *to, int value) \
    { \
        if (!real_##name) \
            find_##name(); \
        follow_jump(stack_of(to)); \
        end_calls_below(stack_of(to)); \
        real_##name(to, value); \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
WRAP_JUMP(longjmp)
WRAP_JUMP(_longjmp)
WRAP_JUMP(siglongjmp)
WRAP_JUMP(__longjmp_chk)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

#endif
