/* A walk by frame pointers passes over the caller of a function that has none, and is lost after one that uses the
 * register otherwise. So the unwinding tables are followed for as far as the stack was copied. Frame pointers serve
 * where there are no tables; and the kernel's own walk serves beyond the copy, while it is on the right track. */
#include "record/perf/stack_walk.h"

enum { WORD = sizeof(uint64_t), TWO_WORDS = 2 * WORD };

typedef enum { STEP_CALLER, STEP_WHOLE, STEP_CUT } step_result;

typedef struct {
    const raw_stack *stack;
    module_book *book;
    frame_state state;
    uint32_t listed; /* the next of the kernel's addresses, once the walk has left the copy; else 0 */
    bool by_pointer; /* how the last step was taken */
} stack_walk;

/* The place among the kernel's addresses of the one that it found from this frame pointer, or 0. */
static uint32_t place_in_list(const raw_stack *stack, uint64_t frame_pointer)
{
    uint64_t pointer = stack->top.registers[FRAME_POINTER];
    for (uint32_t place = 1; place < stack->count; place++) {
        if (pointer == frame_pointer)
            return place;
        if (!read_copied(&stack->top, pointer, &pointer))
            break;
    }
    return 0;
}

static step_result step_by_list(stack_walk *w, frame_shape shape, uint64_t *caller)
{
    if (shape != FRAME_UNKNOWN && shape != FRAME_WITH_POINTER)
        return STEP_CUT;
    if (w->listed >= w->stack->count)
        return shape == FRAME_UNKNOWN && !w->stack->at_limit ? STEP_WHOLE : STEP_CUT;
    *caller = w->stack->addresses[w->listed++];
    return STEP_CALLER;
}

/* Leaves a frame of two words, the second of which is the return address. */
static bool step_over(stack_walk *w, uint64_t start, bool holds_pointer)
{
    uint64_t *registers = w->state.registers;
    if (start < registers[STACK_POINTER] || !read_copied(&w->state, start + WORD, &registers[INSTRUCTION_POINTER]))
        return false;
    if (holds_pointer)
        read_copied(&w->state, start, &registers[FRAME_POINTER]);
    registers[STACK_POINTER] = start + TWO_WORDS;
    w->by_pointer = holds_pointer;
    return true;
}

static bool step_without_tables(stack_walk *w, const frame_rule *rule, code_address address)
{
    uint64_t pointer = w->state.registers[FRAME_POINTER];
    uint64_t top = w->state.registers[STACK_POINTER];
    /* Go's leaves set no frame pointer, and its other functions have none at their start and end. */
    if (rule->has_size && !w->by_pointer && pointer != top + rule->size - WORD) {
        uint64_t *registers = w->state.registers;
        registers[STACK_POINTER] += rule->size + WORD;
        return read_copied(&w->state, top + rule->size, &registers[INSTRUCTION_POINTER]);
    }
    /* Python's stubs for profilers take two words of the stack, and in most builds set no frame pointer. */
    if (pointer != top && is_python_stub(&w->book->jit, address))
        return step_over(w, top, false);
    return step_over(w, pointer, true);
}

static step_result step_out(stack_walk *w, code_address address, uint64_t *caller)
{
    if (!w->stack->has_registers)
        return step_by_list(w, FRAME_UNKNOWN, caller);
    const frame_rule *rule = frame_rule_at(&w->book->rules, address);
    if (rule->shape == FRAME_OUTERMOST)
        return STEP_WHOLE;
    if (w->listed > 0)
        return step_by_list(w, rule->shape, caller);
    const uint64_t *registers = w->state.registers;
    if (rule->shape == FRAME_UNKNOWN && w->by_pointer && registers[FRAME_POINTER] == 0)
        return STEP_WHOLE;
    w->by_pointer &= rule->shape == FRAME_UNKNOWN;
    if (rule->shape == FRAME_UNKNOWN ? step_without_tables(w, rule, address) : frame_step_out(rule, &w->state)) {
        *caller = registers[INSTRUCTION_POINTER] - (rule->shape != FRAME_OF_SIGNAL);
        return registers[INSTRUCTION_POINTER] != 0 || rule->shape == FRAME_UNKNOWN ? STEP_CALLER : STEP_WHOLE;
    }
    w->listed = place_in_list(w->stack, registers[FRAME_POINTER]);
    return w->listed > 0 ? step_by_list(w, rule->shape, caller) : STEP_CUT;
}

static void append_address(bytes *out, code_address address)
{
    char stored[2 * VARINT_MAX_BYTES];
    ztk_bytes_append(out, stored, (size_t)(put_address(stored, address) - stored));
}

void walk_stack(address_space *a, module_book *book, const raw_stack *stack, bytes *out)
{
    stack_walk w = {stack, book, stack->top, !stack->has_registers, false};
    code_address address = stack->count > 0 ? address_space_place(a, book, stack->addresses[0]) : 0;
    append_address(out, address);
    for (uint32_t count = 1;; count++) {
        uint64_t caller = 0;
        step_result result = step_out(&w, address, &caller);
        if (result == STEP_WHOLE)
            return;
        address = result == STEP_CALLER ? address_space_place(a, book, caller) : 0;
        /* With no tables to say otherwise, that is how a chain of frame pointers ends. */
        if (result == STEP_CALLER && address == 0 && !stack->has_registers)
            return;
        if (address == 0 || count == STORED_STACK_LIMIT - 1)
            break;
        append_address(out, address);
    }
    append_address(out, STACK_CUT);
}
