/* A script as a trace, written directly: in blocks of random size and under an index of any shape. */
#ifndef ZTK_TESTS_SYNTHETIC_H
#define ZTK_TESTS_SYNTHETIC_H

#include "script.h"
#include "trace/writer.h"

/* Deep even for a short script, and with every summary. */
#define TINY_INDEX_SHAPE ((index_shape){300, 5, 3, 1000})

/* A block ends after each step with a chance of one in `block_steps`. With an even count, the writer has
 * several threads now and then. */
bytes synthesise(const step *steps, size_t count, uint64_t start_ns, uint64_t block_steps, index_shape shape);

#endif
