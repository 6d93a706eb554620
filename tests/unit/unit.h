/* cmocka, and what the tests of the tools' parts share. */
#ifndef ZTK_TESTS_UNIT_H
#define ZTK_TESTS_UNIT_H

#include "base/vec.h"
#include "trace/trace.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Our own has the same name. */
#include <cmocka.h>
#undef fail

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_text(actual, expected) assert_same_text(actual, text_of(expected))
void assert_same_text(text actual, text expected);

/* A file in memory. */
int scratch_file(void);
bytes contents_of(int fd);

/* NULL, with the error, if it does not open. */
trace *open_bytes(text contents, error *e);

#endif
