/* Growing arrays and other memory for the tools, which end with a message when it runs out. All start zeroed. */
#ifndef ZTK_BASE_VEC_H
#define ZTK_BASE_VEC_H

#include "format/bytes.h"
#include "platform/heap.h"

#include <stdarg.h>
#include <stdlib.h>

#define VEC(type) \
    struct { \
        type *items; \
        uint32_t count, capacity; \
    }

void vec_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size);

#define vec_reserve(v, needed) \
    ((needed) > (v)->capacity ? vec_grow((void *)&(v)->items, &(v)->capacity, (needed), sizeof *(v)->items) : (void)0)

/* Adds an item and gives its address. It holds whatever was there last. */
#define vec_add(v) (vec_reserve(v, (size_t)(v)->count + 1), &(v)->items[(v)->count++])

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses */
#define vec_each(type, item, v) for (type *item = (v)->items; item && item != (v)->items + (v)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define vec_sort(v, compare) \
    ((v)->count > 1 ? qsort((void *)(v)->items, (v)->count, sizeof *(v)->items, compare) : (void)0)
#define vec_free(v) (free((void *)(v)->items), (v)->items = NULL, (v)->count = (v)->capacity = 0)

#define NEW(type) ((type *)ztk_heap_zeroed(sizeof(type)))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int text_compare(text a, text b);
bool text_contains_any_case(text haystack, text needle);

static inline void bytes_add(bytes *b, text t)
{
    ztk_bytes_append(b, t.data, t.size);
}

void bytes_printf(bytes *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
void bytes_vprintf(bytes *b, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

/* The bytes, with a NUL after them that is not counted. */
const char *bytes_c_string(bytes *b);

/* Copies that live until the arena is freed. */
typedef struct {
    VEC(char *) pages;
    char *free;
    size_t left;
} arena;

/* The copy ends in a NUL, which is not counted. */
text arena_copy(arena *a, text t);
void arena_free(arena *a);

#endif
