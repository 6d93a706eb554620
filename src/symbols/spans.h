/* Stretches of addresses, each with what it belongs to. */
#ifndef ZTK_SYMBOLS_SPANS_H
#define ZTK_SYMBOLS_SPANS_H

#include "base/vec.h"

typedef struct {
    uint64_t start, end;
    uint64_t owner;
    uint32_t rank; /* of those with one start, the highest is found */
} code_span;

typedef VEC(code_span) code_spans;

void code_spans_sort(code_spans *spans);

/* The one that holds the address, never merely the nearest; or NULL. */
const code_span *code_span_at(const code_spans *spans, uint64_t address);

/* The first start above the address, or UINT64_MAX. */
uint64_t code_span_after(const code_spans *spans, uint64_t address);

#endif
