#include "base/vec.h"

#include "platform/recovery.h"

#include <stdio.h>

enum { ARENA_PAGE_BYTES = 32 << 10, LARGE_BYTES = 4 << 20 };

void vec_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    if (*capacity * item_size < LARGE_BYTES) {
        if (!ztk_array_grow(items, capacity, needed, item_size))
            heap_exhausted();
        return;
    }
    /* New room is zeroed, and so takes memory at once. A large array is moved by its pages, so small steps are cheap.
     */
    size_t grown = (size_t)max_u64(needed, (uint64_t)*capacity + *capacity / 8);
    if (grown > UINT32_MAX || grown > SIZE_MAX / item_size)
        heap_exhausted();
    char *array;
    memcpy((void *)&array, items, sizeof array);
    array = ztk_heap_resize(array, *capacity * item_size, grown * item_size);
    memset(array + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(items, (void *)&array, sizeof array);
    *capacity = (uint32_t)grown;
}

int text_compare(text a, text b)
{
    int order = a.size && b.size ? memcmp(a.data, b.data, (size_t)min_u64(a.size, b.size)) : 0;
    return order ? order : COMPARE(a.size, b.size);
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool text_contains_any_case(text haystack, text needle)
{
    for (size_t start = 0; start + needle.size <= haystack.size; start++) {
        size_t i = 0;
        while (i < needle.size && lower(haystack.data[start + i]) == lower(needle.data[i]))
            i++;
        if (i == needle.size)
            return true;
    }
    return false;
}

void bytes_vprintf(bytes *b, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    bytes_reserve(b, 64);
    int size = vsnprintf(b->data + b->size, b->capacity - b->size, format, arguments);
    if (size > 0 && (size_t)size >= b->capacity - b->size && bytes_reserve(b, (size_t)size + 1))
        vsnprintf(b->data + b->size, b->capacity - b->size, format, again);
    va_end(again);
    b->size += size > 0 ? (size_t)size : 0;
}

void bytes_printf(bytes *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(b, format, arguments);
    va_end(arguments);
}

const char *bytes_c_string(bytes *b)
{
    bytes_reserve(b, 1);
    b->data[b->size] = '\0';
    return b->data;
}

text arena_copy(arena *a, text t)
{
    if (t.size == 0)
        return text_of("");
    if (a->left <= t.size) {
        a->left = (size_t)max_u64(ARENA_PAGE_BYTES, t.size + 1);
        a->free = *vec_add(&a->pages) = ztk_heap_zeroed(a->left);
    }
    text copy = {memcpy(a->free, t.data, t.size), t.size};
    a->free += t.size + 1;
    a->left -= t.size + 1;
    return copy;
}

void arena_free(arena *a)
{
    vec_each (char *, page, &a->pages)
        free(*page);
    vec_free(&a->pages);
    *a = (arena){0};
}
