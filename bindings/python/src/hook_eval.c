/* Python 3.11: the interpreter evaluates each frame through a function of ours (PEP 523).
 *
 * Unlike sys.setprofile, that covers every thread, does not slow the code inside a function, and is left alone by the
 * script's own profilers. But each Python call now takes C stack, so deep recursion has to be given more. */
#include "calls.h"

#if PY_VERSION_HEX < 0x030C0000

#include <internal/pycore_frame.h>
#include <opcode.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MORE_STACK_BYTES = 16 << 20 };

typedef struct {
    PyThreadState *state;
    _PyInterpreterFrame *frame;
    int throws;
    PyObject *result;
} evaluation;

static _PyFrameEvalFunction next_evaluator;

/* The middle of the stack that the thread is on, which leaves the other half to C code. */
static _Thread_local uintptr_t stack_limit = UINTPTR_MAX;
static _Thread_local evaluation *moved;

static PyObject *evaluate(PyThreadState *state, _PyInterpreterFrame *frame, int throws);

static uintptr_t middle_of_thread_stack(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)low + size / 2;
}

static void evaluate_moved(void)
{
    evaluation *e = moved;
    e->result = evaluate(e->state, e->frame, e->throws);
}

static __attribute__((noinline)) PyObject *evaluate_on_new_stack(evaluation e)
{
    char *stack = mmap(NULL, MORE_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        PyErr_NoMemory();
        return next_evaluator(e.state, e.frame, 1);
    }
    mprotect(stack, 1, PROT_NONE);
    uintptr_t limit = stack_limit;
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = MORE_STACK_BYTES};
    there.uc_link = &here;
    makecontext(&there, evaluate_moved, 0);
    stack_limit = (uintptr_t)stack + MORE_STACK_BYTES / 2;
    moved = &e;
    swapcontext(&here, &there);
    moved = NULL;
    stack_limit = limit;
    munmap(stack, MORE_STACK_BYTES);
    return e.result;
}

static PyObject *evaluate(PyThreadState *state, _PyInterpreterFrame *frame, int throws)
{
    if (stack_limit == UINTPTR_MAX)
        stack_limit = middle_of_thread_stack();
    /* Far below the limit is some other stack, which the program has made. */
    if (stack_limit - (uintptr_t)__builtin_frame_address(0) < MORE_STACK_BYTES / 2)
        return evaluate_on_new_stack((evaluation){state, frame, throws, NULL});

    /* The call of a generator function only makes the generator. */
    bool resumable = frame->f_code->co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
    function *f = resumable && frame->owner != FRAME_OWNED_BY_GENERATOR ? NULL : function_to_follow(frame->f_code);
    if (!f)
        return next_evaluator(state, frame, throws);
    const _PyInterpreterFrame *caller = resumable ? state->cframe->current_frame : NULL;
    bool awaited = caller && _PyInterpreterFrame_LASTI(caller) >= 0 && _Py_OPCODE(*caller->prev_instr) == SEND;
    run_begin(f, frame, awaited ? caller : NULL, _PyInterpreterFrame_LASTI(frame) >= frame->f_code->_co_firsttraceable);
    PyObject *result = next_evaluator(state, frame, throws);
    run_end(f, resumable && _PyFrame_GetGenerator(frame)->gi_frame_state == FRAME_SUSPENDED ? result : NULL);
    return result;
}

bool hook_install(void)
{
    if (!next_evaluator) {
        next_evaluator = _PyInterpreterState_GetEvalFrameFunc(PyInterpreterState_Get());
        _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), evaluate);
    }
    return true;
}

#endif
