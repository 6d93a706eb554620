/* What the fuzz targets share. */
#ifndef ZTK_TESTS_FUZZ_H
#define ZTK_TESTS_FUZZ_H

#include "base/vec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy of a trace with the checksums of its blocks made right, so that what lies behind them gets tried too. */
bytes with_sound_checksums(const uint8_t *data, size_t size);

int file_in_memory(text contents);

/* What the tools wrote must be sound, whatever they were given. Takes the descriptor over. */
void expect_sound_trace(int fd);

#endif
