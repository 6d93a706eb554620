/* The drain remembers what recent stacks became, so that its inner loop has only to compare and copy. */
#ifndef ZTK_DRAIN_STACKS_H
#define ZTK_DRAIN_STACKS_H

#include "drain/drain.h"

enum { RECENT_STACK_WORDS = 24, RECENT_STACK_BYTES = 112, RECENT_STACK_COUNT = 2048 };
enum { LINE_WORDS = 8, STACK_READ_AHEAD_BYTES = 2048 };

typedef struct recent_stack {
    uint64_t size;                   /* the record's second word; 0 while unused */
    char stored[RECENT_STACK_BYTES]; /* as in a batch's payload, with its size in the first byte */
    uint64_t words[RECENT_STACK_WORDS];
} recent_stack;

static inline size_t recent_stack_place(const uint64_t *words, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = 5 * hash + read_word(&words[i]);
    return (size_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32) % RECENT_STACK_COUNT;
}

/* Returns the record's length in words, or 0 if the stack is not one of them. Inlined among the loop's rare cases, it
 * would be compiled for size. */
static OUT_OF_LINE HOT MAYBE_UNUSED size_t copy_recent_stack(const recent_stack *recent, bytes *column,
                                                             const uint64_t *at, const uint64_t *end)
{
    if (UNLIKELY(!recent) || UNLIKELY(end - at < 2) || UNLIKELY(column->size >= BATCH_FULL_PAYLOAD_BYTES) ||
        UNLIKELY(column->capacity - column->size < RECENT_STACK_BYTES))
        return 0;
    uint64_t size = read_word(at + 1);
    size_t count = (size_t)(size / sizeof *at);
    if (UNLIKELY(size - 1 >= sizeof recent->words) || UNLIKELY(count > (size_t)(end - at) - 2))
        return 0;
    /* The loop reads ahead once for each record, and this one may be several lines long. */
    for (size_t i = 0; i < count; i += LINE_WORDS)
        PREFETCH((const char *)(at + i + LINE_WORDS) + STACK_READ_AHEAD_BYTES);
    recent += recent_stack_place(at + 2, count);
    uint64_t differences = recent->size ^ size;
    for (size_t i = 0; i < count; i++)
        differences |= recent->words[i] ^ read_word(at + 2 + i);
    if (UNLIKELY(differences != 0))
        return 0;
    char *to = column->data + column->size;
    column->size += 1 + (size_t)recent->stored[0];
    memcpy(to, recent->stored, RECENT_STACK_BYTES);
    return 2 + count;
}

#endif
