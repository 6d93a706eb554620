/* An error is one sentence for a person, which names the thing and the cause. */
#ifndef ZTK_BASE_ERROR_H
#define ZTK_BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[1024];
} error;

/* Always returns false, for `return fail(e, ...)`. */
bool fail(error *e, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
